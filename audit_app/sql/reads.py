"""Reading whole rows of a model."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import models

from .rows import with_values
from .statements import NEVER, Condition, Database, Prevented, database, read

M = TypeVar("M", bound=models.Model)


class _Select(NamedTuple):
    """A prepared SELECT. Each link has a row's index, its foreign key's name, and the related row's index."""

    sql: str
    fields: list[Any]
    makers: list[Callable[..., Any]]
    links: list[tuple[int, str, int]]


def select(
    model: type[M], *along: str, lock: bool = False, newest: int = 0, unless: Condition = NEVER, **equal: Any
) -> list[M]:
    """Like `filter(**equal).select_related(*along)`. List `agent` before a path such as `agent__live`.

    A tuple, never empty, matches any of its values. `lock` is `select_for_update(of=["self"], no_key=True)`,
    and `newest` is `order_by("-created_at")[:newest]`. `unless` is tested in the same statement, which
    saves a round trip, and raises `Prevented` if it holds.
    """
    db = database()
    wanted = [() if one is None else one if type(one) is tuple else (one,) for one in equal.values()]
    ending = f' ORDER BY t0."created_at" DESC LIMIT {newest}' if newest else ""
    ending += " FOR NO KEY UPDATE OF t0" if lock and db.vendor == "postgresql" else ""
    plan = _select(model, along, tuple(zip(equal, map(len, wanted), strict=True)), ending, unless.sql)
    params = [
        field.get_db_prep_value(value, db)
        for field, values in zip(plan.fields, wanted, strict=True)
        for value in values
    ]
    found: list[M] = []
    for values in read(plan.sql, [*unless.values, *params], db):
        if values[-1]:
            raise Prevented
        rows = [make(values, db) for make in plan.makers]
        for place, name, related in plan.links:
            if rows[place] is not None:
                rows[place]._state.fields_cache[name] = rows[related]
        found += filter(None, rows[:1])
    return found


@cache
def _select(
    model: Any, along: tuple[str, ...], counts: tuple[tuple[str, int], ...], ending: str, unless: str
) -> _Select:
    chosen, joins, links = [model], "", []
    for n, path in enumerate(along, 1):
        before, _, name = path.rpartition("__")
        place = ("", *along).index(before)
        link = chosen[place]._meta.get_field(name)
        chosen.append(link.related_model)
        links.append((place, name, n))
        on = f't{n}."{link.target_field.column}" = t{place}."{link.column}"'
        joins += f" LEFT JOIN {link.related_model._meta.db_table} t{n} ON {on}"
    columns, makers = list[str](), []
    for n, joined in enumerate(chosen):
        makers.append(_maker(joined, len(columns)))
        columns += [f't{n}."{field.column}"' for field in joined._meta.concrete_fields]
    tests = {
        model._meta.get_field(name): f"IN ({', '.join(['%s'] * count)})" if count else "IS NULL"
        for name, count in counts
    }
    where = " AND ".join(f't0."{field.column}" {test}' for field, test in tests.items()) or "TRUE"
    first = f"{model._meta.db_table} t0"
    # The condition needs a row to come back in, even if no row matches.
    source = (
        f"{first}{joins} WHERE {where}"
        if unless == NEVER.sql
        else f"(SELECT 1) one LEFT JOIN {first} ON {where}{joins}"
    )
    statement = f"SELECT {', '.join(columns)}, {unless} FROM {source}{ending}"
    return _Select(statement, list(tests), makers, links)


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
