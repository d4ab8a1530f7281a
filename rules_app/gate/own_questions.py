"""Confirming a new hold at once, because the customer has agreed to the agent's own question about it."""

from collections.abc import Callable
from uuid import UUID

from django.db import transaction

from audit_app.recording.masks import keyed_hash
from rules_app import engine
from rules_app.models import Conversation, Request
from rules_app.store.versions import rulebook_of

from . import holds
from .answers import Answer, answer
from .case import Case
from .consent import OwnQuestion, effect_of
from .states import LockedRequest, Status, holding

# Given a request's id, the answer and the question, it says why a model objects to the yes, or "".
Veto = Callable[[UUID, str, str], str]

_USED = "their yes has already been used for the same action, or was rejected for it"
_NEVER_HELD = (Status.ASKED, Status.REPLIED, Status.DRY_RUN)


def turn_fingerprint(said: list[str]) -> str:
    """Identifies the turn that ends the customer's messages, even after older messages have been cut off."""
    return keyed_hash(engine.dump_json(said[-2:]))


def apply_own_question(held: LockedRequest, judged: OwnQuestion, caller: str, veto: Veto | None) -> Answer:
    """Confirm the hold if the question and its answer allow that. Otherwise it waits, as any hold does."""
    request, exchange = held.request, judged.exchange
    if judged.agreed and veto and (why := veto(request.pk, exchange.words, exchange.question)):
        judged = judged.refused(f"their answer is not taken as a yes, because {why}")
    if judged.agreed:
        is_unused, waiting = _use_yes(request, judged)
        if is_unused:
            # The same call may have been held before. Left waiting, it could run as well.
            for request_id in waiting:
                holds.drop(request_id=request_id, caller=caller)
            reply = holds.Reply(
                "yes", exchange.words, {}, exchange.question, judged.named, is_own_question=True
            )
            return holds.confirm(request_id=request.pk, caller=caller, reply=reply)
        judged = judged.refused(_USED)
    result = answer(request, held.case)
    return result | {"detail": judged.detail} if judged.detail else result


def _use_yes(request: Request, judged: OwnQuestion) -> tuple[bool, list[UUID]]:
    """Take the yes for this request, unless another with the same effect has had it.

    Also returns the same calls that still wait. The conversation is locked, so of two calls made at once only
    one gets the yes.
    """
    exchange = judged.exchange
    turn = turn_fingerprint([*exchange.before, *exchange.turn])
    with transaction.atomic():
        list(
            Conversation.objects.filter(pk=request.conversation_id)
            .select_for_update(no_key=True)
            .values("pk")
        )
        others = Request.objects.filter(conversation=request.conversation_id).exclude(pk=request.pk)
        effect, waiting = _effect(request, Case.of(request)), []
        for other in others.exclude(status__in=_NEVER_HELD).select_related("version"):
            case = Case.of(other)
            if not case.decision["requires"] or _effect(other, case) != effect:
                continue
            consent = case.consent
            # A yes that the caller only reported belongs to no known turn, so it may have been this one.
            is_unplaced = consent.confirmation is not None and not consent.worded_as
            has_had_it = consent.worded_as and (
                consent.answered_in == turn or consent.worded_as == exchange.question
            )
            if is_unplaced or has_had_it or consent.vetoed == keyed_hash(exchange.words):
                return False, []
            waiting += [other.pk] if other.status == Status.AWAITING_CONFIRMATION else []
        with holding(request.pk) as locked:
            locked.case.consent.answered_in, locked.case.consent.worded_as = turn, exchange.question
            locked.save()
    return True, waiting


def _effect(request: Request, case: Case) -> tuple[str, str]:
    return effect_of(case.decision, rulebook_of(request.version).catalog)
