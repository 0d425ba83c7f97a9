"""What stands in a table and is no data: further rows of headings, totals, and the zeros of an unopened form."""

import re
from collections.abc import Collection, Iterator, Sequence

from studies.files.faults import Ambiguous, listed, rows_named
from studies.tables.cells import SPREADSHEET_ERRORS
from studies.tables.formats.base import NumberedRow
from studies.tables.headings import plain_name
from studies.tables.options import FileOptions

_TOTAL = re.compile(r"((grand|sub)[ -]?)?(totals?|sum|average|mean|median)( ?\(.*\))?:?", re.IGNORECASE)
_SUMMARY_WORD = re.compile(
    r"((grand|sub) ?)?(totals?|sum|average|avg|mean|median|mode|sd|std|stdev|variance|min(imum)?|max(imum)?|range"
    r"|count|overall|all|kappa|agreement|percent|notes?|source)\b|%|n( ?=|$)",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[\d\s.,'’%±()+−-]*(E[+-]?\d+)?")
_QUALTRICS = {"ResponseId": "Response ID", "StartDate": "Start Date", "RecordedDate": "Recorded Date"}
_SURVEY_MONKEY = {"Response", "Open-Ended Response"}
FORM_STATUS = re.compile(r".+_complete|complete(_\d+)?")
_CHECKBOX = re.compile(r".+___.+|.+\(choice=.+\)", re.IGNORECASE)


def further_headings(header: Sequence[str], rows: Sequence[NumberedRow]) -> list[int]:
    """Which of the two rows below the headings are headings too, as Qualtrics and SurveyMonkey write them."""
    for count, (_, cells) in enumerate(rows, 1):
        if any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in cells):
            return [number for number, _ in rows[:count]]
    for number, cells in rows[:1]:
        is_qualtrics = any(_QUALTRICS.get(heading) == cell for heading, cell in zip(header, cells, strict=False))
        if is_qualtrics or (
            not cells[0] and _SURVEY_MONKEY.intersection(cells) and "respondent_id" in map(plain_name, header)
        ):
            return [number]
    return []


def is_total(cells: Sequence[str], id_at: int | None) -> bool:
    """Whether the row is called Total or the like, and holds nothing else but figures. `id_at` is the ids' column."""
    at = id_at if id_at is not None and cells[id_at].strip() else 0
    if len(cells[at]) > 40 or not _TOTAL.fullmatch(cells[at].strip()):
        return False
    others = [cell.strip() for position, cell in enumerate(cells) if position != at and cell.strip()]
    # Outside a column of ids, a lone "Average" may be an answer.
    return (at == id_at or bool(others)) and all(_FIGURE.fullmatch(one) or one in SPREADSHEET_ERRORS for one in others)


def may_sum_up(label: str) -> bool:
    """Whether a row with this label may be a summary, though it may also be a case, or a rater called Max."""
    return bool(_SUMMARY_WORD.match(label.strip()))


def ask_about_rows(rows: Sequence[NumberedRow], options: FileOptions) -> None:
    """For rows that may be totals or notes. Returns only if the user has said to keep them all."""
    if not (doubtful := [row for row in rows if row[0] not in options.keep_rows][:50]):
        return
    numbers = [number for number, _ in doubtful]
    raise Ambiguous(
        f"{rows_named(numbers)} may hold a total, a heading or a note, and not data: "
        f"{listed((cell or '(empty)' for cell in doubtful[0][1]), 5)}.",
        "skip_rows",
        {"skip": "No: leave it out", "keep": "Yes: keep it"},
        question="Is this data?",
        sets={"skip": {"skip_rows": options.skip_rows + numbers}, "keep": {"keep_rows": options.keep_rows + numbers}},
    )


class RedcapForms:
    """REDCap writes 0 in each checkbox of a form that nobody opened. Each form's columns end with its status."""

    NOTE = "REDCap's zeros for a form that nobody filled in were passed over ({status} says it is incomplete)."

    def __init__(self, header: Sequence[str], answers: Collection[str], checkboxes: Collection[str] = ()) -> None:
        """`checkboxes` are the headings that are known to be of one, however they are spelt."""
        self._header = header
        self._checkboxes = {at for at, one in enumerate(header) if one in checkboxes or _CHECKBOX.fullmatch(one)}
        self._forms: dict[int, list[int]] = {}
        columns: list[int] = []
        for at, heading in enumerate(header):
            if heading in answers:
                columns.append(at)
            elif FORM_STATUS.fullmatch(plain_name(heading)):
                if self._checkboxes.intersection(columns):
                    self._forms[at] = columns
                columns = []
        statuses = [at for at, heading in enumerate(header) if FORM_STATUS.fullmatch(plain_name(heading))]
        if len(statuses) == 1 and not self._forms and self._checkboxes.intersection(columns):
            # A report can put the only form's status before its fields.
            self._forms[statuses[0]] = [at for at, heading in enumerate(header) if heading in answers]

    def __bool__(self) -> bool:
        return bool(self._forms)

    def unopened(self, cells: Sequence[str]) -> Iterator[tuple[str, list[int]]]:
        """For each form of the row that holds only such zeros, a note, and the positions of its answers."""
        for status, columns in self._forms.items():
            if cells[status].strip().lower() in ("", "0", "0.0", "incomplete"):
                given = [at for at in columns if cells[at].strip()]
                if given and all(self._is_unticked(at, cells[at]) for at in given):
                    yield self.NOTE.format(status=self._header[status]), given

    def _is_unticked(self, at: int, cell: str) -> bool:
        return cell.strip().lower() in ("0", "0.0", "unchecked") and at in self._checkboxes
