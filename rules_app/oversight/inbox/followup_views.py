"""The queues of unknown outcomes to settle, and of conversations that were handed off to staff."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django import forms
from django.core.exceptions import ValidationError
from django.core.paginator import Page
from django.core.validators import slug_re
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from audit_app.display.filters import without_tokens
from audit_app.recording.events import Change, record_change
from rules_app.assistants.conversations.memory import Memory
from rules_app.errors import Refused
from rules_app.gate.case import Case, mask_of
from rules_app.gate.locks import keys_of
from rules_app.gate.reports import settle
from rules_app.gate.sender import describe
from rules_app.labels import labelled
from rules_app.models import Agent, Conversation, Request
from rules_app.models.encryption import decrypt
from rules_app.store.access import PageRequest, agent_page, button, paginate

from .display import RequestDisplay

PAGE_SIZE = 25


class SettlementForm(forms.Form):
    outcome = forms.ChoiceField(choices=[("succeeded", "succeeded"), ("failed", "failed")])
    note = forms.CharField(max_length=2000, required=False)
    step = forms.IntegerField(required=False)


@agent_page()
def unknown_outcomes(request: PageRequest, agent: Agent) -> HttpResponse:
    unknown = Request.objects.filter(Request.TO_SETTLE, agent=agent).order_by("created_at")
    page = _page(request, unknown.select_related("version"))
    # Only open requests have a deadline, and they have an index.
    unfinished = Request.objects.filter(agent=agent, expires_at__isnull=False, observed=False)
    ready = [(row, Case.of(row)) for row in unfinished.filter(status=Request.Status.READY)]
    outcomes = [_outcome(row, ready) for row in page]
    return render(request, "oversight/inbox/unknown.html", {"page": page, "outcomes": outcomes})


@button("agent.approve", back="unknown-outcomes")
def settle_outcome(request: PageRequest, agent: Agent, request_id: UUID) -> str:
    get_object_or_404(Request, pk=request_id, agent=agent)
    form = SettlementForm(request.POST)
    if not form.is_valid():
        raise Refused("Say whether it happened, with a note of at most 2,000 characters.")
    outcome, note, step = (form.cleaned_data[name] for name in ("outcome", "note", "step"))
    succeeded = outcome == "succeeded"
    settle(request_id=request_id, actor=request.user.username, succeeded=succeeded, note=note, step=step)
    return f"Settled as {outcome}."


@agent_page("agent.approve")
def handed_off(request: PageRequest, agent: Agent) -> HttpResponse:
    """List the handed-off conversations. They are not masked, because staff must continue them."""
    waiting = Conversation.objects.filter(agent=agent, handed_off_at__isnull=False).order_by("handed_off_at")
    page = _page(request, waiting)
    requests = Request.objects.select_related("version").in_bulk([one.handed_off_by for one in page])
    conversations = [_hand_off(one, requests.get(one.handed_off_by)) for one in page]
    return render(request, "oversight/inbox/handed_off.html", {"page": page, "conversations": conversations})


@button("agent.approve", back="handed-off")
def return_to_agent(request: PageRequest, agent: Agent, conversation_id: str) -> str:
    conversation = get_object_or_404(Conversation, pk=conversation_id, agent=agent)
    return_conversation(actor=request.user.username, conversation=conversation)
    return "The agent answers this conversation again."


def _page(request: PageRequest, rows: QuerySet[Any]) -> Page[Any]:
    """A page of the rows, or the one that an item in the inbox links to, while it still waits."""
    with suppress(ValidationError):
        if (only := request.GET.get("only", "")) and slug_re.match(only) and rows.filter(pk=only).exists():
            rows = rows.filter(pk=only)
    return paginate(request, rows, PAGE_SIZE)


def _hand_off(conversation: Conversation, request: Request | None) -> dict[str, Any]:
    """An outside agent's conversation has no customer or messages here, so its request says who and why."""
    memory, shown = Memory(**decrypt(conversation.encrypted)), request and RequestDisplay(request)
    customer = shown.subject if shown and memory.customer is None else memory.customer
    return {"conversation": conversation, "memory": memory, "customer": customer, "shown": shown}


def _outcome(request: Request, ready: list[tuple[Request, Case]]) -> dict[str, Any]:
    shown = RequestDisplay(request)
    case, catalog, about = shown.case, shown.catalog, shown.about
    params = case.step.params
    values = labelled(shown.amounts | mask_of(request, case).by_name(params), catalog)
    return {
        "request": request,
        "action": catalog.action_label(case.step.action),
        "about": about,
        "values": [(label, without_tokens(text)) for label, text in values if (label, text) not in about],
        "call": case.mask.apply(describe(case.step.run, params)) if case.instruction.by_console else "",
        "behind": [waiting for waiting, other in ready if keys_of(other) & keys_of(case)],
        "attempts": case.progress.attempts,
        "key": case.idempotency_key(request.pk),
        "step": case.step_number,
        "done": [step.label for step in case.instruction.steps[: len(case.progress.done)]],
        "left": [step.label for step in case.instruction.steps[case.step_number :]],
        "retrying": case.retry_in is not None,
    }


@transaction.atomic
def return_conversation(*, actor: str, conversation: Conversation) -> None:
    """Return a handed-off conversation to the agent, which answers from the next message on."""
    handed_off = Conversation.objects.filter(pk=conversation.pk, handed_off_at__isnull=False)
    if not handed_off.update(handed_off_at=None, handed_off_by=None):
        raise Refused("Someone has already returned this conversation.")
    place = f"the conversation of request {conversation.handed_off_by}"
    summary, change = "Returned a conversation to the agent", Change(place, "with staff", "with the agent")
    record_change(actor=actor, agent=conversation.agent.slug, summary=summary, changes=[change])
