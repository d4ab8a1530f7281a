"""An SQLite backend in which the writers of one process queue on a lock.

When SQLite is busy, a writer sleeps and retries, so under load some wait for seconds. With the lock, each
writer continues as soon as the previous one has finished.
"""

import threading
from collections.abc import Callable
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base, features

_WRITES = ("INSERT", "UPDATE", "DELETE")
_writer = threading.Lock()


class DatabaseFeatures(features.DatabaseFeatures):
    minimum_database_version = (3, 35)  # For RETURNING, and UPDATE with FROM.


class DatabaseWrapper(base.DatabaseWrapper):
    features_class = DatabaseFeatures

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._is_writer = False
        self.execute_wrappers.append(self._execute_with_lock)

    def _execute_with_lock(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        begins = sql == "BEGIN IMMEDIATE"
        if self._is_writer or not (begins or sql.startswith(_WRITES)):
            return execute(sql, *rest)
        if not _writer.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
            raise OperationalError("database is locked")
        self._is_writer = True
        try:
            return execute(sql, *rest)
        finally:
            self._release_lock()

    def _commit(self) -> None:
        self._end(super()._commit)  # type: ignore[misc]

    def _rollback(self) -> None:
        self._end(super()._rollback)  # type: ignore[misc]

    def _close(self) -> None:
        self._end(super()._close, closed=True)  # type: ignore[misc]

    def _end(self, end: Callable[[], None], *, closed: bool = False) -> None:
        try:
            end()
        finally:
            self._release_lock(closed=closed)

    def _release_lock(self, *, closed: bool = False) -> None:
        if self._is_writer and (closed or not self.connection.in_transaction):
            self._is_writer = False
            _writer.release()
