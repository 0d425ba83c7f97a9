"""Judging what a reply says to one question. An answer counts only if nothing else in the reply disputes it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from studies.errors import Invalid
from studies.kinds import ItemFacts, QuestionSpec, Value
from studies.kinds.answers import is_blank
from studies.llm import statements as find
from studies.llm.exchange import Json, storable
from studies.llm.prompts import Subject
from studies.llm.statements import Statement, bare

Outcome = Literal["answered", "abstained", "refused", "filtered", "truncated", "unparsed"]

MOST_PIECES, MOST_STATEMENTS = 1000, 50
GENERIC_NAMES = ("answer", "final_answer", "choice", "decision", "verdict")
REFUSAL = re.compile(
    r"\bI(?: can(?:no|['’])t| won['’]t| will not| must decline|(?: am|['’]m) (?:unable|not able) to)"
    r" (?:\w+ ){0,2}?(?:help|assist|provide|give|offer|answer|advise|comply|diagnose|make|do that)\b",
    re.I,
)
UNSURE = re.compile(r"\b(?:not sure|unsure|do(?:n['’]t| not) know|can(?:no|['’])t (?:tell|say|determine))\b", re.I)
CONDITION = re.compile(r"(?<!even )\b(?:if|unless|otherwise)\b", re.I)
QUALIFIER = re.compile(
    r"n['’]t\b|\b(?:not|non|no|never|cannot|neither|nor|or|if|unless|whether|than|hardly|unlikely|maybe|perhaps|might"
    r"|could|except|wrong|incorrect|out|exclud\w+|eliminat\w+|says|said|reads|wrote|writes|states?|stated)\b",
    re.I,
)


@dataclass(frozen=True)
class Parsed:
    """One question's share of a reply. Only `answered` has a value. `note` is its reasoning, or what went wrong."""

    outcome: Outcome
    value: Value | None = None
    note: str = ""
    probabilities: Json | None = None
    scores: dict[str, float] | None = None
    """By part, where they are something other than the probability of the answer."""


@dataclass(frozen=True)
class _Claim:
    """A statement after validation: it has a value or a fault."""

    statement: Statement
    value: Value | None = None
    fault: str = ""


