"""Replaying a set of transcripts through a version, as a job that holds a few conversations in memory."""

from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import Q, QuerySet

from rules_app import engine
from rules_app.gate.transcripts.replay import ReplayedCall, replay
from rules_app.models import CallVerdict, TranscriptReplay, TranscriptSet, UploadedTranscript, Version
from rules_app.store.jobs.queue import enqueue
from rules_app.store.jobs.slices import run_slice
from rules_app.store.versions import behaviour_of, rulebook_of

from .sets import lock_set, transcript_of

BATCH = 20

Status = TranscriptReplay.Status


def replays_for(versions: Iterable[Version]) -> QuerySet[TranscriptReplay]:
    """The replays whose results hold for these versions, as they are now."""
    return TranscriptReplay.objects.filter(behaviour__in=[behaviour_of(version) for version in versions])


@transaction.atomic
def start_replays(
    *, transcripts: TranscriptSet, versions: Collection[Version], actor: str, again: bool = False
) -> None:
    """Replays the set through each version that has no results yet or, with `again`, through them all."""
    if not lock_set(transcripts.pk):
        return
    current = replays_for(versions).filter(set=transcripts)
    kept = current.none() if again else current.filter(status__in=(*TranscriptReplay.OPEN, Status.DONE))
    transcripts.replays.filter(Q(version__in=versions) | Q(pk__in=current)).exclude(pk__in=kept).delete()
    # Versions that decide alike share one replay. It is best run under one that cannot be edited meanwhile.
    for version in sorted(versions, key=lambda version: version.is_open):
        if not replays_for([version]).filter(set=transcripts).exists():
            started = transcripts.replays.create(
                version=version,
                behaviour=behaviour_of(version),
                total=transcripts.transcripts.count(),
                started_by=actor,
            )
            enqueue("replay-transcripts", started.pk)


def replay_some(replay_id: str) -> float | None:
    """The job: replays batches of conversations for one slice of time."""
    return run_slice(TranscriptReplay.objects.filter(pk=int(replay_id)).select_related("version"), _step)


def _step(work: TranscriptReplay) -> None:
    rulebook = rulebook_of(work.version)
    rows = UploadedTranscript.objects.filter(set=work.set_id, line__gt=work.reached).order_by("line")
    if behaviour_of(work.version) != work.behaviour:
        work.end(Status.FAILED, "The draft was edited.")
    elif batch := list(rows[:BATCH]):
        _save(work, batch, [_verdicts(work, rulebook, row) for row in batch])
    else:
        work.end(Status.DONE, total=work.done)


@transaction.atomic
def _save(
    work: TranscriptReplay, batch: list[UploadedTranscript], found: list[list[CallVerdict] | None]
) -> None:
    """Adds a batch's results, unless another process has, or an erasure has changed the batch meanwhile."""
    lock_set(work.set_id)
    stored = UploadedTranscript.objects.filter(pk__in=[row.pk for row in batch]).order_by("line")
    if list(stored.values_list("encrypted", flat=True)) != [row.encrypted for row in batch]:
        return
    skipped = [row.line for row, calls in zip(batch, found, strict=True) if calls is None]
    changes = {"done": work.done + len(batch), "reached": batch[-1].line, "skipped": work.skipped + skipped}
    if work.advance(Q(reached=work.reached), **changes):
        CallVerdict.objects.bulk_create(call for calls in found for call in calls or ())


def replay_again(row: UploadedTranscript) -> None:
    """Brings the results up to date with a conversation that has changed. Call it under the set's lock."""
    row.calls.all().delete()
    for work in TranscriptReplay.objects.filter(set=row.set_id, reached__gte=row.line):
        if behaviour_of(work.version) == work.behaviour:
            CallVerdict.objects.bulk_create(_verdicts(work, rulebook_of(work.version), row) or ())
        else:
            work.delete()


def _verdicts(
    work: TranscriptReplay, rulebook: engine.Rulebook, row: UploadedTranscript
) -> list[CallVerdict] | None:
    """None if the version does not accept the conversation's `context`."""
    try:
        calls = replay(rulebook, transcript_of(row))
    except engine.InvalidInput:
        return None
    return [
        CallVerdict(
            replay=work,
            transcript=row,
            number=number,
            tool=one.call.tool if is_known(rulebook.catalog, one.call.tool) else "",
            verdict=one.verdict,
            rule=one.rule or "",
            effect=one.is_write,
            unread=", ".join(unread_by(one)),
        )
        for number, one in enumerate(calls, 1)
    ]


def is_known(catalog: engine.Catalog, tool: str) -> bool:
    return tool in catalog.aliases or any(action.spec.tool == tool for action in catalog.actions.values())


def unread_by(call: ReplayedCall) -> tuple[str, ...]:
    """The state that a write needed, and that the agent had not read."""
    return call.unread if call.is_write else ()
