"""A Label Studio JSON export comes in as questions, items and reads."""

import json

import pytest

from studies.models import Study
from studies.services.setup import lifecycle
from tests.support.factories import make_study
from tests.support.files import exported_rows, import_file, try_import

pytestmark = pytest.mark.django_db
SUMMARY = " 😀 Take 50 mg\r\nat night, and 50 mg at noon."
SOURCE = "An invented note, which says to take 5 mg twice a day."


def utf16(text):
    return len(text.encode("utf-16-le")) // 2


def span(words, label="Wrong dose", count=utf16, id="r1", **value):
    start = SUMMARY.rindex(words)
    value = {"start": count(SUMMARY[:start]), "end": count(SUMMARY[: start + len(words)]), "text": words} | value
    value = {name: one for name, one in value.items() if one is not None}
    return {"id": id, "from_name": "label", "to_name": "shown", "type": "labels", "value": value | {"labels": [label]}}


def result(control, type_, **value):
    return {"id": "r1" if "start" in value else control, "from_name": control, "type": type_, "value": value}


def annotation(who, *results, **rest):
    return {
        "completed_by": who,
        "result": list(results),
        "lead_time": 4.288,
        "created_at": "2025-03-09T22:16:08.7Z",
        **rest,
    }


def export(*annotations, predictions=(), **data):
    data = {"summary": SUMMARY, **data}
    return json.dumps([{"id": 12, "data": data, "annotations": list(annotations), "predictions": list(predictions)}])


def test_items_annotators_choices_ratings_and_spans_come_in():
    study = make_study(questions=[])
    first = annotation(
        1,
        result("harm", "choices", start=1, end=2, choices=["Major"]),
        span("50 mg"),
        result("note", "textarea", start=1, end=2, text=["It is 5"]),
        result("Is safe", "choices", choices=["No"]),
        result("topics", "choices", choices=["Dose", "Timing, at night"]),
        result("quality", "rating", rating=2),
        result("box", "rectanglelabels", x=1, y=2),
    )
    second = annotation({"id": 2, "email": "zq@example.org"}, result("Is safe", "choices", choices=["Yes"]))
    model = {"model_version": "checker-1", "result": [span("noon", "Timing", count=len)]}
    skipped = annotation(3, was_cancelled=True)
    file = export(
        first, second, skipped, predictions=[model], source=SOURCE, mrn="zq1", image="https://example.org/1.png"
    )
    report = import_file(study, "label_studio", file)

    study = Study.objects.get(pk=study.pk)
    asked = {one.key: (one.kind, one.required) for one in study.spec.questions}
    assert asked == {
        "is_safe": ("yes_no", True),
        "topics": ("checklist", False),
        "quality": ("choice", False),
        "label": ("spans", True),
    }
    assert exported_rows(study, "items", "case", "field.summary", "field.source") == [("12", SUMMARY, SOURCE)]
    columns = "question", "part", "value", "quote", "severity", "reason", "seconds"
    start = SUMMARY.rindex("50 mg")
    assert exported_rows(study, "reads", *columns, rater="Annotator 1") == [
        ("is_safe", "", "no", "", "", "", "4.288"),
        ("label", f"{start}-{start + 5}", "wrong_dose", "50 mg", "major", "It is 5", "4.288"),
        ("quality", "", "2", "", "", "", "4.288"),
        ("topics", "dose", "yes", "", "", "", "4.288"),
        ("topics", "timing_at_night", "yes", "", "", "", "4.288"),
    ]
    others = exported_rows(study, "reads", "rater", "rater_type", "value", "quote", question="label")
    assert ("checker-1", "model", "timing", "noon") in others
    assert [row[1:] for row in others if row[2] == "none"] == [("clinician", "none", "")]
    assert "zq" not in str(others)
    notes = " ".join(report.notes)
    for said in ("“data.mrn”, “data.image”", "“box” of the type “rectanglelabels”", "skipped the task", "emoji as two"):
        assert said in notes
    assert not import_file(study, "label_studio", file).changes_anything


@pytest.mark.parametrize(
    ("given", "quote"),
    [
        (span("mg at noon", count=len), "mg at noon"),
        (span("mg at noon"), "mg at noon"),
        (span("50 mg", count=lambda text: utf16(text.replace("\r", ""))), "50 mg"),
        (span("mg\r\nat night", text="mg\\nat night"), "mg\r\nat night"),
        (span("noon", start=0, end=4), "noon"),
        (span("50 mg", start=0, end=5), ""),
    ],
)
def test_each_span_is_checked_against_its_words(given, quote):
    study = make_study(questions=[])
    import_file(study, "label_studio", export(annotation(1, given)))
    [(part, found)] = exported_rows(Study.objects.get(pk=study.pk), "reads", "part", "quote")
    assert (found, part.partition("-")[0]) == (quote, str(SUMMARY.rindex(quote)) if quote else "unplaced")


