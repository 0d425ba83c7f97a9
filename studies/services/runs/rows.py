"""Writing many model instances with one prepared statement.

Django's bulk methods prepare every value through several layers, which took more of a fast run's time than its calls.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, JSONField, Model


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

    def prepared(field: Field[Any, Any], value: Any) -> Any:
        is_plain = type(value) in (str, int, float, bool) and not isinstance(field, JSONField)
        return value if value is None or is_plain else field.get_db_prep_save(value, connection)

    with connection.cursor() as cursor:
        cursor.executemany(
            statement, [[prepared(field, getattr(row, field.attname)) for field in fields] for row in rows]
        )
