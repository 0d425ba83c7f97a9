"""Finding the encoding of a text file. Unicode and plain Western text are recognised; anything else is asked about."""

import codecs
import io
import re
from pathlib import Path

from studies.tables.faults import Ambiguous, BadFile, Findings, quoted

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NAMES = {
    "cp1252": "Western, Windows",
    "mac_roman": "Western, Mac",
    "cp850": "Western, MS-DOS",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
}
# What other encodings look like when read as cp1252: rare signs, long runs of accents, a capital or a sign
# within a word, or UTF-8 from a file that was pasted together.
_NOT_WESTERN = re.compile(
    r"[\ufffdƒˆ˜ŠšŽžŸ¤¦¨¬¯¸ÐðÞþÝý]|[À-ÿ]{4}|[a-z][À-ÖØ-Þ]|[a-zA-Z][„‚†‡‰‹›¡¢£¥§©¶¹³¿][a-z]|\w[¡¿]|\dø"
    r"|[ÂÃ][^\x00-\x7fÀ-ÿ]|â€|[^\x00-\x7f\xa0]{5}"
)
_CHUNK = 1 << 20


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    return path.open(encoding=encoding, newline="")


def find_encoding(path: Path, chosen: str, findings: Findings) -> str:
    """The encoding that reads the whole file. A byte-order mark outranks the one that was chosen."""
    with path.open("rb") as file:
        start = file.read(4096)
    encoding = next((name for mark, name in _MARKS if start.startswith(mark)), None) or _unmarked_utf16(start)
    if start.startswith(codecs.BOM_UTF8):
        encoding = "utf-8-sig"
    if encoding := encoding or chosen:
        if line := _first_bad_line(path, encoding):
            raise BadFile(f"Line {line} is not valid {encoding.removesuffix('-sig')} text. Save the file as UTF-8.")
        return encoding
    if re.search(rb"[\x01-\x06\x0e-\x19].*\x00|\x00.*[\x01-\x06\x0e-\x19]", start[:200], re.DOTALL):
        raise BadFile("This is not a table. Use CSV, TSV, XLSX, JSON, JSONL or Parquet.")
    if not _first_bad_line(path, "utf-8"):
        return "utf-8"
    if sample := _not_western(path):
        raise Ambiguous(
            "The file is not UTF-8, and its encoding isn't certain. Choose the one that reads correctly, "
            "or save the file as “CSV UTF-8”.",
            "encoding",
            _readings(path, sample),
        )
    findings.note("The file is not UTF-8, and was read as Western Windows text (cp1252).")
    return "cp1252"


def _unmarked_utf16(start: bytes) -> str | None:
    even, odd = start[0:40:2].count(0), start[1:40:2].count(0)
    if max(even, odd) < 4 or min(even, odd) > 1:
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def _first_bad_line(path: Path, encoding: str) -> int | None:
    try:
        "a".encode(encoding)
        decoder = codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError):
        raise BadFile(f"{quoted(encoding)} is not an encoding. Try one of {', '.join(_NAMES)}.") from None
    line = 1
    with path.open("rb") as file:
        try:
            while chunk := file.read(_CHUNK):
                line += decoder.decode(chunk).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].count(b"\n")
        except UnicodeError:
            return line
    return None


def _not_western(path: Path) -> bytes:
    """A few words around the first sign that the file isn't cp1252, or nothing."""
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            if found := _NOT_WESTERN.search(chunk.decode("cp1252", errors="replace")):
                before = re.split(rb"[\n\r\t,; ]", chunk[max(0, found.start() - 40) : found.start()])[-1]
                return before + chunk[found.start() : found.start() + 24].splitlines()[0]
    return b""


def _readings(path: Path, sample: bytes) -> dict[str, str]:
    """The encodings that can read the file, likeliest first, each with the sample as it would read."""
    from charset_normalizer import from_bytes

    with path.open("rb") as file:
        likely = [match.encoding for match in from_bytes(file.read(_CHUNK), cp_isolation=list(_NAMES))]
    return {
        name: f"{_NAMES[name]}: {quoted(sample.decode(name, errors='ignore'))}"
        for name in dict.fromkeys([*likely, *_NAMES])
        if name in _NAMES and not _first_bad_line(path, name)
    }
