"""Opening a file as a table, whatever its format, and whatever stands above and between its rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from studies.tables import limits
from studies.tables.encodings import encoding_of, is_text, open_text
from studies.tables.faults import BadFile, Findings, quoted
from studies.tables.formats import delimited, records
from studies.tables.formats.base import Grid, NumberedRow
from studies.tables.options import ImportOptions

_HEADER_SEARCH_ROWS = 40
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def plain_name(heading: str) -> str:
    """A heading without its case, spacing and punctuation: `Rater Type ` is `rater_type`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", heading[:1000]).casefold()).strip("_")


class Table:
    """Named columns and numbered rows of text. `is_heading` knows the names that the header is likely to hold."""

    def __init__(
        self,
        path: Path,
        options: ImportOptions,
        findings: Findings,
        is_heading: Callable[[str], bool] = lambda heading: False,
    ) -> None:
        self._findings = findings
        self._grid = _open_grid(path, options, is_heading)
        self.sheets, self.sheet = self._grid.sheets, self._grid.sheet
        self.header_row, self._headings = 0, self._grid.header or []
        if self._grid.header is None:
            self.header_row, self._headings = self._find_header(options.header_row, is_heading)
        if not self._headings:
            raise BadFile("The file is empty.")
        if len(self._headings) > limits.COLUMNS:
            raise BadFile(f"The file has more than {limits.COLUMNS:,} columns, which is the limit.")
        self.header = _named(self._headings)

    def rows(self) -> Iterator[NumberedRow]:
        """The rows that hold something, each as wide as the header. Every call starts again from the top."""
        width, count, size = len(self.header), 0, 0
        for number, cells in self._grid.rows():
            joined = "".join(cells)
            if number <= self.header_row or not joined.strip(" \t\r\n\xa0\x00\x1a") or joined == "```":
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
            unstorable = "\x00" in joined if joined.isascii() else _UNSTORABLE.search(joined)
            if unstorable or len(joined) > limits.CELL_CHARACTERS:
                cells = [self._storable(number, name, cell) for name, cell in zip(self.header, cells, strict=True)]
            yield number, cells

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
        if _UNSTORABLE.search(cell):
            raise BadFile("The cell holds a broken character, such as half an emoji.", number, column)
        return cell

    def _find_header(self, chosen: int | None, is_heading: Callable[[str], bool]) -> NumberedRow:
        if chosen:
            row = next(islice(self._grid.rows(), chosen - 1, None), None)
            if not row or not _filled(row):
                raise BadFile("This row was chosen for the headings, and it is empty.", chosen)
            return row
        top: list[NumberedRow] = []
        try:
            top.extend(islice(filter(_filled, self._grid.rows()), _HEADER_SEARCH_ROWS))
        except BadFile:
            if not top:  # Otherwise the fault is met again with the rows, when there is a header to show.
                raise
        if not top:
            return 0, []

        def known(row: NumberedRow) -> int:
            return sum(map(is_heading, row[1][: limits.COLUMNS]))

        widest = max(map(_filled, top))
        header = next(row for row in top if 2 * _filled(row) > widest or known(row) > 1)
        # One known word proves little, since a row of data may hold it too.
        best = max(top, key=known)
        if known(best) > known(header) and (
            known(best) > 1 or widest == 1 or best[0] < header[0] or _filled(best) > _filled(header)
        ):
            header = best
        if header is not top[0]:
            self._findings.note(f"The headings are in row {header[0]}. What stands above them was passed over.")
        width = max(len(cells) for _, cells in top) if self.sheet else 0
        return header[0], header[1] + [""] * (width - len(header[1]))


def _filled(row: NumberedRow) -> int:
    return sum(1 for cell in row[1] if cell.strip())


def _named(headings: list[str]) -> list[str]:
    """Gives every column a name of its own. A second `value` is `value (2)`."""
    names, seen = [], Counter[str]()
    for position, heading in enumerate(headings, 1):
        name = " ".join(_UNSTORABLE.sub("", heading).replace("\ufeff", "").split())[:500] or f"(column {position})"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _open_grid(path: Path, options: ImportOptions, is_heading: Callable[[str], bool]) -> Grid:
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
    return records.read(path, encoding) if is_json else delimited.read(path, encoding, is_heading)
