"""The sweep expires overdue requests, and announces again any job that a broker or a worker lost."""

import logging
from datetime import timedelta

from django.db import InterfaceError, OperationalError, close_old_connections, transaction
from django.db.models import Q
from django.utils import timezone

from rules_app import stopping
from rules_app.gate.states import expire
from rules_app.models import Job, Request, StoredReply, Transcript
from rules_app.store.jobs.queue import announce

from .chores import start_chores

SWEEP_SECONDS = 1
ANNOUNCE_AGAIN = timedelta(seconds=5)
REPLIES_KEPT = timedelta(days=7)
TRANSCRIPTS_KEPT = timedelta(days=30)

logger = logging.getLogger(__name__)


def sweep() -> None:
    """Sweeps once. Any number of processes may sweep at the same time."""
    _expire_each()
    now = timezone.now()
    unannounced = Q(announced_at=None) | Q(announced_at__lte=now - ANNOUNCE_AGAIN)
    oldest_first = Job.objects.filter(unannounced, due_at__lte=now).order_by("due_at")
    if due := list(oldest_first.values_list("pk", flat=True)[:500]):
        Job.objects.filter(pk__in=due).update(announced_at=now)
        for job_id in due:
            announce(job_id)
    if (old := StoredReply.objects.filter(lease_ends__lt=now - REPLIES_KEPT)).exists():
        old.delete()
    if (idle := Transcript.objects.filter(at__lt=now - TRANSCRIPTS_KEPT)).exists():
        idle.delete()


def _expire_each() -> None:
    """Expires requests one at a time, so that an unreadable or locked one cannot hold up the others."""
    due = Request.objects.filter(expires_at__lte=timezone.now()).values_list("pk", flat=True)
    for request_id in list(due):
        try:
            with transaction.atomic():
                if list(due.select_for_update(skip_locked=True, no_key=True).filter(pk=request_id)):
                    expire(Request.objects.filter(pk=request_id))
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("The request %s could not be expired", request_id)


def sweep_and_start_chores() -> None:
    try:
        close_old_connections()
        sweep()
        start_chores()
    except (OperationalError, InterfaceError) as error:
        logger.warning("The sweep cannot use the database: %s", type(error.__cause__ or error).__name__)
    except Exception:
        logger.exception("The sweep failed, and will be tried again")


def sweep_forever() -> None:
    while not stopping.asked.wait(SWEEP_SECONDS):
        sweep_and_start_chores()
