"""A transaction whose inserts are collected first, and sent together.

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
    """Nothing was written, because the condition of `together` held."""


gathering: ContextVar[list[tuple[Insert, list[Any]]] | None] = ContextVar("gathering", default=None)
_following: ContextVar[list[Callable[[], None]]] = ContextVar("following")


def afterwards(write: Callable[[], None]) -> None:
    """Call `write` now or, inside `together`, after its rows and in their transaction."""
    if gathering.get() is None:
        write()
    else:
        _following.get().append(write)


def _prevent() -> None:
    raise Prevented


@contextmanager
def together(condition: str = "FALSE", *params: Any, check: Callable[[], None] = _prevent) -> Iterator[None]:
    """Collect each `insert` and `upsert` in the block, and commit them all at its end.

    The SQL `condition` is tested in that transaction. If it holds, `check` is called there before the rows
    are written, and may raise to prevent them; by default it does. The block may make other writes only
    through `afterwards`, and cannot read its own rows. No row gets its generated id.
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
    with transaction.atomic() if following or db.vendor != "postgresql" else nullcontext():
        if not _send(gathered, condition, params):
            with transaction.atomic():
                check()
                _send(gathered, "FALSE", ())
        for write in following:
            write()


def _send(gathered: list[tuple[Insert, list[Any]]], unless: str, params: tuple[Any, ...]) -> bool:
    """Write the rows unless the condition holds. Returns whether they were written."""
    db = database()
    if db.vendor == "postgresql":
        sql = _as_one(unless, *(insert for insert, _ in gathered))
        return bool(run(sql, [*params, *(value for _, values in gathered for value in values)], db))
    if run(f"SELECT 1 WHERE {unless}", params, db):
        return False
    for insert, values in gathered:
        run(insert.alone, values, db)
    return True


@cache
def _as_one(unless: str, *inserts: Insert) -> str:
    writes = (
        f", w{n} AS ({insert.head} FROM allowed {insert.on_conflict})" for n, insert in enumerate(inserts)
    )
    return f"WITH allowed AS MATERIALIZED (SELECT WHERE NOT {unless}){''.join(writes)} SELECT 1 FROM allowed"


def _only_reading(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
    if not sql.startswith("SELECT"):
        raise AssertionError(f"this would not commit with the rest: {sql[:60]}")
    return execute(sql, *rest)
