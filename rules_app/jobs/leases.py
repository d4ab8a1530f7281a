"""A lease is short, so that a killed process is soon noticed, and is renewed while its work goes on."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import Error, connection
from django.utils import timezone

LEASE_SECONDS = 15

logger = logging.getLogger(__name__)


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=LEASE_SECONDS)


@contextmanager
def renewing(renew: Callable[[], object]) -> Iterator[None]:
    ended = threading.Event()

    def keep() -> None:
        while not ended.wait(LEASE_SECONDS / 4):
            try:
                renew()
            except Error:
                logger.warning("A lease could not be renewed", exc_info=True)
            finally:
                connection.close()

    thread = threading.Thread(target=keep, name="lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
