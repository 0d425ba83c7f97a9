"""Other tools' files on the upload page: what they will make is shown first, and the page's own choices import it."""

import pytest

from studies.models import Study
from tests.admin.test_file_pages import answer, send, upload
from tests.services.imports import test_label_studio as label_studio
from tests.services.imports.test_redcap import DATA, DICTIONARY
from tests.support.factories import make_member, make_study
from tests.support.files import exported_rows

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def blank(client):
    client.force_login(make_member(make_study("pain", questions=[]), "coordinator").user)


def saved():
    return Study.objects.get(slug="pain")


def test_a_redcap_project_and_then_a_google_form(client, work):
    page = upload(client, DICTIONARY, "redcap_dictionary")
    assert "To be added to the study" in page.text
    assert "“Seen if age &lt; 5, or BP &lt;90?” Yes or no" in page.text
    assert saved().spec.questions == ()
    send(client, page, "import")
    work()

    send(client, upload(client, DATA, "redcap"), "import")
    work()
    assert len(exported_rows(saved(), "reads", "value")) == 12

    page = upload(client, "Timestamp,Your name,Dose,Dose,Dose\n,Cy,1,2,3\n", "survey")
    page = answer(client, page, "in_order")
    assert "case “9”, dose" in page.text
    send(client, page, "import")
    work()
    assert exported_rows(saved(), "reads", "case", "value", rater="Cy") == [("7", "1"), ("8", "2"), ("9", "3")]


def test_label_studios_data_can_be_left_out_or_kept_as_an_attribute(client, work):
    marked = label_studio.annotation(1, label_studio.span("noon"))
    page = upload(client, label_studio.export(marked, answer_key=label_studio.SOURCE, author="llama"), "label_studio")
    assert "The field answer_key, which raters will see" in page.text
    at = {column.heading: f"column_{index}" for index, column in enumerate(page.context["form"].preview.columns)}
    send(client, page, "import", **{at["data.answer_key"]: "", at["data.author"]: "attr.author"})
    work()
    assert [field.name for field in saved().spec.fields] == ["summary"]
    assert exported_rows(saved(), "items", "attr.author") == [("llama",)]
    assert exported_rows(saved(), "reads", "quote") == [("noon",)]


def test_the_page_asks_what_a_records_events_are(client, work):
    send(client, upload(client, DICTIONARY, "redcap_dictionary"), "import")
    work()
    page = upload(client, "record_id,redcap_event_name,visit\n1,first,1\n1,second,0\n", "redcap")
    assert "Other items of the case" in page.text
    send(client, answer(client, page, "items"), "import")
    work()
    assert exported_rows(saved(), "reads", "variant", "value") == [("first", "yes"), ("second", "no")]
