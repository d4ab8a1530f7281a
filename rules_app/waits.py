"""Releasing the database connection while waiting for something outside this process. No Django."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar

# The context manager that releases this thread's connection. `console.server.connection_pool` sets it for
# a server's requests. Elsewhere it does nothing.
lending: ContextVar[Callable[[], AbstractContextManager[None]]] = ContextVar("lending", default=nullcontext)


def connection_released() -> AbstractContextManager[None]:
    """Let other requests use this one's database connection. The block must not use the database."""
    return lending.get()()


def sleep(seconds: float) -> None:
    with connection_released():
        time.sleep(seconds)
