"""A sheet from Qualtrics or Google Forms, with a row for each clinician, comes in as reads."""

import csv
import io

import pytest

from tests.support.factories import make_study
from tests.support.files import exported_rows, import_file, try_import

pytestmark = pytest.mark.django_db
SEEN = "Should this patient be seen within 2 days?"
QUESTIONS = [
    {"key": "visit", "kind": "yes_no", "text": SEEN},
    {"key": "signs", "kind": "checklist", "text": "Which signs?", "options": ["fever", "rash"], "required": False},
]


def study_of(items="case,text\n1,A cough.\n2,A rash.\n", questions=QUESTIONS):
    study = make_study(questions=questions)
    import_file(study, "items", items)
    return study


def sheet(*rows):
    csv.writer(file := io.StringIO()).writerows(rows)
    return file.getvalue()


def qualtrics(columns, *responses):
    """`columns` are each a heading and its wording."""
    columns = [
        ("Status", "Response Type"),
        ("IPAddress", "IP"),
        ("Finished", "Finished"),
        ("ResponseId", "Id"),
        *columns,
    ]
    return sheet(*zip(*columns, strict=True), ['{"ImportId":"x"}'] * len(columns), *responses)


def reads(study, *columns):
    rows = exported_rows(study, "reads", *(columns or ("case", "rater", "question", "part", "value")))
    return [" ".join(filter(None, row)) for row in rows]


@pytest.mark.parametrize(
    "heading",
    ["Case {}: " + SEEN, SEEN + " [Vignette 0{}]", "{}_visit", "visit_{}", "Case{} (aged 3, 2 days of cough) visit"],
)
def test_a_heading_names_its_case_and_its_question(heading):
    study = study_of()
    table = sheet(
        ["Timestamp", "Your name", heading.format(2), heading.format(1)],
        ["2025/04/23 4:30:00 PM GMT+1", "Ann", "Yes", "No"],
    )
    import_file(study, "survey", table)
    assert reads(study) == ["1 Ann visit no", "2 Ann visit yes"]


def test_a_google_form_with_checkboxes_a_second_response_and_another_question():
    study = study_of()
    header = ["Timestamp", "Email Address", f"Case 1 - {SEEN}", "Case 1 - Which signs?", "Case 1 - Any comments?"]
    row = ["4/23/2025 16:30:00", "zq@example.org", "Yes", "Fever, Rash", "None"]
    notes = import_file(study, "survey", sheet(header, row, [*row[:2], "No", "", ""])).notes
    assert reads(study, "repeat", "part", "value") == ["1 fever yes", "1 rash yes", "1 yes", "2 no"]
    assert "Left out: “Case 1 - Any comments?”." in notes
    assert "zq" not in str(reads(study))


def test_qualtrics_goes_by_the_wording_and_not_by_the_number_of_the_loop():
    study = study_of()
    columns = [
        ("1_visit", f"2 - {SEEN}"),
        ("1_Q2_1", "2 - Which signs? - Fever"),
        ("1_Q2_2", "2 - Which signs? - Rash"),
    ]
    responses = (
        ["Survey Preview", "", "True", "R_0", "No", "", ""],
        ["IP Address", "10.0.0.1", "True", "R_1", "Yes", "", "Rash"],
    )
    import_file(study, "survey", qualtrics(columns, *responses))
    assert reads(study) == ["2 R_1 signs fever no", "2 R_1 signs rash yes", "2 R_1 visit yes"]


def test_qualtrics_own_numbers_are_not_taken_for_codes_unasked():
    study = study_of(questions=[{"key": "risk", "kind": "choice", "options": [0, 1, 2]}])
    table = qualtrics([("Q1", "Case 1")], ["0", "", "1", "R_1", "1"])
    assert "Use choice text" in try_import(study, "survey", table).refusal()
    import_file(study, "survey", table, answers="codes")
    assert reads(study) == ["1 R_1 risk 1"]


def test_headings_without_a_case_follow_the_items_only_once_that_is_confirmed():
    study, table = study_of("case,text\n2,A cough.\n1,A rash.\n"), sheet(["Timestamp", SEEN, SEEN], ["", "Yes", "No"])
    assert list(try_import(study, "survey", table).choice.values) == ["in_order", "skip"]
    import_file(study, "survey", table, unnamed="in_order")
    assert reads(study) == ["2 Respondent 1 visit yes", "1 Respondent 1 visit no"]


