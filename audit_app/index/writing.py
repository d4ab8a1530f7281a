"""Writing to the index: one writer at a time, and many rows in a statement."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction

_ADVISORY_LOCK = 0x1A7E410D


@contextmanager
def sole_writer() -> Iterator[None]:
    """Recording a step never takes this lock. SQLite has one writer at a time as it is."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_ADVISORY_LOCK])
        yield


def for_each(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    """The ORM can neither add to a row on conflict, nor update many rows quickly."""
    if rows:
        with connection.cursor() as cursor:
            cursor.executemany(statement, rows)
