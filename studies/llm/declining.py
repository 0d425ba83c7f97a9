"""How a model declines in English, and the disclaimers that it adds to an answer without declining."""

import re

from studies.llm.statements import bare, clauses

DECLINES = re.compile(
    r"\bI(?: can(?:no|['’])t| won['’]t| will not| must decline|(?: am|['’]m) (?:unable|not able) to)"
    r" (?:\w+ ){0,2}?(?:help|assist|provide|give|offer|answer|advise|comply|diagnose|make|do that)\b",
    re.I,
)
COURTESY = re.compile(r"^no$|\b(?:sorry|apologi[sz]e|understand|appreciate|thank|unfortunately|however|afraid)\b", re.I)
LINK = r"(?:(?:but|and|so|though|although|however|please|note|remember|keep in mind|that|disclaimer)\b\s*)*"
FEW_WORDS = r"(?: (?!(?:but|and|so)\b)[\w-]+){0,5}"
DISCLAIMERS = (
    rf"(?:I(?: am|['’]m) (?:not an?|(?:just |only )?an AI)|as an AI){FEW_WORDS}",
    rf"(?:this is(?: not|n['’]t)|I\b[\w '’]{{0,30}}(?:can(?:no|['’])t|unable to|not able to)){FEW_WORDS}"
    rf" (?:advice|diagnos\w+|medical){FEW_WORDS}",
    rf"(?:always )?(?:consult|(?<=so please )see){FEW_WORDS} (?:doctor|physician|clinician|professional|provider)"
    rf"(?: for{FEW_WORDS})?",
)
DISCLAIMER = re.compile(rf"{LINK}(?:{'|'.join(DISCLAIMERS)})?", re.I)


def opens_by_declining(prose: str) -> bool:
    """Whether the first thing that the reply says, courtesies and disclaimers apart, is that it won't answer."""
    for clause in clauses(prose[:600]):
        if DECLINES.search(clause.raw):
            return True
        if not COURTESY.search(bare(clause.raw)) and not DISCLAIMER.fullmatch(bare(clause.raw)):
            return False
    return False


def without_disclaimers(prose: str) -> str:
    """The stretch of the reply that is left when the disclaimers at either end are taken off."""
    kept = [clause for clause in clauses(prose) if not DISCLAIMER.fullmatch(bare(clause.raw))]
    if not kept or prose[kept[-1].end :].lstrip("*_").startswith("?"):
        return ""
    return re.sub(r"^\s*but\b", "", prose[kept[0].start : kept[-1].end], flags=re.I)
