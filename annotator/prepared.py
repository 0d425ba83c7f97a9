"""Querysets that are built and compiled once, and then run with other values.

Building and compiling is most of what a query costs in Python, and a read makes the same twenty every time. Use it
only on that path. It leans on `Query.get_compiler`, which its test holds to the ordinary results.
"""

from collections.abc import Callable, Hashable
from copy import copy
from functools import wraps
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, QuerySet, Value

Row = TypeVar("Row")


class Slot(Expression):
    """Stands where a value will."""

    def __init__(self, name: str, output_field: Any) -> None:
        super().__init__(output_field)
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


def prepared(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Call the result as you would `build`, for the queryset's rows.

    Keyword arguments are values to filter by, never None, and `build` gets a `Slot` for each. Positional ones choose
    the query's shape, and each shape is compiled apart. `build` must depend on nothing else, such as the time.
    """
    compiled: dict[Hashable, Any] = {}

    @wraps(build)
    def run(*shape: Hashable, **values: Any) -> list[Row]:
        connection = connections[DEFAULT_DB_ALIAS]
        if (shape, *values) not in compiled:
            template = build(*shape, **{name: Slot(name, Value(value).output_field) for name, value in values.items()})
            compiler = template.query.get_compiler(DEFAULT_DB_ALIAS)
            compiled[shape, *values] = template, compiler, compiler.as_sql()
        template, compiler, (sql, slots) = compiled[shape, *values]
        if template.query.select_for_update and connection.get_autocommit():
            raise RuntimeError("A lock outside a transaction holds nothing.")
        parameters = [
            one.output_field.get_db_prep_value(values[one.name], connection) if isinstance(one, Slot) else one
            for one in slots
        ]
        compiler, queryset = copy(compiler), template.all()
        compiler.connection, compiler.as_sql = connection, lambda: (sql, parameters)
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    return run
