"""Deciding one proposed call. The decision is committed before anything is granted."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from audit_app.masking import keyed_hash
from audit_app.models import Event
from rules_app import engine
from rules_app.models import Agent, Conversation, Request
from rules_app.storage import rulebook_of

from .answers import Answer, answer
from .case import Case
from .holds import release
from .live import Ruling, live_version, rule_on
from .locks import locks_for, subject_key
from .proposals import Proposal, screen
from .sensitive import mask_for
from .states import REPLIES, Held, Status, deadline


def decide_call(
    *,
    agent: Agent,
    caller: str,
    request_id: UUID,
    conversation_id: str,
    proposal: Proposal,
    context: dict[str, Any],
    dry_run: bool = False,
    trace: bool = False,
) -> Answer:
    """Raises `engine.InvalidInput` for a context value of the wrong type."""
    version = live_version(agent)
    rulebook = rulebook_of(version)
    proposal = screen(proposal, rulebook)
    key = keyed_hash(f"{agent.pk}:{conversation_id}")
    conversation, _ = Conversation.objects.get_or_create(agent=agent, key=key)
    request = Request(request_id, agent=agent, version=version, conversation=conversation)
    state = {
        "id": conversation_id,
        "turns": conversation.turns,
        "last_intent": conversation.last_intent or None,
        "stage": conversation.stage or None,
    }
    known = {name: value for name, value in context.items() if name in rulebook.catalog.fields}
    case = Case(proposal.intent, proposal.entities, known, state, decision={}, reply="")
    held = Held(request, case)
    if proposal.refusal:
        return _refuse(held, proposal.refusal, rulebook, caller, dry_run)

    ruling = rule_on(
        agent,
        conversation,
        intent=case.intent,
        entities=case.entities,
        context=context,
        state=state,
        trace=trace,
    )
    _take_instruction(held, ruling)
    _commit(held, _first_status(case, dry_run), ruling.ours() | {"caller": caller}, ruling.theirs(), ruling)
    result = release(request.pk) if request.status == Status.READY else answer(request, case, grants=True)
    if trace:
        result["decision"]["trace"] = ruling.evaluation.decision.trace
    return result


def _take_instruction(held: Held, ruling: Ruling) -> None:
    request, case, evaluation = held.request, held.case, ruling.evaluation
    case.decision = {key: value for key, value in evaluation.decision.to_data().items() if key != "trace"}
    case.reply, case.facts = evaluation.reply, evaluation.facts.field_values()
    case.also_mask(ruling.mask)
    request.subject = subject_key(request.agent, case.facts.get(ruling.rulebook.catalog.subject or ""))
    if ruling.action:
        case.tool, case.run, case.shown = ruling.tool, ruling.run, evaluation.shown
        case.effect = ruling.action.effect
        case.locks = locks_for(request.conversation, request.agent, evaluation)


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


def _refuse(held: Held, why: str, rulebook: engine.Rulebook, caller: str, dry_run: bool) -> Answer:
    case, version = held.case, held.request.version
    decision = engine.Decision(None, "reply", None, {}, [], "refused", []).to_data()
    case.decision, case.reply = decision, "Sorry, I can't do that."
    case.also_mask(mask_for(rulebook.catalog, case.entities, case.context))
    ours = decision | {
        "version": version.number,
        "digest": version.digest,
        "caller": caller,
        "explanation": "The call was refused before it reached the table.",
    }
    _commit(held, Status.DRY_RUN if dry_run else Status.REPLIED, ours, {"why": why}, None)
    return answer(held.request, case) | {"detail": why}


@transaction.atomic
def _commit(
    held: Held, status: str, ours: dict[str, Any], theirs: dict[str, Any], ruling: Ruling | None
) -> None:
    request, case = held.request, held.case
    request.status, request.expires_at = status, deadline(request.agent, status)
    request.granted_at = timezone.now() if status == Status.GRANTED else None
    if status == Status.AWAITING_APPROVAL:
        case.reply = REPLIES[status]
    request.sealed = case.seal()
    request.save(force_insert=True)
    call = {"conversation": case.conversation["id"], "entities": case.entities, "context": case.context}
    # An intent that the rulebook declares is its own word. Any other is the caller's.
    declared = ruling and ruling.rulebook.catalog.intents
    (ours if declared else call)["intent"] = case.intent
    held.log(Event.Kind.DECISION, ours, theirs | engine.scrub(call))
    if ruling and status != Status.DRY_RUN:
        changes: dict[str, Any] = {"turns": F("turns") + 1, "last_intent": case.intent}
        if ruling.evaluation.stage and status in (Status.REPLIED, Status.GRANTED):
            changes["stage"] = ruling.evaluation.stage
        Conversation.objects.filter(pk=request.conversation_id).update(**changes)
