"""Checking the whole record, or part of it, a page at a time.

No snapshot is taken. Each finding rests on one SQL statement, or on rows that commit together and never
change, so decisions, sealing and erasure can continue meanwhile.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from more_itertools import chunked

from audit_app.models import Event, RequestSummary
from audit_app.models.seals import Batch, Leaf, Unsealed, Verification

from .event_checks import (
    EventChecker,
    LoadedBatch,
    ProvenEvent,
    load_batches,
    removal_finding,
    removed_while_waiting,
)
from .files import Checkpoint, Unreadable, read_checkpoint
from .findings import Finding, check_link, event_finding
from .keys import public_keys
from .rows import PAGE, StoredEvent, newest_seal, pages, read, read_events, read_leaves, read_seals
from .statements import Seal

MAX_LOST_REQUESTS = 10_000


@dataclass(frozen=True)
class EventFilter:
    """Selects the events that meet all of these limits. None means no limit."""

    agents: tuple[str, ...] | None = None
    requests: tuple[UUID, ...] | None = None
    since: datetime | None = None
    until: datetime | None = None

    def events(self) -> QuerySet[Event]:
        limits = {"agent__in": self.agents, "at__gte": self.since, "at__lt": self.until}
        return Event.objects.filter(**{key: value for key, value in limits.items() if value is not None})


def walk_everything() -> Iterator[Finding | Seal | ProvenEvent]:
    checker = EventChecker()
    # In this order, an event that is sealed meanwhile is checked twice, and never missed.
    yield from _outside_batches(checker)
    yield from removed_while_waiting(Unsealed.objects.all())
    before = None
    for numbers in pages(Batch.objects.all()):
        for number in numbers:
            for batch in load_batches([number]).values():
                yield batch.seal
                yield from check_link(before, batch.seal)
                yield from _check_batch(batch, checker)
                before = batch.seal
    yield from _under_lost_batches(checker)
    yield from _lost_requests(RequestSummary.objects.all())
    yield from _since_last_verified()


def walk(scope: EventFilter) -> Iterator[Finding | ProvenEvent | StoredEvent]:
    checker = EventChecker()
    if scope.requests is None:
        for ids in pages(scope.events()):
            yield from checker.check_many(read_events(Event.objects.filter(pk__in=ids)))
        return
    for requests in chunked(scope.requests, PAGE // 5):
        yield from checker.check_many(read_events(scope.events().filter(request_id__in=requests)))
        yield from _removed_from(requests)


def check_checkpoint(checkpoint: Checkpoint, source: str = "the checkpoint") -> Iterator[Finding]:
    seal, newest = read_seals(Batch.objects.filter(pk=checkpoint.batches)), newest_seal()
    return checkpoint.check(seal[0] if seal else None, newest.number if newest else 0, source)


def _outside_batches(checker: EventChecker) -> Iterator[Finding]:
    for ids in pages(Event.objects.all()):
        listed = Leaf.objects.filter(pk__range=(ids[0], ids[-1])).values_list("pk", flat=True)
        if others := set(ids).difference(listed):
            for stored in read_events(Event.objects.filter(pk__in=others)):
                if stored.batch is None and (finding := checker.check_unsealed(stored)):
                    yield finding


def _check_batch(batch: LoadedBatch, checker: EventChecker) -> Iterator[Finding | ProvenEvent]:
    yield from batch.check()
    for leaves in chunked(batch.leaves, PAGE):
        events = read_events(Event.objects.filter(pk__in=[leaf.event_id for leaf in leaves]))
        by_id = {stored.entry.id: stored for stored in events}
        for leaf in leaves:
            yield (
                checker.check_sealed(by_id[leaf.event_id], batch)
                if leaf.event_id in by_id
                else removal_finding(leaf)
            )


def _under_lost_batches(checker: EventChecker) -> Iterator[Finding]:
    lost = Leaf.objects.filter(~Exists(Batch.objects.filter(pk=OuterRef("batch"))))
    for ids in pages(lost):
        events = {stored.entry.id: stored for stored in read_events(Event.objects.filter(pk__in=ids))}
        for leaf in read_leaves(Leaf.objects.filter(pk__in=ids)):
            if leaf.event_id not in events:
                yield removal_finding(leaf)
            else:
                orphaned = f"has lost its seal: there is no batch {leaf.batch}"
                yield checker.check(events[leaf.event_id]) or event_finding(
                    leaf.event_id, leaf.request_id, orphaned
                )


def _removed_from(requests: list[UUID]) -> Iterator[Finding]:
    same = Event.objects.filter(pk=OuterRef("pk"), request_id=OuterRef("request_id"))
    for model in (Unsealed, Leaf):
        taken = model.objects.filter(~Exists(same), request_id__in=requests)
        for event_id, request_id in read(taken, "event_id", "request_id"):
            yield event_finding(event_id, request_id, "was removed, or moved to another request")
    yield from _lost_requests(RequestSummary.objects.filter(pk__in=requests))


def _lost_requests(summaries: QuerySet[RequestSummary]) -> Iterator[Finding]:
    """Report indexed requests that have no decision.

    The index row commits with the decision, so it reveals a request whose events and seals were all removed.
    """
    decided = Event.objects.filter(request_id=OuterRef("pk"), kind=Event.Kind.DECISION)
    for (request_id,) in read(summaries.filter(~Exists(decided))[:MAX_LOST_REQUESTS], "request_id"):
        text = f"Request {request_id} is in the search index, but its decision is not in the record."
        yield Finding(text, request_id=request_id)


def _since_last_verified() -> Iterator[Finding]:
    for (head,) in read(Verification.objects.filter(problems=0).order_by("-ended_at")[:1], "head"):
        with suppress(Unreadable):
            yield from check_checkpoint(read_checkpoint(head, public_keys()), "the verification")
