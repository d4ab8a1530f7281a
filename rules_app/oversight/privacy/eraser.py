"""Carries out a confirmed erasure: first the customer's own requests, then every mention of the customer.

Anything that belongs to an open request is left until that request ends. The erasure then makes another
round.
"""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit_app.recording.events import record_change
from rules_app.gate.states import expire
from rules_app.models import Conversation, Erasure, HistoryGap, Request
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.jobs.queue import enqueue

from .ownership import BATCH, own_requests
from .places import Batch, next_batch, request_of, start_search
from .plans import Work
from .preview import HOLDS, effects_in_history
from .removal import OPEN, in_mid_turn, remove_requests


def erase_further(work: Work) -> None:
    """Takes the next step of a confirmed erasure."""
    plan = work.plan
    if not plan.begun:
        _begin_round(work)
    elif due := [UUID(one) for one in plan.own if one not in work.report.waits][:BATCH]:
        _erase_own(work, due)
    elif plan.place:
        _erase_mentions(work, next_batch(work))
    else:
        _end_round(work)


def may_go_on(work: Work) -> bool:
    """Whether a waiting erasure should make another round, because a request it waited for has ended."""
    waits = work.report.waits
    return not waits or Request.objects.filter(OPEN, pk__in=waits).count() < len(waits)


def _begin_round(work: Work) -> None:
    plan = work.plan
    plan.own = sorted({*plan.own, *map(str, own_requests(work.agent, plan.customer))})
    plan.begun, work.report.waits = True, []
    start_search(work)
    work.save(Erasure.Status.RUNNING)


def _erase_own(work: Work, ids: list[UUID]) -> None:
    requests, erasure = Request.objects.filter(pk__in=ids), work.erasure
    requests.filter(status__in=HOLDS).update(expires_at=timezone.now())
    expire(requests)
    with transaction.atomic():
        effects = effects_in_history(work, ids)
        conversations = set(requests.values_list("conversation", flat=True))
        summary = f"Erased with their customer, in {erasure}"
        gone = remove_requests(agent=work.agent, ids=ids, actor=erasure.started_by, summary=summary)
        _leave_gaps(work, [one for one in effects if one.pk in gone])
        _clear_memories(work, conversations - in_mid_turn(conversations))
        work.plan.own = [one for one in work.plan.own if UUID(one) not in gone]
        work.report.requests += len(gone)
        _wait_for(work, set(ids) - gone)
        work.save()


def _leave_gaps(work: Work, effects: list[Request]) -> None:
    """Notes that effects were erased, so that a customer cannot reset a limit by asking to be erased."""
    by_time = sorted(
        (effect.granted_at, effect.history_key or effect.conversation.key)
        for effect in effects
        if effect.granted_at
    )
    last = {key: at for at, key in by_time}
    HistoryGap.objects.bulk_create(HistoryGap(agent=work.agent, key=key, at=at) for key, at in last.items())


def _clear_memories(work: Work, conversations: set[str]) -> None:
    """Empties the memory of the remaining conversations, unless it is now another customer's."""
    for conversation in Conversation.objects.filter(pk__in=conversations):
        memory = decrypt(conversation.encrypted)
        whose = memory.get("customer")
        if whose is None or "" in work.plan.traces.found_in({"customer": whose}):
            Conversation.objects.filter(pk=conversation.pk).update(encrypted=encrypt({"id": memory["id"]}))


@transaction.atomic
def _erase_mentions(work: Work, batch: Batch) -> None:
    place, rows = batch.place, [row for row, _ in batch.hits]
    unfinished = Request.objects.filter(OPEN, pk__in=set(filter(None, map(request_of, rows))))
    waits = set(unfinished.values_list("pk", flat=True))
    free = {row.pk for row in rows if request_of(row) not in waits}
    if busy := place.busy(free):
        free -= busy
        work.plan.again = True
    if free:
        place.erase(work, place.rows(work.agent.slug).model.objects.filter(pk__in=free))
        work.report.mentions[place.name] = work.report.mentions.get(place.name, 0) + len(free)
    _wait_for(work, waits)
    work.save()


def _wait_for(work: Work, ids: Collection[UUID]) -> None:
    work.report.waits = sorted({*work.report.waits, *map(str, ids)})


@transaction.atomic
def _end_round(work: Work) -> None:
    erasure, plan, report = work.erasure, work.plan, work.report
    enqueue("empty-log", "")
    if report.waits or plan.again:
        plan.begun = plan.again = False
        work.save(Erasure.Status.WAITING)
        return
    work.save(Erasure.Status.DONE)
    for other in Erasure.objects.filter(agent=work.agent, status__in=Erasure.OPEN, confirmed=False):
        if (waiting := Work(other)).plan.customer == plan.customer:
            waiting.save(Erasure.Status.CANCELLED)
    summary = f"Finished {erasure}. Requests: {report.requests}. Mentions: {sum(report.mentions.values())}."
    record_change(actor=erasure.started_by, agent=work.agent.slug, summary=summary)
