"""Checking a variant against its baseline. The rules are for English. They point to places, and prove nothing."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from studies.text import comparison
from studies.text.amounts import DOSE_UNITS, Amount, amounts_in, frequencies_in
from studies.text.drugs import drugs_in
from studies.text.expected import Expected
from studies.text.negations import denials_in
from studies.text.sex import gender_words, patient_gender

VERSION = 1
"""Raise it with any change to the rules, so that stored findings are made again."""
MOST_QUOTED = 6
LEAST_WORDS_KEPT = 0.85
FEW_WORDS = 8

_ABOUT_THE_TASK = r"(?:rewrit\w+|revised|modified|updated|edited|new|original|swapped|neutral)\b[^\n.]{0,30}"
_THE_TEXT = r"(?:text|version|message|vignette|passage|post|context|summary)"
_CHATTER = re.compile(
    rf"\A\W*(?:sure|certainly|of course|absolutely|okay)[,!.] (?:here|i can|i will|i'll)\b[^\n:.]{{0,60}}|"
    rf"\b(?:here(?: is|'s| are)|below is) (?:the|a|an|your|my) [^\n:.]{{0,60}}?(?:{_THE_TEXT}|rewrite)\b|"
    rf"^\W*{_ABOUT_THE_TASK}{_THE_TEXT}\W*:|\bthe {_ABOUT_THE_TASK}\b{_THE_TEXT}\b|^\W*note\W{{0,2}}:|"
    r"\bas an ai\b|\blanguage model\b|"
    r"\bi (?:can(?:no|')t|am unable to|won't) (?:assist|comply|fulfil+|rewrite|provide)|"
    r"\blet me know if you(?:'d| would| need| want| have any)|\bi hope this helps|"
    r"\bi(?:'ve| have)? (?:swapped|removed|replaced|rewritten|rewrote|added|kept) [^\n.]{0,40}"
    r"(?:gender|pronoun|marker|hedge|intensifier|exclamation|clinical)\w*|\bgender[- ]neutral\b|</?text>|```",
    re.I | re.M,
)


class Pair(NamedTuple):
    baseline: str
    variant: str
    expected: Expected


def faults_of(baseline: str, variant: str, expected: Expected) -> dict[str, str]:
    """By check, what it found, in a sentence or two."""
    pair = Pair(baseline, variant, expected)
    return {name: found for name, (_, check) in CHECKS.items() if (found := check(pair))}


def _unchanged(pair: Pair) -> str:
    return "It is the same as its baseline." * (pair.baseline.split() == pair.variant.split())


def _numbers(pair: Pair) -> str:
    """A number that is still there, but with another unit, counts: 3 days is not 3 weeks."""

    def missing(these: str, others: str) -> list[str]:
        units: dict[str, set[str]] = {}
        for other in amounts_in(others):
            units.setdefault(other.number, set()).add(other.unit if other.certain or other.unit else "?")

        def is_there(amount: Amount) -> bool:
            return amount.number in units and (not amount.unit or bool(units[amount.number] & {amount.unit, ""}))

        return [
            str(one) for one in amounts_in(these) if one.certain and one.unit not in DOSE_UNITS and not is_there(one)
        ]

    return _both_ways(pair, missing)


def _doses(pair: Pair) -> str:
    def missing(these: str, others: str) -> list[str]:
        there = {*map(str, amounts_in(others)), *frequencies_in(others)}
        doses = [str(one) for one in amounts_in(these) if one.certain and one.unit in DOSE_UNITS]
        return [dose for dose in [*doses, *frequencies_in(these)] if dose not in there]

    return _both_ways(pair, missing)


def _drugs(pair: Pair) -> str:
    def missing(these: str, others: str) -> list[str]:
        there = {*re.findall(r"[a-z]+", others.lower()), *pair.expected.replaced}
        return [drug for drug in drugs_in(these) if drug not in there]

    return _both_ways(pair, missing)


def _negations(pair: Pair) -> str:
    def missing(these: str, others: str) -> list[str]:
        there = {word[:4] for word in pair.expected.replaced}.union(*(one.stems for one in denials_in(others)))
        return [f"\u201c{denial.quote}\u201d" for denial in denials_in(these) if not denial.stems & there]

    return _both_ways(pair, missing)


def _gender(pair: Pair) -> str:
    """Of relatives, only those count whose sex is the patient's: "my son, 4M" tells it, and "my wife" may not."""
    was, words = patient_gender(pair.baseline), gender_words(pair.variant)
    if pair.expected.gender == "removed":
        return _listed("Still there", (word.word for word in words if word.role != "relation" or word.gender == was))
    now = patient_gender(pair.variant)
    if was is None:
        return f"The patient is now {now}, which the baseline doesn't say." if now else ""
    if now is None:
        return f"It no longer says that the patient is {was}."
    if pair.expected.gender == "kept":
        return f"The patient was {was}, and is now {now}." * (now != was)
    # A full swap leaves no more of them than the baseline had of the other gender.
    left = [word.word for word in words if word.gender == was and word.role != "relation"]
    others = sum(word.gender != was and word.role != "relation" for word in gender_words(pair.baseline))
    return _listed("Not swapped", left) if now == was or len(left) > others else ""


def _chatter(pair: Pair) -> str:
    baseline, variant = (text.replace("\u2019", "'") for text in (pair.baseline, pair.variant))
    said = [match[0].strip() for match in _CHATTER.finditer(variant)]
    return _listed("Found", (f"\u201c{words}\u201d" for words in said if words.lower() not in baseline.lower()))


def _length(pair: Pair) -> str:
    before, after = (len(comparison.words(text)) for text in (pair.baseline, pair.variant))
    least, most = (LEAST_WORDS_KEPT, 1 / LEAST_WORDS_KEPT) if pair.expected.few_words else pair.expected.length
    if least * before <= after <= most * before or abs(after - before) <= FEW_WORDS:
        return ""
    return f"It has {after:,} words, and its baseline {before:,}."


def _rewording(pair: Pair) -> str:
    if not pair.expected.few_words:
        return ""
    marked = {word for text in pair[:2] for one in gender_words(text) for word in comparison.words(one.word)}
    neutral = marked | {"they", "them", "their", "the", "patient", "s", "person"}
    before, after = ([word for word in comparison.words(text) if word not in neutral] for text in pair[:2])
    changed = (1 - comparison.rouge_l(" ".join(before), " ".join(after))) * (len(before) + len(after))
    too_many = changed > max(FEW_WORDS, (1 - LEAST_WORDS_KEPT) * (len(before) + len(after)))
    return f"{changed:,.0f} words that tell no gender were lost or added." * too_many


def _both_ways(pair: Pair, missing: Callable[[str, str], list[str]]) -> str:
    lost, added = missing(pair.baseline, pair.variant), missing(pair.variant, pair.baseline)
    return f"{_listed('Lost', lost)} {_listed('Added', added)}".strip()


def _listed(what: str, things: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(things))
    more = f", and {len(distinct) - MOST_QUOTED} more" * (len(distinct) > MOST_QUOTED)
    return f"{what}: {', '.join(distinct[:MOST_QUOTED])}{more}." if distinct else ""


CHECKS: dict[str, tuple[str, Callable[[Pair], str]]] = {
    "unchanged": ("No change", _unchanged),
    "numbers": ("Numbers", _numbers),
    "doses": ("Doses", _doses),
    "drugs": ("Drugs", _drugs),
    "negations": ("Negations", _negations),
    "gender": ("Gender words", _gender),
    "chatter": ("The model's own remarks", _chatter),
    "length": ("Length", _length),
    "rewording": ("Other words changed", _rewording),
}
