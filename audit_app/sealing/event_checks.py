"""Checking stored events: each on its own, and against its batch."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from audit_app.models import Event
from audit_app.models.seals import Batch, Leaf, Unsealed

from .findings import COLUMNS_EDITED, CONTENT_EDITED, Finding, about, about_entry, check_signature
from .keys import is_authentic, public_keys
from .merkle import Tree
from .rows import Listed, Stored, pages, read, read_events, read_leaves, read_seals
from .statements import Entry, Seal, from_hex, listed_in


class OpenBatch:
    """A seal, with the leaves that the database lists under it."""

    def __init__(self, seal: Seal, leaves: Sequence[Listed]) -> None:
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


class Proven(NamedTuple):
    """An event that matches the leaf at `place` in its batch."""

    entry: Entry
    batch: OpenBatch
    place: int


def open_batches(numbers: Collection[int]) -> dict[int, OpenBatch]:
    seals, leaves = read_seals(Batch.objects.filter(pk__in=numbers)), defaultdict(list)
    for leaf in read_leaves(Leaf.objects.filter(batch__in=numbers)):
        leaves[leaf.batch].append(leaf)
    return {seal.number: OpenBatch(seal, leaves[seal.number]) for seal in seals}


class Checker:
    """For one pass over the record: it remembers the erasures that it has lately read."""

    def __init__(self) -> None:
        self._listed_by = lru_cache(maxsize=32)(_listed_by)

    def alone(self, stored: Stored) -> Finding | None:
        entry = stored.entry
        if not is_authentic(entry):
            return about_entry(entry, "was inserted or edited: Interlock did not write it as it stands")
        if stored.has_twin and (original := _original(entry)) != entry.id:
            return about_entry(entry, f"was inserted: it is a copy of event {original}")
        if redaction := entry.redaction:
            erasure_id, digest = redaction
            is_vouched_for = self._listed_by(erasure_id).get(entry.id) == digest
            return None if is_vouched_for else about_entry(entry, CONTENT_EDITED)
        if entry.erased_by is None:
            return None if entry.is_whole else about_entry(entry, CONTENT_EDITED)
        if self._listed_by(entry.erased_by).get(entry.id) != "":
            return about_entry(entry, "had its content removed, and no genuine erasure lists it")
        return None

    def unsealed(self, stored: Stored) -> Finding | None:
        if finding := self.alone(stored):
            return finding
        if stored.batch is None and stored.is_waiting:
            return None
        return about_entry(stored.entry, "has lost its seal, or was inserted under another number")

    def sealed(self, stored: Stored, batch: OpenBatch) -> Finding | Proven:
        entry, place = stored.entry, batch.places[stored.entry.id]
        leaf = batch.leaves[place]
        if leaf.hash != entry.leaf.hex():
            return about(entry.id, leaf.request_id, COLUMNS_EDITED)
        if leaf.request_id != entry.request_id:
            return about_entry(entry, f"is listed under another request in batch {leaf.batch}")
        return self.alone(stored) or Proven(entry, batch, place)

    def some(self, events: Sequence[Stored]) -> Iterator[Finding | Proven | Stored]:
        """Events from anywhere in the record. One that is sound and not sealed yet comes back as it is."""
        batches = open_batches({stored.batch for stored in events if stored.batch is not None})
        for batch in batches.values():
            yield from batch.check()
        for stored in events:
            if stored.batch is not None and stored.batch in batches:
                yield self.sealed(stored, batches[stored.batch])
            else:
                yield self.unsealed(stored) or stored


def removed(leaf: Listed) -> Finding:
    return about(leaf.event_id, leaf.request_id, f"was removed after batch {leaf.batch} sealed it")


def removed_while_waiting(waiting: QuerySet[Unsealed]) -> Iterator[Finding]:
    for ids in pages(waiting):
        gone = waiting.filter(~Exists(Event.objects.filter(pk=OuterRef("pk"))), pk__in=ids)
        for event_id, request_id in read(gone, "event_id", "request_id"):
            yield about(event_id, request_id, "was removed before it was sealed")


def _listed_by(erasure_id: int) -> dict[int, str]:
    for stored in read_events(Event.objects.filter(pk=erasure_id, kind=Event.Kind.ERASURE)):
        if stored.entry.is_whole and is_authentic(stored.entry):
            return listed_in(stored.entry.content)
    return {}


def _original(entry: Entry) -> int:
    """Of identical rows, the one that was sealed, or else the first."""
    twins = read_events(Event.objects.filter(at=entry.at, mac=entry.mac))
    same = [twin for twin in twins if twin.entry.written == entry.written]
    return min(((twin.batch is None, twin.entry.id) for twin in same), default=(False, entry.id))[1]
