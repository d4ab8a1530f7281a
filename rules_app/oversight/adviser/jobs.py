"""x"""

from collections.abc import Callable
from functools import wraps
from threading import BoundedSemaphore

from rules_app.models import Job
from rules_app.store.jobs.queue import enqueue

Work = Callable[[str], float | None]

_at_work = BoundedSemaphore(2)


def soon(kind: str, agent_id: int, delay: float = 0) -> None:
    """Add a job on a whole agent, unless one is waiting to start."""
    if not Job.objects.filter(kind=kind, subject=str(agent_id), lease=None, due_at__isnull=False).exists():
        enqueue(kind, agent_id, delay=delay)


def sparing(work: Work) -> Work:
    """A slow model may hold only some of a process's job threads, so that approved actions still run."""

    @wraps(work)
    def spared(subject: str) -> float | None:
        if not _at_work.acquire(blocking=False):
            return 1
        try:
            return work(subject)
        finally:
            _at_work.release()

    return spared
