"""A REDCap project comes in as questions, items and reads, and a study goes out as one."""

import pytest
from django.core.files.base import ContentFile

from annotator.errors import Conflict
from studies.models import Study
from studies.services import imports
from studies.services.jobs import runner
from studies.services.setup import lifecycle
from studies.tables.layouts.redcap_fields import DICTIONARY as DICTIONARY_COLUMNS
from studies.tables.options import ImportOptions
from tests.kinds.examples import EXAMPLES, ITEM, question
from tests.support.factories import make_item, make_read, make_study
from tests.support.files import exported, exported_rows, import_file, queue_import, try_import

pytestmark = pytest.mark.django_db

DICTIONARY = """\
"Variable / Field Name","Form Name","Field Type","Field Label","Choices, Calculations, OR Slider Labels","Field Note",\
"Text Validation Type OR Show Slider Number","Text Validation Max",Identifier?,\
"Branching Logic (Show field only if...)","Required Field?"
study_no,case,text,Study number,,,,,,,
mrn,case,text,Hospital number,,,,,y,,
vignette,case,notes,The case,,,,,,,
reviewer,review,dropdown,Reviewer,"1, Ann | 2, Bo",,,,,,y
visit,review,yesno,"<div class=""rich""><p>Seen if age &lt; 5,</p><p>or BP <90?</p></div>",,Today,,,,,y
where,review,radio,Where?,"-1, Unsure | 1, Clinic, or GP|2, Hospital",,,,,[visit] = '1',y
dose,review,text,Dose,,,number_1dp,90,,"[where]=""1"" OR [where] = 2",
phone,review,text,Call back on,,,phone,,,,
wait,review,text,Days,,,integer,,,([visit] = '1') and ([where] = '2'),y
signs,review,checkbox,Signs,"1, Fever | b, Rash",,,,,,
why,review,notes,Why?,,,,,,[signs(1)] = '1' and [visit] = '1',y
score,review,calc,Score,[dose]*2,,,,,,
"""
HEADER = (
    "study_no,redcap_repeat_instrument,redcap_repeat_instance,mrn,vignette,case_complete,reviewer,visit,where,dose,"
)
DATA = f"""{HEADER}signs___1,signs___b,signs___unk,why,score,review_complete
7,,,zq123456,An invented cough.,2,,,,,,,,,,
7,review,1,,,,1,1,-1,,1,0,0,Hot,,2
7,review,2,,,,2,0,,,0,0,0,,,2
7,review,3,,,,,,,,0,0,0,,,0
8,,,zq654321,An invented rash.,2,,,,,,,,,,
8,review,1,,,,2,1,2,UNK,0,1,0,,,2
9,,,,An invented sprain.,2,,,,,,,,,,
"""


def with_dictionary():
    study = make_study(questions=[])
    report = import_file(study, "redcap_dictionary", DICTIONARY)
    return Study.objects.get(pk=study.pk), report


def test_a_dictionary_makes_the_questions_and_names_what_it_cannot_carry():
    study, report = with_dictionary()
    assert report.added == [
        "visit: “Seen if age < 5, or BP <90?” Yes or no",
        "where: “Where?” One of several options, of: Unsure; Clinic, or GP; Hospital. Asked if visit is yes",
        "dose: “Dose” A number or date. Asked if where is 1 or 2. Optional",
        "wait: “Days” A number or date. Asked if where is 2",
        "signs: “Signs” Tick all that apply, for: Fever; Rash. Optional",
        f"why: “Why?” {question('text').title}. Optional",
    ]
    assert study.spec.question("where").declared_codes == ("-1", "1", "2")
    notes = " ".join(report.notes)
    for said in ("“mrn”: marked as an identifier", "“score”: calculated", "The branching of why", "highest values"):
        assert said in notes


