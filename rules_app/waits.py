"""Waiting for something outside this process, and letting other requests be served meanwhile. No Django."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar

# How this thread lends out its database connection. Only a server's requests do so:
# see `console.server.connection_pool`.
lending: ContextVar[Callable[[], AbstractContextManager[None]]] = ContextVar("lending", default=nullcontext)


def connection_released() -> AbstractContextManager[None]:
    """For a wait that does not use the database."""
    return lending.get()()


def sleep(seconds: float) -> None:
    with connection_released():
        time.sleep(seconds)
