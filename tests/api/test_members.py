from urllib.parse import urlsplit

from studies.models import Read


def test_an_invitation_opens_the_study_once_it_is_used(coordinator, client):
    invited = {"emails": ["Ana@example.org", "ana@example.org"], "roles": ["clinician"], "cohort": "gp"}
    (made,) = coordinator.post("members/", invited, 201)["invitations"]
    assert (made["member"]["email"], made["member"]["accepted"], made["emailed"]) == ("ana@example.org", False, False)
    client.post(urlsplit(made["link"]).path, {"password": "a long pass phrase"})
    assert client.post("/api/v1/studies/chest/next/").status_code == 200
    assert [row["accepted"] for row in coordinator.rows("members/?role=clinician&cohort=gp")] == [True]


def test_one_bad_address_invites_nobody(coordinator):
    refused = coordinator.post("members/", {"emails": ["ana@example.org", "ben"], "roles": ["clinician"]}, 400)
    assert list(refused["fields"]) == ["emails.1"]
    assert len(coordinator.rows("members/")) == 1


def test_a_change_keeps_what_it_leaves_out(coordinator, clinician):
    address = f"members/{clinician.member.pk}/"
    coordinator.call("PATCH", address, {"cohort": "gp", "max_reads": 1})
    changed = coordinator.call("PATCH", address, {"roles": ["clinician", "adjudicator"]})
    assert (changed["roles"], changed["cohort"], changed["max_reads"]) == (["clinician", "adjudicator"], "gp", 1)
    assert coordinator.call("PATCH", address, {"max_reads": None})["max_reads"] is None


def test_a_paused_clinician_gets_nothing_until_resumed(coordinator, clinician):
    assert coordinator.post(f"members/{clinician.member.pk}/pause/")["state"] == "paused"
    clinician.post("next/", status=204)
    coordinator.post(f"members/{clinician.member.pk}/resume/")
    clinician.post("next/")


def test_withdrawing_excludes_reads_and_removing_keeps_them(coordinator, clinician):
    clinician.read()
    coordinator.post(f"members/{clinician.member.pk}/withdraw/", {"reason": "Asked to leave"})
    coordinator.call("DELETE", f"members/{clinician.member.pk}/", status=204)
    assert Read.objects.get().excluded == "withdrawn"
    clinician.get("", 404)


def test_the_only_coordinator_cannot_leave(coordinator):
    coordinator.call("DELETE", f"members/{coordinator.member.pk}/", status=409)


def test_a_clinicians_work_is_listed_and_exported_for_payment(coordinator, clinician):
    clinician.read()
    (record,) = coordinator.rows("clinicians/")
    assert (record["member"], record["work"]["reads"]) == (clinician.member.pk, 1)
    assert record["email"] in coordinator.send("GET", "export/payments.csv?first=2020-01-01").getvalue().decode()
    assert "last" in coordinator.get("export/payments.csv?first=2020-01-02&last=2020-01-01", 400)["fields"]


def test_a_reminder_is_given_back_where_there_is_no_email(coordinator, clinician):
    reminder = coordinator.post(f"members/{clinician.member.pk}/remind/", {"note": "Two days left"})
    assert (reminder["emailed"], "Two days left" in reminder["body"]) == (False, True)
