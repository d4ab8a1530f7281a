"""Starting a process: reading the environment and the secret keys, migrating, and first-run setup."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_garbage_less_often() -> None:
    """Call this before loading anything large.

    By default Python collects after every 700 new objects. That is once in every request, and a third of the
    time of migrating a new database.
    """
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)  # A process that is ending has no use for a last collection.


@contextmanager
def loading() -> Iterator[None]:
    """What is imported meanwhile is permanent, so garbage collection does not scan it, then or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
