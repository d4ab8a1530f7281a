"""Each server and worker regularly records that it is alive, and how its outbound calls are going."""

import atexit
import logging
import os
import socket
import threading
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.db import Error, connection
from django.utils import timezone

from rules_app import health
from rules_app.models import Process

BEAT_SECONDS = 10
PRESUMED_DEAD = timedelta(seconds=3 * BEAT_SECONDS)
KEPT = timedelta(days=1)

logger = logging.getLogger(__name__)


def start_beating(role: Process.Role) -> None:
    threading.Thread(target=_beat_forever, args=(role,), name="heartbeat", daemon=True).start()
    atexit.register(sign_off)


def sign_off() -> None:
    """Marks this process as dead. Its row is kept for the results of its calls."""
    with suppress(Error):
        Process.objects.filter(name=_name()).update(seen_at=timezone.now() - PRESUMED_DEAD)


def is_alive(process: Process) -> bool:
    return process.seen_at > timezone.now() - PRESUMED_DEAD


def beat(role: Process.Role) -> None:
    now = timezone.now()
    calls = [{"kind": kind, "name": name, **seen} for (kind, name), seen in health.calls.copy().items()]
    values = {"role": role, "seen_at": now, "memory": _resident_bytes(), "calls": calls}
    if Process.objects.update_or_create(name=_name(), defaults=values)[1]:
        Process.objects.filter(seen_at__lt=now - KEPT).delete()


def _beat_forever(role: Process.Role) -> None:
    while True:
        try:
            beat(role)
        except Error:
            logger.warning("A heartbeat could not be written")
        finally:
            connection.close()
        time.sleep(BEAT_SECONDS)


def _name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def _resident_bytes() -> int | None:
    try:
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return None
