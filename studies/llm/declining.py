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
DISCLAIMER = re.compile(
    rf"{LINK}(?:(?:I(?: am|['’]m) (?:not an? |(?:just |only )?an AI\b)|(?:as )?an AI\b)(?:(?!\bbut\b)[\w -]){{0,30}}?"
    r"|(?:I (?:can(?:no|['’])t|(?:am )?(?:unable|not able) to) (?:provide|give|offer)|this is(?: not|n['’]t)"
    r"|(?:I(?: am|['’]m) (?:not a \w+|an AI) and can(?:no|['’])t|I['’]m (?:unable|not able) to) (?:provide|give|offer))"
    r" (?:\w+ ){0,5}(?:advice|diagnosis|diagnoses)(?: or \w+(?: \w+)?)?(?: though)?"
    r"|(?:always )?consult (?:with )?(?:an?|your) (?:\w+ ){0,3}(?:doctor|physician|clinician|professional|provider)"
    r"(?: for (?:\w+ ){0,3}(?:advice|guidance|diagnosis))?)?",
    re.I,
)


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
