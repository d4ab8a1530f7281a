"""Judging whether a customer's answer confirms or withdraws a request, given the question they were asked."""

from dataclasses import dataclass
from typing import Any, Literal

from rules_app import engine
from rules_app.gate import holds
from rules_app.gate.answers import Answer, answer
from rules_app.gate.case import Case
from rules_app.gate.consent import facts_of, label_of, offer_of, read_answer
from rules_app.gate.own_questions import turn_fingerprint
from rules_app.gate.screen import Exchange
from rules_app.gate.states import Status, holding
from rules_app.language.consent import yes_or_no
from rules_app.language.consent.offers import Named, Offer, fits_ids, ids_in
from rules_app.language.consent.questions import Asked
from rules_app.language.consent.summaries import judge_wording
from rules_app.models import Request
from rules_app.store.versions import rulebook_of

from .veto import veto

Data = dict[str, Any]

MAX_OTHER_CALLS = 20
WITHDRAWABLE = (Status.AWAITING_APPROVAL, Status.READY)
DOUBT = (
    "The customer's answer is not taken as a yes, because {why}. Deal with that first. If they want something"
    " different, make that call instead. Otherwise ask them `reply` again."
)
WITHDRAWAL = "Your request “{request}” is still waiting. Do you want to withdraw it?"


@dataclass(frozen=True)
class Judgement:
    """The verdict on an exchange. "unasked" is a yes or no to some other question, and "doubt" is a yes that
    does not count.

    `detail` tells the model why the request was neither confirmed nor declined.
    """

    exchange: Exchange
    verdict: Literal["yes", "no", "other", "unasked", "doubt"]
    detail: str = ""
    named: tuple[Named, ...] = ()


def _judge_message(request: Request, message: str) -> Judgement:
    """Judges the customer's message alone, for a caller that asked the request's question itself."""
    case = Case.of(request)
    return _judge_answer(request, case, Exchange([], case.progress.reply, [message]), message)


def _judge_answer(request: Request, case: Case, exchange: Exchange, words: str) -> Judgement:
    catalog = _catalog(request)
    if withdraws_request(words, case.decision, catalog):
        return Judgement(exchange, "no")
    reading = read_answer(
        case.decision, catalog, words, facts=facts_of(_offer(request, case), case.decision, exchange.question)
    )
    if reading.doubt and request.status == Status.AWAITING_CONFIRMATION:
        return Judgement(exchange, "doubt", DOUBT.format(why=reading.doubt))
    return Judgement(exchange, reading.verdict)


def judge_exchange(request: Request, exchange: Exchange) -> Judgement:
    """Judges the customer's answer together with the question that the assistant asked."""
    case, words = Case.of(request), exchange.words
    answered, label = (
        _judge_answer(request, case, exchange, words),
        label_of(case.decision, _catalog(request)),
    )
    verdict = "other" if answered.verdict == "doubt" else answered.verdict
    awaits_confirmation = request.status == Status.AWAITING_CONFIRMATION
    if verdict == "other" and awaits_confirmation and yes_or_no.refuses(words, label):
        verdict = "no"
    is_open = awaits_confirmation or request.status in WITHDRAWABLE
    would_withdraw = yes_or_no.agrees_to_withdraw(words, label)
    is_by_name = verdict == "no" and yes_or_no.withdraws_by_name(words, label)
    if not is_open or is_by_name or (verdict == "other" and not would_withdraw):
        return answered if verdict == "other" else Judgement(exchange, verdict)
    asked = judge_wording(exchange.question, _offer(request, case), _other_offers(request))
    if asked.kind == "withdraw" and would_withdraw:
        return Judgement(exchange, "no")
    if verdict == "other" or (verdict == "yes" and not awaits_confirmation):
        return answered if verdict == "other" else Judgement(exchange, "other")
    if not awaits_confirmation:
        return _after_confirmation(request, case, exchange, asked)
    if asked.kind == "go ahead" or (verdict == "no" and asked.kind in ("unclear", "nothing")):
        return Judgement(exchange, verdict, named=asked.named)
    why = f"The customer's {verdict} does not count for this call: {asked.fault}."
    if not exchange.question.strip():
        why += " A program that shows `reply` itself must add it to the messages as the assistant's."
    return Judgement(exchange, "unasked", f"{why} Ask them `reply`, word for word, and no other question.")


