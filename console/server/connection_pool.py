"""A server has many threads and few database connections. A request works only while it has one.

It gives its seat up while it waits for a model, a shop or its turn, so that slow ones hold up no others.
psycopg's pool is not used: it leaves SQLite out, and backs off for seconds after a restart of the database.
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

SEATS = 20


class Seats:
    """WSGI middleware. Requests are seated in the order in which they came."""

    def __init__(self, application: Callable[..., Any], seats: int = SEATS) -> None:
        self._application, self._lock = application, threading.Lock()
        self._free = [connections.create_connection(DEFAULT_DB_ALIAS) for _ in range(seats)]
        self._queue = deque[SimpleQueue[BaseDatabaseWrapper]]()
        for seat in self._free:
            seat.inc_thread_sharing()

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        with ExitStack() as stack:
            self._sit()
            stack.callback(self._rise)
            stack.callback(waits.lending.reset, waits.lending.set(self._lent))
            response = self._application(environ, start_response)
            stack.callback(response.close)
            return _Stream(response, stack.pop_all()) if response.streaming else [response.content]

    def _sit(self) -> None:
        with self._lock:
            seat = self._free.pop() if self._free else None
            if seat is None:
                self._queue.append(mine := SimpleQueue[BaseDatabaseWrapper]())
        connections[DEFAULT_DB_ALIAS] = seat or mine.get()

    def _rise(self) -> None:
        seat = connections[DEFAULT_DB_ALIAS]
        del connections[DEFAULT_DB_ALIAS]
        with self._lock:
            if self._queue:
                self._queue.popleft().put(seat)
            else:
                self._free.append(seat)

    @contextmanager
    def _lent(self) -> Iterator[None]:
        if connections[DEFAULT_DB_ALIAS].in_atomic_block:
            yield
            return
        token = waits.lending.set(nullcontext)
        self._rise()
        try:
            yield
        finally:
            self._sit()
            waits.lending.reset(token)
            # As at the start of a request: the database may have gone away while this seat was empty.
            connections[DEFAULT_DB_ALIAS].close_if_unusable_or_obsolete()


class _Stream:
    """A download reads the database as it goes, so it keeps its seat until it is closed or dropped."""

    def __init__(self, response: Iterable[bytes], stack: ExitStack) -> None:
        self._response, self.close = response, weakref.finalize(self, stack.close)

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._response)
