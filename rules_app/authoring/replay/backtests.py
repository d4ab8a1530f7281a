"""Backtests: replaying recorded traffic under a version, as a job that holds one batch in memory."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from audit_app.models import RequestSummary, Selected, Selection
from rules_app import engine
from rules_app.errors import Refused
from rules_app.gate.versions.behaviour import Contrast
from rules_app.models import Backtest, BacktestGroup, Version
from rules_app.store.jobs.queue import enqueue
from rules_app.store.jobs.slices import run_slice
from rules_app.store.versions import behaviour_of, rulebook_of

from .origins import descendants
from .recorded import Recorded, decisions_of
from .replayer import replay

BATCH = 500
EXAMPLES = 3

_MISSING = Contrast(None, doubt="Its decision is missing from the record.")


class GroupKey(NamedTuple):
    result: str
    before: str
    after: str
    note: str
    loosens: bool


# Each group's requests, each with whether the live version already decides it in the new way.
Found = dict[GroupKey, list[tuple[UUID, bool]]]


@transaction.atomic
def start_backtest(
    *, version: Version, actor: str, days: int | None, only: Version | None = None
) -> Backtest:
    """Starts a backtest, which replaces the version's previous one."""
    if only and (only.base_id != version.pk or only.status != Version.Status.PUBLISHED):
        raise Refused(f"{str(only).capitalize()} was not released as a change to {version}.")
    Version.objects.select_for_update(no_key=True).get(pk=version.pk)  # Two people may start one at once.
    earlier = Backtest.objects.filter(version=version, only=only)
    selection = _emptied_selection(only, earlier.last()) if only else None
    for replaced in earlier:  # Ended first, so that its job cannot add a group during the deletion.
        replaced.cancel(actor)
    groups = BacktestGroup.objects.filter(backtest__in=earlier)
    Selection.objects.filter(pk__in=groups.values("selection")).delete()
    earlier.delete()
    since = timezone.now() - timedelta(days=days) if days else None
    backtest = Backtest.objects.create(
        version=version,
        only=only,
        selection=selection,
        behaviour=behaviour_of(version),
        since=since,
        until=timezone.now(),
        started_by=actor,
    )
    enqueue("backtest", backtest.pk)
    return backtest


def _emptied_selection(release: Version, earlier: Backtest | None) -> Selection:
    """A release keeps one selection for good, so that a link to its list lasts."""
    if earlier and earlier.selection:
        earlier.cancel("Interlock")
        earlier.selection.members.all().delete()
        return earlier.selection
    return Selection.objects.create(agent=release.agent.slug, title=f"Affected by the change in {release}")


def find_affected(*, release: Version, actor: str, catch_up: bool) -> Backtest:
    """The search for the requests that a release affected. It is started if need be.

    With `catch_up`, one that has finished goes on to the requests that have come since.
    """
    assert release.base
    found = Backtest.objects.filter(only=release).exclude(selection=None).last()
    if found and not (catch_up and found.status == Backtest.Status.DONE):
        return found
    traffic, now = _traffic_of(release.agent.slug, release), timezone.now()
    # A request that was committed late, or removed since, makes the count differ.
    if found is None or traffic.filter(at__lte=found.until).count() != found.done:
        return start_backtest(version=release.base, actor=actor, days=None, only=release)
    later = traffic.filter(at__gt=found.until, at__lte=now).count()
    unchanged = Backtest.objects.filter(pk=found.pk, status=Backtest.Status.DONE, until=found.until)
    resumed = {"status": Backtest.Status.RUNNING, "ended_at": None, "reached": None, "reached_at": None}
    since = found.until + timedelta(microseconds=1)
    with transaction.atomic():
        if later and unchanged.update(**resumed, since=since, until=now, total=found.done + later):
            enqueue("backtest", found.pk)
    found.refresh_from_db()
    return found


def backtest_some(backtest_id: str) -> float | None:
    """The job: replays batches of requests for one slice of time."""
    work = Backtest.objects.filter(pk=int(backtest_id)).select_related("version__agent__live", "only")
    return run_slice(work, _step)


def _step(backtest: Backtest) -> None:
    if behaviour_of(backtest.version) != backtest.behaviour:
        backtest.end(Backtest.Status.FAILED, "The draft was edited.")
    elif backtest.total is None:
        backtest.advance(total=_traffic(backtest).count())
    elif batch := _next_batch(backtest):
        _save(backtest, batch, _replay_all(backtest, [request_id for request_id, _ in batch]))
    else:
        backtest.end(Backtest.Status.DONE, total=backtest.done)


