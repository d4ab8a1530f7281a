"""Running one statement. PostgreSQL plans it once for each connection."""

import re
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connections

Database = Any


class Condition(NamedTuple):
    """SQL that is true or false, with its values."""

    sql: str
    values: tuple[Any, ...] = ()


NEVER, ALWAYS = Condition("FALSE"), Condition("TRUE")


class Prevented(Exception):
    """Nothing was read or written, because a `Condition` held."""


def database() -> Database:
    return connections[DEFAULT_DB_ALIAS]


def run(sql: str, params: Sequence[Any], db: Database = None) -> list[tuple[Any, ...]]:
    """Run a statement and return its rows. `sql` must be one of a fixed few, as each keeps a cursor."""
    db = db or database()
    if db.queries_logged:
        with db.cursor() as cursor:
            cursor.execute(sql, params)
            return list(cursor.fetchall()) if cursor.description else []
    db.close_if_health_check_failed()
    kept = db.__dict__.setdefault("kept_cursors", {})
    if sql not in kept or kept[sql].connection is not db.connection:
        kept[sql] = _keep(sql, db)
    _, cursor, driver_sql = kept[sql]
    cursor.execute(driver_sql, params)
    with db.wrap_database_errors:
        raw = cursor.cursor
        return raw.fetchall() if db.vendor != "postgresql" or raw.pgresult.nfields else []


def holds(condition: Condition, db: Database = None) -> bool:
    return condition != NEVER and bool(run(f"SELECT 1 WHERE {condition.sql}", condition.values, db))


def read(sql: str, params: Sequence[Any], db: Database) -> list[tuple[Any, ...]]:
    """Like `run`, but skips Django's health check of the database connection, and retries if it is dead."""
    if db.health_check_enabled and not (db.health_check_done or db.in_atomic_block):
        db.health_check_done = True
        try:
            return run(sql, params, db)
        except (InterfaceError, OperationalError):
            if db.connection is None or db.is_usable():
                raise
            db.close()
    return run(sql, params, db)


class _Kept(NamedTuple):
    """A cursor that is kept for one statement, so that the driver reuses its conversions of the values."""

    connection: Any
    cursor: Any
    sql: str


def _keep(sql: str, db: Database) -> _Kept:
    db.ensure_connection()
    with db.wrap_database_errors:
        if db.vendor == "postgresql":
            raw, numbers = db.Database.RawCursor(db.connection), count(1)
            return _Kept(db.connection, db.make_cursor(raw), re.sub("%s", lambda _: f"${next(numbers)}", sql))
        return _Kept(db.connection, db.make_cursor(db.connection.cursor()), sql.replace("%s", "?"))
