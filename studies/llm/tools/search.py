"""Search over reference documents: passages ranked by BM25, in an SQLite full-text index that is held in memory."""

import re
import sqlite3
import threading
from collections.abc import Iterable, Iterator

from studies.llm.tools import Instrument, ToolFailed

PASSAGE, OVERLAP = 1200, 200
FOUND, MOST_WORDS = 5, 50


class Library:
    """The index is built at the first search, which an estimate or a preview never makes."""

    def __init__(self, documents: Iterable[tuple[str, str]]) -> None:
        self._documents = list(documents)
        self._index: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def instrument(self, basis: str) -> Instrument:
        description = "Search the study's reference documents by keywords, and get the passages that match best."
        return Instrument("search", description, "query", self.search, basis)

    def search(self, query: str) -> str:
        words = list(dict.fromkeys(re.findall(r"[^\W_]+", query)))[:MOST_WORDS]
        if not words:
            raise ToolFailed("Give some words to search for.")
        statement = "SELECT name, passage FROM passages WHERE passages MATCH ? ORDER BY rank, rowid LIMIT ?"
        with self._lock:
            self._index = self._index or self._build()
            found = self._index.execute(statement, (" OR ".join(f'"{word}"' for word in words), FOUND)).fetchall()
        return "\n\n".join(f"[From {name}]\n{passage}" for name, passage in found) or "No passage has these words."

    def _build(self) -> sqlite3.Connection:
        index = sqlite3.connect(":memory:", check_same_thread=False)
        index.execute("CREATE VIRTUAL TABLE passages USING fts5(name, passage, tokenize='porter unicode61')")
        rows = ((name, passage) for name, text in self._documents for passage in passages(text))
        index.executemany("INSERT INTO passages VALUES (?, ?)", rows)
        return index


def passages(text: str) -> Iterator[str]:
    """They end at a paragraph where they can. Otherwise they overlap, so that no formula is only found in halves."""
    start = 0
    while start < len(text):
        end = following = start + PASSAGE
        if end < len(text):
            if (paragraph := text.rfind("\n\n", start + PASSAGE // 2, end)) > 0:
                end = following = paragraph
            else:
                end = _at_a_space(text, end)
                following = _at_a_space(text, end - OVERLAP)
        if passage := text[start:end].strip():
            yield passage
        start = following


def _at_a_space(text: str, position: int) -> int:
    before = max(text.rfind(space, position - OVERLAP, position) for space in " \n")
    return before if before > 0 else position
