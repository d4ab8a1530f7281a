"""Whether this process has been asked to stop, and the work that it must finish first. No Django."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Once it is set, no job starts, and a run leaves its next action for another process.
asked = threading.Event()
_under_way = set[object]()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A server that is stopping waits for this work."""
    _under_way.add(work := object())
    try:
        yield
    finally:
        _under_way.remove(work)


def wait_for_work() -> None:
    """This has no deadline, since `serve` kills a process that takes too long."""
    while _under_way:
        time.sleep(0.02)
