"""Recurring jobs. Any number of processes may try to start one, and only one succeeds."""

from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from audit_app.models.seals import Unsealed
from audit_app.search.indexer import SHARES, index_some, is_behind
from rules_app.models import Agent, Chore, Job, Watch
from rules_app.store.jobs.queue import enqueue

# The seconds from one start to the next, by kind of job.
CHORES: dict[str, float] = {
    "canaries": 3,
    "index": 2,
    "seal": 60,
    "alerts": 60,
    "verify": 86400,
    "clear-deliveries": 3600,
    "clear-uploads": 3600,
    "retention": 3600,
}
# These frequent chores start only when they have work, so that an idle server writes nothing.
HAS_WORK: dict[str, Callable[[], bool]] = {
    "canaries": lambda: Agent.objects.filter(canary__isnull=False).exists(),
    "index": is_behind,
    "alerts": lambda: Watch.objects.exists(),
    "seal": lambda: Unsealed.objects.exists(),
}


def start_chores() -> None:
    """Queues each chore that is due, unless it is still running. One that was given up starts again."""
    now, due_at = timezone.now(), dict(Chore.objects.values_list("kind", "due_at"))
    for kind, seconds in CHORES.items():
        if kind not in due_at:
            Chore.objects.bulk_create([Chore(kind, now)], ignore_conflicts=True)
        if due_at.get(kind, now) > now or (kind in HAS_WORK and not HAS_WORK[kind]()):
            continue
        with transaction.atomic():
            next_due = now + timedelta(seconds=seconds)
            if Chore.objects.filter(pk=kind, due_at__lte=now).update(due_at=next_due):
                _start(kind, "")


def index(share: str) -> float | None:
    """The indexing job. If there are workers, it hands a backlog to them as one job for each share."""
    delay = index_some(share)
    if share or delay is None or not settings.CELERY_BROKER_URL:
        return delay
    with transaction.atomic():
        for other in SHARES:
            _start("index", other)
    return None


def _start(kind: str, subject: str) -> None:
    jobs = Job.objects.filter(kind=kind, subject=subject)
    if not jobs.filter(due_at__isnull=False).exists():
        jobs.delete()
        enqueue(kind, subject)
