"""Writing to the index: its lock, and many rows in a statement."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from django.db import connection, transaction
from more_itertools import chunked

_ADVISORY_LOCK = 0x1A7E410D
_ROWS_AT_ONCE = 1000


@contextmanager
def _holding(lock: str) -> Iterator[None]:
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(f"SELECT {lock}(%s)", [_ADVISORY_LOCK])
        yield


def sole_writer() -> AbstractContextManager[None]:
    """Open a transaction that holds the index's write lock.

    Recording a step never takes this lock. SQLite needs none, as it allows one writer at a time.
    """
    return _holding("pg_advisory_xact_lock")


def among_indexers() -> AbstractContextManager[None]:
    """Open a transaction that keeps out a `sole_writer`, but not other indexers. Each locks its own rows."""
    return _holding("pg_advisory_xact_lock_shared")


def run_for_rows(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    """Run `statement` with `{rows}` as a VALUES list, for the bulk updates and increments the ORM lacks."""
    with connection.cursor() as cursor:
        for some in chunked(rows, _ROWS_AT_ONCE):
            marks = ", ".join([f"({', '.join(['%s'] * len(some[0]))})"] * len(some))
            cursor.execute(statement.format(rows=f"VALUES {marks}"), [value for row in some for value in row])
