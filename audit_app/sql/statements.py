"""Running one statement. PostgreSQL plans it once for each connection."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections

Database = Any


def database() -> Database:
    return connections[DEFAULT_DB_ALIAS]


def run(sql: str, params: Sequence[Any], db: Database = None) -> list[tuple[Any, ...]]:
    """Gives its rows. `sql` must be one of a fixed few, as each keeps a cursor."""
    db = db or database()
    if db.vendor != "postgresql" or db.queries_logged:
        with db.cursor() as cursor:
            cursor.execute(sql, params)
            return list(cursor.fetchall()) if cursor.description else []
    db.close_if_health_check_failed()
    db.ensure_connection()
    with db.wrap_database_errors:
        kept = _kept_cursor(db, sql)
        db.make_cursor(kept).execute(_numbered(sql), params)
        return kept.fetchall() if kept.pgresult.nfields else []


@cache
def _numbered(sql: str) -> str:
    numbers = count(1)
    return re.sub("%s", lambda _: f"${next(numbers)}", sql)


def _kept_cursor(db: Database, sql: str) -> Any:
    """A cursor that repeats its statement also keeps how to convert the values."""
    kept = db.__dict__.setdefault("kept_cursors", {})
    if sql not in kept or kept[sql].connection is not db.connection:
        kept[sql] = db.Database.RawCursor(db.connection)
    return kept[sql]