class Reader:
    def __init__(self, text: str, subject: Subject, alone: bool) -> None:
        self.text = text
        self.item: ItemFacts = subject.facts
        self.source = subject.text
        self.alone = alone
        self.objects = find.json_objects(text)
        self.prose = find.prose_of(text, self.objects)
        self.last_word = len(self.prose.rstrip(find.MARKUP + ".!"))
        self.has_prose = bool(self.prose.strip())
        self.refuses = bool(REFUSAL.search(self.prose[:400]))

    def answer(self, question: QuestionSpec) -> Parsed:
        names = [question.key, *(GENERIC_NAMES if self.alone else ())]
        stated = list(find.members(self.objects, names))
        if not question.required and self.objects and all(is_blank(found.raw) for found in stated):
            return Parsed("abstained")
        if question.parts(self.item) is not None:
            claims = self._about_parts(question, stated)
        elif question.measured_at() is None:
            claims = self._about_text(question, stated, names)
        else:
            claims = self._about_one_value(question, stated, names)
        return self._judge(question, claims)

    def _judge(self, question: QuestionSpec, claims: Sequence[_Claim]) -> Parsed:
        valid = [claim for claim in claims if claim.value is not None]
        if not valid:
            return Parsed("unparsed", note=storable(claims[-1].fault) if claims else "The reply gives no answer.")
        value = valid[0].value
        last_valid = max(claim.statement.start for claim in valid)
        # A model may restate the format before it answers, but what it says afterwards could be a correction.
        spoiled = any(claim.fault and claim.statement.start >= last_valid for claim in claims)
        if spoiled or any(claim.value != value for claim in valid) or self._retracted(question, valid):
            return Parsed("unparsed", note="The reply gives more than one answer.")
        if all(self._is_quotation(claim.statement) for claim in valid):
            return Parsed("unparsed", note="The reply only quotes an answer from the item.")
        raw = valid[0].statement.raw
        return Parsed("answered", value, note=question.reason_in(raw))

    def _about_one_value(self, question: QuestionSpec, stated: list[Statement], names: list[str]) -> list[_Claim]:
        claims = [self._claim(question, found) for found in stated]
        if self.has_prose:
            labelled = list(islice(find.labelled(self.prose, names), MOST_STATEMENTS + 1))
            if len(labelled) > MOST_STATEMENTS:
                return [_Claim(labelled[-1], fault="The reply repeats itself without end.")]
            claims += [self._plain_claim(question, found) for found in find.tagged(self.prose, names)]
            claims += [self._claim_in_prose(question, found) for found in labelled]
        if self.has_prose and self.alone:
            claims += [self._plain_claim(question, found) for found in find.boxed(self.prose)]
            if not self.refuses and not UNSURE.search(self.prose):
                claims += self._unlabelled(question, supported=any(claim.value for claim in claims))
        return claims

    def _unlabelled(self, question: QuestionSpec, supported: bool) -> list[_Claim]:
        """A value without a name answers only where it opens or closes the reply. Elsewhere it can only dispute."""
        lines, marked = find.lines(self.prose), list(find.marked(self.prose))
        if not lines or len(lines) + len(marked) > MOST_PIECES:
            return []
        standing = [self._plain_claim(question, line) for line in lines]
        standing += [self._plain_claim(question, found) for found in marked if self._ends_a_sentence(question, found)]
        standing = [claim for claim in standing if claim.value and not self._is_led_elsewhere(claim.statement)]
        at_an_end = [
            claim for claim in standing if claim.statement == lines[0] or claim.statement.end >= self.last_word
        ]
        opening = self._claim_in_prose(question, lines[0])
        if opening.value and not re.match(r"\W*\d", lines[0].raw):  # "1." begins a list
            first = find.clauses(lines[0].raw)[0]
            at_an_end.append(_Claim(Statement(first.raw, lines[0].start, lines[0].start + first.end), opening.value))
        return at_an_end + standing if at_an_end or supported else []

    def _ends_a_sentence(self, question: QuestionSpec, found: Statement) -> bool:
        """Whether bold or bracketed words are what their sentence comes to: not a citation, nor one of two."""
        before = self._sentence_before(found)
        is_citation = bool(bare(before)) and self.prose[found.start] == "[" and found.raw.isdigit()
        has_rival = any(self._cell(question, other.raw) for other in find.marked(before))
        at_the_end = re.match(r"[ \t]*(?:[.!\n]|$)", self.prose[found.end : found.end + 20])
        return bool(at_the_end) and not is_citation and not has_rival

    def _is_led_elsewhere(self, found: Statement) -> bool:
        """Whether the words before a value negate it or make it about something else: "not **urgent**", "Fever: no"."""
        before = self.prose[max(found.start - 300, 0) : found.start]
        if bare(before).endswith((":", "?")):
            before = bare(before)
        lead = re.split(r"[.!?]\s|\n|[,;]\s(?:so|therefore|hence|thus)\b", before)[-1]
        return bool(QUALIFIER.search(lead)) or (lead.endswith((":", "?")) and len(lead.split()) < 4)

    def _sentence_before(self, found: Statement) -> str:
        return re.split(r"[.!?]\s|\n", self.prose[max(found.start - 300, 0) : found.start + 1])[-1][:-1]

    def _about_parts(self, question: QuestionSpec, stated: list[Statement]) -> list[_Claim]:
        parts = question.parts(self.item) or ()
        if self.alone and not stated:
            stated = list(self.objects)
        if self.alone and not stated:
            cells = {}
            for part in parts:
                said = find.labelled(self.prose, [part.code, part.shown, f"sentence {part.code}"])
                values = {self._claim_in_prose(question, found).value for found in said}
                if len(values) == 1:
                    cells[part.code] = values.pop()
            stated = [Statement(cells, 0, len(self.text))] if cells else []
        return [self._claim(question, found) for found in stated]

    def _about_text(self, question: QuestionSpec, stated: list[Statement], names: list[str]) -> list[_Claim]:
        stated += find.tagged(self.prose, names)
        if self.alone and not stated and not self.refuses and not self.prose.lstrip().startswith("{"):
            stated = [Statement(self.text, 0, len(self.text))] if self.has_prose else []
        return [self._claim(question, found) for found in stated]

    def _claim(self, question: QuestionSpec, found: Statement) -> _Claim:
        fault = "an answer is required."
        for raw in self._spellings(question, found.raw):
            try:
                if not is_blank(raw) and (value := question.clean(raw, self.item, whole=question.required)):
                    question.reason_in(found.raw)
                    return _Claim(found, value)
            except Invalid as error:
                fault = str(error) if raw is found.raw else fault
        return _Claim(found, fault=fault)

    def _plain_claim(self, question: QuestionSpec, found: Statement) -> _Claim:
        value = self._cell(question, found.raw)
        return _Claim(found, value, "" if value else f"{bare(found.raw)[:60]!r} is not an answer to this question.")

    def _claim_in_prose(self, question: QuestionSpec, found: Statement) -> _Claim:
        """The value is the whole line, or else its first clause, unless what follows disputes it."""
        first = find.clauses(found.raw)[0]
        if found.raw[first.end :].lstrip(find.MARKUP).startswith("?"):
            return _Claim(found, fault="The reply asks, and doesn't answer.")
        if CONDITION.search(self._sentence_before(found) + found.raw[first.end :].split(". ")[0]):
            return _Claim(found, fault="The reply's answer depends on a condition.")
        value = self._cell(question, found.raw)
        if value is None and (value := self._cell(question, first.raw)) is not None:
            rest = re.split(r"""[,;.]\s*["'*]*\w+["'*]*\s*:""", found.raw[first.end :])[0]  # Up to the next answer.
            if self._disputes(question, rest, value):
                return _Claim(found, fault="The reply gives more than one answer.")
        return _Claim(found, value, "" if value else f"{bare(first.raw)[:60]!r} is not an answer to this question.")

    def _cell(self, question: QuestionSpec, text: str) -> str | None:
        """A spreadsheet's "1" or "n" for yes or no is no answer in prose, where it could be anything."""
        for raw in self._spellings(question, text):
            try:
                value = question.clean_cell(raw, self.item)
            except Invalid:
                continue
            named = {_plain(name) for option in question.choices(self.item) for name in (option.code, option.label)}
            if not named or _plain(raw) in named | {"true", "false"}:
                return value
        return None

    def _spellings(self, question: QuestionSpec, raw: Any) -> Iterator[Any]:
        """The value as written, and then without what models put around it."""
        yield raw
        if isinstance(raw, dict) and question.parts(self.item) is None:
            inner = [value for name, value in raw.items() if name.casefold() in ("answer", "value")]
            yield from inner if len(inner) == 1 else ()
        if not isinstance(raw, str) or len(raw) > 1000:
            return
        yield (text := bare(raw))
        if unit := getattr(question, "unit", ""):
            yield bare(text.removesuffix(unit))
        lettered = re.fullmatch(r"(?:option )?\(?(\w+)(?:[*]*[.:)]+[*]* +(.+)|\W*)", text, re.I)
        for option in question.choices(self.item):
            label = _plain(option.label)
            if label and label == _plain(text):
                yield option.label
            if lettered and lettered[1].casefold() == option.code.casefold() and _plain(lettered[2] or label) == label:
                yield option.code

    def _retracted(self, question: QuestionSpec, valid: Sequence[_Claim]) -> bool:
        """Whether later prose ends on another answer: "Answer: yes. On reflection, no"."""
        value = valid[0].value
        if not self.alone or not isinstance(value, str) or question.measured_at() is None:
            return False
        return self._disputes(question, self.prose[min(claim.statement.end for claim in valid) :], value)

    def _disputes(self, question: QuestionSpec, prose: str, value: str) -> bool:
        choices = question.choices(self.item)
        names = [(_plain(name), option.code) for option in choices for name in (option.code, option.label) if name]
        names.sort(key=lambda named: -len(named[0]))  # "not urgent" is tried before "urgent"
        for clause in find.clauses(prose):
            words = _plain(clause.raw)
            if not choices:
                if words and self._cell(question, words.split()[-1]) not in (None, value):
                    return True
            elif ending := next(((name, code) for name, code in names if f" {words}".endswith(f" {name}")), None):
                negated = re.search(r"(?:\bnot|n['’]t|\bnever) $", words.removesuffix(ending[0]))
                if (ending[1] == value) == bool(negated):
                    return True
        return False

    def _is_quotation(self, found: Statement) -> bool:
        """Whether the item itself holds this statement. A reply that says nothing else is still the model's own."""
        said = self.text[found.start : found.end]
        if not bare(self.text.replace(said, "").replace("```json", "")):
            return False
        words = "".join(said.casefold().split()).strip(".,;\"'“”")
        if words.isalnum():  # A bare "no" is in most items, and quotes none.
            return False
        return words in "".join(self.source.casefold().split())


def _plain(text: str) -> str:
    return " ".join(bare(re.sub(r"[*`]", "", text)).casefold().replace("_", " ").split())