def test_a_check_shows_the_questions_and_saves_none():
    study = make_study(questions=[])
    upload = imports.store_upload(study, ContentFile(DICTIONARY.encode(), "d.csv"), "redcap_dictionary")
    imports.check_upload(upload, ImportOptions(), None)
    assert upload.report["questions"]["new"] == 6
    assert Study.objects.get(pk=study.pk).spec.questions == ()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,f,radio,A,Mild | Severe,,,,,,", "not a code, a comma and a label"),
        ("visit,f,yesno,Again,,,,,,,", "An earlier row"),
        ('a,f,radio,A,"1, x | 1, y",,,,,,', "a.options: the code '1' is used twice"),
        ("a,f,dial,A,,,,,,,", "no type of field"),
    ],
)
def test_a_faulty_dictionary_adds_nothing(row, message):
    study = make_study(questions=[])
    assert message in try_import(study, "redcap_dictionary", DICTIONARY + row).refusal()
    assert Study.objects.get(pk=study.pk).spec.questions == ()


def test_an_open_study_takes_no_dictionary():
    study = make_study(cases=1)
    lifecycle.open_study(study, None)
    assert "has not been opened" in try_import(study, "redcap_dictionary", DICTIONARY).refusal()


def test_the_export_then_imports_with_no_mapping():
    study, _ = with_dictionary()
    notes = import_file(study, "redcap", DATA).notes
    assert [text for (text,) in exported_rows(study, "items", "text")] == [
        f"An invented {what}." for what in ("cough", "rash", "sprain")
    ]
    rows = [
        " ".join(filter(None, row))
        for row in exported_rows(study, "reads", "case", "rater", "question", "part", "value")
    ]
    assert rows == [
        *("7 1 signs 1 yes", "7 1 signs b no", "7 1 visit yes", "7 1 where -1", "7 1 why Hot"),
        *("7 2 signs 1 no", "7 2 signs b no", "7 2 visit no"),
        *("8 2 signs 1 no", "8 2 signs b yes", "8 2 visit yes", "8 2 where 2"),
    ]
    assert "Left out: “mrn”, “signs___unk”, “score”." in notes
    assert not import_file(study, "redcap", DATA).changes_anything


def test_an_export_with_labels_gives_the_same_answers():
    study, _ = with_dictionary()
    header = (
        'Study number,Reviewer,"Seen if age < 5, or BP <90?",Where?,Signs (choice=Fever),Signs (choice=Rash),Complete?'
    )
    import_file(study, "redcap", f'{header}\n7,Ann,Yes,"Clinic, or GP",Checked,Unchecked,Complete\n')
    assert exported_rows(study, "reads", "rater", "value") == [("Ann", one) for one in ("yes", "no", "yes", "1")]


@pytest.mark.parametrize(
    ("taken_as", "reads"),
    [
        ("raters", [("", "first_arm_1", "1"), ("", "second_arm_1", "1")]),
        ("repeats", [("", "REDCap", "1"), ("", "REDCap", "2")]),
        ("items", [("first_arm_1", "REDCap", "1"), ("second_arm_1", "REDCap", "1")]),
    ],
)
def test_what_a_records_events_are_is_asked_and_never_guessed(taken_as, reads):
    study, table = make_study(), "record_id,redcap_event_name,visit\n1,first_arm_1,1\n1,second_arm_1,0\n"
    assert try_import(study, "redcap", table).choice.option == "further_rows"
    import_file(study, "redcap", table, further_rows=taken_as)
    assert exported_rows(study, "reads", "variant", "rater", "repeat") == reads


def test_double_data_entry_is_two_raters_of_one_case():
    study = make_study()
    import_file(study, "redcap", "record_id,visit\n1--1,1\n1--2,0\n")
    assert exported_rows(study, "reads", "case", "rater") == [("1", "Entry 1"), ("1", "Entry 2")]


