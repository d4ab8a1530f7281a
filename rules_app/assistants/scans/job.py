"""A scan's job: score and select the items, ask the gate, and send them once the gate grants it."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

from django.db import transaction
from django.db.models import Q

from audit_app.recording.masks import EventParts
from rules_app import engine
from rules_app.gate import holds
from rules_app.gate.answers import Answer
from rules_app.gate.controls import version_for
from rules_app.gate.decisions import Call, decide_call
from rules_app.gate.screen import Proposal
from rules_app.gate.states import TRANSITIONS, Status, holding
from rules_app.models import Comparison, Request, Scan, ScanItem
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.versions import rulebook_of

from .items import Item
from .model_call import send
from .prompt import estimate_tokens, instructions_for
from .selection import Candidate, as_declared, choose, score_item
from .services import conversation_id
from .shadow import compare_with_shadow

PROGRESS_EVERY = 25
WAIT_SECONDS = 5

_STILL_SCORING = Q(status=Scan.Status.RUNNING, digest="")
_UNSENT = {
    Status.DECLINED: "It was not confirmed",
    Status.REJECTED: "Staff rejected it",
    Status.EXPIRED: "It waited too long",
    Status.STALE: "The rules changed, or the agent was paused, while it waited",
}


def scan_some(scan_id: str) -> float | None:
    scan = Scan.objects.select_related("agent", "version").filter(pk=scan_id).first()
    if scan and scan.stage == "scoring":
        _select(scan)
        return 0
    return _follow_request(scan) if scan and Request.objects.filter(pk=scan.pk).exists() else None


def _select(scan: Scan) -> None:
    """Scores and selects the items, asks the gate, and saves the scores."""
    rulebook, rows = rulebook_of(scan.version), list(scan.items.all())
    items, candidates = [Item.of(decrypt(row.encrypted)["item"]) for row in rows], list[Candidate]()
    try:
        for row, item in zip(rows, items, strict=True):
            done = len(candidates)
            if done % PROGRESS_EVERY == 0 and not scan.advance(_STILL_SCORING, done=done):
                return
            candidates.append(score_item(rulebook, row.number, item, scan.now))
        verdicts = choose(rulebook, candidates, scan.now)
        comparisons = compare_with_shadow(scan, items, candidates, verdicts)
        chosen = list(compress(candidates, (verdict == "selected" for verdict in verdicts)))
        scan.instructions = instructions_for(rulebook, scan.now)
        idle = _why_nothing_to_send(scan, rulebook, chosen)
        if not Request.objects.filter(pk=scan.pk).exists():
            tokens = estimate_tokens(scan.instructions) + sum(candidate.tokens for candidate in chosen)
            differing = sum(comparison.result == "different" for comparison in comparisons)
            on_page = decrypt(scan.encrypted).get("on_page", False)
            ask_gate(scan, len(chosen), tokens, dry_run=bool(idle), shadow_differs=differing, on_page=on_page)
    except engine.InvalidInput as error:
        why = f"The field {error.field} cannot hold the value that a scan gives it. Check its type."
        scan.end(Scan.Status.FAILED, why)
        return
    with transaction.atomic():
        scored = {"done": len(rows), "instructions": scan.instructions}
        if scan.advance(_STILL_SCORING, status=Scan.Status.WAITING, **scored):
            saved: Sequence[Comparison | None] = Comparison.objects.bulk_create(comparisons, batch_size=200)
            for place, row in enumerate(rows):
                _save_score(row, candidates[place], verdicts[place], saved[place] if saved else None)
            if idle:
                scan.end(Scan.Status.DONE, idle)


def _why_nothing_to_send(scan: Scan, rulebook: engine.Rulebook, chosen: Sequence[Candidate]) -> str:
    if not chosen:
        why = "No item was selected"
    elif not rulebook.scoring.kinds:
        why = "The rulebook has no kind of finding"
    elif not scan.provider:
        why = "No model is set up"
    else:
        return ""
    return f"{why}, so nothing was sent and there are no findings."


def ask_gate(
    scan: Scan, selected: int, tokens: int, *, dry_run: bool, shadow_differs: int = 0, on_page: bool = False
) -> Answer:
    """Asks the decision table whether the selected items may go to the model.

    A scan with nothing to send asks as a dry run, so that it is recorded but nobody has to approve it.
    """
    conversation = conversation_id(scan.pk)
    offered = {"scan_items": selected, "scan_tokens": tokens, "scan_provider": scan.provider or None}
    catalog = rulebook_of(version_for(scan.agent, conversation)).catalog
    context = {name: value for name, value in as_declared(offered, catalog).items() if name in catalog.fields}
    actor = scan.started_by
    call = Call(scan.agent, actor, scan.pk, conversation, context, requester=actor, dry_run=dry_run)
    figures = {"items": scan.total, "selected": selected, "tokens": tokens, "shadow_differs": shadow_differs}
    if on_page:
        call = call.recording(EventParts({"submitted_by": scan.started_by}))
    about = figures | {"provider": scan.provider, "version": scan.version.number}
    call = call.recording(EventParts({"scan": about}))
    return decide_call(call, Proposal(engine.SCAN_INTENT))


def _save_score(row: ScanItem, scored: Candidate, verdict: str, comparison: Comparison | None) -> None:
    def described(score_row: engine.ScoreRow) -> dict[str, Any]:
        return {"id": score_row.id, "name": score_row.spec.name, "points": score_row.spec.points}

    encrypted = {
        "item": scored.item.to_data(),
        "rows": [described(score_row) for score_row in scored.score.matched],
        "in_doubt": [described(score_row) | {"why": why} for score_row, why in scored.score.in_doubt],
        "block": scored.block if verdict == "selected" else "",
    }
    figures = {"points": scored.score.points, "tokens": scored.tokens, "verdict": verdict}
    ScanItem.objects.filter(pk=row.pk).update(**figures, comparison=comparison, encrypted=encrypt(encrypted))


def _follow_request(scan: Scan) -> float | None:
    """Takes the next step that the scan's request allows. Returns the seconds to wait, or None."""
    with holding(scan.pk) as locked:
        status, reason, reply = locked.status, locked.case.decision["reason"], locked.case.progress.reply
    if not scan.is_open and Status.DECLINED in TRANSITIONS.get(status, ()):
        holds.confirm(request_id=scan.pk, caller=str(scan), reply=holds.Reply("no"))
        return 0
    if status == Status.READY:
        return WAIT_SECONDS if holds.release(scan.pk)["status"] == Status.READY else 0
    if status in (Status.AWAITING_CONFIRMATION, Status.AWAITING_APPROVAL, Status.CHECKING):
        return WAIT_SECONDS
    if status == Status.GRANTED:
        send(scan)
    else:
        scan.end(Scan.Status.FAILED, _why_stopped(scan, status, reason, reply))
    return None


def _why_stopped(scan: Scan, status: str, reason: str, reply: str) -> str:
    if scan.digest:
        return "The text was sent, but the model's answer was lost. Nothing is sent twice: scan again."
    if reason == "paused":
        return "The agent is paused, so nothing was sent."
    if status in (Status.REPLIED, Status.ASKED):
        return (
            f"The decision table does not let this scan use the model, so nothing was sent. It says: {reply}"
        )
    return f"{_UNSENT.get(Status(status), f'Its request is {status}')}, so nothing was sent."
