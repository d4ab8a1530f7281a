"""Adding a job, and announcing it without ever waiting."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone

from rules_app.models import Job

# Set by a process that can get a job run. It must return at once.
announcers: list[Callable[[int], None]] = []


def enqueue(kind: str, subject: object, *, delay: float = 0) -> None:
    """Call it in the transaction that makes the job necessary. The sweep announces one that is delayed."""
    now = timezone.now()
    due_at, announced_at = now + timedelta(seconds=delay), None if delay else now
    job = Job.objects.create(kind=kind, subject=str(subject), due_at=due_at, announced_at=announced_at)
    if not delay:
        transaction.on_commit(lambda: announce(job.pk))


def hurry(kind: str, subject: object) -> None:
    """Make a job that waits due now. One that is running may have missed the news, so it goes on at once."""
    now = timezone.now()
    Job.objects.filter(kind=kind, subject=str(subject), lease__isnull=False).update(announced_at=now)
    waiting = Job.objects.filter(kind=kind, subject=str(subject), lease=None, due_at__gt=now)
    for job_id in list(waiting.values_list("pk", flat=True)):
        if waiting.filter(pk=job_id).update(due_at=now, announced_at=now):
            transaction.on_commit(partial(announce, job_id))


def announce(job_id: int) -> None:
    for announcer in announcers:
        announcer(job_id)
