"""Answers in a file to questions that their condition (`show_if`) would have hidden.

Survey tools keep an answer when its question is hidden afterwards, and REDCap writes zeros for hidden checkboxes.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from studies.kinds import Value
from studies.tables.read_rows import ReadRow
from studies.tables.source import Source


class Conditions:
    def __init__(self, source: Source, reads: Iterable[ReadRow]) -> None:
        self._source = source
        # Our own exports hold what was stored, and must come back whole.
        self._questions = [] if source.is_our_export else [one for one in source.spec.questions if one.show_if]
        self._answered_by: dict[str, set[str]] = defaultdict(set)
        for read in reads if self._questions else ():
            self._answered_by[read.key.rater].update(read.answers)

    def drop_unasked(self, read: ReadRow, stored: Mapping[str, Value | None]) -> bool:
        """Takes such answers out of `read`, and says whether that left nothing of it.

        `stored` has the answers that an earlier file brought for the same read, by question.
        """
        had_answers = bool(read.answers)
        for question in self._questions:
            answer, condition = read.answers.get(question.key), question.show_if
            if answer is None or condition is None:
                continue
            earlier = read.answers.get(condition.question)
            given = earlier.cells.get("") if earlier else stored.get(condition.question)
            if given in condition.answer or (given is None and not self._is_covered(read, condition.question)):
                continue
            del read.answers[question.key]
            self._source.findings.note(
                f"{question.key} is asked only after some answers to {condition.question}, and these rows have none "
                "of those. Their answer to it was left out.",
                answer.row,
            )
        return had_answers and not read.answers

    def _is_covered(self, read: ReadRow, key: str) -> bool:
        """Whether the file has this question at all. Otherwise its answer may yet come in another file."""
        return key in self._answered_by[read.key.rater] or f"answer.{key}" in self._source.columns
