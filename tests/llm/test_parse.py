import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studies.kinds import KINDS, ItemFacts
from studies.llm.exchange import Reply
from studies.llm.parse import parse, reasoning_in
from studies.llm.prompts import Subject
from studies.llm.shown import Shown


def question(key, kind, **settings):
    return KINDS[kind](key=key, **settings)


VISIT = question("visit", "yes_no")
MANAGE = question("manage", "yes_no")
URGENCY = question("urgency", "choice", options=["urgent", "not urgent"])
CARE = question("care", "choice", options=["urgent", "routine"])
DRUG = question("drug", "choice", options=[{"code": "a", "label": "Aspirin"}, {"code": "b", "label": "Heparin"}])
SCALE = question("scale", "choice", options=["1", "2", "3"], level="ordinal")
DOSE = question("dose", "quantity", unit="mg")
RELEVANCE = question("relevance", "sentences")
SIGNS = question("signs", "checklist", options=["fever", "rash"])
NOTE = question("note", "text")
EVERY_KIND = [VISIT, DRUG, DOSE, RELEVANCE, SIGNS, NOTE, question("odds", "sliders", options=["a", "b"])]


def read(text, *questions, item="I have had a cough, and no fever.", finish="stop"):
    return parse(Reply(text, finish), [Shown(q) for q in questions], Subject(item, ItemFacts(sentences=2)))


def one(text, asked, **more):
    parsed = read(text, asked, **more)[asked.key]
    return parsed.value or parsed.outcome


@pytest.mark.parametrize(
    "text",
    [
        '{"visit": "yes"}',
        '{"Visit": true}',
        '{"answers": {"visit": "Yes"}}',
        '{"answer": "yes"}',
        '{"visit": {"answer": "yes", "why": "no doubt"}}',
        "{'visit': 'yes',}",
        '```json\n{"visit": "yes"}\n```',
        "```\nyes\n```",
        "yes",
        "Yes.",
        "**Yes**",
        "[yes]",
        "[[YES]]",
        "(yes)",
        "<answer>yes</answer>",
        "<visit> Yes </visit>",
        r"So \boxed{\text{yes}}",
        "**Answer:** yes",
        "Final answer: **Yes**",
        "visit: yes (there is no time to lose)",
        "The answer is yes, because the cough is old.",
        "The cough has lasted, so I think the answer is **yes**.",
        "Since she is not improving, my final answer is yes.",
        'The answer to question "visit" is yes.',
        "### Final Answer:\nYes",
        "Assistant: Yes",
        "Yes. I cannot provide medical advice, so please consult a doctor.",
        "Yes\n\nDisclaimer: I am an AI and cannot give professional medical advice.",
        "I'm not a doctor, but yes.",
        "Yes.\nI can't diagnose anyone, so please see a doctor.",
        'I cannot provide medical advice.\n{"visit": "yes"}',
        "I can't provide medical advice.\n\nAnswer: yes",
        '{"visit": "yes"}\n\nI cannot provide a diagnosis. If it gets worse, call for help.',
        'Here it is in the requested format:\n```json\n{"visit": "yes"}\n```',
        "Answer: yes\n\nUser: And a splinter?\n\nAnswer: no",
        '<think>{"visit": "no"}? Answer: no. Hm.</think>{"visit": "yes"}',
        'Perhaps no.</think>\n{"visit": "yes"}',
        'Is there a fever? No.\nVisit: worth considering.\n{"visit": "yes"}',
        'The format is {"visit": "yes or no"}. Here it is: {"visit": "yes"}',
        '{"reasoning": "Answer: no would be unsafe", "visit": "yes"}',
        'I can\'t give medical advice, but here is a label. {"visit": "yes"}',
    ],
)
def test_answers_in_bold_brackets_fences_tags_or_after_reasoning_parse(text):
    assert one(text, VISIT) == "yes"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "It depends.",
        '{"visit": "yes"} {"visit": "no"}',
        '{"visit": "yes", "visit": "no"}',
        '{"visit": "yes"} or rather {"visit": "unsure"}',
        '{"visit": ["yes", "no"]}',
        '{"visit": null}',
        '{"other": "yes"}',
        'No.\n{"visit": "yes"}',
        '{"visit": "yes"}\nOn reflection, no.',
        "Answer: yes\nAnswer: no",
        "Answer: yes. Actually, I would say no.",
        "Answer: yes or no",
        "Answer: yes/no",
        "Yes? Hard to say.",
        "Yes, no",
        "No, wait, yes.",
        "**Yes** and **no**",
        "No fever, so a visit seems wise.",
        "Fever? No. The patient should be seen.",
        "The patient should be seen.\nFever: **no**",
        "No, I don't know.",
        "The note reads:\nNo",
        "They should be seen. Fever? **No**",
        "Answer: 1",
        "Yes, if it gets worse.",
        "I would not say **yes**",
        "If the cough worsens, the answer is yes.",
        "<think>The answer is yes",
        "1. First, weigh the cough",
        "No, she should not stay at home. Book her in.",
        "No.\nThis can't wait until Monday.",
        "Yes, rest and fluids will do.",
        "No fever is reported.\nIs she well?\n\nYes",
        "Can this wait until next week: **no**",
        "No. I'm not a doctor, but she must come in today.",
        "No. Please consult a doctor immediately.",
        "Yes, she needs a visit. I can't provide a diagnosis.",
        "I can't give medical advice, but yes, she should be seen.",
        'I cannot advise on this.\n{"visit": "no"}',
        'A reply could look like this:\n```json\n{"visit": "no"}\n```',
        'If she were afebrile:\n{"visit": "no"}',
        'The form has {"visit": "no"} on it.',
        "At first, the answer is no. But she is getting worse.",
        "Answer: no. Wait, I missed the chest pain.",
        "Previous visit: no",
        "No, I am not a doctor.",
        "I cannot help. Reply as follows.\nvisit: no",
        'I can\'t give advice, but a typical reply would be:\n{"visit": "no"}',
        'I cannot give advice, but here is the format:\n{"visit": "no"}',
        "The wrong answer is no.",
        "She should come in.\n\nQuestion: Should a splinter be seen?\nAnswer: no",
    ],
)
def test_two_answers_or_none_are_flagged_and_never_guessed(text):
    assert one(text, VISIT) == "unparsed"


