"""Adding a job to the queue, and announcing it without blocking."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone

from rules_app.models import Job

# Set by a process that can dispatch jobs. An announcer must not block.
announcers: list[Callable[[int], None]] = []


def enqueue(kind: str, subject: object, *, delay: float = 0) -> None:
    """Adds a job, inside the transaction that needs it. The commit announces it, or with `delay` a sweep."""
    now = timezone.now()
    due_at, announced_at = now + timedelta(seconds=delay), None if delay else now
    job = Job.objects.create(kind=kind, subject=str(subject), due_at=due_at, announced_at=announced_at)
    if not delay:
        transaction.on_commit(lambda: announce(job.pk))


def hurry(kind: str, subject: object) -> None:
    """Makes a delayed job due now. If the job is running, it runs again as soon as it returns."""
    now = timezone.now()
    Job.objects.filter(kind=kind, subject=str(subject), lease__isnull=False).update(announced_at=now)
    waiting = Job.objects.filter(kind=kind, subject=str(subject), lease=None, due_at__gt=now)
    for job_id in list(waiting.values_list("pk", flat=True)):
        if waiting.filter(pk=job_id).update(due_at=now, announced_at=now):
            transaction.on_commit(partial(announce, job_id))


def announce(job_id: int) -> None:
    for announcer in announcers:
        announcer(job_id)
