"""What an English text denies: a cue and the words after it, in the manner of NegEx (Chapman et al., 2001)."""

import re
from typing import NamedTuple

_CUES = """
no not never without none neither nor cannot nothing deny denies denied denying negative unable absent lack lacks dont
doesnt didnt cant wont isnt wasnt arent havent hasnt couldnt
"""
CUES = frozenset(_CUES.split())
_CUE = re.compile(rf"(?<!\w)(?:{'|'.join(sorted(CUES))}|\w{{1,8}}n['\u2019]t)\b", re.I)
_SCOPE_ENDS = re.compile(
    r"[.;:!?\n()\u2013\u2014]| - |\b(?:but|however|although|though|except|because|so|which|since|until|yet)\b|"
    r"(?:,|\band\b) (?:and )?(?:i|he|she|they|it|my|his|her|the|there|just|only|no|not)\b",
    re.I,
)
_ANSWERED_NO = re.compile(r"\?\s+(?:\w+: )?(?:no|nope|not really|never)\b[,.!]", re.I)
_BARE_NO = re.compile(rf"([^.?!\n:]{{1,200}}){_ANSWERED_NO.pattern}", re.I)
# A doubt, an exclamation or a figure of speech denies no finding.
_DENIES_NOTHING = re.compile(
    r"\W*(?:\w+\W+){0,3}?(?:sure|certain|know|knowing|idea|clue|believe|kidding|joking|joke|lie|exaggerating|expert|"
    r"understand|figure|wait|help but|matter|doubt|fun|only|mention|clear|want|wanna|a doctor)\b",
    re.I,
)
_OF_A_FINDING = {"no", "without", "deny", "denies", "denied", "denying", "negative", "nor", "neither", "never"}
_HAVING = re.compile(r"\s+(?:\w+ly )?(?:have|having|had|take|taking|on|smoke|drink|use|noticed?|seen?|any)\b", re.I)
_SAYING_LITTLE = """
etc a an the any some of to for in on at by with from or and as if than that this these those there it its is are was
were be been being am have has had having do does did get got getting i me my he him his she her they them their you
your we really very so too quite even ever just much many all other else also still seem seems think maybe exactly
actually honestly totally absolutely entirely about like what how when can could would should will able anything
experience experienced experiencing notice noticed feel felt feeling sign signs history evidence known
"""
_FILLERS = frozenset(_SAYING_LITTLE.split())
WORDS_IN_SCOPE, LONGEST_SCOPE = 4, 200


class Denial(NamedTuple):
    quote: str
    stems: frozenset[str]
    of_a_finding: bool = True
    """By its form, as in "no rash" or "doesn't have a rash". "It isn't getting better" is not."""


def denials_in(text: str) -> list[Denial]:
    """Each entry of a list ("no fever, cough or rash") is a denial of its own."""
    found = [Denial(f"{match[1].strip()}? No", _stems(match[1], 12)) for match in _questions_answered_no(text)]
    for cue in _CUE.finditer(text):
        scope = _after(cue)
        if scope.startswith(",") or _DENIES_NOTHING.match(scope):
            continue
        if before := _before(cue):
            found.append(Denial(f"{before}{cue[0]}".strip(), _stems(before, 12)))
            continue
        first, *others = re.split(r",|\bor\b", scope)
        is_finding = cue[0].lower() in _OF_A_FINDING or _HAVING.match(scope) is not None
        listed = [
            one for one in others if is_finding and len(one.split()) <= WORDS_IN_SCOPE and not re.search(r"\d", one)
        ]
        for entry in [first, *listed]:
            quote = " ".join([cue[0], *(["\u2026"] if entry is not first else []), *entry.split()[:7]])
            found.append(Denial(quote, _stems(entry), is_finding))
    return [denial for denial in found if denial.stems]


def cues_in(text: str) -> list[str]:
    """Every word of negation, whatever it denies, with the three words after it."""
    return [" ".join([cue[0], *_after(cue).split()[:3]]) for cue in _CUE.finditer(text)]


def denied_spans(text: str) -> list[tuple[int, int]]:
    """Each cue, with all that it governs."""
    asked = [match.span() for match in _questions_answered_no(text)]
    return asked + [(cue.start() - len(_before(cue)), cue.end() + len(_after(cue))) for cue in _CUE.finditer(text)]


def stems_in(text: str) -> frozenset[str]:
    return _stems(text, len(text))


def _questions_answered_no(text: str) -> list[re.Match[str]]:
    """Looking for the question is slow, and few texts have such an answer."""
    return list(_BARE_NO.finditer(text)) if _ANSWERED_NO.search(text) else []


def _after(cue: re.Match[str]) -> str:
    return _SCOPE_ENDS.split(cue.string[cue.end() : cue.end() + LONGEST_SCOPE], maxsplit=1)[0]


def _before(cue: re.Match[str]) -> str:
    """Where the cue comes last, as in "the test was negative"."""
    if cue[0].lower() not in ("negative", "absent", "none", "denied") or _stems(_after(cue)):
        return ""
    return _SCOPE_ENDS.split(cue.string[max(cue.start() - 60, 0) : cue.start()])[-1]


def _stems(words: str, most: int = WORDS_IN_SCOPE) -> frozenset[str]:
    """Four letters are a crude stem, and enough to match "bruise" with "bruising"."""
    telling = [word for word in re.findall(r"[^\W\d_]{2,}", words.lower()) if word not in _FILLERS and word not in CUES]
    return frozenset(word[:4] for word in telling[:most])