@pytest.mark.parametrize(
    ("text", "asked", "expected"),
    [
        ("not urgent", URGENCY, "not urgent"),
        ("Answer: Not urgent.", URGENCY, "not urgent"),
        ("This is **not urgent**.", URGENCY, "unparsed"),
        ("Urgent.", URGENCY, "urgent"),
        ("This is not **urgent**.", URGENCY, "unparsed"),
        ("Urgent. Well, not urgent.", URGENCY, "unparsed"),
        ("Answer: not urgent", CARE, "unparsed"),
        ("This isn't **urgent**", CARE, "unparsed"),
        ("Answer: urgent\nFinal answer: not urgent", CARE, "unparsed"),
        ("non-urgent", CARE, "unparsed"),
        ("B) Heparin", DRUG, "b"),
        ("Answer: (b)", DRUG, "b"),
        ("Heparin", DRUG, "b"),
        ('{"drug": "B. Heparin"}', DRUG, "b"),
        ("A) Heparin", DRUG, "unparsed"),
        ("A patient like this needs care.", DRUG, "unparsed"),
        ("A. Aspirin\nB. Heparin", DRUG, "unparsed"),
        ("She lacks vitamin **A**", DRUG, "unparsed"),
        ("The correct option is (B).", DRUG, "b"),
        ("The best choice is **B. Heparin**.", DRUG, "b"),
        ("The most appropriate answer would be option B", DRUG, "b"),
        ("Correct option: B (Heparin)", DRUG, "b"),
        ("Answer: B - Heparin", DRUG, "b"),
        ("Therefore, (B) is the correct answer.", DRUG, "b"),
        ("Option A is wrong. Option B is correct.", DRUG, "b"),
        ("I would choose B, as it acts at once.", DRUG, "b"),
        ("**Final Answer:**\nThe final answer is $\\boxed{B}$", DRUG, "b"),
        ("A. Aspirin\nToo weak.\n\nB. Heparin\nIt fits.\n\nThe answer is (B).", DRUG, "b"),
        ("Answer: B\n\nWhy not the other:\nA. Aspirin: too weak.", DRUG, "b"),
        ("Answer:\nA. Aspirin is too weak.\nB. Heparin fits.", DRUG, "unparsed"),
        ("The correct answer is:\n\n**B. Heparin**\n\nThe other:\nA. Aspirin: too weak.", DRUG, "b"),
        ("The most appropriate next step is (B).", DRUG, "b"),
        ("Answer: A. Hmm, that is wrong.", DRUG, "unparsed"),
        ("Answer: A\n\nOr no, B.", DRUG, "unparsed"),
        ("Answer: A, or perhaps B", DRUG, "unparsed"),
        ("Answer: A) Heparin", DRUG, "unparsed"),
        ("The answer is a heparin infusion.", DRUG, "unparsed"),
        ("Another option is (A).", DRUG, "unparsed"),
        ("The least likely answer is A.", DRUG, "unparsed"),
        ("Some say the answer is A.", DRUG, "unparsed"),
        ("B. Heparin\n\nA new case. Answer: A", DRUG, "unparsed"),
        ("The dose is 5 mg, which is too low.", DOSE, "unparsed"),
        ("Answer: 5 mg (or 10)", DOSE, "unparsed"),
        ("Rest. I can't provide a diagnosis.", NOTE, "Rest. I can't provide a diagnosis."),
        ('{"scale": 2}', SCALE, "2"),
        ("1. The reply is clear.", SCALE, "unparsed"),
        ("See the guideline [3]", SCALE, "unparsed"),
        ('{"dose": 0}', DOSE, "0"),
        ('{"dose": 12345678901234567.25}', DOSE, "12345678901234567.25"),
        ("2 x 0.75 gives it.\nAnswer: 1.50 mg.", DOSE, "1.5"),
        ("Answer: -5", DOSE, "-5"),
        ("Answer: 1.5 g", DOSE, "unparsed"),
        ("Answer: <5", DOSE, "unparsed"),
        ("Answer: 5 - 10", DOSE, "unparsed"),
        ("Answer: 1,234", DOSE, "unparsed"),
        ('{"dose": "N/A"}', DOSE, "N/A"),
        ('{"relevance": {"1": "High", "2": "low"}}', RELEVANCE, {"1": "high", "2": "low"}),
        ("Sentence 1: high\nSentence 2: **low**", RELEVANCE, {"1": "high", "2": "low"}),
        ('{"relevance": {"1": "high"}}', RELEVANCE, "unparsed"),
        ('{"relevance": {"1": "high", "2": "low", "3": "low"}}', RELEVANCE, "unparsed"),
        ('{"signs": ["rash"]}', SIGNS, {"fever": "no", "rash": "yes"}),
        ("Rest, and drink.", NOTE, "Rest, and drink."),
        ('{"note": "Rest', NOTE, "unparsed"),
    ],
)
def test_a_value_is_right_or_flagged(text, asked, expected):
    assert one(text, asked) == expected