def test_questions_and_reads_go_out_and_come_back():
    questions = [
        {"key": "Visit", "kind": "yes_no"},
        {
            "key": "change",
            "kind": "choice",
            "options": [-1, "no change"],
            "show_if": {"question": "Visit", "answer": "yes"},
        },
        {"key": "signs", "kind": "checklist", "options": ["fever", "night-sweats"], "required": False},
        {"key": "pain", "kind": "grid", "text": "Pain?", "options": ["rest", "walking"], "scale": [0, 1, 2]},
        {"key": "dose", "kind": "quantity"},
    ]
    answers = {"Visit": "yes", "change": "no change", "signs": {"fever": "no", "night-sweats": "yes"}}
    study = make_study(questions=questions)
    item = make_item(study, "c1", arm="short")
    make_read(item, "Ann", answers | {"pain": {"rest": "0", "walking": "2"}, "dose": "N/A"})
    import_file(study, "reads", "case,arm,rater,rater_type,question,value,outcome\nc1,short,m,model,Visit,,refused\n")
    dictionary, data = exported(study, "redcap_dictionary"), exported(study, "redcap")
    assert exported_rows(
        study, "redcap", "visit", "change", "signs___night_sweats", "pain_walking", "read_failures"
    ) == [
        ("1", "no_change", "1", "2", ""),
        ("", "", "", "", "Visit: refused"),
    ]
    assert ("change", " -1, -1 | no_change, no change", "[visit] = '1'") in exported_rows(
        study,
        "redcap_dictionary",
        *(DICTIONARY_COLUMNS[name] for name in ("field_name", "select_choices_or_calculations", "branching_logic")),
    )

    blank = make_study(questions=[])
    import_file(blank, "redcap_dictionary", dictionary)
    blank = Study.objects.get(pk=blank.pk)
    assert [one.kind for one in blank.spec.questions] == ["yes_no", "choice", "checklist", "grid", "text"]
    assert import_file(blank, "redcap", data).answers.new == 8
    assert not import_file(study, "redcap", data).changes_anything


def test_no_kinds_answer_is_lost_on_the_way_out():
    questions = [question(kind, key=kind) for kind in EXAMPLES]
    study, again = (make_study(questions=questions) for _ in range(2))
    for one in (again, study):
        item = make_item(one, "c1", text=ITEM.texts["text"], options=[option.model_dump() for option in ITEM.options])
    make_read(item, "Ann", {kind: example[2] for kind, example in EXAMPLES.items()})
    import_file(again, "redcap", exported(study, "redcap"))
    columns = "question", "part", "value", "reason"
    assert exported_rows(again, "reads", *columns) == exported_rows(study, "reads", *columns)


def test_a_forms_status_is_never_taken_for_the_records_id():
    study, _ = with_dictionary()
    assert "begins with the record's id" in try_import(study, "redcap", "review_complete,visit,no\n2,0,7\n").refusal()
    import_file(study, "redcap", "review_complete,visit,record_id\n2,0,7\n")
    assert exported_rows(study, "reads", "case", "value") == [("7", "no")]


def test_an_import_that_fails_takes_its_questions_back(monkeypatch):
    def fail(rows):
        raise Conflict("The disk is full.")

    study = make_study(questions=[{"key": "own", "kind": "yes_no"}])
    monkeypatch.setattr("studies.services.imports.hidden.HiddenRows.publish", fail)
    assert runner.run_to_end(queue_import(study, "redcap_dictionary", DICTIONARY)).state == "failed"
    assert [question.key for question in Study.objects.get(pk=study.pk).spec.questions] == ["own"]


def from_dictionary(*rows):
    study = make_study(questions=[])
    header = "field_name,field_type,field_label,select_choices_or_calculations,required_field,field_annotation"
    report = import_file(study, "redcap_dictionary", "\n".join([header, "record_id,text,Id,,,", *rows]))
    return Study.objects.get(pk=study.pk), " ".join(report.notes)


def test_a_field_without_choices_is_named_and_stops_nothing():
    study, notes = from_dictionary("ward,dropdown,Ward,,,", "seen,yesno,Seen?,,,")
    assert [one.key for one in study.spec.questions] == ["seen"]
    assert "“ward”: no choices" in notes


def test_action_tags_and_embedded_fields_are_named_and_a_hidden_field_is_not_required():
    study, notes = from_dictionary(
        "opened,text,Opened at,,y,@HIDDEN @NOW ask zq@example.org",
        "route,radio,Route,\"1, Oral | 2, Other {route_other}\",y,@HIDECHOICE='1'",
    )
    assert [one.required for one in study.spec.questions] == [False, True]
    for said in ("over: @HIDDEN, @NOW.", "Row 3: A hidden field", "@HIDECHOICE", "Row 4: The wording shows another"):
        assert said in notes


