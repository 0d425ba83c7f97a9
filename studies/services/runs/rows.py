"""Queries that a run makes many times a second, compiled once: building them takes longer than a fast call does."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS
from django.db.models import QuerySet


class Repeated:
    """A `values_list` query, compiled at its first use."""

    def __init__(self, query: QuerySet[Any, Any]) -> None:
        self._compiler = query.query.get_compiler(DEFAULT_DB_ALIAS)
        self._compiled: tuple[str, Sequence[Any]] | None = None

    def rows(self, among: Collection[int] | None = None) -> list[Any]:
        """With `among`, only the rows with these values in the column `pk`."""
        try:
            statement, values = self._compiled = self._compiled or self._compiler.as_sql()
        except EmptyResultSet:
            return []
        if among is not None:
            statement = f'SELECT * FROM ({statement}) AS whole WHERE "pk" IN ({", ".join(["%s"] * len(among))})'
            values = (*values, *among)
        with self._compiler.connection.cursor() as cursor:
            cursor.execute(statement, values)
            return list(self._compiler.results_iter([cursor.fetchall()]))