def settle(request: Request, judgement: Judgement, caller: str, conversation_id: str | None = None) -> Answer:
    """Confirm or decline the request, or leave it waiting."""
    exchange = judgement.exchange
    with holding(request.pk) as locked:
        is_same_conversation = conversation_id in (None, locked.case.call.conversation["id"])
        if is_same_conversation and judgement.detail and locked.status in WITHDRAWABLE:
            return answer(locked.request, locked.case) | {"detail": judgement.detail}
        if is_same_conversation and locked.status in (Status.AWAITING_CONFIRMATION, *WITHDRAWABLE):
            locked.case.consent.answered_in = turn_fingerprint([*exchange.before, *exchange.turn])
            if judgement.verdict == "yes":
                locked.case.consent.worded_as = exchange.question
            locked.save()
    return _confirm(request, judgement, exchange.words, caller, conversation_id)


def settle_message(request: Request, message: str, caller: str, conversation_id: str | None) -> Answer:
    """Applies the customer's answer to the request's own question."""
    judgement = _judge_message(request, message)
    return _confirm(request, judgement, message, caller, conversation_id)


def _confirm(
    request: Request, judgement: Judgement, message: str, caller: str, conversation_id: str | None
) -> Answer:
    if judgement.verdict == "yes" and (why := veto(request.pk, message, judgement.exchange.question)):
        judgement = Judgement(judgement.exchange, "doubt", DOUBT.format(why=why))
    reply = holds.Reply(judgement.verdict, message, {}, judgement.exchange.question, judgement.named)
    result = holds.confirm(request_id=request.pk, caller=caller, reply=reply, conversation_id=conversation_id)
    has_detail = judgement.detail and result["status"] == Status.AWAITING_CONFIRMATION
    return result | {"detail": judgement.detail} if has_detail else result


def withdraws_request(message: str, decision: Data, catalog: engine.Catalog) -> bool:
    """Whether the message may be withdrawing the request. Any id in it must be one of the request's."""
    return yes_or_no.withdraws(message, label_of(decision, catalog)) and fits_ids(message, decision["params"])


def withdrawal_question(decision: Data, catalog: engine.Catalog, wording: str = WITHDRAWAL) -> str:
    """Asks whether to withdraw a request, which it identifies by its action and its first id."""
    return wording.format(request=", ".join([label_of(decision, catalog), *ids_in(decision["params"])[:1]]))


def _after_confirmation(request: Request, case: Case, exchange: Exchange, asked: Asked) -> Judgement:
    """Judges a bare no to a request that is already confirmed.

    It withdraws the request only if it answers a question about it, or comes straight after it was made.
    """
    if asked.kind in ("other", "withdraw"):
        return Judgement(exchange, "other")
    previous = exchange.before[-1].strip() if exchange.before else ""
    follows = bool(previous) and (case.consent.confirmation or case.call.message).strip().endswith(previous)
    if asked.kind == "go ahead" or (follows and yes_or_no.takes_back(exchange.words, exchange.question)):
        return Judgement(exchange, "no")
    question = withdrawal_question(case.decision, _catalog(request))
    return Judgement(exchange, "other", f"Their no may not be about this request. Ask them: {question}")


def _catalog(request: Request) -> engine.Catalog:
    return rulebook_of(request.version).catalog


def _offer(request: Request, case: Case) -> Offer:
    is_waiting = request.status == Status.AWAITING_CONFIRMATION
    question = case.progress.reply if is_waiting else case.consent.question
    return offer_of(_catalog(request), case.instruction, case.call.intent, question)


def _other_offers(request: Request) -> list[Offer]:
    """The conversation's other holds, waiting ones first. It includes any that this yes just confirmed."""
    others = Request.objects.filter(conversation=request.conversation_id).exclude(pk=request.pk)
    others = others.exclude(status__in=(Status.ASKED, Status.REPLIED, Status.DRY_RUN)).select_related(
        "version"
    )
    waiting = others.filter(status=Status.AWAITING_CONFIRMATION)
    rest = others.exclude(status=Status.AWAITING_CONFIRMATION).order_by("-created_at")
    found = [(one, Case.of(one)) for one in (*waiting[:MAX_OTHER_CALLS], *rest[:MAX_OTHER_CALLS])]
    return [_offer(one, case) for one, case in found if case.decision["requires"]]
