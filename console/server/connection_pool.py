"""A pool that shares a few database connections among a server's many threads.

A request runs only while it has a connection. It returns the connection while it waits for a model, another
system or a lock, so that slow requests do not block the rest. psycopg's pool is not used, because it does not
cover SQLite, and it backs off for seconds after the database restarts.
"""

import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from queue import SimpleQueue
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from rules_app import waits

POOL_SIZE = 20


class ConnectionPool:
    """WSGI middleware that gives each request a database connection, in order of arrival."""

    def __init__(self, application: Callable[..., Any], size: int = POOL_SIZE) -> None:
        self._application, self._lock = application, threading.Lock()
        self._free = [connections.create_connection(DEFAULT_DB_ALIAS) for _ in range(size)]
        self._queue = deque[SimpleQueue[BaseDatabaseWrapper]]()
        for connection in self._free:
            connection.inc_thread_sharing()

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        with ExitStack() as stack:
            self._acquire()
            stack.callback(self._release)
            stack.callback(waits.lending.reset, waits.lending.set(self._released))
            response = self._application(environ, start_response)
            stack.callback(response.close)
            return _Stream(response, stack.pop_all()) if response.streaming else [response.content]

    def _acquire(self) -> None:
        with self._lock:
            connection = self._free.pop() if self._free else None
            if connection is None:
                self._queue.append(waiter := SimpleQueue[BaseDatabaseWrapper]())
        connections[DEFAULT_DB_ALIAS] = connection or waiter.get()

    def _release(self) -> None:
        connection = connections[DEFAULT_DB_ALIAS]
        del connections[DEFAULT_DB_ALIAS]
        try:
            connection.close_if_unusable_or_obsolete()
            connection.health_check_done = False  # The database may go away while it is idle.
        finally:
            with self._lock:
                if self._queue:
                    self._queue.popleft().put(connection)
                else:
                    self._free.append(connection)

    @contextmanager
    def _released(self) -> Iterator[None]:
        if connections[DEFAULT_DB_ALIAS].in_atomic_block:
            yield
            return
        token = waits.lending.set(nullcontext)
        self._release()
        try:
            yield
        finally:
            self._acquire()
            waits.lending.reset(token)


class _Stream:
    """A streamed response. It reads lazily, so it keeps its database connection until closed or dropped."""

    def __init__(self, response: Iterable[bytes], stack: ExitStack) -> None:
        self._response, self.close = response, weakref.finalize(self, stack.close)

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._response)
