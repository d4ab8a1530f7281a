"""Deciding one proposed call. The decision is committed before anything is granted or run."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit_app import sql
from audit_app.recording.masks import Mask
from rules_app import engine, language
from rules_app.models import Agent, Conversation, Request, Run, Version
from rules_app.store.versions import rulebook_of

from .answers import Answer, answer
from .case import Case
from .conversations import find_conversation, save_conversation
from .execution import begin_attempt
from .holds import carry_out, release
from .instructions import Data, instruction_of
from .late_masks import given_earlier
from .live import Ruling, rule_on
from .locks import history_key, locks_for, subject_key
from .originals import keep_original
from .pauses import MOST_DECISIONS, has_changed, is_outdated, unless_paused, while_nothing_has_changed
from .referrals import requesters_in, subject_of
from .run_state import is_over
from .screen import Proposal, screen
from .sensitive import mask_for
from .sequences import stop_before_starting
from .states import REPLIES, LockedRequest, Status
from .versions.choice import version_for
from .versions.shadow import Shadowed, shadow_of

HANDED_OFF = "A member of our team has this conversation, and will answer you."


class _Outdated(Exception):
    """Another version went live while the call was being decided. Nothing was written."""


@dataclass
class Call:
    """Who asks, and how. `runner` says who runs the action; `either` is the console wherever it can.

    With `unattended` no caller is there to take a grant, so one can only claim what staff have approved.
    `ours`, `theirs` and `mask` add to the decision's event, as in `record_step`.
    """

    agent: Agent
    caller: str
    request_id: UUID
    conversation_id: str
    context: Data
    runner: Literal["caller", "console", "either", "unattended"] = "caller"
    requester: str | None = None
    run: Run | None = None
    run_step: int = 0
    dry_run: bool = False
    trace: bool = False
    ours: Data = field(default_factory=dict)
    theirs: Data = field(default_factory=dict)
    mask: Mask = field(default_factory=Mask)
    arrived: float = field(default_factory=time.monotonic)

    @property
    def version(self) -> Version:
        return version_for(self.agent, self.conversation_id)


def decide_call(call: Call, proposal: Proposal) -> Answer:
    """Raises `engine.InvalidInput` for a context value of the wrong type."""
    for _ in range(MOST_DECISIONS - 1):
        with suppress(_Outdated):
            return _decide(call, proposal)
        call.agent.refresh_from_db()
    return _decide(call, proposal, last=True)


def _decide(call: Call, proposal: Proposal, *, last: bool = False) -> Answer:
    proposal = screen(proposal, rulebook_of(call.version))
    held = _open(call, proposal)
    request, case = held.request, held.case
    if request.conversation.handed_off_at:
        decision = engine.Decision(None, "reply", None, {}, [], "handed_off", [])
        return _reply(
            call, held, decision, HANDED_OFF, "Staff have this conversation, so the agent stands back."
        )
    if proposal.refusal:
        decision = engine.Decision(None, "reply", None, {}, [], "refused", [])
        call.theirs["why"] = proposal.refusal
        refused = _reply(
            call, held, decision, "Sorry, I can't do that.", "The call was refused before the table."
        )
        return refused | {"detail": proposal.refusal}

    situation = engine.Situation(
        case.intent,
        case.entities,
        call.context,
        conversation=case.conversation,
        dropped=case.dropped,
        confirm_effects=proposal.confirm_effects,
        inferred=proposal.inferred,
    )
    ruling = rule_on(request, case, situation, trace=call.trace)
    confidence = call.ours.get("understood", {}).get("confidence")
    shadow = None if call.dry_run else shadow_of(call.agent, request.conversation, ruling, confidence)
    if not shadow and (committed := _commit_at_once(call, held, ruling)):
        held, request, case = committed, committed.request, committed.case
    else:
        ruling = _commit_step_by_step(call, held, ruling, shadow, last=last)
    if request.status == Status.READY:
        result = release(request.pk)
    elif request.status == Status.GRANTED and case.by_console:
        result = carry_out(held)
    else:
        result = answer(request, case, grants=True)
    if call.trace:
        result["decision"]["trace"] = ruling.evaluation.decision.trace
    return result


def reply_without_table(
    call: Call, decision: engine.Decision, words: str, explanation: str, proposal: Proposal | None = None
) -> Answer:
    """Record a request that is not put to the table, such as one that was not understood well enough."""
    return _reply(call, _open(call, proposal or Proposal("")), decision, words, explanation)


def _open(call: Call, proposal: Proposal) -> LockedRequest:
    """A request that is not saved yet."""
    version, conversation = call.version, find_conversation(call.agent, call.conversation_id)
    catalog = rulebook_of(version).catalog
    state = {
        "id": call.conversation_id,
        "turns": conversation.turns,
        "last_intent": conversation.last_intent or None,
        "stage": conversation.stage or None,
    }
    known = {name: value for name, value in call.context.items() if name in catalog.fields}
    case = Case(
        proposal.intent, proposal.entities, known, state, decision={}, reply="", dropped=proposal.dropped
    )
    case.message, case.requesters = proposal.message, requesters_in(call.context, call.requester)
    case.run_step = call.run_step
    case.also_mask(
        Mask(values=language.sensitive_matches(catalog, case.message)),
        given_earlier(catalog, conversation, known),
        call.mask,
        mask_for(catalog, case.entities, known),
    )
    return LockedRequest(_new_request(call, conversation), case)


def _new_request(call: Call, conversation: Conversation) -> Request:
    return sql.new(
        Request,
        id=call.request_id,
        agent=call.agent,
        version=call.version,
        conversation=conversation,
        run=call.run,
    )


def _take_instruction(call: Call, locked: LockedRequest, ruling: Ruling) -> None:
    request, case, evaluation = locked.request, locked.case, ruling.evaluation
    vars(case).update(instruction_of(evaluation))
    case.reply, case.facts = evaluation.reply, evaluation.facts.field_values()
    case.also_mask(ruling.mask)
    subject = case.facts.get(ruling.rulebook.catalog.subject or "")
    request.subject, request.history_key = subject_key(call.agent, subject), history_key(call.agent, subject)
    if ruling.action:
        case.effect, case.idempotent = ruling.action.effect, ruling.action.spec.idempotent
        case.by_console = _runs_here(call, case)
        stop_before_starting(case)
        case.locks = locks_for(request.conversation, request.agent, evaluation)


def _runs_here(call: Call, case: Case) -> bool:
    if call.runner in ("caller", "console"):
        return call.runner == "console"
    unclaimable = call.runner == "unattended" and "approval" not in case.decision["requires"]
    parts = case.steps or [vars(case)]
    return all(part["run"] for part in parts) or not all(part["tool"] for part in parts) or unclaimable


def _first_status(case: Case, dry_run: bool) -> str:
    outcome = case.decision["outcome"]
    if dry_run:
        return Status.DRY_RUN
    if outcome == "hold":
        confirm = "confirmation" in case.decision["requires"]
        return Status.AWAITING_CONFIRMATION if confirm else Status.AWAITING_APPROVAL
    if outcome == "execute":
        # What was read before its locks were taken may be out of date, so it is read again under them.
        return Status.READY if case.locks else Status.GRANTED
    return Status.ASKED if outcome == "ask" else Status.REPLIED


def _commit_at_once(call: Call, opened: LockedRequest, ruling: Ruling) -> LockedRequest | None:
    """The quick way, for a decision that sets nothing else going, of an agent with nothing paused."""
    if call.run:
        return None
    locked = LockedRequest(_new_request(call, opened.request.conversation), Case(**vars(opened.case)))
    _take_instruction(call, locked, ruling)
    status = _first_status(locked.case, call.dry_run)
    if status == Status.AWAITING_APPROVAL or (
        locked.case.by_console and status in (Status.READY, Status.GRANTED)
    ):
        return None
    try:
        with while_nothing_has_changed(call.agent) if ruling.action else sql.together():
            _commit_ruling(call, locked, ruling)
    except sql.Prevented:
        return None
    return locked


@transaction.atomic
def _commit_step_by_step(
    call: Call, locked: LockedRequest, ruling: Ruling, shadow: Shadowed | None, *, last: bool
) -> Ruling:
    if ruling.action and has_changed(call.agent):
        if is_outdated(call.agent, call.conversation_id, ruling):
            if not last:
                raise _Outdated
            ruling = ruling.halted(
                "state_unavailable", engine.UNAVAILABLE_REPLY, "But the version kept changing."
            )
        ruling = unless_paused(call.agent, ruling)
    if ruling.action and is_over(locked.request.run_id):
        ruling = ruling.halted("step_limit", "This run is over.", "But its run had ended.")
    _take_instruction(call, locked, ruling)
    if shadow:
        locked.case.also_mask(shadow.mask)
        call.ours, call.theirs = call.ours | shadow.ours(), call.theirs | shadow.theirs()
        shadow.save(locked.request.pk)
    _commit_ruling(call, locked, ruling)
    if locked.status == Status.GRANTED and locked.case.by_console:
        begin_attempt(locked)
    return ruling


def _commit_ruling(call: Call, locked: LockedRequest, ruling: Ruling) -> None:
    # An intent that the rulebook declares is its own word. Any other is the caller's.
    ours = ruling.ours() | ({"intent": locked.case.intent} if ruling.rulebook.catalog.intents else {})
    _commit(call, locked, ours, ruling.theirs())
    changes = {} if call.dry_run else _conversation_changes(locked, ruling.evaluation)
    save_conversation(locked.request.conversation, call.conversation_id, changes)


def _reply(
    call: Call, locked: LockedRequest, decision: engine.Decision, words: str, explanation: str
) -> Answer:
    case, version = locked.case, locked.request.version
    case.decision, case.reply = decision.to_data(), words
    ours = case.decision | {"params": {}, "version": version.number, "digest": version.digest}
    with sql.together():
        _commit(call, locked, ours | {"explanation": explanation}, {})
        save_conversation(locked.request.conversation, call.conversation_id, {})
    return answer(locked.request, case)


def _commit(call: Call, locked: LockedRequest, ours: Data, theirs: Data) -> None:
    case, status = locked.case, _first_status(locked.case, call.dry_run)
    sent: Data = {"conversation": call.conversation_id, "entities": case.entities, "context": case.context}
    sent |= {"requesters": case.requesters} if case.requesters else {}
    sent |= {} if "intent" in ours else {"intent": case.intent}
    sent["customer"] = subject_of(locked.request, case)
    ours = ours | {"total_milliseconds": round(1000 * (time.monotonic() - call.arrived))}
    if (canary := call.agent.canary) and not call.dry_run:
        ours |= {"trial": canary.pk, "canary": canary.version_id == locked.request.version_id}
    if call.run:
        ours |= {"run_id": str(call.run.pk), "run_step": call.run_step}
    theirs = theirs | call.theirs | engine.scrub(sent)
    reply = REPLIES[status] if status == Status.AWAITING_APPROVAL else case.reply
    event = locked.begin(status, reply, ours | call.ours | {"caller": call.caller}, theirs)
    keep_original(locked.request, event, theirs)


def _conversation_changes(locked: LockedRequest, evaluation: engine.Evaluation) -> Data:
    changes: Data = {"turns": 1, "last_intent": locked.case.intent}
    if evaluation.stage and locked.status in (Status.REPLIED, Status.GRANTED):
        changes["stage"] = evaluation.stage
    if evaluation.decision.action == "ACT_HANDOFF":
        changes |= {"handed_off_at": timezone.now(), "handed_off_by": locked.request.pk}
    return changes
