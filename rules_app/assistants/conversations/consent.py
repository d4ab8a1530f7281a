"""What a customer's words mean for a request, given what they had been asked."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

from audit_app.recording.masks import keyed_hash
from rules_app import engine, language
from rules_app.gate import holds
from rules_app.gate.answers import Answer, answer
from rules_app.gate.case import Case
from rules_app.gate.screen import MAX_SAID_LENGTH, text_of
from rules_app.gate.states import Status, holding
from rules_app.models import Request
from rules_app.store.versions import rulebook_of

MAX_OTHER_CALLS = 20
WITHDRAWABLE = (Status.AWAITING_APPROVAL, Status.READY)
WITHDRAWAL = "Your request “{request}” is still waiting. Do you want to withdraw it?"


@dataclass(frozen=True)
class Exchange:
    """The customer's latest `turn`, the assistant's `question` just before it, and their messages `before`.

    Messages that they sent in a row are one turn. What the assistant wrote between its tool calls is
    no part of the question, since many loops never show it.
    """

    before: list[str]
    question: str
    turn: list[str]

    @classmethod
    def last_of(cls, messages: list[dict[str, Any]]) -> "Exchange":
        spoken = (one for one in messages if one["role"] in ("user", "assistant", "tool"))
        exchange, question = cls([], "", []), ""
        for role, run in groupby(spoken, lambda one: one["role"]):
            texts = [text_of(one.get("content")) for one in run] if role != "tool" else []
            if role == "user":
                exchange = cls([*exchange.before, *exchange.turn], question, texts)
            question = "\n".join(texts) if role == "assistant" else ""
        return exchange

    @property
    def words(self) -> str:
        """Empty if they are too many to be an answer."""
        words = "\n".join(self.turn)
        return words if words.strip() and len(words) <= MAX_SAID_LENGTH else ""


def turn_mark(said: list[str]) -> str:
    """Stands for the turn that ends these messages of the customer's, even once older ones are cut off."""
    return keyed_hash(engine.dump_json(said[-2:]))


@dataclass(frozen=True)
class Hearing:
    """`unasked` is a yes or no to some other question. `detail` tells the model why nothing was settled."""

    exchange: Exchange
    verdict: Literal["yes", "no", "other", "unasked"]
    detail: str = ""


def judged(request: Request, message: str) -> language.Verdict:
    """The customer's words alone, for a caller that has itself put the request's question."""
    case = Case.of(request)
    about = _label(request, case)
    withdraws = language.withdraws(message, about) and language.fits_ids(message, case.decision["params"])
    return "no" if withdraws else language.judge(message, about)


def hear(request: Request, exchange: Exchange) -> Hearing:
    case, words = Case.of(request), exchange.words
    verdict, about = judged(request, words), _label(request, case)
    waits = request.status == Status.AWAITING_CONFIRMATION
    if verdict == "other" and waits and language.refuses(words, about):
        verdict = "no"
    is_open, would_withdraw = (
        waits or request.status in WITHDRAWABLE,
        language.agrees_to_withdraw(words, about),
    )
    is_by_name = verdict == "no" and language.withdraws_by_name(words, about)
    if not is_open or is_by_name or (verdict == "other" and not would_withdraw):
        return Hearing(exchange, verdict)
    asked = language.judge_question(exchange.question, _offer(request, case), _other_offers(request))
    if asked.kind == "withdraw" and would_withdraw:
        return Hearing(exchange, "no")
    if verdict == "other":
        return Hearing(exchange, verdict)
    if not waits:
        return (
            _after_confirmation(request, case, exchange, asked)
            if verdict == "no"
            else Hearing(exchange, "other")
        )
    if asked.kind == "go ahead" or (verdict == "no" and asked.kind in ("unclear", "nothing")):
        return Hearing(exchange, verdict)
    why = f"The customer's {verdict} does not count for this call: {asked.fault}."
    if not exchange.question.strip():
        why += " A program that shows `reply` itself must add it to the messages as the assistant's."
    return Hearing(exchange, "unasked", f"{why} Ask them `reply`, word for word, and no other question.")


