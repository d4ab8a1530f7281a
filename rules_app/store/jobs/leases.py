"""Leases: short claims on work, renewed while it goes on, so that a killed process is soon noticed."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache

from django.db import connection
from django.utils import timezone

LEASE_SECONDS = 15

logger = logging.getLogger(__name__)


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=LEASE_SECONDS)


@contextmanager
def renewing(renew: Callable[[], object]) -> Iterator[None]:
    """Calls `renew` every few seconds while the block runs. No call outlasts the block."""
    lease, leases = _Lease(renew), _leases(os.getpid())
    leases.add(lease)
    try:
        yield
    finally:
        with lease.lock:
            leases.remove(lease)


class _Lease:
    def __init__(self, renew: Callable[[], object]) -> None:
        self.renew, self.lock, self.renewed = renew, threading.Lock(), time.monotonic()


@cache
def _leases(process: int) -> set[_Lease]:
    """A process's leases. One thread renews them over one database connection; most end before that."""
    leases = set[_Lease]()
    threading.Thread(target=_renew_forever, args=[leases], name="leases", daemon=True).start()
    return leases


def _renew_forever(leases: set[_Lease]) -> None:
    while True:
        time.sleep(LEASE_SECONDS / 15)
        try:
            for lease in sorted(leases.copy(), key=lambda held: held.renewed):
                with lease.lock:
                    if lease in leases and time.monotonic() - lease.renewed > LEASE_SECONDS / 5:
                        lease.renewed = time.monotonic()
                        lease.renew()
        except Exception:
            logger.warning("A lease could not be renewed", exc_info=True)
        finally:
            connection.close()
