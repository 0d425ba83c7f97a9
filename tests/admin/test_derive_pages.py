import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from studies.services.setup import children
from tests.admin.browsing import submit, text_of, url
from tests.support.deriving import made, run_step
from tests.support.factories import make_item, make_member, make_study

pytestmark = pytest.mark.django_db


def test_a_table_of_terms_is_pasted_or_uploaded_and_a_bad_line_is_named(as_role, work):
    study = make_study(cases=1)
    client, address = as_role(study), url("add_step", study) + "?kind=replace"
    page = text_of(submit(client, address, {"terms": "cough, hack\na, b, c"}))
    assert "Line 2 should have the cells: term, its replacement" in page
    assert "two replacements" in text_of(submit(client, address, {"terms": "a, b\nA, c"}))
    assert "The file is empty" in text_of(submit(client, address, {"terms_file": SimpleUploadedFile("t.csv", b"\n")}))

    file = SimpleUploadedFile("terms.csv", b'generic;brand;note\nfever;"heat, mostly";x\n')
    submit(client, address, {"name": "slang", "terms": "cough\thack", "terms_file": file})
    client.post(url("run_step", study, "slang"))
    work()
    assert made(study, "slang")["c1"].text.endswith("has a hack. It began on Monday. There is no heat, mostly.")
    assert "1 to review" in text_of(client.get(url("derive", study)))

    submit(client, url("step_settings", study, "slang"), {"terms": "cough, bark"})
    page = text_of(client.get(url("step", study, "slang")))
    assert "Out of date" in page
    assert "would make 1 item, and retire 1 that is out of date" in page


def test_deciding_on_all_takes_in_the_filter_and_nothing_made_since(as_role):
    study = make_study(steps=[{"name": "replace", "terms": {"3": "4", "<b>": "<i>"}}])
    for case, text in (("c1", "A cough for 3 days."), ("c2", "A <b> cough since last week."), ("c3", "A <b> cold.")):
        make_item(study, case, text=text)
    run_step(study, "replace")
    client, passed = as_role(study), url("review", study) + "?check=passed"
    html = client.get(passed).content.decode()
    assert "&lt;<del>b</del><ins>i</ins>&gt;" in html
    assert "Numbers Lost: 3 days. Added: 4 days." in text_of(client.get(url("review", study) + "?check=numbers"))

    items = made(study, "replace")
    client.post(passed, {"do": "approve all", "newest": items["c2"].pk})
    client.post(passed, {"do": "reject ticked", "variant": [items["c1"].pk]})
    assert [item.review for item in made(study, "replace").values()] == ["rejected", "approved", "pending"]
    assert "Tick the variants first" in text_of(client.post(passed, {"do": "approve ticked"}, follow=True))


def test_another_studys_variant_is_out_of_reach(as_role):
    mine, theirs = make_study(), make_study(cases=1)
    run_step(theirs, "typos")
    as_role(mine).post(url("review", mine), {"do": f"approve {made(theirs, 'typos')['c1'].pk}"})
    assert made(theirs, "typos")["c1"].review == "pending"


def test_the_queues_queries_do_not_grow_with_its_rows(as_role, django_assert_max_num_queries):
    study = make_study(cases=20)
    run_step(study, "typos")
    client = as_role(study)
    with django_assert_max_num_queries(40):
        assert text_of(client.get(url("review", study))).count("ROUGE-L") == 20


def test_a_child_study_is_linked_both_ways_and_can_take_the_parents_clinicians(as_role):
    parent = make_study(title="Chest pain", cases=1, arms_used=["baseline", "other"])
    make_member(parent)
    run_step(parent, "same_content")
    client, child = as_role(parent), children.child_named(parent, "same_content")
    assert url("study", child) in client.get(url("derive", parent)).content.decode()
    assert "Child study of Chest pain" in text_of(client.get(url("study", child)))
    assert "1 clinician added" in text_of(client.post(url("add_parents_clinicians", child), follow=True))


def test_a_step_whose_arm_was_uploaded_does_not_look_empty(as_role):
    study = make_study(cases=2, arms_used=("baseline", "typos"), steps=["typos"])
    assert "Its arm has 2 uploaded items" in text_of(as_role(study).get(url("derive", study)))


def test_a_step_that_has_no_model_to_write_its_replies_leads_to_the_models(as_role):
    study = make_study(protocol="compare", cases=1)
    assert "It needs a model first" in text_of(as_role(study).get(url("step", study, study.spec.steps[0].name)))


def test_a_step_goes_by_its_arms_title_or_its_kinds_label(as_role):
    steps = ["gender_swapped", {"name": "x1", "kind": "typos"}, {"name": "many_slips", "kind": "typos"}]
    study = make_study(cases=1, steps=steps, arms=[{"name": "x1", "title": "In haste"}])
    client = as_role(study)
    page = text_of(client.get(url("derive", study)))
    assert all(heading in page for heading in ("Swap the patient's gender", "In haste", "Many slips"))
    assert "gender_swapped" not in page
    page = text_of(client.get(url("step", study, "x1")))
    assert "In haste" in page
    assert "its name is x1" in page
