"""What outgoing calls to connections and models share: an event loop, and a limit on response size.

Calls run on an event loop because only cancellation can time out a server that sends one byte at a time.
This module does not use Django.
"""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any, Generic, TypeVar

import httpx2

from .waits import connection_released

C = TypeVar("C")
T = TypeVar("T")

TOO_LATE = "did not answer in time"
BROKEN_OFF = (httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.WriteError)


class Loop(Generic[C]):
    """An event loop in its own thread, with its HTTP clients. Each process starts its own.

    Models and connections have separate loops, so that lookups do not queue behind a burst of model calls.
    """

    def __init__(self, name: str, make_clients: Callable[[], C]) -> None:
        self._name, self._make_clients = name, make_clients
        self._starting = threading.Lock()
        self._started: dict[int, tuple[asyncio.AbstractEventLoop, C]] = {}

    def start(self) -> tuple[asyncio.AbstractEventLoop, C]:
        with self._starting:
            if (process := os.getpid()) not in self._started:
                clients, loop = self._make_clients(), asyncio.new_event_loop()
                threading.Thread(target=loop.run_forever, name=self._name, daemon=True).start()
                self._started[process] = loop, clients
            return self._started[process]

    def run(self, work: Callable[[C], Coroutine[Any, Any, T]]) -> T:
        """Runs `work` on the loop and waits for its result. `work` must enforce its own deadline."""
        loop, clients = self.start()
        with connection_released():
            return asyncio.run_coroutine_threadsafe(work(clients), loop).result()


def pool(kept: int = 32) -> httpx2.Limits:
    """Connection limits under which no call waits for a socket. Up to `kept` idle sockets stay open."""
    return httpx2.Limits(max_connections=None, max_keepalive_connections=kept)


class Unreadable(Exception):
    """A response is too large, or compressed. The message is worded to follow the server's name."""


def bound_body(response: httpx2.Response, limit: int) -> None:
    """Raises `Unreadable` if the body is compressed, or while it is read if it exceeds `limit` bytes."""
    if response.headers.get("Content-Encoding", "identity") != "identity":
        raise Unreadable("compressed its answer, although asked not to")
    response.stream = _Bounded(response.stream, limit)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, limit: int) -> None:
        self._stream, self._limit = stream, limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > self._limit:
                raise Unreadable(f"answered with more than {self._limit:,} bytes")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
