"""A study file's faults, in a coordinator's words. The validators speak to someone who is writing the file itself."""

import re

from studies.admin.forms import wording

QUOTED = r"['\"](.+?)['\"]"
#: What a validator says, and the sentence that replaces it.
SENTENCES = {
    rf"show_if of {QUOTED} must name an earlier": (
        "The question “{0}” is asked only after an answer to another. That one must stay in the study, come before it, "
        "be in no later stage, and take a single answer. Change when “{0}” is asked first."
    ),
    rf"show_if of {QUOTED}: {QUOTED} is not an answer to {QUOTED}": (
        "The question “{0}” is asked only after the answer “{1}” to “{2}”, which would no longer exist. "
        "Change when “{0}” is asked first."
    ),
    rf"(\w+) {QUOTED} names the question {QUOTED}, which": (
        "The {0} “{1}” uses the question “{2}”. Change that {0}'s settings first."
    ),
    rf"question {QUOTED} is scored by {QUOTED}, which": (
        "The question “{0}” is scored against “{1}”. Change how it is scored first."
    ),
    rf"the audit's \w+ is {QUOTED}, and the study has no such": (
        "The label audit uses the question “{0}”, which the study must have. See Settings, Label audit."
    ),
    r"the audit needs both an auditor": (
        "Give both the model that judges the labels and its yes-or-no question. Without them, leave out the "
        "question that asks it why."
    ),
    r"max_reads_per_item is less than": "The most reads of an item can't be fewer than the reads of each item.",
    rf"urgent is {QUOTED}": "The answer that calls for the most care, “{0}”, is no longer an option. Choose another.",
    rf"rejections names {QUOTED}": "“{0}” is listed as rejecting a request, but is not the code of an option.",
    r"also adds to a choice": "A tie, or “None is acceptable”, is offered only beside replies to compare.",
    r"replies have no order": "Replies to compare have no order, so choose “They have no order”.",
    r"side_by_side shows": "Replies to compare come with the items, so also tick “Each item brings its own options”.",
    r"the level \w+ needs declared": "Answers that count as numbers need a list of options, with numbers as codes.",
    rf"the level \w+ needs numeric codes, and {QUOTED}": (
        "You chose that the codes are numbers, and “{0}” is not one. Give each row a number as its code, or choose "
        "“They run from lowest to highest”."
    ),
    rf"the code {QUOTED} can't stand on": "The code “{0}” is too large, or is below zero where codes are amounts.",
    r"rule_out_below needs": "To rule options out by their rating, make the label by Bradley-Terry or MENTAT.",
    r"an embedding_model or a bertscore_model": (
        "To compare answers by meaning, choose the question that they are scored against, and give a local endpoint."
    ),
    r"section_end needs a section": "Say where the section begins, as well as where it ends.",
    r"a budget needs input_price": "A budget needs both prices: for a million tokens in, and for a million out.",
    r"with web search, a budget needs": "With web search, a budget also needs the price of one search.",
}
#: pydantic's phrases, and plainer ones.
PHRASES = {
    r"^(String|Tuple|List|Value|Input) should": "should",
    r"^should": "must",
    r"greater than or equal to": "at least",
    r"less than or equal to": "at most",
    r"greater than": "more than",
    r"items? after validation": "entries",
    r"a valid integer.*": "a whole number.",
    r"Unable to parse input string as an integer.*": "is too large.",
}
LABELS = {
    name: words.label for table in (wording.ARM, wording.QUESTION, wording.STUDY) for name, words in table.items()
}
LISTS = ("questions", "arms", "cohorts", "panels", "models", "steps")


def plainly(fault: str) -> str:
    """The fault as a sentence, for a place where it is clear which field is meant."""
    for pattern, sentence in SENTENCES.items():
        if found := re.match(pattern, fault):
            return sentence.format(*found.groups())
    for pattern, phrase in PHRASES.items():
        fault = re.sub(pattern, phrase, fault)
    fault = re.sub(r"(?<![\w'\"“{.])[a-z]+(?:_[a-z]+)+(?![\w'\"”}])", _label_for, fault)
    return fault[:1].upper() + fault[1:]


def plainly_at(path: str, fault: str) -> str:
    """`plainly`, naming the setting at `path` unless the fault is of the whole file or of a whole entry."""
    steps = path.split(".")
    setting = ".".join(steps[2:] if steps[0] in LISTS else steps)
    if path == "study file" or not setting:
        return plainly(fault)
    label = LABELS.get(setting) or setting.replace(".", ", ").replace("_", " ").capitalize()
    return f"{label}: {plainly(fault)}"


def _label_for(name: re.Match[str]) -> str:
    return f"“{LABELS[name[0]]}”" if name[0] in LABELS else name[0]
