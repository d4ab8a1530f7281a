"""Verifying the whole record, storing the result and reporting a failure."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from itertools import chain
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from more_itertools import chunked

from audit_app.models.seals import Unsealed, Verification

from .batches import checkpoint_at, seal_events
from .files import Checkpoint
from .findings import Finding
from .index_rows import check_index
from .rows import PAGE, StoredEvent
from .statements import Seal
from .walk import EventFilter, check_checkpoint, walk, walk_everything
from .whole_index import check_whole_index, rebuild_index

KEPT_FINDINGS = 100
PRESUMED_LOST = timedelta(hours=6)
SCHEDULE = "the schedule"

# Hooks that `rules_app/apps.py` fills. Each is called in the transaction that saves the verification.
# Called when a verification finds problems.
on_failure: list[Callable[[Verification], None]] = []
# Called with a new verification's id, to queue the job that runs `verify_as_asked`.
on_asked: list[Callable[[int], None]] = []
# The same for a verification that rebuilds the index first, with `rebuild_as_asked`.
on_rebuild_asked: list[Callable[[int], None]] = []

logger = logging.getLogger(__name__)


@dataclass
class RequestVerification:
    """The result of verifying some requests. `waiting` counts the intact events that are not sealed yet."""

    events: int = 0
    waiting: int = 0
    findings: list[Finding] = field(default_factory=list)


def verify_requests(requests: Sequence[UUID]) -> RequestVerification:
    """Verify a few requests, for a page or a report. The result is not stored, and nobody is notified."""
    result = RequestVerification()
    indexed = map(check_index, chunked(requests, PAGE // 5))
    for item in chain(walk(EventFilter(requests=tuple(requests))), *indexed):
        if isinstance(item, Finding):
            result.findings += [item] * (item not in result.findings[:KEPT_FINDINGS])
        else:
            result.events += 1
            result.waiting += isinstance(item, StoredEvent)
    del result.findings[KEPT_FINDINGS:]
    return result


def verify_record(
    *, actor: str, checkpoint: Checkpoint | None = None, report: Callable[[Finding], None] | None = None
) -> Verification:
    """Verify the whole record now. `report` gets every finding, but only the first few are stored."""
    return _run(_new(actor, checkpoint), report)


@transaction.atomic
def ask_for_verification(*, actor: str, checkpoint: Checkpoint | None = None, rebuild: bool = False) -> None:
    """Queue a verification, unless the same one is already under way. Each reads the whole record."""
    verification = _new(actor, checkpoint)
    if rebuild or not under_way().filter(checkpoint=verification.checkpoint).exists():
        verification.save()
        for start in on_rebuild_asked if rebuild else on_asked:
            start(verification.pk)


def under_way() -> QuerySet[Verification]:
    return Verification.objects.filter(ended_at=None, started_at__gt=timezone.now() - PRESUMED_LOST)


def last_verification() -> Verification | None:
    return Verification.objects.exclude(ended_at=None).order_by("ended_at").last()


def verify_as_asked(verification_id: str) -> None:
    for verification in Verification.objects.filter(pk=int(verification_id), ended_at=None):
        _run(verification)


def rebuild_as_asked(verification_id: str) -> None:
    for verification in Verification.objects.filter(pk=int(verification_id), ended_at=None):
        rebuild_index(actor=verification.started_by)
        _run(verification)


def verify_on_schedule(_: str) -> None:
    verify_record(actor=SCHEDULE)


def seal_on_schedule(_: str) -> None:
    """The sealing job. An event that is not genuine starts a verification ahead of the daily one."""
    if refusals := seal_events().refusals:
        logger.error("Some events were not sealed. %s Run `interlock audit verify`.", refusals[0].text)
        if not ((last := last_verification()) and last.problems):
            ask_for_verification(actor=SCHEDULE)


def _new(actor: str, checkpoint: Checkpoint | None) -> Verification:
    return Verification(started_by=actor, checkpoint=checkpoint.text if checkpoint else "")


def _run(verification: Verification, report: Callable[[Finding], None] | None = None) -> Verification:
    given = [Checkpoint.model_validate_json(verification.checkpoint)] if verification.checkpoint else []
    problems, head, kept = 0, None, []
    for item in chain(*map(check_checkpoint, given), walk_everything(), check_whole_index()):
        if isinstance(item, Finding):
            problems += 1
            if problems <= KEPT_FINDINGS:
                kept.append(asdict(item))
            if report:
                report(item)
        elif isinstance(item, Seal):
            head = item
            verification.batches += 1
        else:
            verification.events += 1
    results: dict[str, Any] = {
        "events": verification.events,
        "batches": verification.batches,
        "problems": problems,
        "found": json.dumps(kept),
        "waiting": Unsealed.objects.count(),
        "head": checkpoint_at(head).text,
    }
    with transaction.atomic():
        if verification.pk is None:
            verification.save()
        # A job may run twice, and then the first result stands.
        if verification.end(Verification.Status.DONE, **results) and problems:
            for notify in on_failure:
                notify(verification)
    return verification