def test_offsets_that_nothing_confirms_are_asked_about():
    study, unquoted = make_study(questions=[]), span("night", text=None)
    assert try_import(study, "label_studio", export(annotation(1, unquoted))).choice.option == "offsets"
    import_file(study, "label_studio", export(annotation(1, unquoted, span("noon", id="r2"))))
    assert exported_rows(Study.objects.get(pk=study.pk), "reads", "quote") == [("night",), ("noon",)]


def test_an_open_study_keeps_its_questions_and_names_the_others():
    study = make_study(cases=1)
    lifecycle.open_study(study, None)
    results = result("visit", "choices", choices=["Yes"]), result("mood", "rating", rating=3)
    report = import_file(study, "label_studio", export(annotation(1, *results)))
    assert exported_rows(study, "reads", "question", "value") == [("visit", "yes")]
    assert any("“mood” is not carried over" in note for note in report.notes)


def test_the_short_export_is_refused_with_what_to_do():
    refusal = try_import(make_study(), "label_studio", '[{"id": 1, "text": "A cough", "annotator": 1}]').refusal()
    assert "not as JSON-MIN" in refusal


def test_a_rating_written_with_a_point_is_on_the_same_scale():
    study = make_study(questions=[])
    stars = (annotation(who, result("quality", "rating", rating=given)) for who, given in ((1, 2.0), (2, 2)))
    import_file(study, "label_studio", export(*stars))
    assert exported_rows(Study.objects.get(pk=study.pk), "reads", "value") == [("2",), ("2",)]


@pytest.mark.parametrize(
    "cell", ["/scans/knee.jpg", "/data/local-files/?d=left knee.png", "scans/left knee.jpg", "batch7_" + "0f" * 16]
)
def test_a_files_name_or_a_long_id_is_not_the_items_text(cell):
    study, marked = make_study(questions=[]), annotation(1, result("visit", "choices", choices=["Yes"]))
    report = import_file(study, "label_studio", json.dumps([{"id": 1, "data": {"x": cell}, "annotations": [marked]}]))
    assert exported_rows(study, "items", "text") == [("",)]
    assert "Left out: “data.x”" in " ".join(report.notes)


def test_reviews_empty_annotations_meta_and_predictions_without_results_are_named():
    answer = result("visit", "choices", choices=["Yes"]) | {"meta": {"text": ["Unsure"]}}
    rejected = annotation(1, answer, last_action="rejected", reviews=[{"accepted": False}])
    [task] = json.loads(export(rejected, annotation(2), predictions=[31]))
    report = import_file(make_study(questions=[]), "label_studio", json.dumps([task | {"meta": {"ward": "A"}}]))
    for said in ("rejected", "Reviews", "makes no read", "ids of predictions", "region's “meta”", "“meta.ward”"):
        assert said in " ".join(report.notes)


@pytest.mark.parametrize(
    "results",
    [
        [result("blur", "rating", rating=1), result("blur", "rating", rating=4)],
        [result("blur", "rating", rating=1) | {"item_index": 0}],
        [result("blur", "rating", rating=1, rle=[3]), result("area", "brushlabels", rle=[3]) | {"id": "blur"}],
    ],
)
def test_what_is_said_of_one_piece_of_a_task_is_not_taken_for_the_whole(results):
    study, whole = make_study(questions=[]), result("visit", "choices", choices=["Yes"])
    report = import_file(study, "label_studio", export(annotation(1, whole, *results)))
    assert exported_rows(Study.objects.get(pk=study.pk), "reads", "question") == [("visit",)]
    assert "“blur”" in " ".join(report.notes)


@pytest.mark.parametrize("labels", [["Доза", "Время"], ["+", "++"], ["NA", "n/a"], ["2 мг", "2"]])
def test_any_wording_can_be_a_label_or_a_choice(labels):
    study = make_study(questions=[])
    made = [annotation(n, span("noon", one), result("pick", "choices", choices=[one])) for n, one in enumerate(labels)]
    import_file(study, "label_studio", export(*made))
    study = Study.objects.get(pk=study.pk)
    for question in study.spec.questions:
        shown = {option.code: option.shown for option in question.options}
        assert [shown[code] for (code,) in exported_rows(study, "reads", "value", question=question.key)] == labels


def test_a_span_labelled_none_is_still_marked():
    study = make_study(questions=[])
    import_file(study, "label_studio", export(annotation(1, span("noon", "None"))))
    assert exported_rows(Study.objects.get(pk=study.pk), "reads", "value", "quote") == [("none_label", "noon")]


def test_offsets_and_an_annotators_id_may_be_written_with_a_point():
    study, marked = make_study(questions=[]), span("noon")
    marked["value"] |= {name: float(marked["value"][name]) for name in ("start", "end")}
    import_file(study, "label_studio", export(annotation(1.0, marked)))
    assert exported_rows(Study.objects.get(pk=study.pk), "reads", "rater", "quote") == [("Annotator 1", "noon")]
