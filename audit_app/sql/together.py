"""A transaction that only adds rows, sent when all of them are known.

On PostgreSQL it is one statement. On SQLite it holds the write lock only while it writes.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple

from django.db import transaction

from .statements import database, run


class Insert(NamedTuple):
    """A statement in two parts, between which a WHERE clause fits."""

    head: str
    on_conflict: str

    @property
    def alone(self) -> str:
        return f"{self.head} WHERE TRUE {self.on_conflict}"


class Prevented(Exception):
    """The condition held, so nothing was written."""


gathering: ContextVar[list[tuple[Insert, list[Any]]] | None] = ContextVar("gathering", default=None)
_following: ContextVar[list[Callable[[], None]]] = ContextVar("following")


def afterwards(write: Callable[[], None]) -> None:
    """Within `together` this write follows the rows, in their transaction. Elsewhere it is made now."""
    if gathering.get() is None:
        write()
    else:
        _following.get().append(write)


@contextmanager
def together(unless: str = "FALSE", *params: Any) -> Iterator[None]:
    """Holds back each `insert` and `upsert` in the block, and commits them all at its end.

    `unless` is an SQL condition, asked in that transaction. The block may write in no other way but
    by `afterwards`, and reads none of its own rows. No row gets its generated id.
    """
    db, gathered = database(), list[tuple[Insert, list[Any]]]()
    following = list[Callable[[], None]]()
    token, following_token = gathering.set(gathered), _following.set(following)
    try:
        with db.execute_wrapper(_only_reading):
            yield
    finally:
        gathering.reset(token)
        _following.reset(following_token)
    with transaction.atomic() if following else nullcontext():
        _send(gathered, unless, params)
        for write in following:
            write()


def _send(gathered: list[tuple[Insert, list[Any]]], unless: str, params: tuple[Any, ...]) -> None:
    db = database()
    if db.vendor == "postgresql":
        sql = _as_one(unless, *(insert for insert, _ in gathered))
        if not run(sql, [*params, *(value for _, values in gathered for value in values)], db):
            raise Prevented
        return
    with transaction.atomic():
        if run(f"SELECT 1 WHERE {unless}", params, db):
            raise Prevented
        for insert, values in gathered:
            run(insert.alone, values, db)


@cache
def _as_one(unless: str, *inserts: Insert) -> str:
    writes = (f", w{n} AS ({one.head} FROM allowed {one.on_conflict})" for n, one in enumerate(inserts))
    return f"WITH allowed AS MATERIALIZED (SELECT WHERE NOT {unless}){''.join(writes)} SELECT 1 FROM allowed"


def _only_reading(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
    if not sql.startswith("SELECT"):
        raise AssertionError(f"this would not commit with the rest: {sql[:60]}")
    return execute(sql, *rest)