def settle(request: Request, hearing: Hearing, caller: str, conversation_id: str | None = None) -> Answer:
    """Confirm or decline the request, or leave it waiting."""
    exchange = hearing.exchange
    with holding(request.pk) as locked:
        is_ours = conversation_id in (None, locked.case.call.conversation["id"])
        if is_ours and hearing.detail and locked.status in WITHDRAWABLE:
            return answer(locked.request, locked.case) | {"detail": hearing.detail}
        if is_ours and locked.status in (Status.AWAITING_CONFIRMATION, *WITHDRAWABLE):
            locked.case.consent.answered_in = turn_mark([*exchange.before, *exchange.turn])
            locked.case.consent.worded_as = (
                exchange.question if hearing.verdict == "yes" else locked.case.consent.worded_as
            )
            locked.save()
    reply = holds.Reply(hearing.verdict, exchange.words)
    result = holds.confirm(request_id=request.pk, caller=caller, reply=reply, conversation_id=conversation_id)
    tells = hearing.detail and result["status"] == Status.AWAITING_CONFIRMATION
    return result | {"detail": hearing.detail} if tells else result


def withdrawal_question(label: str, params: dict[str, Any], wording: str = WITHDRAWAL) -> str:
    """It gives the request's first id, so that the customer can tell it from their others."""
    return wording.format(request=", ".join([label, *language.ids_in(params)[:1]]))


def _after_confirmation(request: Request, case: Case, exchange: Exchange, asked: language.Asked) -> Hearing:
    """A bare no withdraws a request if it answers a question about it, or takes it back at once."""
    if asked.kind in ("other", "withdraw"):
        return Hearing(exchange, "other")
    previous = exchange.before[-1].strip() if exchange.before else ""
    follows = bool(previous) and (case.consent.confirmation or case.call.message).strip().endswith(previous)
    if asked.kind == "go ahead" or (follows and language.takes_back(exchange.words, exchange.question)):
        return Hearing(exchange, "no")
    question = withdrawal_question(_label(request, case), case.decision["params"])
    return Hearing(exchange, "other", f"Their no may not be about this request. Ask them: {question}")


def _label(request: Request, case: Case) -> str:
    action = rulebook_of(request.version).catalog.actions.get(case.decision["action"])
    return action.label if action else ""


def _offer(request: Request, case: Case) -> language.Offer:
    """A value matters if Interlock's own question shows it, outright or in a text made from it."""
    catalog = rulebook_of(request.version).catalog
    question = (
        case.progress.reply if request.status == Status.AWAITING_CONFIRMATION else case.consent.question
    )
    values: list[tuple[str, Any]] = []
    choices: list[str] = []
    for name, value in case.decision["params"].items():
        spec = catalog.fields.get(name)
        if name == catalog.subject:
            continue
        given = list(language.scalars((spec and spec.argument) or name, value))
        shown = [
            one for one in given if not question or not language.Offer("", [], [one]).unnamed_in(question)
        ]
        values += shown
        choices += spec.values if spec else []
        if shown != given and spec and spec.source == "user":
            values += _made_from(name, case, catalog) or given
    titles = [_label(request, case), case.instruction.tool or "", case.call.intent or ""]
    return language.Offer(question, titles, list(dict.fromkeys(values)), choices)


def _made_from(name: str, case: Case, catalog: engine.Catalog) -> list[tuple[str, Any]]:
    shown = (one for one in case.instruction.shown if name in catalog.closure([one], known=catalog.lookups))
    return [value for one in shown for value in language.scalars(one, case.instruction.shown[one])]


def _other_offers(request: Request) -> list[language.Offer]:
    """Those that wait come first. One that the same yes has just confirmed still counts."""
    others = Request.objects.filter(conversation=request.conversation_id).exclude(pk=request.pk)
    others = others.exclude(status__in=(Status.ASKED, Status.REPLIED, Status.DRY_RUN)).select_related(
        "version"
    )
    waiting = others.filter(status=Status.AWAITING_CONFIRMATION)
    rest = others.exclude(status=Status.AWAITING_CONFIRMATION).order_by("-created_at")
    found = [(one, Case.of(one)) for one in (*waiting[:MAX_OTHER_CALLS], *rest[:MAX_OTHER_CALLS])]
    return [_offer(one, case) for one, case in found if case.decision["requires"]]