def _traffic(backtest: Backtest) -> QuerySet[RequestSummary]:
    rows = _traffic_of(backtest.version.agent.slug, backtest.only).filter(at__lte=backtest.until)
    return rows.filter(at__gte=backtest.since) if backtest.since else rows


def _traffic_of(slug: str, release: Version | None) -> QuerySet[RequestSummary]:
    rows = RequestSummary.objects.filter(agent=slug).exclude(status="dry_run")
    return rows.filter(version__in=descendants(release)) if release else rows


def _next_batch(backtest: Backtest) -> list[tuple[UUID, datetime]]:
    rows = _traffic(backtest).order_by("-at", "-pk")
    if at := backtest.reached_at:
        rows = rows.filter(at__lte=at).exclude(at=at, pk__gte=backtest.reached)
    return list(rows.values_list("pk", "at")[:BATCH])


def _replay_all(backtest: Backtest, request_ids: list[UUID]) -> Found:
    version, agent = backtest.version, backtest.version.agent
    rulebook, found = rulebook_of(version), defaultdict(list)
    live = agent.live if agent.live != version and not backtest.only else None
    records = {recorded.event.request_id: recorded for recorded in decisions_of(agent, request_ids)}
    for request_id in request_ids:
        recorded = records.get(request_id)
        contrast = _contrast(recorded, rulebook, backtest.only) if recorded else _MISSING
        if contrast.result == "unknown":
            found[GroupKey("unknown", "", "", contrast.doubt, False)].append((request_id, False))
        elif recorded and contrast.result == "different":
            under_live = replay(recorded, rulebook_of(live)) if live and live != recorded.version else None
            as_live = under_live is not None and under_live.contrast.after == contrast.after
            before, after = str(contrast.before), str(contrast.after)
            before += " (only observed)" * bool(recorded.was_observed and recorded.version)
            key = GroupKey("different", before, after, contrast.note, contrast.loosens)
            found[key].append((request_id, as_live))
    return found


def _contrast(recorded: Recorded, rulebook: engine.Rulebook, release: Version | None) -> Contrast:
    """Compares a request's recorded decision with what `rulebook` decides.

    A request that a later version decided counts as changed by `release` only if the release itself would
    have decided it in the same way.
    """
    contrast = replay(recorded, rulebook).contrast
    if release is None or release == recorded.version or contrast.result != "different":
        return contrast
    under_release = replay(recorded, rulebook_of(release)).contrast
    if under_release.result == "different":
        return Contrast(contrast.before, contrast.before)
    return contrast if under_release.result == "same" else under_release


@transaction.atomic
def _save(backtest: Backtest, batch: list[tuple[UUID, datetime]], found: Found) -> None:
    """Adds a batch's results. If the job is running twice, only one process counts the batch."""
    reached, reached_at = batch[-1]
    done = backtest.done + len(batch)
    if not backtest.advance(Q(done=backtest.done), done=done, reached=reached, reached_at=reached_at):
        return
    for key, requests in found.items():
        group = backtest.groups.filter(**key._asdict()).first() or _new_group(backtest, key)
        group.count += len(requests)
        group.as_live += sum(as_live for _, as_live in requests)
        group.examples = [*group.examples, *(str(request_id) for request_id, _ in requests)][:EXAMPLES]
        group.save()
        selections = [group.selection_id, backtest.selection_id if key.result == "different" else None]
        Selected.objects.bulk_create(
            Selected(selection_id=selection, request_id=request_id)
            for selection in filter(None, selections)
            for request_id, _ in requests
        )


def _new_group(backtest: Backtest, key: GroupKey) -> BacktestGroup:
    note = f", {key.note}" * bool(key.note)
    if not key.after:
        title = f"Unknown under {backtest.version}. {key.note}"
    elif backtest.only:
        title = f"Changed by {backtest.only}: {key.after} → {key.before}{note}"
    else:
        title = f"Under {backtest.version}: {key.before} → {key.after}{note}"
    selection = Selection.objects.create(agent=backtest.version.agent.slug, title=title)
    return BacktestGroup(backtest=backtest, selection=selection, **key._asdict())
