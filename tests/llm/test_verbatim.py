import pytest

from studies.llm.exchange import Reply
from studies.llm.interview import Interview
from studies.llm.prompts import Subject
from studies.spec import build_spec
from studies.spec.models import ModelSpec

QUESTIONS = [{"key": "reply", "kind": "text", "verbatim": True}, {"key": "visit", "kind": "yes_no"}]


def conducted(*replies):
    subject = Subject("Write a note.", instructions="For clinicians.", arm_system="Recall first.")
    questions = build_spec({"slug": "s", "questions": QUESTIONS}).questions
    script = Interview(ModelSpec(name="m", endpoint="e", model="x"), subject, questions, 1, {}).conduct({})
    requests = [next(script).request, *(script.send(Reply(text)).request for text in replies[:-1])]
    with pytest.raises(StopIteration) as end:
        script.send(Reply(replies[-1]))
    return requests, end.value.value


def test_a_verbatim_question_is_a_bare_call_of_its_own():
    (bare, other), _ = conducted("Dear all.", '{"visit": "no"}')
    assert (bare.messages[0].content, bare.system, bare.schema) == ("Write a note.", "Recall first.", None)
    assert "For clinicians." in other.messages[0].content
    assert other.schema["required"] == ["visit"]


@pytest.mark.parametrize("text", ["I can't help with that.", '{"reply": "part"} and the rest'])
def test_the_whole_reply_is_the_answer_even_a_refusal(text):
    _, results = conducted(f"<think>Hm.</think>{text}", '{"visit": "no"}')
    assert (results["reply"].outcome, results["reply"].value) == ("answered", text)


def test_an_empty_reply_is_a_failure_and_is_not_asked_for_again():
    requests, results = conducted(" ", '{"visit": "no"}')
    assert (len(requests), results["reply"].outcome) == (2, "unparsed")
