"""Removing whole requests from the record and from working state, for erasure and retention alike."""

from collections.abc import Collection
from dataclasses import asdict
from datetime import timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone
from more_itertools import chunked

from audit_app.models import Event
from audit_app.recording.erasure import MAX_EVENTS, erase_events
from audit_app.search.summaries import forget
from rules_app.assistants.conversations.memory import Memory
from rules_app.gate.customers import forget_if_gone
from rules_app.gate.states import TRANSITIONS
from rules_app.models import Agent, BacktestGroup, Conversation, Job, Request, Run, Ticket
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.versions import rulebook_of

from .stores import STORES

# The requests that are not over yet. Nobody settles an observed call whose outcome is unknown.
OPEN = Q(status__in=tuple(TRANSITIONS)) & ~Q(status=Request.Status.UNKNOWN, observed=True)


def history_span(agent: Agent) -> timedelta:
    """How far back the live and canary versions read `history`. It is zero if they do not read it."""
    versions = [agent.live, agent.canary and agent.canary.version]
    catalogs = [rulebook_of(version).catalog for version in versions if version]
    return timedelta(max((catalog.history_days for catalog in catalogs if catalog.reads_history), default=0))


def in_mid_turn(conversations: Collection[str]) -> set[str]:
    """Returns the conversations that are in mid-turn, and locks the others until the transaction ends."""
    list(Conversation.objects.select_for_update().filter(pk__in=conversations).order_by("pk").values("pk"))
    tickets = Ticket.objects.filter(conversation__in=conversations, expires_at__gt=timezone.now())
    return set(tickets.values_list("conversation", flat=True))


@transaction.atomic
def remove_requests(*, agent: Agent, ids: Collection[UUID], actor: str, summary: str) -> set[UUID]:
    """Removes requests, and returns their ids. It skips any that is open or in mid-turn."""
    rows = list(
        Request.objects.filter(pk__in=ids).annotate(is_open=OPEN).values_list("pk", "is_open", "conversation")
    )
    busy = in_mid_turn({conversation for _, _, conversation in rows})
    gone = set(ids) - {pk for pk, is_open, conversation in rows if is_open or conversation in busy}
    # A late report adds an event to a finished request, and does so under its lock.
    list(Request.objects.select_for_update().filter(pk__in=gone).order_by("pk").values("pk"))
    events = list(Event.objects.filter(request_id__in=gone).values_list("pk", flat=True))
    for some in chunked(events, MAX_EVENTS):
        erase_events(event_ids=some, actor=actor, summary=summary, agent=agent.slug)
    forget(gone)
    for store in STORES:
        if store.request:
            store.remove(store.rows_of(gone))
    texts = set(map(str, gone))
    Job.objects.filter(subject__in=texts).delete()
    _drop_examples(agent, texts)
    Request.objects.filter(pk__in=gone).delete()
    _shorten({conversation for pk, _, conversation in rows if pk in gone}, texts)
    return gone


def _drop_examples(agent: Agent, gone: set[str]) -> None:
    for group in BacktestGroup.objects.filter(backtest__version__agent=agent).only("examples"):
        if gone.intersection(group.examples):
            group.examples = [example for example in group.examples if example not in gone]
            group.save(update_fields=["examples"])


def _shorten(conversations: set[str], gone: set[str]) -> None:
    """Deletes conversations that have no requests left, and trims the others to one turn per request."""
    of_runs = Run.objects.filter(conversation__in=conversations).values("conversation")
    Conversation.objects.filter(pk__in=conversations, requests=None).exclude(pk__in=of_runs).delete()
    for conversation in Conversation.objects.filter(pk__in=conversations):
        forget_if_gone(conversation)
        memory, left = Memory(**decrypt(conversation.encrypted)), conversation.requests.count()
        is_in_use = gone & {memory.acted, memory.unsent, *memory.holds} or (
            memory.queue and memory.answered in gone
        )
        if not left or is_in_use:
            memory = Memory(memory.id)
        memory.forget_requests()
        memory.messages, memory.shown = memory.messages[-2 * left :], memory.shown[-left:]
        Conversation.objects.filter(pk=conversation.pk).update(encrypted=encrypt(asdict(memory)))


def empty_the_log(subject: str = "") -> float | None:
    """The job that empties SQLite's write-ahead log, which still holds the pages of deleted rows."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return None
    with connection.cursor() as cursor:
        # Writers queue behind a checkpoint, so it does not wait long for a reader.
        (patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 1000")
        try:
            busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {patience:d}")
    return 30 if busy else None
