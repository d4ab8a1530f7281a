"""The events that a webhook can subscribe to, and storing a notice of one for a job to deliver."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import simplejson
from django.conf import settings
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from audit_app.recording.masks import without_personal_values
from rules_app.models import Agent
from rules_app.models.webhooks import Delivery, Webhook
from rules_app.store.jobs.queue import enqueue


class Kind(NamedTuple):
    """One kind of event. `page` takes the notice's data, and returns the path of the page to act on it."""

    label: str
    page: Callable[[Mapping[str, Any]], str]


def _in_inbox(data: Mapping[str, Any]) -> str:
    return reverse("inbox-request", args=[data["agent"], data["request_id"]])


def _run_page(data: Mapping[str, Any]) -> str:
    return reverse("run", args=[data["agent"], data["run_id"]])


def _selected_requests(data: Mapping[str, Any]) -> str:
    return reverse("audit", query={"agent": data["agent"], "selection": data["selection_id"]})


EVENTS = {
    "approval.needed": Kind("A request needs approval", _in_inbox),
    "approval.decided": Kind("A request was approved or rejected", _in_inbox),
    "approval.finished": Kind("A request that needed approval has ended", _in_inbox),
    "request.unknown": Kind(
        "An action's outcome is unknown", lambda data: reverse("unknown-outcomes", args=[data["agent"]])
    ),
    "run.awaiting_confirmation": Kind("A run waits for confirmation", _run_page),
    "run.ended": Kind("A run has ended", _run_page),
    "release.rolled_back": Kind(
        "A release was rolled back", lambda data: reverse("agent", args=[data["agent"]])
    ),
    "alert.raised": Kind("An alert was raised", _selected_requests),
    "audit.verification_failed": Kind("The record failed its verification", lambda data: reverse("proof")),
}
TEST = "webhook.test"


def label_of(event: str) -> str:
    return EVENTS[event].label if event in EVENTS else "A test from Interlock" if event == TEST else event


def notify(agent: Agent | None, event: str, data: Mapping[str, Any]) -> None:
    """Queues a notice for each subscribed webhook. Call it inside the transaction that caused the event.

    With no `agent`, the event concerns the whole site. `data` holds ids and names, never a customer's values.
    The agent's slug and a link are added to it.
    """
    kind, webhooks = EVENTS[event], Webhook.objects.filter(enabled=True)
    if agent:
        webhooks = webhooks.filter(Q(agent=None) | Q(agent=agent))
    for webhook in webhooks:
        if event in webhook.events.split():
            about = {"agent": agent.slug if agent else None, **without_personal_values(dict(data))}
            body = body_of(event, about, kind.page(about))
            enqueue("webhook", Delivery.objects.create(webhook=webhook, event=event, body=body).pk)


def body_of(event: str, data: Mapping[str, Any], path: str) -> str:
    data = {**data, "url": settings.INTERLOCK_URL + path}
    return simplejson.dumps(
        {"type": event, "timestamp": timezone.now().isoformat(), "data": data}, default=str
    )
