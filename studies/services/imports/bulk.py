"""Inserting many rows without making model instances, which took three quarters of an import's time."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import JSONField, Model


def insert_values(
    model: type[Model], rows: Sequence[Mapping[str, Any]], *, unless_there: bool = False, **common: Any
) -> None:
    """Each row gives values by attribute name. The other fields take `common` or their default, prepared once."""
    connection, meta = connections[DEFAULT_DB_ALIAS], model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    blank = [field.get_db_prep_save(common.get(field.attname, field.get_default()), connection) for field in fields]
    places = {field.attname: (index, field, isinstance(field, JSONField)) for index, field in enumerate(fields)}

    def prepared(row: Mapping[str, Any]) -> list[Any]:
        values = blank.copy()
        for name, value in row.items():
            index, field, is_json = places[name]
            is_plain = value is None or (not is_json and isinstance(value, str | int | float))
            values[index] = value if is_plain else field.get_db_prep_save(value, connection)
        return values

    quote = connection.ops.quote_name
    columns, marks = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
    table = f"{quote(meta.db_table)} ({columns})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql" and not unless_there:
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(prepared(row))
        else:
            statement = f"INSERT INTO {table} VALUES ({marks})" + " ON CONFLICT DO NOTHING" * unless_there
            cursor.executemany(statement, list(map(prepared, rows)))
