"""Writing to the index: one writer at a time, and many rows in a statement."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from more_itertools import chunked

_ADVISORY_LOCK = 0x1A7E410D
_ROWS_AT_ONCE = 1000


@contextmanager
def sole_writer() -> Iterator[None]:
    """Open a transaction that holds the index's write lock.

    Recording a step never takes this lock. SQLite needs none, as it allows one writer at a time.
    """
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_ADVISORY_LOCK])
        yield


def run_for_rows(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    """Run `statement` with `{rows}` as a VALUES list, for the bulk updates and increments the ORM lacks."""
    with connection.cursor() as cursor:
        for some in chunked(rows, _ROWS_AT_ONCE):
            marks = ", ".join([f"({', '.join(['%s'] * len(some[0]))})"] * len(some))
            cursor.execute(statement.format(rows=f"VALUES {marks}"), [value for row in some for value in row])
