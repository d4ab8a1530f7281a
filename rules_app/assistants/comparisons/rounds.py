"""A comparison's job. The agent and the scan take turns, one round at a time, so neither slows the other."""

from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q

from rules_app import engine
from rules_app.assistants.runs.journal import Data
from rules_app.assistants.runs.lifecycle import start_run, stop_run
from rules_app.assistants.scans.items import Batch
from rules_app.assistants.scans.job import ask_gate
from rules_app.assistants.scans.prompt import block_for, estimate_tokens
from rules_app.assistants.scans.services import cancel_scan, start_scan
from rules_app.errors import Refused
from rules_app.gate import holds
from rules_app.gate.reports import report_execution
from rules_app.gate.states import Conflict, Status
from rules_app.models import Request, Run, Scan, ScanComparison
from rules_app.store.jobs.queue import enqueue
from rules_app.store.jobs.slices import run_slice
from rules_app.store.versions import record_on, rulebook_of

from . import agent, figures

MAX_ITEMS = 100
MAX_TIMES = 10
POLL_SECONDS = 1

_LIMITS = {"max_steps": agent.MAX_STEPS, "max_tokens": 5_000_000, "max_seconds": 3600}


@transaction.atomic
def start_comparison(*, scan: Scan, actor: str, times: int) -> ScanComparison:
    if not scan.provider or not rulebook_of(scan.version).scoring.kinds:
        raise Refused("This scan had no model, or no kind of finding, so there is nothing to compare.")
    if (scan.total or 0) > MAX_ITEMS:
        raise Refused(f"An agent is compared on at most {MAX_ITEMS} items, and this scan has {scan.total:,}.")
    comparison = ScanComparison.objects.create(scan=scan, started_by=actor, times=times, total=2 * times)
    summary = f"Started to compare {scan} with an agent, which may read every item"
    record_on(scan.version, actor, summary)
    enqueue("contest", comparison.pk)
    return comparison


def cancel_comparison(*, comparison: ScanComparison, actor: str) -> None:
    comparison.cancel(actor)
    comparison.refresh_from_db()
    _stop_last_round(comparison, actor)


def advance_comparison(comparison_id: str) -> float | None:
    """The job: starts each round, and collects its figures when it ends."""
    work = ScanComparison.objects.filter(pk=int(comparison_id))
    return run_slice(work.select_related("scan__agent", "scan__version"), _step)


def _step(comparison: ScanComparison) -> float | None:
    rounds, scan = comparison.rounds, comparison.scan
    try:
        if scan.items.count() != scan.total:
            raise Refused("Some of its items have been erased.")
        if comparison.done == comparison.total:
            comparison.end(ScanComparison.Status.DONE)
        elif comparison.done == len(rounds):
            rounds.append(_start_round(comparison))
            # Saved even if it was cancelled meanwhile, so that the page lists the round.
            ScanComparison.objects.filter(pk=comparison.pk).update(rounds=rounds)
            comparison.refresh_from_db(fields=["status"])
        elif (result := _figures(rounds[-1], scan)) is None:
            return POLL_SECONDS
        else:
            rounds[-1]["figures"] = result
            comparison.advance(Q(done=comparison.done), rounds=rounds, done=len(rounds))
    except (Refused, Conflict, engine.InvalidValue) as error:
        comparison.end(ScanComparison.Status.FAILED, str(error))
    if not comparison.is_open:
        _stop_last_round(comparison, comparison.started_by)
    return None


def _stop_last_round(comparison: ScanComparison, actor: str) -> None:
    for last in comparison.rounds[-1:]:
        for run in Run.objects.filter(pk=last["id"], ended_at=None):
            stop_run(run=run, actor=actor)
        for scan in Scan.objects.filter(pk=last["id"], status__in=Scan.OPEN):
            cancel_scan(scan=scan, actor=actor)


def _figures(round_: Data, scan: Scan) -> Data | None:
    """Returns a round's figures, or None while it is still under way."""
    run, repeated = (model.objects.filter(pk=round_["id"]).first() for model in (Run, Scan))
    if isinstance(run, Run):
        return figures.of_run(run, scan) if run.ended_at else None
    if not isinstance(repeated, Scan):
        raise Refused("One of its rounds has been erased.")
    return None if repeated.is_open else figures.of_scan(repeated)


def _start_round(comparison: ScanComparison) -> Data:
    """Starts the next round. The agent goes first, because the table is more likely to refuse it."""
    scan, actor, round_id = comparison.scan, comparison.started_by, uuid4()
    items, rulebook = figures.items_of(scan), rulebook_of(scan.version)
    if scan.agent.live_id != scan.version_id or scan.agent.canary_id:
        raise Refused("The scan's version is no longer the only live one. Scan again, and compare that.")
    if len(comparison.rounds) % 2:
        batch = Batch(items, now=scan.now)
        start_scan(agent=scan.agent, actor=actor, batch=batch, provider=scan.provider, scan_id=round_id)
        return {"way": "workflow", "id": str(round_id)}
    tokens = sum(estimate_tokens(block_for(0, item, rulebook)) for item in items)
    _get_permission(comparison, round_id, tokens)
    start_run(
        agent=scan.agent,
        actor=actor,
        goal=agent.goal_for(rulebook, scan.now),
        context={},
        limits=_LIMITS,
        draft=scan.version,
        sandbox=agent.sandbox_for(rulebook, items, scan.provider),
        run_id=round_id,
    )
    report_execution(
        request_id=round_id, caller=actor, status=Status.SUCCEEDED, result={"run": str(round_id)}
    )
    return {"way": "agent", "id": str(round_id)}


def _get_permission(comparison: ScanComparison, request_id: UUID, tokens: int) -> None:
    """Asks the table as if for a scan that selected every item, since the agent may read them all."""
    scan, actor = comparison.scan, comparison.started_by
    asking = Scan(id=request_id, agent=scan.agent, version=scan.version, started_by=actor, total=scan.total)
    asking.provider = scan.provider
    answer = ask_gate(asking, scan.total or 0, tokens, dry_run=False)
    if Request.objects.filter(pk=request_id, status=Status.GRANTED).exists():
        return
    if answer["decision"]["outcome"] in ("execute", "hold"):
        holds.confirm(request_id=request_id, caller=actor, reply=holds.Reply("no"))
        raise Refused("The table holds a scan of all the items, and a comparison does not wait for people.")
    raise Refused(f"The table does not let all the items go to the model. It says: {answer['reply']}")
