"""From a reply to answers. A reply that was cut short, or declines, has that for its outcome."""

import re
from collections.abc import Sequence
from dataclasses import replace

from studies.kinds import QuestionSpec
from studies.kinds.text import MAX_LENGTH, is_verbatim
from studies.llm import statements as find
from studies.llm.exchange import Reply, storable
from studies.llm.prompts import Subject, reasoning_key
from studies.llm.reader import Parsed, Reader
from studies.llm.shown import Shown

__all__ = ["ENDINGS", "Parsed", "after_thinking", "parse", "reasoning_in"]

LONGEST_REPLY = 200_000
END_OF_THINKING = re.compile(r"</think(?:ing)?>", re.I)
START_OF_THINKING = re.compile(r"<think(?:ing)?>", re.I)
ENDINGS = {
    "refused": "The model declined.",
    "filtered": "The provider's content filter stopped the call.",
    "truncated": "The call ran out of tokens.",
}


def parse(reply: Reply, shown: Sequence[Shown], subject: Subject) -> dict[str, Parsed]:
    """An outcome for each question, with values in the study's own codes."""
    if reply.finish != "stop":
        return {one.question.key: Parsed(reply.finish, note=ENDINGS[reply.finish]) for one in shown}
    if reply.unfinished:
        return {one.question.key: Parsed("truncated", note="The model ran out of tool calls.") for one in shown}
    text = after_thinking(reply.text) if len(reply.text) <= LONGEST_REPLY else ""
    if len(shown) == 1 and is_verbatim(shown[0].question):
        fits = 0 < len(text) <= MAX_LENGTH
        whole = (
            Parsed("answered", storable(text)) if fits else Parsed("unparsed", note="The reply is empty or too long.")
        )
        return {shown[0].question.key: whole}
    reader = Reader(text, subject, alone=len(shown) == 1)
    found = {one.question.key: _in_study_codes(reader.answer(one.question), one, reply) for one in shown}
    if reader.refuses and not any(parsed.outcome == "answered" for parsed in found.values()):
        return {key: Parsed("refused", note=ENDINGS["refused"]) for key in found}
    if reasons := [
        str(said.raw) for said in find.members(reader.objects, [reasoning_key([s.question for s in shown])])
    ]:
        reason = storable(reasons[-1])[:MAX_LENGTH]
        return {key: parsed if parsed.note else replace(parsed, note=reason) for key, parsed in found.items()}
    return found


def reasoning_in(reply: Reply, questions: Sequence[QuestionSpec]) -> str:
    """Whatever the model said besides its answers."""
    objects = find.json_objects(reply.text[:LONGEST_REPLY])
    asked_for = [str(found.raw) for found in find.members(objects, [reasoning_key(questions)])]
    around = END_OF_THINKING.sub("", START_OF_THINKING.sub("", find.prose_of(reply.text, objects)))
    pieces = [reply.thinking, re.sub(r"\n{3,}", "\n\n", around), *asked_for]
    return storable("\n\n".join(piece.strip() for piece in pieces if piece.strip()))


def after_thinking(text: str) -> str:
    """A model changes its mind while it thinks aloud, so nothing there counts."""
    text = END_OF_THINKING.split(text)[-1]
    return START_OF_THINKING.split(text)[0].strip()


def _in_study_codes(parsed: Parsed, shown: Shown, reply: Reply) -> Parsed:
    if parsed.outcome != "answered":
        return parsed
    probabilities = shown.in_study_codes(reply.probabilities.get(shown.question.key))
    return replace(parsed, value=shown.in_study_codes(parsed.value), probabilities=probabilities)
