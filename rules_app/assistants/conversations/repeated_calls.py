"""Taking a repeated call as going on with its earlier request, for a caller that has kept no request id."""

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
from rules_app.gate.decisions import Call
from rules_app.gate.keys import conversation_key
from rules_app.gate.screen import Proposal, screen
from rules_app.gate.states import Status
from rules_app.health import current_request
from rules_app.models import Request
from rules_app.store.versions import rulebook_of

from . import consent

LOOKED_AT = (Status.AWAITING_CONFIRMATION, *consent.WITHDRAWABLE, Status.DECLINED)
MAX_LOOKED_AT = 50
# As long as an idempotency key is remembered.
REPEATS_WITHIN = timedelta(days=7)
_NEVER_RAN = (Status.DECLINED, Status.EXPIRED, Status.STALE)


def resume_call(
    call: Call, proposal: Proposal, messages: list[dict[str, Any]], decide: Callable[[Call], Answer]
) -> Answer:
    """`decide` decides it as a new call."""
    rulebook = rulebook_of(call.version)
    proposal = screen(proposal, rulebook)
    if call.dry_run or proposal.refusal:
        return decide(call)
    if resumed := _go_on(call, proposal, consent.Exchange.last_of(messages)):
        return resumed
    intent = language.intents_of(rulebook).get(proposal.intent)
    # A run keeps its own account of what it has done.
    if call.run or not proposal.said or (intent and not intent.has_effect):
        return decide(call)
    return _once_in_a_turn(call, proposal, decide)


def _go_on(call: Call, proposal: Proposal, exchange: consent.Exchange) -> Answer | None:
    """Requests are told apart by the messages that led to them, never by the clock, which may step back."""
    found = _same_requests(call, proposal)
    for request, case in found:
        if request.status in consent.WITHDRAWABLE:
            is_new = exchange.words and not case.call.message.endswith(proposal.message)
            hearing = consent.hear(request, exchange) if is_new else None
            if hearing and (hearing.verdict == "no" or hearing.detail):
                return consent.settle(request, hearing, call.caller)
            return holds.release(request.pk)
    if not exchange.words:
        return None
    for request, case in found:
        # The question is not put again in the turn that said no to it, nor twice in one turn.
        if request.status == Status.DECLINED:
            if case.consent.answered_in == consent.turn_mark(list(proposal.said)):
                return holds.release(request.pk)
        elif case.call.message == proposal.message and not _was_asked_before(case, proposal, exchange):
            return holds.release(request.pk)
    asked = [
        request
        for request, case in found
        if request.status == Status.AWAITING_CONFIRMATION and _was_asked_before(case, proposal, exchange)
    ]
    hearing = consent.hear(asked[0], exchange) if asked else None
    is_answered = hearing is not None and hearing.verdict != "other"
    # A call that was held twice is confirmed once.
    for request in asked[1:] if is_answered else asked:
        holds.drop(request_id=request.pk, caller=call.caller)
    return consent.settle(asked[0], hearing, call.caller) if hearing and is_answered else None


def _was_asked_before(case: Case, proposal: Proposal, exchange: consent.Exchange) -> bool:
    """Whether the hold was made in the customer's turn before, or was then to be asked about again."""
    earlier = replace(proposal, said=exchange.before).message
    was_made = (
        bool(earlier)
        and case.call.message.endswith(earlier)
        and not case.call.message.endswith(proposal.message)
    )
    return was_made or case.consent.answered_in == consent.turn_mark(exchange.before)


def _once_in_a_turn(call: Call, proposal: Proposal, decide: Callable[[Call], Answer]) -> Answer:
    """An effect that nobody confirms runs once for the same messages of the customer.

    Its request takes an id that is made from those messages and the call. A repeat finds it there, and
    of two at the same moment only one can be saved.
    """
    fields = rulebook_of(call.version).catalog.fields
    from_user = {name: value for name, value in proposal.entities.items() if fields[name].source == "user"}
    same = [
        call.agent.pk,
        call.conversation_id,
        list(proposal.said),
        _meaning(call, proposal.intent, from_user),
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
        if _stands(found[0]):
            return holds.release(request_id)
    raise AssertionError


def _stands(request: Request) -> bool:
    case = Case.of(request)
    is_unconfirmed_effect = case.instruction.effect and "confirmation" not in case.decision["requires"]
    is_recent = timezone.now() - request.created_at < REPEATS_WITHIN
    return is_unconfirmed_effect and is_recent and request.status not in _NEVER_RAN


def _same_requests(call: Call, proposal: Proposal) -> list[tuple[Request, Case]]:
    """The open and the declined ones, for the same call and customer."""
    key, subject = (
        conversation_key(call.agent.pk, call.conversation_id),
        rulebook_of(call.version).catalog.subject,
    )
    requests = Request.objects.filter(agent=call.agent, conversation=key, run=call.run, status__in=LOOKED_AT)
    wanted = _meaning(call, proposal.intent, proposal.entities)
    found = [(request, Case.of(request)) for request in requests.order_by("-created_at")[:MAX_LOOKED_AT]]
    return [
        (request, case)
        for request, case in found
        if [
            case.call.intent,
            _plain(case.call.entities),
            _plain(case.call.context.get(subject or "")),
            case.instruction.by_console,
        ]
        == wanted
    ]


def _meaning(call: Call, intent: str, entities: dict[str, Any]) -> list[Any]:
    customer = call.context.get(rulebook_of(call.version).catalog.subject or "")
    return [intent, _plain(entities), _plain(customer), call.runner == "console"]


def _plain(value: Any) -> Any:
    """The same for 10 and 10.0, and for a null and a value that is left out."""
    if isinstance(value, dict):
        return {name: _plain(inner) for name, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return [_plain(inner) for inner in value]
    return value.as_integer_ratio() if type(value) in (int, Decimal) else value
