"""Running a job. A job may be announced and even started more than once, so every kind is safe to repeat."""

import logging
from collections.abc import Callable
from datetime import timedelta
from uuid import uuid4

from django.db.models import F
from django.utils import timezone

from audit_app.sealing.verification import (
    rebuild_as_asked,
    seal_on_schedule,
    verify_as_asked,
    verify_on_schedule,
)
from rules_app.assistants.comparisons.rounds import advance_comparison
from rules_app.assistants.runs.driver import advance_run
from rules_app.assistants.scans.job import scan_some
from rules_app.authoring.evaluations.job import measure_some
from rules_app.authoring.imports.uploads import clear_uploads
from rules_app.authoring.policy.drafting.job import draft_some
from rules_app.authoring.replay.backtests import backtest_some
from rules_app.authoring.rollout.canaries import watch_canaries
from rules_app.authoring.transcripts.replays import replay_some
from rules_app.gate.execution import try_again
from rules_app.gate.holds import release_when_free
from rules_app.gate.late_masks import mask_whole_conversation
from rules_app.health import current_request
from rules_app.integrations.webhooks.deliveries import clear_deliveries, deliver
from rules_app.models import Job
from rules_app.oversight.adviser.advice import advise
from rules_app.oversight.adviser.embeddings import embed_some
from rules_app.oversight.adviser.lessons import merge_lessons, reflect_on
from rules_app.oversight.adviser.proposals import propose
from rules_app.oversight.alerts.notices import email_alert
from rules_app.oversight.alerts.watching import check_watches
from rules_app.oversight.inbox.mail import email_approver, tell_approvers
from rules_app.oversight.privacy.erasures import work_on
from rules_app.oversight.privacy.removal import empty_the_log
from rules_app.oversight.privacy.retention import retain
from rules_app.store.jobs.leases import lease_end, renewing
from rules_app.store.jobs.queue import announce

from .chores import index

MAX_FAILURES = 8

# Each takes the job's subject, and returns the seconds until it should run again, or None when it is done.
KINDS: dict[str, Callable[[str], float | None]] = {
    "release": release_when_free,
    "retry": try_again,
    "run": advance_run,
    "contest": advance_comparison,
    "evaluate": measure_some,
    "draft-rules": draft_some,
    "advise": advise,
    "reflect": reflect_on,
    "merge-lessons": merge_lessons,
    "embed": embed_some,
    "propose": propose,
    "scan": scan_some,
    "backtest": backtest_some,
    "replay-transcripts": replay_some,
    "canaries": watch_canaries,
    "index": index,
    "seal": seal_on_schedule,
    "verify": verify_on_schedule,
    "verify-as-asked": verify_as_asked,
    "rebuild-index": rebuild_as_asked,
    "webhook": deliver,
    "tell-approvers": tell_approvers,
    "email-approver": email_approver,
    "alerts": check_watches,
    "email-alert": email_alert,
    "clear-deliveries": clear_deliveries,
    "clear-uploads": clear_uploads,
    "mask-earlier": mask_whole_conversation,
    "erase": work_on,
    "retention": retain,
    "empty-log": empty_the_log,
}

logger = logging.getLogger(__name__)


def run_job(job_id: int) -> None:
    """Runs a job if it is due and no other process has it.

    Each start counts as a failure until the job returns, so a job that kills its worker is also given up in
    the end.
    """
    current_request.set("")
    lease, now = uuid4(), timezone.now()
    due = Job.objects.filter(pk=job_id, due_at__lte=now)
    if not due.update(lease=lease, due_at=lease_end(), announced_at=None, failures=F("failures") + 1):
        return
    leased = Job.objects.filter(pk=job_id, lease=lease)
    job = leased.get()
    if job.failures > MAX_FAILURES:
        logger.error("The job %s has failed %d times, and is given up", job, MAX_FAILURES)
        leased.update(due_at=None, lease=None)
        return
    try:
        with renewing(lambda: leased.update(due_at=lease_end())):
            delay = KINDS[job.kind](job.subject)
    except Exception as error:
        logger.exception("The job %s failed", job)
        later = timezone.now() + timedelta(seconds=2**job.failures)
        leased.update(due_at=later, lease=None, announced_at=None, error=type(error).__name__)
        return
    if delay is None:
        leased.delete()
        return
    # If `hurry` was called while the job ran, it set `announced_at`, and the job runs again at once.
    now, unhurried = timezone.now(), leased.filter(announced_at=None)
    if not (delay and unhurried.update(due_at=now + timedelta(seconds=delay), lease=None, failures=0)):
        leased.update(due_at=now, lease=None, announced_at=None, failures=0)
        announce(job_id)
