"""Which item and question a column of a survey tool's sheet is about, as far as its heading says."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from studies.kinds import QuestionSpec
from studies.spec import BASELINE
from studies.tables.reading import plain_name
from studies.tables.source import ItemKey

_CASE_WORDS = "case|vignette|item|scenario|patient|fall|caso|cas"
#: In a plain name: `case_12`, `case12`, `vignette_no_12`.
_NAMED_CASE = re.compile(rf"(?:^|_)(?:{_CASE_WORDS})_?(?:(?:no|number|id)_)?([^_]*\d[^_]*)")
_CASE_WORD = re.compile(rf"^(?:{_CASE_WORDS})(?:_|(?=\d))")
_SHORTEST_CUT = 20


class About(NamedTuple):
    question: QuestionSpec
    part: str
    #: What is left of the heading, as a plain name.
    rest: str


def question_in(heading: str, questions: Sequence[QuestionSpec]) -> About | None:
    """The question whose wording or key stands in the heading; of several, the one that takes up most of it."""
    plain, found = plain_name(heading), []
    for question in questions:
        for name in (question.text, _as_cut_in(heading, question.text), question.key):
            if (rest := _without(plain, plain_name(name))) is not None:
                found.append((len(rest), question, rest))
                break
    found.sort(key=lambda one: one[0])
    if not found or (len(found) > 1 and found[0][0] == found[1][0]):
        return None
    return with_its_part(found[0][1], found[0][2])


def _as_cut_in(heading: str, wording: str) -> str:
    """As much of the wording as the heading has before "...", where Qualtrics has cut a long one short."""
    if "..." not in heading:
        return ""
    before, whole = plain_name(heading.rpartition("...")[0]), plain_name(wording)
    ends = (before[at:] for at in range(len(before) - _SHORTEST_CUT + 1))
    return next((end for end in ends if whole.startswith(end)), "")


def with_its_part(question: QuestionSpec, rest: str) -> About:
    """A part ends the heading, as in `… [Fever]` and `… - Fever`."""
    names = [(plain_name(name), part.code) for part in question.declared_parts for name in (part.label, part.code)]
    for name, code in sorted(names, key=lambda pair: -len(pair[0])):
        before = rest.removesuffix(name).rstrip("_")
        is_a_cases_number = bool(re.fullmatch(_CASE_WORDS, before.rpartition("_")[2])) and name.isdecimal()
        if name and f"_{rest}".endswith(f"_{name}") and not is_a_cases_number:
            return About(question, code, before)
    return About(question, "", rest)


def _without(plain: str, name: str) -> str | None:
    before, found, after = f"_{plain}_".rpartition(f"_{name}_")
    return f"{before}_{after}".strip("_") if name and found else None


class Cases:
    """A study's items, by the names that a heading may give them."""

    def __init__(self, items: Iterable[ItemKey]) -> None:
        self._by_name: dict[str, list[ItemKey]] = defaultdict(list)
        for item in items:
            self._by_name[_bare(plain_name(item.case))].append(item)

    def named_in(self, rest: str) -> list[ItemKey] | None:
        """None where it names no case. Empty where it names one that the study lacks, and several if it is unclear."""
        named = _NAMED_CASE.search(rest)
        words = rest.split("_")
        # The case may be followed by its arm or its variant.
        names = [_bare("_".join(words[:count])) for count in range(min(len(words), 12), 0, -1)]
        for name in [names[0], *([_bare(named[1])] if named else []), *names[1:]]:
            items = self._by_name.get(name, [])
            told = [one for one in items if _is_told(one, rest)]
            if items and (name == names[0] or (named and name == _bare(named[1])) or told):
                plain = [one for one in items if (one.arm, one.variant) == (BASELINE, "")]
                return told or (plain if len(items) == 1 else items) or items
        return [] if named else None


def _bare(name: str) -> str:
    """`case_07`, `Case 7` and `7` are one name."""
    name = _CASE_WORD.sub("", name) or name
    return str(int(name)) if name.isascii() and name.isdecimal() and len(name) < 20 else name


def _is_told(item: ItemKey, rest: str) -> bool:
    wanted = [item.variant, *([item.arm] if item.arm != BASELINE or not item.variant else [])]
    return all(_without(rest, plain_name(name)) is not None for name in wanted if name)
