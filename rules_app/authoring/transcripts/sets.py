"""Uploading and deleting sets of transcripts, and reading a stored one."""

from typing import IO

from django.db import transaction

from audit_app.display.plurals import counted
from audit_app.recording.events import record_change
from audit_app.recording.masks import without_personal_values
from rules_app import engine
from rules_app.errors import Refused
from rules_app.gate.transcripts.files import BadLine, Transcript, read_transcripts, transcript_from
from rules_app.models import Agent, TranscriptSet, UploadedTranscript
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.agents import lock_agent
from rules_app.store.jobs.queue import enqueue

MAX_BYTES = 200_000_000
MAX_LINES = 50_000
MAX_NAME = 100


def upload_set(
    *, agent: Agent, actor: str, name: str, file: IO[bytes], skip_bad_lines: bool = False
) -> tuple[TranscriptSet, list[str]]:
    """Keeps a file's conversations. Returns the set, and what is wrong with each line that was left out."""
    name = without_personal_values(" ".join(engine.scrub(name).split()))[:MAX_NAME]
    if not name:
        raise Refused("Give the transcripts a name.")
    rows, bad = _read(file)
    if not rows:
        raise Refused("The file has no conversation that can be read.", tuple(bad))
    if bad and not skip_bad_lines:
        raise Refused(
            f"Nothing was kept, because {counted(len(bad), 'line')} cannot be read. "
            "Correct the file, or choose to leave such lines out.",
            tuple(bad),
        )
    with transaction.atomic():
        lock_agent(agent.pk)
        if agent.transcript_sets.filter(name=name).exists():
            raise Refused(f"There are already transcripts called “{name}”. Choose another name.")
        kept = TranscriptSet.objects.create(agent=agent, name=name, uploaded_by=actor)
        for row in rows:
            row.set = kept
        UploadedTranscript.objects.bulk_create(rows, batch_size=200)
        summary = f"Uploaded the transcripts “{name}”: {counted(len(rows), 'conversation')}"
        summary += f", leaving out {counted(len(bad), 'line')}" if bad else ""
        record_change(actor=actor, agent=agent.slug, summary=summary)
    return kept, bad


def _read(file: IO[bytes]) -> tuple[list[UploadedTranscript], list[str]]:
    too_large = Refused(
        f"A set holds at most {MAX_BYTES // 1_000_000} MB and {MAX_LINES:,} conversations. Split the file."
    )
    if file.seek(0, 2) > MAX_BYTES:
        raise too_large
    file.seek(0)
    rows, bad = list[UploadedTranscript](), list[str]()
    for found in read_transcripts(file):
        if isinstance(found, BadLine):
            bad.append(f"Line {found.line}: {without_personal_values(found.why)}")
        else:
            rows.append(UploadedTranscript(line=found.line, encrypted=encrypt(found.to_data())))
        if len(rows) + len(bad) > MAX_LINES:
            raise too_large
    return rows, bad


@transaction.atomic
def delete_set(*, transcripts: TranscriptSet, actor: str) -> None:
    """Deletes the conversations, and the results of every replay of them."""
    if not lock_set(transcripts.pk):
        return
    summary = f"Deleted the transcripts “{transcripts}”: "
    summary += counted(transcripts.transcripts.count(), "conversation")
    record_change(actor=actor, agent=transcripts.agent.slug, summary=summary)
    TranscriptSet.objects.filter(pk=transcripts.pk).delete()
    enqueue("empty-log", "")


def lock_set(set_id: int) -> bool:
    """Whatever writes a set's conversations or results takes this lock first. False if the set is gone."""
    return bool(TranscriptSet.objects.select_for_update().filter(pk=set_id))


def transcript_of(row: UploadedTranscript) -> Transcript:
    return transcript_from(decrypt(row.encrypted), row.line)
