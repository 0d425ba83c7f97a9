"""Statements that a run makes many times a second, prepared once.

Django builds every query, and prepares every value, through several layers. That took more of a fast run's time than
its calls did.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, JSONField, Model, QuerySet

PLAIN = (str, int, float, bool, type(None))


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


def insert_rows(rows: Sequence[Model]) -> None:
    """Rows of one model. An automatic primary key is left to the database, and is not read back."""
    if rows:
        meta = rows[0]._meta
        fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
        columns, values = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
        _execute(f'INSERT INTO "{meta.db_table}" ({columns}) VALUES ({values})', rows, fields)


def update_rows(rows: Sequence[Model], names: Sequence[str], key: Sequence[str]) -> None:
    """Writes the named fields of rows that are found by the fields in `key`."""
    if rows:
        meta = rows[0]._meta
        by_name = {field.name: field for field in meta.concrete_fields}
        changes, found = ([f'"{by_name[name].column}" = %s' for name in group] for group in (names, key))
        statement = f'UPDATE "{meta.db_table}" SET {", ".join(changes)} WHERE {" AND ".join(found)}'
        _execute(statement, rows, [by_name[name] for name in (*names, *key)])


def _execute(statement: str, rows: Sequence[Model], fields: Sequence[Field[Any, Any]]) -> None:
    connection = connections[DEFAULT_DB_ALIAS]

    def column(field: Field[Any, Any]) -> list[Any]:
        name = field.attname
        values = [getattr(row, name) for row in rows]
        if isinstance(field, JSONField):
            return [None if value is None else connection.ops.adapt_json_value(value, None) for value in values]
        prepared = {
            value: field.get_db_prep_save(value, connection) for value in set(values) if type(value) not in PLAIN
        }
        return [prepared.get(value, value) for value in values] if prepared else values

    with connection.cursor() as cursor:
        cursor.executemany(statement, list(zip(*map(column, fields), strict=True)))
