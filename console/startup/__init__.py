"""Starting a process: reading the environment and the secret keys, migrating, and first-run setup."""

import gc


def collect_garbage_less_often() -> None:
    """Call this before loading anything large.

    By default Python collects after every 700 new objects. That is once in every request, and a third of the
    time of migrating a new database.
    """
    gc.set_threshold(10_000)
