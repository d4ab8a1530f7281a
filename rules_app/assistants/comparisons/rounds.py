"""A comparison as a job. Its rounds run one at a time, by turns, so that neither way waits on the other."""

from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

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
from rules_app.store.change_log import record_on
from rules_app.store.jobs.queue import enqueue
from rules_app.store.versions import rulebook_of

from . import agent, figures

MAX_ITEMS = 100
MAX_TIMES = 10
LOOK_AGAIN_SECONDS = 1

_LIMITS = {"max_steps": agent.MAX_STEPS, "max_tokens": 5_000_000, "max_seconds": 3600}


@transaction.atomic
def start_comparison(*, scan: Scan, actor: str, times: int) -> ScanComparison:
    if not scan.provider or not rulebook_of(scan.version).scoring.kinds:
        raise Refused("This scan had no model, or no kind of finding, so there is nothing to compare.")
    if scan.total > MAX_ITEMS:
        raise Refused(f"An agent is compared on at most {MAX_ITEMS} items, and this scan has {scan.total:,}.")
    comparison = ScanComparison.objects.create(scan=scan, started_by=actor, times=times)
    summary = f"Started to compare {scan} with an agent, which may read every item"
    record_on(scan.version, actor, summary)
    enqueue("contest", comparison.pk)
    return comparison


def stop_comparison(comparison: ScanComparison, *, actor: str, note: str = "") -> None:
    ScanComparison.objects.filter(pk=comparison.pk, ended_at=None).update(ended_at=timezone.now(), note=note)
    comparison.refresh_from_db()
    for last in comparison.rounds[-1:]:
        for run in Run.objects.filter(pk=last["id"], ended_at=None):
            stop_run(run=run, actor=actor)
        for scan in Scan.objects.filter(pk=last["id"], status__in=Scan.OPEN):
            cancel_scan(scan=scan, actor=actor)


def advance_comparison(comparison_id: str) -> float | None:
    open_ones = ScanComparison.objects.filter(pk=int(comparison_id), ended_at=None)
    if (comparison := open_ones.select_related("scan__agent", "scan__version").first()) is None:
        return None
    rounds, scan = comparison.rounds, comparison.scan
    try:
        if scan.items.count() < scan.total:
            raise Refused("Some of its items have been erased.")
        if rounds and "figures" not in rounds[-1]:
            if (ended := _figures(rounds[-1], scan)) is None:
                return LOOK_AGAIN_SECONDS
            rounds[-1]["figures"] = ended
        elif len(rounds) == 2 * comparison.times:
            stop_comparison(comparison, actor=comparison.started_by)
            return None
        else:
            rounds.append(_begin(comparison))
    except (Refused, Conflict, engine.InvalidValue) as error:
        stop_comparison(comparison, actor=comparison.started_by, note=str(error))
        return None
    ScanComparison.objects.filter(pk=comparison.pk).update(rounds=rounds)
    if not open_ones.exists():  # It was cancelled while this round began.
        stop_comparison(comparison, actor=comparison.started_by)
    return 0


def _figures(round_: Data, scan: Scan) -> Data | None:
    run, again = (model.objects.filter(pk=round_["id"]).first() for model in (Run, Scan))
    if isinstance(run, Run):
        return figures.of_run(run, scan) if run.ended_at else None
    if not isinstance(again, Scan):
        raise Refused("One of its rounds has been erased.")
    return None if again.is_open else figures.of_scan(again)


def _begin(comparison: ScanComparison) -> Data:
    """The agent goes first, since the table is likelier to refuse it."""
    scan, actor, round_id = comparison.scan, comparison.started_by, uuid4()
    items, rulebook = figures.items_of(scan), rulebook_of(scan.version)
    if scan.agent.live_id != scan.version_id or scan.agent.canary_id:
        raise Refused("The scan's version is no longer the only live one. Scan again, and compare that.")
    if len(comparison.rounds) % 2:
        batch = Batch(items, now=scan.now)
        start_scan(agent=scan.agent, actor=actor, batch=batch, provider=scan.provider, scan_id=round_id)
        return {"way": "workflow", "id": str(round_id)}
    tokens = sum(estimate_tokens(block_for(0, item, rulebook)) for item in items)
    _get_leave(comparison, round_id, tokens)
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


def _get_leave(comparison: ScanComparison, request_id: UUID, tokens: int) -> None:
    """The agent may read every item, so the table is asked as if for a scan that selected them all."""
    scan, actor = comparison.scan, comparison.started_by
    asking = Scan(request_id, agent=scan.agent, version=scan.version, started_by=actor, total=scan.total)
    asking.provider = scan.provider
    answer = ask_gate(asking, scan.total, tokens, dry_run=False)
    if Request.objects.filter(pk=request_id, status=Status.GRANTED).exists():
        return
    if answer["decision"]["outcome"] in ("execute", "hold"):
        holds.confirm(request_id=request_id, caller=actor, reply=holds.Reply("no"))
        raise Refused("The table holds a scan of all the items, and a comparison does not wait for people.")
    raise Refused(f"The table does not let all the items go to the model. It says: {answer['reply']}")
