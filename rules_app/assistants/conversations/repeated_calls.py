"""Continuing an earlier request when the same call is repeated, for callers that keep no request ids."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from itertools import count
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from django.db import IntegrityError
from django.utils import timezone

from audit_app import sql
from audit_app.recording.masks import keyed_hash
from rules_app import engine, language
from rules_app.gate import holds
from rules_app.gate.answers import Answer
from rules_app.gate.case import Case
from rules_app.gate.customers import context_in
from rules_app.gate.decisions import Call
from rules_app.gate.keys import conversation_key
from rules_app.gate.own_questions import turn_fingerprint
from rules_app.gate.screen import Exchange, Proposal, screen
from rules_app.gate.states import Status
from rules_app.health import current_request
from rules_app.models import Request, Version
from rules_app.store.versions import rulebook_of

from . import consent

RESUMABLE = (Status.AWAITING_CONFIRMATION, *consent.WITHDRAWABLE, Status.DECLINED)
MAX_RESUMABLE = 50
# As long as an idempotency key is remembered.
REPEATS_WITHIN = timedelta(days=7)
_NEVER_RAN = (Status.DECLINED, Status.EXPIRED, Status.STALE)


def resume_call(
    call: Call, proposal: Proposal, messages: list[dict[str, Any]], decide: Callable[[Call], Answer]
) -> Answer:
    """Continues the earlier request that this call repeats. If there is none, `decide` decides a new one."""
    rulebook = call.rulebook
    proposal = screen(proposal, rulebook)
    if call.dry_run or proposal.refusal or call.version_if_any is None:
        return decide(call)
    if resumed := _continue(call, proposal, Exchange.last_of(messages)):
        return resumed
    intent = language.intents_of(rulebook).get(proposal.intent)
    # A run has its own check against repeats, and observing stops none.
    if call.run or call.observed or not proposal.said or (intent and not intent.has_effect):
        return decide(call)
    return _once_in_a_turn(call, proposal, decide)


def was_confirmed_by(version: Version, conversation_id: str, proposal: Proposal, said: list[str]) -> bool:
    """Whether the last of the customer's messages confirmed this very call, which is not on offer again."""
    rulebook = rulebook_of(version)
    proposal = screen(proposal, rulebook)
    wanted = _canonical_arguments(proposal.entities, rulebook.catalog)
    key = conversation_key(version.agent_id, conversation_id)
    cases = [(one, Case.of(one)) for one in sql.select(Request, conversation=key, newest=MAX_RESUMABLE)]
    same = [
        (request, case)
        for request, case in cases
        if case.call.intent == proposal.intent
        and _canonical_arguments(case.call.entities, rulebook.catalog) == wanted
    ]
    return not any(request.status == Status.AWAITING_CONFIRMATION for request, _ in same) and any(
        request.granted_at and case.consent.answered_in == turn_fingerprint(said) for request, case in same
    )


def _continue(call: Call, proposal: Proposal, exchange: Exchange) -> Answer | None:
    """Continues a matching request, if there is one.

    Requests are ordered by the messages that led to them, and never by the clock, which may step back.
    """
    if found := _same_requests(call, proposal):
        call.take_claim()
    for request, case in found:
        if request.status in consent.WITHDRAWABLE:
            is_new = exchange.words and not case.call.message.endswith(proposal.message)
            judgement = consent.judge_exchange(request, exchange) if is_new else None
            if judgement and (judgement.verdict == "no" or judgement.detail):
                return consent.settle(request, judgement, call.caller)
            return holds.release(request.pk)
    if not exchange.words:
        # A second hold would have a second link, and one call could then be confirmed twice.
        waiting = [
            one for one, case in found if one.status == Status.AWAITING_CONFIRMATION and case.consent.has_link
        ]
        standing = holds.release(waiting[0].pk) if waiting else None
        return standing if standing and standing["status"] != Status.EXPIRED else None
    for request, case in found:
        # The question is not asked again in the turn that declined it, or twice in one turn.
        if request.status == Status.DECLINED:
            if case.consent.answered_in == turn_fingerprint(list(proposal.said)):
                return holds.release(request.pk)
        elif case.call.message == proposal.message and not _was_asked_before(case, proposal, exchange):
            return holds.release(request.pk)
    asked = [
        request
        for request, case in found
        if request.status == Status.AWAITING_CONFIRMATION and _was_asked_before(case, proposal, exchange)
    ]
    judgement = consent.judge_exchange(asked[0], exchange) if asked else None
    is_answered = judgement is not None and judgement.verdict != "other"
    # A call that was held twice is confirmed once.
    for request in asked[1:] if is_answered else asked:
        holds.drop(request_id=request.pk, caller=call.caller)
    return consent.settle(asked[0], judgement, call.caller) if judgement and is_answered else None


