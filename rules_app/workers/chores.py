"""Jobs that recur. Any number of processes may try to start them: one wins."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from rules_app.jobs.queue import enqueue
from rules_app.models import Chore, Job

# The seconds from one start to the next, by kind of job.
CHORES: dict[str, float] = {"canaries": 3, "index": 2, "clear-deliveries": 3600}


def start_chores() -> None:
    """One that is still running is not started again. One that was given up is."""
    now, due_at = timezone.now(), dict(Chore.objects.values_list("kind", "due_at"))
    for kind, seconds in CHORES.items():
        if kind not in due_at:
            Chore.objects.bulk_create([Chore(kind, now)], ignore_conflicts=True)
        elif due_at[kind] > now:
            continue
        with transaction.atomic():
            won = Chore.objects.filter(pk=kind, due_at__lte=now).update(
                due_at=now + timedelta(seconds=seconds)
            )
            if won and not Job.objects.filter(kind=kind, subject="", due_at__isnull=False).exists():
                Job.objects.filter(kind=kind, subject="").delete()
                enqueue(kind, "")
