"""The text of a reference document."""

import codecs
import io
import logging

from studies.errors import Invalid
from studies.llm.exchange import storable

MOST_BYTES, MOST_CHARACTERS, MOST_PAGES = 20_000_000, 2_000_000, 1000
KINDS = "Upload a PDF, or plain text or Markdown saved as UTF-8."

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # Its warnings quote the file.


def text_of(content: bytes) -> str:
    if len(content) > MOST_BYTES:
        raise Invalid(f"it is larger than {MOST_BYTES // 1_000_000} MB. Split it, or save only its text.")
    text = _from_pdf(content) if content.startswith(b"%PDF-") else _decoded(content)
    if len(text) > MOST_CHARACTERS:
        raise Invalid(f"it has more than {MOST_CHARACTERS:,} characters. Split it.")
    if not text.strip():
        raise Invalid("it holds no text. A scanned PDF needs its text recognised first.")
    return storable(text.replace("\r\n", "\n").strip())


def _decoded(content: bytes) -> str:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeError:
        text = "\x00"
    if "\x00" in text:
        raise Invalid(f"it can't be read as text. {KINDS}")
    return text


def _from_pdf(content: bytes) -> str:
    import pypdf

    pages, size = [], 0
    try:
        reader = pypdf.PdfReader(io.BytesIO(content))
        too_many = len(reader.pages) > MOST_PAGES
        for page in () if too_many else reader.pages:
            pages.append(page.extract_text())
            if (size := size + len(pages[-1])) > MOST_CHARACTERS:
                break
    except Exception as error:  # A damaged file can make the library raise anything.
        raise Invalid("the PDF is damaged, or has a password. Save it again without one.") from error
    if too_many:
        raise Invalid(f"it has more than {MOST_PAGES:,} pages. Split it.")
    return "\n\n".join(pages)
