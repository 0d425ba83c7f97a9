"""Opening a file as a table, whatever its format, and whatever stands above and between its rows."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from studies.files import limits
from studies.files.encodings import encoding_of, is_text, open_text
from studies.files.faults import Ambiguous, BadFile, Findings, listed, quoted, rows_named
from studies.tables import filler
from studies.tables.formats import delimited, records
from studies.tables.formats.base import Grid, NumberedRow
from studies.tables.headings import UNSTORABLE, column_names, filled, find_header, plain_name, under_groups
from studies.tables.options import FileOptions

__all__ = ["Table", "plain_name"]

_HEADER_SEARCH_ROWS = 40


class Table:
    """Named columns and numbered rows of text. `is_heading` knows the names that the header is likely to hold."""

    def __init__(
        self,
        path: Path,
        options: FileOptions,
        findings: Findings,
        is_heading: Callable[[str], bool] = lambda heading: False,
    ) -> None:
        self._findings = findings
        self._grid = _open_grid(path, options, is_heading)
        self.sheets, self.sheet = self._grid.sheets, self._grid.sheet
        self.header_row, self._headings = 0, self._grid.header or []
        self._above: list[str] = []
        if self._grid.header is None:
            self.header_row, self._headings = self._find_header(options.header_row, is_heading)
        if not self._headings:
            raise BadFile("The file is empty.")
        if len(self._headings) > limits.COLUMNS:
            raise BadFile(f"The file has more than {limits.COLUMNS:,} columns, which is the limit.")
        self.header = column_names(under_groups(self._headings, self._above))
        self.hidden_columns = {name for at, name in enumerate(self.header, 1) if at in self._grid.hidden_columns}
        #: The rows that hold no data, each with the reason.
        self.passed_over = dict.fromkeys(options.skip_rows, "Left out, as you chose.")
        #: By column, the question's wording that a survey tool writes below its short heading.
        self.wordings: dict[str, str] = {}
        self._pass_over_further_headings()
        self._settle_hidden_rows(options)

    def rows(self) -> Iterator[NumberedRow]:
        """The rows that hold something, each as wide as the header. Every call starts again from the top."""
        width, count, size = len(self.header), 0, 0
        for number, cells in self._grid.rows():
            joined = "".join(cells)
            if number <= self.header_row or not joined.strip(" \t\r\n\xa0\x00\x1a") or joined == "```":
                continue
            if number in self.passed_over:
                self._findings.note(self.passed_over[number], number)
                continue
            count, size = count + 1, size + len(joined)
            if count > limits.ROWS:
                raise BadFile(f"The file has more than {limits.ROWS:,} rows, which is the limit. Split it.")
            if size > limits.UNPACKED_BYTES:
                raise BadFile(f"The file holds over {limits.megabytes(limits.UNPACKED_BYTES)} of text. Split it.")
            if len(cells) != width:
                cells = self._fitted(number, cells)
            if self.header_row and width > 1 and cells[1:] == self._headings[1:] and self._is_header_again(cells):
                self._findings.note("The headings appear again, and were passed over.", number)
                continue
            unstorable = "\x00" in joined if joined.isascii() else UNSTORABLE.search(joined)
            if unstorable or len(joined) > limits.CELL_CHARACTERS:
                cells = [self._storable(number, name, cell) for name, cell in zip(self.header, cells, strict=True)]
            yield number, cells

    def as_written(self, heading: str) -> str:
        """Without the number that tells equal headings apart."""
        first = re.sub(r" \(\d+\)$", "", heading)
        return first if first in self.header else heading

    def _pass_over_further_headings(self) -> None:
        below: list[NumberedRow] = []
        with suppress(BadFile):  # It is met again when all the rows are read.
            below.extend(islice((row for row in self._grid.rows() if row[0] > self.header_row and filled(row)), 2))
        if numbers := filler.further_headings(self.header, below):
            self.wordings = dict(zip(self.header, below[0][1], strict=False))
            self.passed_over |= dict.fromkeys(numbers, "A survey tool's further headings were passed over.")

    def _settle_hidden_rows(self, options: FileOptions) -> None:
        hidden = self._grid.hidden_rows
        if options.hidden == "skip":
            self.passed_over |= dict.fromkeys(hidden, "Hidden in the workbook, and left out.")
        if options.hidden or not hidden:
            return
        if rows := [(number, cells[:4]) for number, cells in self.rows() if number in hidden]:
            raise Ambiguous(
                f"{rows_named([number for number, _ in rows])}: hidden in the workbook, by hand or by a filter. "
                f"Row {rows[0][0]} begins {listed(rows[0][1])}.",
                "hidden",
                {"skip": "No: leave out the hidden rows", "keep": "Yes: read them with the rest"},
                question="Do the hidden rows belong to the table?",
            )

    def _is_header_again(self, cells: list[str]) -> bool:
        return cells[0].lstrip("\ufeff") == self._headings[0]

    def _fitted(self, number: int, cells: list[str]) -> list[str]:
        width = len(self.header)
        if extra := next((cell for cell in cells[width:] if cell.strip()), None):
            if not self.sheet:
                cause = "A cell that holds the separator, such as 1,5 or a text with a comma, must be in quotes."
                raise BadFile(
                    f"{quoted(extra)} stands under no heading. {cause}", number, str(cells.index(extra, width) + 1)
                )
            self._findings.note("Cells to the right of the last column were left out.", number)
        if len(cells) < width and not self.sheet and self._headings[len(cells)].strip():
            self._findings.note("There are fewer cells than headings. The last columns were taken as empty.", number)
        return (cells + [""] * width)[:width]

    def _storable(self, number: int, column: str, cell: str) -> str:
        if len(cell) > limits.CELL_CHARACTERS:
            raise BadFile(f"The cell has more than {limits.CELL_CHARACTERS:,} characters, the limit.", number, column)
        if "\x00" in cell:
            self._findings.note("NUL characters can't be stored, and were removed.", number)
            cell = cell.replace("\x00", "")
        if UNSTORABLE.search(cell):
            raise BadFile("The cell holds a broken character, such as half an emoji.", number, column)
        return cell

    def _find_header(self, chosen: int | None, is_heading: Callable[[str], bool]) -> NumberedRow:
        top: list[NumberedRow] = []
        try:
            top.extend(islice(filter(filled, self._grid.rows()), _HEADER_SEARCH_ROWS + (chosen or 0)))
        except BadFile:
            if not top:  # Otherwise the fault is met again with the rows, when there is a header to show.
                raise
        if not top:
            return 0, []
        rows = dict(top)
        number = chosen or find_header(top, is_heading)[0]
        if number not in rows:
            raise BadFile("This row was chosen for the headings, and it is empty.", number)
        if not chosen and number != top[0][0]:
            self._findings.note(f"The headings are in row {number}. What stands above them was passed over.")
        self._above = rows.get(number - 1, [])
        width = max(map(len, rows.values())) if self.sheet else 0
        return number, rows[number] + [""] * (width - len(rows[number]))


def _open_grid(path: Path, options: FileOptions, is_heading: Callable[[str], bool]) -> Grid:
    """The content tells the format, since names mislead: Excel saves tab-separated text as `.csv`, `.txt` or `.xls`."""
    if path.stat().st_size > limits.FILE_BYTES:
        raise BadFile(f"The file is over {limits.megabytes(limits.FILE_BYTES)}, which is the limit. Split it.")
    with path.open("rb") as file:
        start = file.read(200)
    if start.startswith(b"PK\x03\x04"):
        from studies.tables.formats import workbook  # Loaded on this path alone, as is pyarrow below.

        return workbook.read(path, options.sheet)
    if start.startswith(b"PAR1") and not start[4:5].isalnum():
        from studies.tables.formats import parquet

        return parquet.read(path)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadFile("This is an old Excel file (XLS), or one with a password. Save it as XLSX, without a password.")
    if start.startswith((b"\x1f\x8b", b"%PDF")):
        raise BadFile("This is a compressed file or a PDF. Use CSV, TSV, XLSX, JSON, JSONL or Parquet.")
    if not is_text(start):
        raise BadFile("This is not a table. Use CSV, TSV, XLSX, JSON, JSONL or Parquet.")
    with path.open("rb") as file:
        encoding = encoding_of(file, options.encoding)
    with open_text(path, encoding) as text:
        is_json = records.looks_like_json(text.read(1000))
    return (
        records.read(path, encoding, options.json_keys, is_heading)
        if is_json
        else delimited.read(path, encoding, is_heading)
    )
