"""Erases requests that are older than their agent keeps, and data that is only ever kept for a short time."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from audit_app.models import RequestSummary
from audit_app.models.incidents import Gathered
from audit_app.recording.events import Change, record_change
from rules_app.models import Agent, Erasure, HistoryGap, Original, Request, Retention
from rules_app.store.jobs.queue import enqueue

from .erasures import cancel, failing_jobs
from .ownership import BATCH
from .removal import OPEN, history_span, remove_requests
from .stores import STORES, Rows

ACTOR = "Interlock"
ORIGINALS_KEPT = timedelta(days=31)
UNCONFIRMED_KEPT = timedelta(days=1)


@transaction.atomic
def set_retention(*, actor: str, agent: Agent, days: int | None) -> None:
    """Sets how many days requests are kept. With no `days`, everything is kept."""
    before = days_kept(agent)
    if days == before:
        return
    if days is None:
        Retention.objects.filter(agent=agent).delete()
        summary = "Stopped erasing old requests"
    else:
        kept, _ = Retention.objects.update_or_create(agent=agent, defaults={"days": days, "reached": None})
        summary = f"Set requests to be erased after {kept}"
        enqueue("retention", "")
    record_change(actor=actor, agent=agent.slug, summary=summary, changes=[Change("days kept", before, days)])


def days_kept(agent: Agent) -> int | None:
    return Retention.objects.filter(agent=agent).values_list("days", flat=True).first()


def overdue(agent: Agent, days: int) -> QuerySet[RequestSummary]:
    """The requests older than `days`, except those that a person, a limit or an open incident still needs."""
    needed = OPEN | Q(conversation__handed_off_at__isnull=False)
    if span := history_span(agent):
        needed |= Q(granted_at__gte=timezone.now() - span)
    return RequestSummary.objects.filter(
        ~Exists(Request.objects.filter(needed, pk=OuterRef("pk"))),
        ~Exists(Gathered.objects.filter(request=OuterRef("pk"), incident__closed_at=None)),
        agent=agent.slug,
        erased=False,
        at__lt=_cutoff(days),
    )


def retain(subject: str = "") -> float | None:
    """The hourly job: erases one batch of each kind of data, and runs again at once if any batch was full."""
    now = timezone.now()
    cancel(Erasure.objects.filter(started_at__lt=now - UNCONFIRMED_KEPT))
    # A customer has a right to an erasure, so a job that was given up is tried again.
    failing_jobs().filter(due_at=None).update(due_at=now, failures=2)
    for agent in Agent.objects.filter(pk__in=HistoryGap.objects.values("agent")):
        HistoryGap.objects.filter(agent=agent, at__lt=now - history_span(agent)).delete()
    counts = [_first(Original.objects.filter(at__lt=now - ORIGINALS_KEPT)).delete()[0]]
    for agent_id in Retention.objects.values_list("pk", flat=True):
        counts += _erase_oldest(agent_id)
    if any(counts):
        enqueue("empty-log", "")
    return 0 if max(counts) >= BATCH else None


@transaction.atomic
def _erase_oldest(agent_id: int) -> list[int]:
    """Erases a batch of an agent's old data, and returns a count for each kind.

    The setting is read under a lock, so that nothing is erased by a limit that was just lengthened.
    """
    kept = Retention.objects.select_for_update().filter(pk=agent_id).first()
    if kept is None:
        return []
    due = overdue(kept.agent, kept.days)
    due = due.filter(at__gte=kept.reached) if kept.reached else due
    oldest = dict(due.order_by("at").values_list("pk", "at")[:BATCH])
    summary = f"Erased for being older than {kept}"
    gone = remove_requests(agent=kept.agent, ids=oldest, actor=ACTOR, summary=summary) if oldest else set()
    more = bool(gone) and len(oldest) == BATCH
    kept.reached = max(oldest.values()) if more else None
    kept.save(update_fields=["reached"])
    counts = [BATCH if more else len(gone)]
    for store in (store for store in STORES if store.age):
        old = _first(store.rows(kept.agent.slug).filter(**{f"{store.age}__lt": _cutoff(kept.days)}))
        counts.append(old.count())
        store.remove(old)
    return counts


def _first(rows: Rows) -> Rows:
    first: Rows = rows.model.objects.filter(pk__in=list(rows.values_list("pk", flat=True)[:BATCH]))
    return first


def _cutoff(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)