@pytest.mark.parametrize(
    ("header", "status", "code"),
    [
        ("record_id,grade,form_complete", "2", "1"),
        ("record_id,grade,form_complete", "Complete", "2"),
        ("Id,Grade,Complete?", "Complete", "2"),
        ("Id,Grade,Complete?", "2", "1"),
    ],
)
def test_a_forms_status_and_not_the_headings_tells_codes_from_labels(header, status, code):
    study, _ = from_dictionary('grade,radio,Grade,"1, 0 | 2, 1 | 3, 2",,')
    import_file(study, "redcap", f"{header}\n7,1,{status}\n")
    assert exported_rows(study, "reads", "value") == [(code,)]


def test_without_a_status_a_cell_that_may_be_a_code_or_a_label_is_asked_about():
    study, _ = from_dictionary('grade,radio,Grade,"1, 0 | 2, 1 | 3, 2",,')
    assert try_import(study, "redcap", "record_id,grade\n7,1\n").choice.option == "answers"


@pytest.mark.parametrize("cells", [",Unsure,,Complete", "0,1,0,2", "Unchecked,Checked,Unchecked,Complete"])
def test_a_checkbox_is_ticked_by_its_label_too_and_may_have_a_negative_code(cells):
    study, _ = from_dictionary('signs,checkbox,Signs,"1, Fever | -1, Unsure | 0, 0",,')
    import_file(study, "redcap", f"record_id,signs___1,signs____1,signs___0,form_complete\n7,{cells}\n")
    assert dict(exported_rows(study, "reads", "part", "value")) == {"1": "no", "-1": "yes", "0": "no"}


def test_fields_that_share_a_label_are_matched_in_order():
    study, _ = from_dictionary(
        "notes,notes,Notes,,,",
        'left,checkbox,Signs,"1, Red",,',
        "later,notes,Notes,,,",
        'right,checkbox,Signs,"1, Red",,',
    )
    import_file(study, "redcap", "Id,Notes,Signs (choice=Red),Notes,Signs (choice=Red)\n7,Early,Checked,Late,Unchecked")
    stored = dict(exported_rows(study, "reads", "question", "value"))
    assert stored == {"notes": "Early", "left": "yes", "later": "Late", "right": "no"}


def test_every_column_left_out_is_named_and_no_arm_is_spoken_of():
    sums = [f"sum{number}" for number in range(20)]
    table = f"record_id,redcap_data_access_group,visit,{','.join(sums)}\n7,north,1{',0' * 20}\n"
    notes = " ".join(import_file(make_study(), "redcap", table).notes)
    assert all(f"“{name}”" in notes for name in ("redcap_data_access_group", *sums))
    assert "arm" not in notes


@pytest.mark.parametrize(
    "table",
    [
        "record_id,form_complete,signs___1\n7,2,0\n8,0,0\n",
        "ID,SIGNS (CHOICE=FEVER),COMPLETE?\n7,Unchecked,Complete\n8,Unchecked,Incomplete\n",
    ],
)
def test_an_unopened_form_is_no_read_with_its_status_first_or_its_headings_in_capitals(table):
    study, _ = from_dictionary('signs,checkbox,Signs,"1, Fever",,')
    import_file(study, "redcap", table)
    assert exported_rows(study, "reads", "case", "value") == [("7", "no")]


def test_a_dictionary_with_too_many_fields_is_refused_with_what_to_do():
    table = "field_name,field_type,field_label\n" + "".join(f"f{number},text,\n" for number in range(202))
    refusal = try_import(make_study(questions=[]), "redcap_dictionary", table).refusal()
    assert "201 questions, and the limit is 200. Take" in refusal


@pytest.mark.parametrize("headings", ["Signs 1,Signs b", "signs.1,signs.b", "Signs [Fever],Signs [Rash]"])
def test_an_unopened_form_is_no_read_however_its_checkboxes_are_headed(headings):
    def reads_of(data):
        study, _ = with_dictionary()
        import_file(study, "redcap", data)
        return exported_rows(study, "reads", "case", "rater", "question", "part", "value")

    assert reads_of(DATA.replace("signs___1,signs___b", headings)) == reads_of(DATA)
