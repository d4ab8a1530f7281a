"""Reading whole rows of a model."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import models

from .rows import with_values
from .statements import Database, database, read

M = TypeVar("M", bound=models.Model)


class _Select(NamedTuple):
    """A prepared SELECT. Each link has a row's index, its foreign key's name, and the related row's index."""

    sql: str
    fields: list[Any]
    makers: list[Callable[..., Any]]
    links: list[tuple[int, str, int]]


def select(model: type[M], *along: str, lock: bool = False, **equal: Any) -> list[M]:
    """Like `filter(**equal).select_related(*along)`. List `agent` before a path such as `agent__live`.

    `lock` is `select_for_update(of=["self"], no_key=True)`.
    """
    db = database()
    plan = _select(model, along, tuple(equal), lock, db.vendor)
    params = [
        field.get_db_prep_value(value, db) for field, value in zip(plan.fields, equal.values(), strict=True)
    ]
    found: list[M] = []
    for values in read(plan.sql, params, db):
        rows = [make(values, db) for make in plan.makers]
        for place, name, related in plan.links:
            if rows[place] is not None:
                rows[place]._state.fields_cache[name] = rows[related]
        found.append(rows[0])
    return found


@cache
def _select(model: Any, along: tuple[str, ...], names: tuple[str, ...], lock: bool, vendor: str) -> _Select:
    chosen, tables, links = [model], f"{model._meta.db_table} t0", []
    for n, path in enumerate(along, 1):
        before, _, name = path.rpartition("__")
        place = ("", *along).index(before)
        link = chosen[place]._meta.get_field(name)
        chosen.append(link.related_model)
        links.append((place, name, n))
        on = f't{n}."{link.target_field.column}" = t{place}."{link.column}"'
        tables += f" LEFT JOIN {link.related_model._meta.db_table} t{n} ON {on}"
    columns, makers = list[str](), []
    for n, joined in enumerate(chosen):
        makers.append(_maker(joined, len(columns)))
        columns += [f't{n}."{field.column}"' for field in joined._meta.concrete_fields]
    fields = [model._meta.get_field(name) for name in names]
    where = " AND ".join(f't0."{field.column}" = %s' for field in fields)
    locking = " FOR NO KEY UPDATE OF t0" if lock and vendor == "postgresql" else ""
    return _Select(f"SELECT {', '.join(columns)} FROM {tables} WHERE {where}{locking}", fields, makers, links)


def _maker(model: Any, start: int) -> Callable[..., Any]:
    """A function that makes an instance from a row's values from `start` on, or None for an empty join."""
    db, fields = database(), model._meta.concrete_fields
    columns = [field.get_col(model._meta.db_table) for field in fields]
    converters = [
        (at, convert, column)
        for at, column in enumerate(columns)
        for convert in (*db.ops.get_db_converters(column), *column.get_db_converters(db))
    ]
    key, names = fields.index(model._meta.pk), [field.attname for field in fields]

    def make(row: tuple[Any, ...], db: Database) -> Any:
        values = list(row[start : start + len(fields)])
        if values[key] is None:
            return None
        for at, convert, column in converters:
            values[at] = convert(values[at], column, db)
        made = with_values(model, dict(zip(names, values, strict=True)))
        made._state.adding, made._state.db = False, db.alias
        return made

    return make
