"""Writing to the index: one writer at a time, and many rows in a statement."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction

_ADVISORY_LOCK = 0x1A7E410D
_ROWS_AT_ONCE = 1000


@contextmanager
def sole_writer() -> Iterator[None]:
    """Recording a step never takes this lock. SQLite has one writer at a time as it is."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_ADVISORY_LOCK])
        yield


def for_all(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    """`{rows}` stands for a VALUES list. The ORM cannot add on conflict, or update many rows quickly."""
    with connection.cursor() as cursor:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            marks = ", ".join([f"({', '.join(['%s'] * len(some[0]))})"] * len(some))
            cursor.execute(statement.format(rows=f"VALUES {marks}"), [value for row in some for value in row])
