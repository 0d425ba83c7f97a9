import json

import pytest

from tests.factories import make_study
from tests.files import import_file, try_import

pytestmark = pytest.mark.django_db

MMLU = {"question": "Which is a bone?", "subject": "anatomy", "choices": ["Liver", "Femur"], "answer": 1}
MEDQA = {"question": "Which is a bone?", "options": {"A": "Liver", "B": "Femur"}, "answer": "Femur", "answer_idx": "B"}


@pytest.mark.parametrize("content", [json.dumps(MMLU), json.dumps(MEDQA), "question,A,B,answer\nBone?,Liver,Femur,B\n"])
def test_each_published_form_gives_options_and_a_key(content):
    study = make_study(protocol="exam")
    import_file(study, "exam", content + "\n")
    item = study.items.get()
    assert ([option["label"] for option in item.options], item.keys) == (["Liver", "Femur"], {"answer": "b"})


def test_an_answer_beyond_the_options_is_refused():
    [fault] = try_import(make_study(protocol="exam"), "exam", json.dumps(MMLU | {"answer": 2}) + "\n").faults
    assert fault.column == "answer"
