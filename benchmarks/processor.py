"""What the trail's benchmarks share: the processor time of Django with PostgreSQL, and memory, from /proc."""

import time
from pathlib import Path

from django.db import connection
from django.test import Client


def backend_of_connection() -> int:
    """The process that serves this connection. From now on it does all of a query's work itself."""
    with connection.cursor() as cursor:
        cursor.execute("SET max_parallel_workers_per_gather = 0")
        cursor.execute("SELECT pg_backend_pid()")
        return int(cursor.fetchone()[0])


def seconds_of(process: int) -> float:
    return int(Path(f"/proc/{process}/schedstat").read_text().split()[0]) / 1e9


def clocks(backend: int) -> tuple[float, float]:
    """The processor time of this process with PostgreSQL's, which other work hardly moves; and the time."""
    return time.process_time() + seconds_of(backend), time.perf_counter()


def peak_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def signed_in() -> Client:
    from console.models import User

    user, _ = User.objects.get_or_create(username="benchmark", is_superuser=True)
    client = Client(SERVER_NAME="localhost")
    client.force_login(user, "console.accounts.permissions.RoleBackend")
    return client
