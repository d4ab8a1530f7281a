"""Queueing the adviser's jobs, and limiting how many run at once."""

from collections.abc import Callable
from functools import wraps
from threading import BoundedSemaphore

from rules_app.models import Job
from rules_app.store.jobs.queue import enqueue

Work = Callable[[str], float | None]

_slots = BoundedSemaphore(2)


def enqueue_once(kind: str, agent_id: int, delay: float = 0) -> None:
    """Queue a job for an agent, unless one of that kind is already waiting to start."""
    if not Job.objects.filter(kind=kind, subject=str(agent_id), lease=None, due_at__isnull=False).exists():
        enqueue(kind, agent_id, delay=delay)


def throttled(work: Work) -> Work:
    """Let at most two adviser jobs run at once in a process. Any others try again in a second.

    A slow model therefore cannot occupy every job thread and hold up approved actions.
    """

    @wraps(work)
    def limited(subject: str) -> float | None:
        if not _slots.acquire(blocking=False):
            return 1
        try:
            return work(subject)
        finally:
            _slots.release()

    return limited
