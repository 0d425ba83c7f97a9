"""Statements that are built, compiled and planned once, and then run with other values.

Building a query in Python and planning it in PostgreSQL cost far more than running it, and a read makes the same twenty
every time. Use this only for such queries. It leans on Django's compilers, which its test holds to the usual results.
"""

import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import nullcontext
from functools import lru_cache, wraps
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BigIntegerField, Expression, Field, Model, QuerySet, Value
from django.db.models.constants import OnConflict
from django.db.models.query import FlatValuesListIterable, get_related_populators  # type: ignore[attr-defined]
from django.db.models.sql import InsertQuery, UpdateQuery

Row = TypeVar("Row")


class Slot(Expression):
    """Stands where a value will."""

    def __init__(self, name: Hashable, output_field: Any) -> None:
        super().__init__(output_field)
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class Statement:
    def __init__(self, sql: str, parameters: Sequence[Any]) -> None:
        """Constants go into the text, since a plan for any values can use a partial index only if it sees them."""
        connection = connections[DEFAULT_DB_ALIAS]
        connection.ensure_connection()
        quote = connection.schema_editor().quote_value
        written = ("%s" if isinstance(one, Slot) else quote(one).replace("%", "%%") for one in parameters)
        self.sql = sql.replace("%%", "%%%%") % tuple(written)
        self.slots = [one for one in parameters if isinstance(one, Slot)]
        self._thread = threading.local()

    def run(self, connection: Any, values: Mapping[Any, Any]) -> list[tuple[Any, ...]]:
        parameters = [slot.output_field.get_db_prep_save(values[slot.name], connection) for slot in self.slots]
        with self._cursor(connection) as cursor:
            cursor.execute(self.sql, parameters)
            return cursor.fetchall() if self.sql.startswith("SELECT") else []

    def _cursor(self, connection: Any) -> Any:
        """Django's usual cursor binds values in the client, and so PostgreSQL can't keep a plan for it.

        This one stays open, since psycopg keeps a cursor's adapters for as long as it runs the same statement.
        """
        if connection.vendor != "postgresql":
            return connection.cursor()
        connection.close_if_health_check_failed()
        connection.ensure_connection()
        cursor = getattr(self._thread, "cursor", None)
        if cursor is None or cursor.connection is not connection.connection:
            with connection.wrap_database_errors:
                cursor = self._thread.cursor = connection.Database.Cursor(connection.connection)
        return nullcontext(connection._prepare_cursor(cursor))


class Select:
    def __init__(self, template: QuerySet[Any, Any]) -> None:
        compiler: Any = template.query.get_compiler(DEFAULT_DB_ALIAS)
        self.statement = Statement(*compiler.as_sql())
        self.locks = template.query.select_for_update
        self.converters = compiler.get_converters([column[0] for column in compiler.select[: compiler.col_count]])
        self.build: Callable[[list[Any]], Any] = tuple
        if template._iterable_class is FlatValuesListIterable:
            self.build = lambda row: row[0]
        elif template.query.default_cols:
            self.build = _instances(compiler)

    def rows(self, values: Mapping[str, Any]) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        if self.locks and connection.get_autocommit():
            raise RuntimeError("A lock outside a transaction holds nothing.")
        found = []
        for row in map(list, self.statement.run(connection, values)):
            for position, (converters, column) in self.converters.items():
                for convert in converters:
                    row[position] = convert(row[position], column, connection)
            found.append(self.build(row))
        return found


def _instances(compiler: Any) -> Callable[[list[Any]], Model]:
    if compiler.annotation_col_map:
        raise TypeError("A prepared query gives no annotations on its instances. Use values_list.")
    model, positions = compiler.klass_info["model"], compiler.klass_info["select_fields"]
    own = slice(positions[0], positions[-1] + 1)
    names = [column[0].target.attname for column in compiler.select[own]]
    related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)

    def build(row: list[Any]) -> Model:
        instance = model.from_db(DEFAULT_DB_ALIAS, names, row[own])
        for relation in related:
            relation.populate(row, instance)
        return instance

    return build


def prepared(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Call the result as you would `build`, for the queryset's rows: instances, or those of a `values_list`.

    Keyword arguments are values to filter by, never None, and `build` gets a `Slot` for each. Positional ones choose
    the query's shape, and each shape is compiled apart. `build` must depend on nothing else, such as the time.
    """
    compiled: dict[Hashable, Select] = {}

    @wraps(build)
    def run(*shape: Hashable, **values: Any) -> list[Row]:
        if (key := (shape, *values)) not in compiled:
            slots = {name: Slot(name, _field_for(value)) for name, value in values.items()}
            compiled[key] = Select(build(*shape, **slots))
        return compiled[key].rows(values)

    return run


def _field_for(value: Any) -> Any:
    return BigIntegerField() if type(value) is int else Value(value).output_field


def insert(*rows: Model, ignore_conflicts: bool = False) -> None:
    """`bulk_create` for a few rows of one model. They don't learn the ids that the database gives them."""
    if not rows:
        return
    statement = _insertion(type(rows[0]), len(rows), ignore_conflicts)
    values = {(number, name): value for number, row in enumerate(rows) for name, value in vars(row).items()}
    statement.run(connections[DEFAULT_DB_ALIAS], values)
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def update(row: Model, *fields: str) -> None:
    """`save(update_fields=fields)`, for a row that the caller has locked."""
    _change(type(row), fields).run(connections[DEFAULT_DB_ALIAS], vars(row))


@lru_cache
def _insertion(model: type[Model], count: int, ignore_conflicts: bool) -> Statement:
    fields: list[Field[Any, Any]] = [one for one in model._meta.concrete_fields if one is not model._meta.auto_field]
    rows = [model(**{one.attname: Slot((number, one.attname), one) for one in fields}) for number in range(count)]
    query = InsertQuery(model, on_conflict=OnConflict.IGNORE if ignore_conflicts else None)
    query.insert_values(fields, rows, raw=True)
    compiler: Any = query.get_compiler(DEFAULT_DB_ALIAS)
    [(sql, parameters)] = compiler.as_sql()
    return Statement(sql, parameters)


@lru_cache
def _change(model: type[Model], names: tuple[str, ...]) -> Statement:
    key = model._meta.pk
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    query: Any = model._default_manager.filter(pk=Slot(key.attname, key)).query.chain(UpdateQuery)
    query.add_update_values({one.name: Slot(one.attname, one) for one in fields})
    return Statement(*query.get_compiler(DEFAULT_DB_ALIAS).as_sql())