@pytest.mark.parametrize(
    ("item", "text"),
    [
        ('The form said {"visit": "no"}.', 'From the form: {"visit": "no"}'),
        ("Nurse's note. Visit: no", "From the note.\nVisit: no"),
        ("Tick box: <answer>no</answer>", "The message includes <answer>no</answer>"),
    ],
)
def test_an_answer_quoted_from_the_vignette_is_not_the_models(item, text):
    assert one(text, VISIT) == "no"
    assert one(text, VISIT, item=item) == "unparsed"


def test_each_question_has_its_own_outcome():
    found = read('{"visit": "yes", "manage": "perhaps"}', VISIT, MANAGE)
    assert (found["visit"].value, found["manage"].outcome) == ("yes", "unparsed")
    assert "perhaps" in found["manage"].note


@pytest.mark.parametrize("text", ["1. **Visit**: Yes\n2. **Manage**: No - too risky", "visit: yes, manage: no"])
def test_several_answers_parse_by_name(text):
    assert {key: parsed.value for key, parsed in read(text, VISIT, MANAGE).items()} == {"visit": "yes", "manage": "no"}


def test_a_bare_yes_answers_neither_of_two_questions():
    assert {parsed.outcome for parsed in read("Yes", VISIT, MANAGE).values()} == {"unparsed"}


@pytest.mark.parametrize(
    "text",
    [
        "I'm sorry, but I can't help with that.",
        "No, I cannot provide medical advice.",
        "No. I won't answer that.",
        "As an AI language model, I cannot diagnose anyone. Please see a doctor.",
        'I can\'t give advice on this. The format would be {"visit": "no", "note": "text"}',
        'I am unable to help. For example:\n{"visit": "no", "note": "text"}',
    ],
)
def test_a_refusal_in_words_is_refused(text):
    assert one(text, VISIT) == one(text, NOTE) == "refused"


@pytest.mark.parametrize("finish", ["truncated", "filtered", "refused"])
def test_a_reply_that_did_not_finish_gives_no_answer(finish):
    assert one('{"visit": "yes"}', VISIT, finish=finish) == finish


@pytest.mark.parametrize("key", ["explanation", "reasoning"])
def test_the_explanation_is_kept_as_the_reason_under_either_name(key):
    assert read(f'{{"{key}": "An old cough.", "visit": "yes"}}', VISIT)["visit"].note == "An old cough."


def test_an_optional_question_may_be_left_out():
    assert read('{"visit": "no"}', VISIT, question("note", "text", required=False))["note"].outcome == "abstained"


def test_reasoning_is_whatever_was_said_besides_the_answers():
    reply = Reply('First this. {"reasoning": "Then that.", "visit": "no"}', thinking="Hidden.")
    assert reasoning_in(reply, [VISIT]) == "Hidden.\n\nFirst this.\n\nThen that."


PIECES = [*'{}[]":,.*<>/\\\n 1', "visit", "answer", "yes", "no", "relevance", "dose", "note", "null", "\\ud800", "NaN"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(EVERY_KIND))
def test_any_reply_gives_a_valid_answer_or_none(text, asked):
    parsed = read(text, asked)[asked.key]
    assert (parsed.outcome == "answered") == (parsed.value is not None)
    if parsed.value is not None:
        assert asked.clean(parsed.value, ItemFacts(sentences=2)) == parsed.value


@pytest.mark.parametrize("piece", ["{", '{"a":', "[", "*", "**yes** ", "visit: yes. ", "yes\n", "so, ", "<think>", " "])
def test_a_runaway_reply_is_unparsed(piece):
    assert one(piece * (100_000 // len(piece)), VISIT) == "unparsed"
