"""Words for whom a figure speaks for. Light to import, so that pages can look for them in a row."""

#: Follows the name of the method over cases, where the clinicians are taken as a sample too.
OVER_CLINICIANS = "+clinicians"
SPEAKS_ONLY = "It speaks only for"
ONLY_THESE = f"{SPEAKS_ONLY} the clinicians who took part."
TOO_FEW = "With so few clinicians, these figures speak only for them, and not for clinicians in general."
SHARED_CASES = "Several pairs belong to one case, which p allows for."
SAME_ORDER = "The clinicians read the arms in the same order, so the arm can't be told from its round."


def speaks_for(clinicians: int) -> str:
    """For a figure that rests on too few clinicians to say how others would differ."""
    if clinicians > 2:
        return f"{SPEAKS_ONLY} the clinicians who took part, since one of them is alone in an arm or a cohort."
    who = "one clinician" if clinicians < 2 else "two clinicians"
    return f"{SPEAKS_ONLY} the {who} behind it, since it takes three to speak for clinicians in general."
