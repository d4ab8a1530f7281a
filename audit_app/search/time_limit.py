"""A time limit for the reads that grow with the number of requests, so that no page hangs on one."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from django.db import OperationalError, connection, transaction

SECONDS = 10
_STEPS_BETWEEN_CHECKS = 100_000
# PostgreSQL's code for a statement that it has cancelled.
_CANCELLED = "57014"


class TooSlow(Exception):
    def __init__(self) -> None:
        super().__init__(
            f"This was stopped after {SECONDS} seconds, as there are too many requests to read. "
            "Choose a shorter time."
        )


@contextmanager
def time_limit() -> Iterator[None]:
    """Raise `TooSlow` if the database needs more than `SECONDS` for a query inside. Write nothing inside."""
    try:
        with _on_postgresql() if connection.vendor == "postgresql" else _on_sqlite():
            yield
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", "") == _CANCELLED or str(error) == "interrupted":
            raise TooSlow from None
        raise


@contextmanager
def _on_postgresql() -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL statement_timeout = {1000 * SECONDS:.0f}")
        yield


@contextmanager
def _on_sqlite() -> Iterator[None]:
    """Here the queries share the time. There is no transaction, because one would keep out all writers."""
    connection.ensure_connection()
    database, deadline = connection.connection, monotonic() + SECONDS
    database.set_progress_handler(lambda: monotonic() > deadline, _STEPS_BETWEEN_CHECKS)
    try:
        yield
    finally:
        database.set_progress_handler(None, 0)
