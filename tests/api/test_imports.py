import json

import pytest

from studies.models import Upload

ITEMS = "case,text\nn1,A new cough.\nn2,A new rash.\n"


def test_an_import_is_a_job_whose_result_is_the_report(coordinator, work):
    job = coordinator.upload("imports/", ITEMS, 202, layout="items")
    assert job["state"] == "queued"
    work()
    done = coordinator.get(f"/jobs/{job['id']}/")
    assert (done["state"], done["result"]["items"]["new"]) == ("done", 2)
    assert [row["text"] for row in coordinator.rows("items/?case=n2")] == ["A new rash."]


def test_a_refused_file_names_row_and_cause_and_imports_nothing(coordinator, work):
    reads = "case,rater,question,value\nc1,ana,visit,yes\nc2,ana,visit,perhaps\n"
    job = coordinator.upload("imports/", reads, 202, layout="reads")
    work()
    failed = coordinator.get(f"/jobs/{job['id']}/")
    assert (failed["state"], failed["result"]["faults"][0]["row"]) == ("failed", 3)
    assert "perhaps" in coordinator.send("GET", f"uploads/{job['parameters']['upload']}/errors.csv").text
    assert coordinator.rows("reads/") == []


def test_an_upload_is_previewed_corrected_and_then_imported(coordinator, work):
    upload = coordinator.upload("uploads/", "Ref,Story\nn1,A new cough.\n", 201, layout="items")
    address = f"uploads/{upload['id']}/"
    assert upload["report"]["refused"]
    columns = coordinator.get(f"{address}preview/")["columns"]
    assert [(column["heading"], column["examples"]) for column in columns] == [
        ("Ref", ["n1"]),
        ("Story", ["A new cough."]),
    ]
    checked = coordinator.call("PUT", f"{address}options/", {"columns": {"case": "Ref", "text": "Story"}})
    assert (checked["report"]["items"]["new"], len(coordinator.rows("items/"))) == (1, 3)
    coordinator.post(f"{address}import/", status=202)
    coordinator.post(f"{address}import/", status=409)
    work()
    assert coordinator.get(address)["imported_at"]
    assert len(coordinator.rows("items/")) == 4


def test_options_come_with_the_file(coordinator):
    options = json.dumps({"columns": {"text": "Story"}})
    upload = coordinator.upload("uploads/", "Story\nA new cough.\n", 201, layout="items", options=options)
    assert upload["report"]["items"]["new"] == 1
    coordinator.call("DELETE", f"uploads/{upload['id']}/", status=204)
    assert coordinator.rows("uploads/") == []


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({}, "layout"),
        ({"layout": "labels"}, "layout"),
        ({"layout": "items", "file": "text"}, "file"),
        ({"layout": "items", "options": "{"}, "options"),
        ({"layout": "items", "options": '{"colums": {}}'}, "options.colums"),
        ({"layout": "items", "options": '{"sheet": "\\u0000"}'}, "options"),
    ],
)
def test_a_bad_form_names_the_field_and_keeps_no_file(coordinator, fields, field):
    assert list(coordinator.upload("imports/", ITEMS, 400, **fields)["fields"]) == [field]
    assert not Upload.objects.exists()


def test_a_job_is_paused_resumed_and_cancelled(coordinator, work):
    address = f"/jobs/{coordinator.upload('imports/', ITEMS, 202, layout='items')['id']}/"
    states = [coordinator.post(f"{address}{step}/")["state"] for step in ("pause", "resume", "cancel")]
    assert states == ["paused", "queued", "cancelled"]
    coordinator.post(f"{address}resume/", status=409)
    work()
    assert len(coordinator.rows("items/")) == 3


def test_jobs_are_paged_newest_first(coordinator):
    started = [coordinator.upload("imports/", ITEMS, 202, layout="items")["id"] for _ in range(3)]
    assert [job["id"] for job in coordinator.rows("jobs/?limit=1&kind=import")] == started[::-1]
