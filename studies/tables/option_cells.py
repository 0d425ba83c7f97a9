"""Options in a file's cells: by code or by wording, several in one cell, and as Label Studio wraps them."""

import re
from collections.abc import Callable, Iterable, Sequence

from studies.files.faults import Ambiguous, quoted
from studies.kinds import Option, QuestionSpec
from studies.kinds.options import WHOLE_NUMBER_WITH_POINT
from studies.kinds.yes_no import YES_NO
from studies.tables.cells import as_text, structure_in
from studies.tables.headings import plain_name
from studies.tables.source import Record, Source
from studies.tables.spellings import folded

NOTHING_TICKED = ("none of these", "none of the above", "none")
_SEPARATOR = re.compile(r"([;|,\n])")


def _folded(text: str) -> str:
    text = folded(text)
    whole = WHOLE_NUMBER_WITH_POINT.fullmatch(text)
    return whole[1] if whole else text


def unwrapped(cell: str) -> list[str] | None:
    """The values in a list, or in one of Label Studio's cells: `{"choices": ["a", "b"]}`, `[{"rating": 4}]`."""
    found = structure_in(cell)
    if isinstance(found, dict) and isinstance(found.get("choices"), list):
        found = found["choices"]
    elif isinstance(found, list) and len(found) == 1 and isinstance(found[0], dict):
        found = [found[0][name] for name in ("rating", "number") if name in found[0]] or found
    return list(map(as_text, found)) if isinstance(found, list) else None


def ticked_in(cell: str, options: Sequence[Option]) -> list[str]:
    """The names in a checklist's cell. A wording may itself hold a comma, so the longest that fits is taken first."""
    known = {_folded(name) for option in options for name in (option.code, option.label) if name}
    names = unwrapped(cell)
    if names is None:
        longest = max((len(_SEPARATOR.split(name)) for name in known), default=1)
        pieces, names, start = _SEPARATOR.split(cell), [], 0
        while start < len(pieces):  # Names stand at the even positions, and separators between them.
            ends = range(min(start + longest, len(pieces)), start, -2)
            end = next((end for end in ends if _folded("".join(pieces[start:end])) in known), start + 1)
            names.append("".join(pieces[start:end]).strip())
            start = end + 1
    if len(names) == 1 and _folded(names[0]) in NOTHING_TICKED and _folded(names[0]) not in known:
        return []
    return list(filter(None, names)) if any(names) else names


def ticks_its_option(question: QuestionSpec, option: Option, cell: str) -> bool:
    """Whether the cell, in a checklist's column for this option, holds the option's wording. A 0 is never a tick."""
    if question.declared_choices != YES_NO or _folded(cell) in ("", "0"):
        return False
    return plain_name(cell) == plain_name(option.shown)


def codes_that_are_no_wording(options: Sequence[Option]) -> frozenset[str]:
    wordings = {_folded(option.label) for option in options if _folded(option.label) != _folded(option.code)}
    return frozenset(option.code for option in options if _folded(option.code) not in wordings)


def as_code(
    source: Source,
    record: Record,
    name: str,
    text: str,
    options: Sequence[Option],
    names_in: Callable[[str], Iterable[str]] = lambda cell: unwrapped(cell) or [cell],
) -> str:
    """The code of the option that `text`, from the cell `name`, stands for; or `text` itself, if it names none.

    Where it is one option's code and another's wording, its whole column decides which it holds.
    """
    wanted = _folded(text)
    by_code = [option for option in options if _folded(option.code) == wanted]
    by_wording = [option for option in options if option.label and _folded(option.label) == wanted]
    if len(by_wording) != 1 or by_wording[0] in by_code:
        return by_code[0].code if len(by_code) == 1 else text
    if not by_code:
        return by_wording[0].code
    heading = record.heading(name)
    if source.has_codes or heading not in source.table.header:
        return text
    cells = source.distinct(
        heading, record.cells["question"] if name in ("value", "part") and "question" in source.columns else ""
    )
    holds = _column_holds({_folded(one) for cell in cells for one in names_in(cell)}, options) or source.options.answers
    if not holds and not source.is_our_export:
        raise Ambiguous(
            f"{quoted(text)} is the code of one option and the wording of another.",
            "answers",
            {
                "wordings": f"Wordings: {quoted(text)} is the option with the code {quoted(by_wording[0].code)}",
                "codes": f"Codes: {quoted(text)} is the option worded {quoted(by_code[0].shown)}",
            },
            record.row,
            heading,
            question="Does the column hold wordings or codes?",
        )
    if holds == "wordings":
        source.findings.note(f"Column {heading} was read as the options' wordings, and not their codes.")
        return by_wording[0].code
    return text


def _column_holds(names: set[str], options: Sequence[Option]) -> str:
    """Codes, if some names can only be codes and none only wordings; and the reverse. Otherwise nothing."""
    codes = {_folded(option.code) for option in options}
    wordings = {_folded(option.shown) for option in options}
    only_codes, only_wordings = names & codes - wordings, names & wordings - codes
    if bool(only_codes) == bool(only_wordings):
        return ""
    return "codes" if only_codes else "wordings"
