"""Checking stored events, individually and against their batches."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from audit_app.models import Event
from audit_app.models.seals import Batch, Leaf, Unsealed

from .findings import COLUMNS_EDITED, CONTENT_EDITED, Finding, check_signature, entry_finding, event_finding
from .keys import is_authentic, public_keys
from .merkle import Tree
from .rows import StoredEvent, StoredLeaf, pages, read, read_events, read_leaves, read_seals
from .statements import Entry, Seal, from_hex, listed_in


class LoadedBatch:
    """A batch's seal, with the leaves that the database lists under it."""

    def __init__(self, seal: Seal, leaves: Sequence[StoredLeaf]) -> None:
        self.seal, self.leaves = seal, leaves
        self.tree = Tree([from_hex(leaf.hash) for leaf in leaves])
        self.places = {leaf.event_id: place for place, leaf in enumerate(leaves)}

    def check(self) -> Iterator[Finding]:
        yield from check_signature(self.seal, public_keys())
        if len(self.leaves) != self.seal.size:
            yield Finding(
                f"Batch {self.seal.number} sealed {self.seal.size} events, and lists {len(self.leaves)}."
            )
        elif self.tree.root.hex() != self.seal.root:
            yield Finding(f"Batch {self.seal.number} lists other events than those that it sealed.")


class ProvenEvent(NamedTuple):
    """An event that matches the leaf at `place` in its batch."""

    entry: Entry
    batch: LoadedBatch
    place: int


def load_batches(numbers: Collection[int]) -> dict[int, LoadedBatch]:
    seals, leaves = read_seals(Batch.objects.filter(pk__in=numbers)), defaultdict(list)
    for leaf in read_leaves(Leaf.objects.filter(batch__in=numbers)):
        leaves[leaf.batch].append(leaf)
    return {seal.number: LoadedBatch(seal, leaves[seal.number]) for seal in seals}


class EventChecker:
    """Checks events during one pass over the record, caching the erasure events that it reads."""

    def __init__(self) -> None:
        self._listed_by = lru_cache(maxsize=32)(_listed_by)

    def check(self, stored: StoredEvent) -> Finding | None:
        """Check an event's MAC and content, and that it is not a copy of another event."""
        entry = stored.entry
        if not is_authentic(entry):
            return entry_finding(entry, "was inserted or edited: Interlock did not write it in this form")
        if stored.has_twin and (original := _original(entry)) != entry.id:
            return entry_finding(entry, f"was inserted: it is a copy of event {original}")
        if redaction := entry.redaction:
            erasure_id, digest = redaction
            is_vouched_for = self._listed_by(erasure_id).get(entry.id) == digest
            return None if is_vouched_for else entry_finding(entry, CONTENT_EDITED)
        if entry.erased_by is None:
            return None if entry.is_whole else entry_finding(entry, CONTENT_EDITED)
        if self._listed_by(entry.erased_by).get(entry.id) != "":
            return entry_finding(entry, "had its content removed, and no genuine erasure lists it")
        return None

    def check_unsealed(self, stored: StoredEvent) -> Finding | None:
        """Check an event that is in no batch. It must be waiting to be sealed."""
        if finding := self.check(stored):
            return finding
        if stored.batch is None and stored.is_waiting:
            return None
        return entry_finding(stored.entry, "has lost its seal, or was inserted under another number")

    def check_sealed(self, stored: StoredEvent, batch: LoadedBatch) -> Finding | ProvenEvent:
        """Check an event against its leaf in the batch."""
        entry, place = stored.entry, batch.places[stored.entry.id]
        leaf = batch.leaves[place]
        if leaf.hash != entry.leaf.hex():
            return event_finding(entry.id, leaf.request_id, COLUMNS_EDITED)
        if leaf.request_id != entry.request_id:
            return entry_finding(entry, f"is listed under another request in batch {leaf.batch}")
        return self.check(stored) or ProvenEvent(entry, batch, place)

    def check_many(self, events: Sequence[StoredEvent]) -> Iterator[Finding | ProvenEvent | StoredEvent]:
        """Check events from anywhere in the record. An intact, unsealed event is yielded unchanged."""
        batches = load_batches({stored.batch for stored in events if stored.batch is not None})
        for batch in batches.values():
            yield from batch.check()
        for stored in events:
            if stored.batch is not None and stored.batch in batches:
                yield self.check_sealed(stored, batches[stored.batch])
            else:
                yield self.check_unsealed(stored) or stored


def removal_finding(leaf: StoredLeaf) -> Finding:
    return event_finding(leaf.event_id, leaf.request_id, f"was removed after batch {leaf.batch} sealed it")


def removed_while_waiting(waiting: QuerySet[Unsealed]) -> Iterator[Finding]:
    for ids in pages(waiting):
        gone = waiting.filter(~Exists(Event.objects.filter(pk=OuterRef("pk"))), pk__in=ids)
        for event_id, request_id in read(gone, "event_id", "request_id"):
            yield event_finding(event_id, request_id, "was removed before it was sealed")


def _listed_by(erasure_id: int) -> dict[int, str]:
    for stored in read_events(Event.objects.filter(pk=erasure_id, kind=Event.Kind.ERASURE)):
        if stored.entry.is_whole and is_authentic(stored.entry):
            return listed_in(stored.entry.content)
    return {}


def _original(entry: Entry) -> int:
    """Among identical rows, return the id of the sealed one, or else of the first."""
    twins = read_events(Event.objects.filter(at=entry.at, mac=entry.mac))
    same = [twin for twin in twins if twin.entry.written == entry.written]
    return min(((twin.batch is None, twin.entry.id) for twin in same), default=(False, entry.id))[1]
