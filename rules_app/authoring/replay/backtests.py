"""Running a version over recorded traffic, as a job, a slice at a time and in flat memory."""

from collections import defaultdict
from datetime import datetime, timedelta
from time import monotonic
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from audit_app.models import RequestSummary, Selected, Selection
from rules_app import engine
from rules_app.errors import Refused
from rules_app.gate.versions.behaviour import Contrast
from rules_app.models import Backtest, BacktestGroup, Version
from rules_app.store.checks import behaviour_of
from rules_app.store.jobs.queue import enqueue
from rules_app.store.versions import rulebook_of

from .origins import descendants
from .recorded import Recorded, decisions_of
from .replays import replay

SLICE_SECONDS = 3
BATCH = 500
EXAMPLES = 3

_MISSING = Contrast(None, doubt="Its decision is missing from the record.")


class Kind(NamedTuple):
    result: str
    before: str
    after: str
    note: str
    loosens: bool


# Each request, and whether the live version already decides it in the new way.
Found = dict[Kind, list[tuple[UUID, bool]]]


@transaction.atomic
def start_backtest(
    *, version: Version, actor: str, days: int | None, only: Version | None = None
) -> Backtest:
    """It takes the place of the version's last one."""
    if only and (only.base_id != version.pk or only.status != Version.Status.PUBLISHED):
        raise Refused(f"{str(only).capitalize()} was not released as a change to {version}.")
    earlier = Backtest.objects.filter(version=version, only=only)
    earlier.update(stopped="Another was started.")
    Selection.objects.filter(
        pk__in=BacktestGroup.objects.filter(backtest__in=earlier).values("selection")
    ).delete()
    earlier.delete()
    since = timezone.now() - timedelta(days=days) if days else None
    backtest = Backtest.objects.create(
        version=version,
        only=only,
        behaviour=behaviour_of(version),
        since=since,
        until=timezone.now(),
        started_by=actor,
    )
    enqueue("backtest", backtest.pk)
    return backtest


def stop_backtest(backtest_id: int, why: str) -> None:
    _running(backtest_id).update(stopped=why)


def backtest_some(backtest_id: str) -> float | None:
    until = monotonic() + SLICE_SECONDS
    running = _running(int(backtest_id)).select_related("version__agent__live", "only")
    while backtest := running.first():
        if monotonic() > until:
            return 0
        if behaviour_of(backtest.version) != backtest.behaviour:
            stop_backtest(backtest.pk, "The draft was edited.")
        elif backtest.total is None:
            running.update(total=_traffic(backtest).count())
        elif batch := _next_batch(backtest):
            _save(backtest, batch, _try_all(backtest, [request_id for request_id, _ in batch]))
        else:
            running.update(finished=True, total=F("done"))
    return None


def _running(backtest_id: int) -> QuerySet[Backtest]:
    return Backtest.objects.filter(pk=backtest_id, finished=False, stopped="")


def _traffic(backtest: Backtest) -> QuerySet[RequestSummary]:
    rows = RequestSummary.objects.filter(agent=backtest.version.agent.slug, at__lte=backtest.until).exclude(
        status="dry_run"
    )
    rows = rows.filter(at__gte=backtest.since) if backtest.since else rows
    return rows.filter(version__in=descendants(backtest.only)) if backtest.only else rows


def _next_batch(backtest: Backtest) -> list[tuple[UUID, datetime]]:
    rows = _traffic(backtest).order_by("-at", "-pk")
    if at := backtest.reached_at:
        rows = rows.filter(at__lte=at).exclude(at=at, pk__gte=backtest.reached)
    return list(rows.values_list("pk", "at")[:BATCH])


def _try_all(backtest: Backtest, request_ids: list[UUID]) -> Found:
    version, agent = backtest.version, backtest.version.agent
    rulebook, found = rulebook_of(version), defaultdict(list)
    live = agent.live if agent.live != version and not backtest.only else None
    records = {recorded.event.request_id: recorded for recorded in decisions_of(agent, request_ids)}
    for request_id in request_ids:
        recorded = records.get(request_id)
        contrast = _contrast(recorded, rulebook, backtest.only) if recorded else _MISSING
        if contrast.result == "unknown":
            found[Kind("unknown", "", "", contrast.doubt, False)].append((request_id, False))
        elif recorded and contrast.result == "different":
            as_live = (
                live not in (None, recorded.version)
                and live
                and replay(recorded, rulebook_of(live)).contrast.after == contrast.after
            )
            kind = Kind(
                "different", str(contrast.before), str(contrast.after), contrast.note, contrast.loosens
            )
            found[kind].append((request_id, bool(as_live)))
    return found


def _contrast(recorded: Recorded, rulebook: engine.Rulebook, release: Version | None) -> Contrast:
    """A later version's request is the release's doing only if the release would have decided it so too."""
    contrast = replay(recorded, rulebook).contrast
    if release is None or release == recorded.version or contrast.result != "different":
        return contrast
    under_release = replay(recorded, rulebook_of(release)).contrast
    if under_release.result == "different":
        return Contrast(contrast.before, contrast.before)
    return contrast if under_release.result == "same" else under_release


@transaction.atomic
def _save(backtest: Backtest, batch: list[tuple[UUID, datetime]], found: Found) -> None:
    """If the job was started twice, only one of the two gets to count a batch."""
    reached, reached_at = batch[-1]
    if (
        not _running(backtest.pk)
        .filter(done=backtest.done)
        .update(done=backtest.done + len(batch), reached=reached, reached_at=reached_at)
    ):
        return
    for kind, requests in found.items():
        group = backtest.groups.filter(**kind._asdict()).first() or _new_group(backtest, kind)
        group.count += len(requests)
        group.as_live += sum(as_live for _, as_live in requests)
        group.examples = [*group.examples, *(str(request_id) for request_id, _ in requests)][:EXAMPLES]
        group.save()
        Selected.objects.bulk_create(
            Selected(selection_id=group.selection_id, request_id=request_id) for request_id, _ in requests
        )


def _new_group(backtest: Backtest, kind: Kind) -> BacktestGroup:
    note = f", {kind.note}" * bool(kind.note)
    if not kind.after:
        title = f"Unknown under {backtest.version}. {kind.note}"
    elif backtest.only:
        title = f"Changed by {backtest.only}: {kind.after} → {kind.before}{note}"
    else:
        title = f"Under {backtest.version}: {kind.before} → {kind.after}{note}"
    selection = Selection.objects.create(agent=backtest.version.agent.slug, title=title)
    return BacktestGroup(backtest=backtest, selection=selection, **kind._asdict())