def test_a_case_with_several_items_needs_its_arm_and_an_unknown_case_is_named():
    study = study_of("case,arm,text\n1,baseline,A cough.\n1,short,Cough.\n")
    assert "Add the arm" in try_import(study, "survey", "Name,Case 1 visit\nAnn,Yes\n").refusal()
    assert "no such case" in try_import(study, "survey", "Name,Case 9 visit\nAnn,Yes\n").refusal()
    import_file(study, "survey", "Name,Case 1 (short) visit,1 baseline visit\nAnn,Yes,No\n")
    assert reads(study, "arm", "value") == ["baseline no", "short yes"]


def test_qualtrics_with_a_column_added_by_hand():
    study = study_of()
    table = qualtrics([("Q1", f"Case 1: {SEEN}")], ["IP Address", "", "True", "R_1", "Yes"])
    import_file(study, "survey", table.replace("\r\n", ",checked\r\n"))
    assert reads(study, "case", "value") == ["1 yes"]


def test_an_older_qualtrics_file_with_choice_text_a_long_wording_and_a_box_for_other():
    long = "Which of these signs would you look for first, if this patient came to your clinic on an ordinary day?"
    study = study_of(questions=[QUESTIONS[0], QUESTIONS[1] | {"text": long}])
    cut = f"Case 1: {long[:88]}..."
    table = sheet(
        ["ResponseID", "Finished", "Status", "Q1", "Q2_1", "Q2_2", "Q2_2_TEXT"],
        ["ResponseID", "Finished", "Status", f"Case 1: {SEEN}", f"{cut}-Fever", f"{cut}-Rash", f"{cut}-Rash"],
        ["{'ImportId': 'x'}"] * 7,
        ["R_1", "1", "0", "No", "", "1", "On the arms"],
    )
    assert "Left out: “Q2_2_TEXT”." in import_file(study, "survey", table).notes
    assert reads(study) == ["1 R_1 signs fever no", "1 R_1 signs rash yes", "1 R_1 visit no"]


def test_the_oldest_qualtrics_file_keeps_anonymous_people_apart_and_passes_over_previews():
    study = study_of()
    table = sheet(
        ["V1", "V2", "V3", "V7", "V8", "V10", "Q1"],
        ["ResponseID", "ResponseSet", "Name", "Status", "StartDate", "Finished", f"Case 1: {SEEN}"],
        *(
            [response, "Default", "Anonymous", status, "2025-04-23 16:30:00", "1", answer]
            for response, status, answer in (("R_0", "1", "No"), ("R_1", "0", "Yes"), ("R_2", "0", "No"))
        ),
    )
    import_file(study, "survey", table)
    assert reads(study, "rater", "repeat", "value") == ["R_1 1 yes", "R_2 1 no"]


def test_qualtrics_columns_beside_a_choice_are_left_out():
    study, asked = study_of(), "2 - Which signs?"
    columns = [
        ("1_Q2", f"{asked} - Selected Choice"),
        ("1_Q2_2_TEXT", f"{asked} - Rash - Text"),
        ("1_Q2_DO", f"{asked} - Display Order"),
    ]
    table = qualtrics(columns, ["IP Address", "", "True", "R_1", "Fever,Rash", "On the arms", "Rash|Fever"])
    assert "Left out: “1_Q2_2_TEXT”, “1_Q2_DO”." in import_file(study, "survey", table).notes
    assert reads(study) == ["2 R_1 signs fever yes", "2 R_1 signs rash yes"]


@pytest.mark.parametrize("time", ["2025/04/23 4:30:00 PM BST", "2025/04/23 4:30:00 午後 GMT+9"])
def test_a_time_that_is_not_certain_is_named_and_stops_no_answer(time):
    study = study_of()
    table = sheet(["Timestamp", "Type your own reader code:", "Case 1 visit"], [time, "K4", "Yes"])
    assert "the reads have no time" in " ".join(import_file(study, "survey", table).notes)
    assert exported_rows(study, "reads", "rater", "value", "submitted_at") == [("K4", "yes", "")]
