"""Matching a file's headings to our column names."""

from collections.abc import Callable, Iterable, Mapping

from studies.files.faults import BadFile, listed, quoted
from studies.tables.reading import plain_name
from studies.tables.source import Source
from studies.tables.values import find_question, no_such_question


def take_as_published(source: Source, title: str, required: Iterable[str]) -> None:
    """Every column under its plain name, for a file in which there is nothing to choose."""
    source.columns = {plain_name(heading): heading for heading in source.table.header}
    if missing := [name for name in required if name not in source.columns]:
        raise BadFile(f"This is not {title}: it lacks {listed(missing)}.")


def require_questions(source: Source, keys: Iterable[str], protocol: str) -> None:
    for key in keys:
        if not find_question(source.spec, key):
            raise BadFile(f"{no_such_question(source.spec, key)} Create the study from the {protocol} protocol.")


def find_heading(source: Source, wanted: str) -> str:
    header = source.table.header
    found = [wanted] if wanted in header else [each for each in header if plain_name(each) == plain_name(wanted)]
    if len(found) != 1:
        raise BadFile(f"The file has no column {quoted(wanted)}. It has {listed(header)}.")
    return found[0]


def match_columns(source: Source, recognise: Callable[[str], str | None], names: Iterable[str]) -> None:
    """Takes the columns that the options name, then those whose heading `recognise` turns into one of our names."""
    for given, heading in source.options.columns.items():
        name = recognise(given)
        if name is None:
            raise BadFile(f"{quoted(given)} is not a column that can be imported. Use {', '.join(names)}.")
        source.columns[name] = find_heading(source, heading)
    chosen, faults = set(source.columns), []
    for heading in unused_headings(source):
        try:
            name = recognise(source.table.as_written(heading))
        except BadFile as fault:
            faults.append(fault)
            continue
        if name and name not in chosen and source.columns.setdefault(name, heading) != heading:
            both = listed([source.columns[name], heading])
            faults.append(BadFile(f"Two columns could be {name}: {both}. Choose one, or leave one out."))
    if faults:  # Only now, so that the preview has the other columns to show.
        raise faults[0]


def unused_headings(source: Source) -> list[str]:
    used = {*source.columns.values(), *(find_heading(source, heading) for heading in source.options.leave_out)}
    return [heading for heading in source.table.header if heading not in used]


def require_columns(source: Source, *names: str) -> None:
    for name in names:
        if name not in source.columns:
            raise BadFile(f"The file has no {name} column. It has {listed(source.table.header)}.")


def note_unused(source: Source, advice: str = "", ignoring: Callable[[str], bool] = lambda heading: False) -> None:
    """`ignoring` knows a tool's own bookkeeping, which nobody would miss."""
    unused = [h for h in unused_headings(source) if not h.startswith("(column ") or source.sample[h]]
    unused = [heading for heading in unused if not ignoring(heading)]
    if unused:
        source.findings.note(f"Left out: {listed(unused, 200)}. {advice}".strip())


def by_synonym(source: Source, synonyms: Mapping[str, str]) -> dict[str, str]:
    """For each of our names that is still missing, the unused heading with its likeliest synonym."""
    unused = {plain_name(heading): heading for heading in reversed(unused_headings(source))}
    found = {}
    for name, words in synonyms.items():
        word = next((word for word in words.split() if word in unused), None)
        if word and name not in source.columns:
            found[name] = unused.pop(word)
    return found
