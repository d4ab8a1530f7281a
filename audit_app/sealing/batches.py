"""Sealing events in signed batches, each of which includes the hash of the batch before."""

from dataclasses import asdict, dataclass, field, replace

from django.db import IntegrityError, connection, transaction
from django.db.models import Max
from django.utils import timezone

from audit_app.models import Event
from audit_app.models.seals import Batch, Leaf, Unsealed

from .event_checks import EventChecker
from .files import Checkpoint
from .findings import Finding
from .keys import sign
from .merkle import Tree
from .rows import newest_seal, pages, read_events
from .statements import NO_BATCH, Entry, Seal, moment

BATCH_SIZE = 500
MAX_REFUSALS = 100


@dataclass
class SealingResult:
    """What `seal_events` did. `refusals` has the first few events that it left unsealed as not genuine."""

    events: int = 0
    batches: int = 0
    refusals: list[Finding] = field(default_factory=list)


def seal_events() -> SealingResult:
    """Seal all unsealed events. Several processes may run this at once: only one can add each batch."""
    sealed, checker = SealingResult(), EventChecker()
    for ids in pages(Unsealed.objects.all(), BATCH_SIZE):
        while not _seal_batch(ids, checker, sealed):
            pass
    return sealed


def make_checkpoint() -> Checkpoint:
    seal_events()
    return checkpoint_at(newest_seal())


def checkpoint_at(seal: Seal | None) -> Checkpoint:
    unsigned = Checkpoint(
        format="interlock-checkpoint",
        version=1,
        at=moment(timezone.now()),
        batches=max(seal.number, 0) if seal else 0,
        head=seal.hash if seal else NO_BATCH,
        signature="",
    )
    return unsigned.model_copy(update={"signature": sign(unsigned.statement)})


def _seal_batch(ids: list[int], checker: EventChecker, sealed: SealingResult) -> bool:
    """Seal these events as one batch. Returns False if another process added a batch first."""
    head, genuine, refusals, done = newest_seal(), [], [], []
    for stored in read_events(Event.objects.filter(pk__in=ids)):
        if stored.batch is not None:
            # Copying a record to another database puts its sealed events back in the queue.
            done += [stored.entry.id] * stored.is_waiting
        elif finding := checker.check(stored):
            refusals.append(finding)
        else:
            genuine.append(stored.entry)
    if genuine:
        try:
            _add_batch(head, genuine)
        except IntegrityError:
            if newest_seal() == head:
                raise
            return False
    if done:
        Unsealed.objects.filter(pk__in=done).delete()
    sealed.events += len(genuine)
    sealed.batches += bool(genuine)
    sealed.refusals = [*sealed.refusals, *refusals][:MAX_REFUSALS]
    return True


def _add_batch(head: Seal | None, entries: list[Entry]) -> None:
    hashes = [entry.leaf for entry in entries]
    seal = Seal(
        number=_next_number(head),
        at=moment(timezone.now()),
        size=len(entries),
        root=Tree(hashes).root.hex(),
        previous=head.hash if head else NO_BATCH,
    )
    batch = Batch(**asdict(replace(seal, signature=sign(seal.statement))))
    values: list[str | int | None] = []
    for entry, leaf in zip(entries, hashes, strict=True):
        values += [entry.id, seal.number, entry.request_id and entry.request_id.replace("-", ""), leaf.hex()]
    # The SQL is built before the transaction, because on SQLite every decision waits while it lasts.
    rows = ", ".join(["(%s, %s, %s, %s)"] * len(entries))
    with transaction.atomic(), connection.cursor() as cursor:
        batch.save(force_insert=True)
        cursor.execute(
            f"INSERT INTO audit_app_leaf (event_id, batch, request_id, hash) VALUES {rows}", values
        )
        marks = ", ".join(["%s"] * len(entries))
        cursor.execute(f"DELETE FROM audit_app_unsealed WHERE event_id IN ({marks})", values[::4])


def _next_number(head: Seal | None) -> int:
    """Return the next batch number, skipping those of removed batches so that the gap stays visible."""
    after = max(head.number, 0) if head else 0
    listed = Leaf.objects.filter(batch__range=(after, after + 2**32)).aggregate(last=Max("batch"))["last"]
    if listed is None or listed == after or Batch.objects.filter(pk__gt=after).exists():
        return after + 1
    return int(listed) + 1
