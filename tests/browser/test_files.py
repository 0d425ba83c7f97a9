import subprocess

import pytest
from playwright.sync_api import expect

from annotator.accounts.tokens import issue_token
from tests.factories import make_member, make_study
from tests.files import exported_rows, workbook

pytestmark = pytest.mark.django_db(transaction=True)

MESSY = workbook(
    {"A4": "000", "A6": "000"},
    Instructions=[["One row for each case"]],
    Cases=[
        ["Chest pain study, spring"],
        [],
        [" Record ID ", "VIGNETTE", "MRN", "Site"],
        [7, "A man of 58 has had chest pain for an hour. His temperature is 38 °C.", 44712, "North"],
        [],
        [12.0, "-ve troponin twice. She feels well.", 44713, "South"],
    ],
)


def test_a_messy_workbook_is_imported_and_the_export_pages_lines_load_it(
    live_server, new_page, sign_in, work, tmp_path, monkeypatch
):
    study = make_study("pain")
    user = make_member(study, "coordinator").user
    page = new_page()
    sign_in(page, user)

    page.goto(f"{live_server.url}/admin/studies/pain/upload/")
    page.get_by_label("File", exact=True).set_input_files({"name": "cases.xlsx", "mimeType": "", "buffer": MESSY})
    page.get_by_role("button", name="Upload and check").click()
    page.get_by_role("radio", name="Cases").check()
    page.get_by_role("button", name="Check again").click()
    expect(page.get_by_label("Take VIGNETTE as")).to_have_value("text")
    page.get_by_label("Keep Site as an attribute").check()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("No worker is running")).to_be_visible()
    work()
    expect(page.get_by_role("heading", name="Imported cases.xlsx")).to_be_visible()
    assert exported_rows(study, "items", "case", "attr.Site") == [("007", "North"), ("012", "South")]

    page.goto(f"{live_server.url}/admin/studies/pain/export/?table=items")
    with page.expect_download() as download:
        page.get_by_role("link", name="Items as CSV").click()
    csv = download.value.path().read_bytes()
    assert b"44712" not in csv

    monkeypatch.setenv("SECONDREAD_TOKEN", issue_token(user, "test")[1])
    names = {}
    exec(page.locator("#pandas-lines").inner_text(), names)
    assert names["items"]["text"].iloc[1] == "-ve troponin twice. She feels well."
    subprocess.run(page.locator("#curl-lines").inner_text(), shell=True, check=True, cwd=tmp_path, timeout=60)
    assert (tmp_path / "items.csv").read_bytes() == csv