def _was_asked_before(case: Case, proposal: Proposal, exchange: Exchange) -> bool:
    """Whether the hold was made, or was to be asked about again, in the customer's previous turn."""
    earlier = replace(proposal, said=exchange.before).message
    was_made = (
        bool(earlier)
        and case.call.message.endswith(earlier)
        and not case.call.message.endswith(proposal.message)
    )
    return was_made or case.consent.answered_in == turn_fingerprint(exchange.before)


def _once_in_a_turn(call: Call, proposal: Proposal, decide: Callable[[Call], Answer]) -> Answer:
    """Runs an effect that needs no confirmation only once for the same customer messages.

    The request's id is derived from those messages and the call. So a repeat finds the first request, and
    of two simultaneous calls only one can be saved.
    """
    fields = rulebook_of(call.version).catalog.fields
    from_user = {name: value for name, value in proposal.entities.items() if fields[name].source == "user"}
    same = [
        call.agent.pk,
        call.conversation_id,
        list(proposal.said),
        _signature(call, proposal.intent, from_user),
    ]
    series = uuid5(NAMESPACE_OID, keyed_hash(engine.scrub(engine.dump_json(same, sort_keys=True))))
    for number in count():
        request_id = uuid5(series, str(number))
        if not (found := sql.select(Request, id=request_id)):
            try:
                current_request.set(str(request_id))
                return decide(replace(call, request_id=request_id))
            except IntegrityError:
                if not (found := sql.select(Request, id=request_id)):
                    raise
        if _blocks_a_repeat(found[0]):
            call.take_claim()
            return holds.release(request_id)
    raise AssertionError


def _blocks_a_repeat(request: Request) -> bool:
    case = Case.of(request)
    is_unconfirmed_effect = case.instruction.effect and "confirmation" not in case.decision["requires"]
    is_recent = timezone.now() - request.created_at < REPEATS_WITHIN
    return is_unconfirmed_effect and is_recent and request.status not in _NEVER_RAN


def _same_requests(call: Call, proposal: Proposal) -> list[tuple[Request, Case]]:
    """The open and declined requests for the same call and customer, newest first."""
    key = conversation_key(call.agent.pk, call.conversation_id)
    run_id = call.run and call.run.pk
    latest = sql.select(Request, conversation=key, run=run_id, status=RESUMABLE, newest=MAX_RESUMABLE)
    if not (found := [(request, Case.of(request)) for request in latest]):
        return []
    catalog = rulebook_of(call.version).catalog
    subject = catalog.subject
    wanted = [_signature(call, proposal.intent, proposal.entities)]
    if catalog.can_identify:
        context = context_in(call.conversation, catalog, call.context)
        wanted.append(_signature(replace(call, context=context), proposal.intent, proposal.entities))
    return [
        (request, case)
        for request, case in found
        if [
            case.call.intent,
            _canonical_arguments(case.call.entities, catalog),
            _canonical(case.call.context.get(subject or "")),
            case.instruction.by_console,
        ]
        in wanted
    ]


def _signature(call: Call, intent: str, entities: dict[str, Any]) -> list[Any]:
    catalog = rulebook_of(call.version).catalog
    customer = call.context.get(catalog.subject or "")
    return [intent, _canonical_arguments(entities, catalog), _canonical(customer), call.runner == "console"]


def _canonical_arguments(entities: dict[str, Any], catalog: engine.Catalog) -> dict[str, Any]:
    """A null counts as left out, unless it would reach the tool."""
    return {
        name: _canonical(value)
        for name, value in entities.items()
        if value is not None or (name in catalog.fields and catalog.fields[name].nullable)
    }


def _canonical(value: Any) -> Any:
    """A form in which 10 equals 10.0."""
    if isinstance(value, dict):
        return {name: _canonical(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_canonical(inner) for inner in value]
    return value.as_integer_ratio() if type(value) in (int, Decimal) else value
