"""Writing whole rows of a model: one at a time, or collected and committed together."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from django.db import models, transaction

from .statements import ALWAYS, NEVER, Condition, Database, Prevented, database, run
from .writer import Insert, Rows, inserting, write, write_in_a_batch

Names = tuple[str, ...]

# Both drivers take the values of these fields as they are.
_AS_THEY_ARE = (
    models.CharField,
    models.TextField,
    models.IntegerField,
    models.BooleanField,
    models.FloatField,
)
_AS_POSTGRESQL_TAKES_THEM = (*_AS_THEY_ARE, models.DateTimeField, models.UUIDField)


class _Collected(NamedTuple):
    db: Database
    rows: Rows
    following: list[Callable[[], None]]


_collecting: ContextVar[_Collected | None] = ContextVar("collecting", default=None)


def _prevent() -> None:
    raise Prevented


@contextmanager
def together(condition: Condition = NEVER, *, check: Callable[[], None] = _prevent) -> Iterator[None]:
    """Collect each `insert` and `upsert` in the block, and commit them all at its end.

    The `condition` is tested in that transaction. If it holds, `check` is called there before the rows are
    written, and may raise to prevent them; by default it does. The block may make other writes only through
    `afterwards`, and cannot read its own rows. No row gets its generated id.

    Rows that need neither `check` nor `afterwards` share their transaction with those of other threads.
    """
    db, rows, following = collected = _Collected(database(), [], [])
    token = _collecting.set(collected)
    try:
        with db.execute_wrapper(_only_reading):
            yield
    finally:
        _collecting.reset(token)
    may_share = not (following or db.in_atomic_block or condition == ALWAYS)
    if may_share and write_in_a_batch(rows, condition, db):
        return
    with transaction.atomic():
        if condition == ALWAYS or not write(rows, condition, db):
            check()
            write(rows, NEVER, db)
        for follow in following:
            follow()


def afterwards(follow: Callable[[], None]) -> None:
    """Call `follow` now or, inside `together`, after its rows and in their transaction."""
    if collected := _collecting.get():
        collected.following.append(follow)
    else:
        follow()


def _only_reading(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
    if not sql.startswith("SELECT"):
        raise AssertionError(f"this would not commit with the rest: {sql[:60]}")
    return execute(sql, *rest)


def insert(row: models.Model) -> None:
    _write(row, None, ())


def upsert(row: models.Model, *, setting: Names = (), adding: Names = ()) -> bool:
    """Insert a row. If its primary key exists, only set the fields in `setting` and add those in `adding`.

    Returns False if nothing was written, or if the write is still to be made by `together`.
    """
    return _write(row, setting, adding)


def update(row: models.Model, *names: str, **still: str) -> None:
    """Save the named fields, provided that the stored row still has the values in `still`."""
    db = database()
    sql, values_of = _update(type(row), names, tuple(still))
    run(sql, [*values_of(row, db), *still.values()], db)


def _write(row: models.Model, setting: Names | None, adding: Names) -> bool:
    collected, generated, written = _collecting.get(), row.pk is None, []
    db = collected.db if collected else database()
    kind, values_of = _insert(type(row), generated, setting, adding)
    if collected:
        collected.rows.append((kind, values_of(row, db)))
    else:
        returning = f' RETURNING "{row._meta.pk.column}"' if generated or setting is not None else ""
        written = run(inserting(kind, 1) + returning, values_of(row, db), db)
        if generated:
            row.pk = written[0][0]
    row._state.adding, row._state.db = False, db.alias
    return bool(written)


@cache
def _insert(
    model: Any, generated: bool, setting: Names | None, adding: Names
) -> tuple[Insert, Callable[[Any, Database], list[Any]]]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if not (generated and field.primary_key)]
    key = None if setting is None else fields.index(meta.pk)
    to_set, to_add = (
        tuple(fields.index(meta.get_field(name)) for name in names) for names in (setting or (), adding)
    )
    columns = tuple(field.column for field in fields)
    return Insert(meta.db_table, columns, key, to_set, to_add), _reader(fields)


@cache
def _update(model: Any, names: Names, still: Names) -> tuple[str, Callable[[Any, Database], list[Any]]]:
    meta = model._meta
    fields = [meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    columns = [meta.pk.column, *(meta.get_field(name).column for name in still)]
    where = " AND ".join(f'"{column}" = %s' for column in columns)
    return f"UPDATE {meta.db_table} SET {changes} WHERE {where}", _reader([*fields, meta.pk])


def _reader(fields: list[Any]) -> Callable[[Any, Database], list[Any]]:
    read = attrgetter(*(field.attname for field in fields))
    stored = [getattr(field, "target_field", field) for field in fields]
    plain = _AS_POSTGRESQL_TAKES_THEM if database().vendor == "postgresql" else _AS_THEY_ARE
    special = [
        (at, field.get_db_prep_value) for at, field in enumerate(stored) if not isinstance(field, plain)
    ]

    def values_of(row: Any, db: Database) -> list[Any]:
        values = list(read(row))
        for at, adapt in special:
            if values[at] is not None:
                values[at] = adapt(values[at], db)
        return values

    return values_of
