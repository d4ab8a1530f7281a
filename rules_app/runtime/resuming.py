"""Taking a repeated call as going on with its open request, for a caller that has kept no request id."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from rules_app.models import Request
from rules_app.storage import rulebook_of

from . import holds
from .answers import Answer
from .case import Case
from .conversations import conversation_key
from .gate import Call
from .proposals import MAX_SAID_LENGTH, Proposal, screen, text_of
from .states import Status

OPEN = (Status.AWAITING_CONFIRMATION, Status.AWAITING_APPROVAL, Status.READY)
MAX_LOOKED_AT = 50


def resume_call(call: Call, proposal: Proposal, messages: list[dict[str, Any]]) -> Answer | None:
    """None if it is to be decided as a new call."""
    if call.dry_run or not (found := _open_request(call, proposal)):
        return None
    request, case = found
    question, turn = _last_exchange(messages)
    words = "\n".join(turn)
    is_new = bool(words.strip()) and not case.message.endswith(proposal.message)
    reply = holds.judged(request, words) if is_new and len(words) <= MAX_SAID_LENGTH else None
    if request.status != Status.AWAITING_CONFIRMATION:
        if reply is None or reply.verdict != "no":
            return holds.release(request.pk)
    elif reply is None or not _answers(case, question, replace(proposal, said=proposal.said[: -len(turn)])):
        return None
    elif reply.verdict not in ("yes", "no"):
        holds.drop(request_id=request.pk, caller=call.caller)
        return None
    return holds.confirm(request_id=request.pk, caller=call.caller, reply=reply)


def _open_request(call: Call, proposal: Proposal) -> tuple[Request, Case] | None:
    """The newest for the same call and customer."""
    rulebook = rulebook_of(call.version)
    proposal, subject = screen(proposal, rulebook), rulebook.catalog.subject or ""
    if proposal.refusal:
        return None
    key = conversation_key(call.agent, call.conversation_id)
    requests = Request.objects.filter(agent=call.agent, conversation=key, run=call.run, status__in=OPEN)
    wanted = (proposal.intent, _given(proposal.entities), call.context.get(subject), call.runner == "console")
    for request in requests.order_by("-created_at")[:MAX_LOOKED_AT]:
        case = Case.of(request)
        if (case.intent, _given(case.entities), case.context.get(subject), case.by_console) == wanted:
            return request, case
    return None


def _given(entities: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in entities.items() if value is not None}


def _last_exchange(messages: list[dict[str, Any]]) -> tuple[str, list[str]]:
    """The customer's latest messages in a row, and what the assistant had said just before them."""
    spoken = (one for one in messages if one["role"] in ("user", "assistant"))
    before, exchange = "", ("", list[str]())
    for role, run in groupby(spoken, lambda one: one["role"]):
        texts = [text_of(one.get("content")) for one in run]
        if role == "user":
            exchange = (before, texts)
        before = " ".join(texts)
    return exchange


def _answers(case: Case, question: str, earlier: Proposal) -> bool:
    """Whether the hold was made in the turn before, and its question was put word for word."""
    asked, put = (" ".join(text.casefold().split()) for text in (case.reply, question))
    return bool(earlier.message and asked) and case.message.endswith(earlier.message) and asked in put
