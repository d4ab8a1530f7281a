"""Storing a notice for a job to deliver."""

from collections.abc import Mapping
from typing import Any

import simplejson
from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from audit_app.recording.masks import without_personal_values
from rules_app.models import Agent
from rules_app.models.webhooks import Delivery, Webhook
from rules_app.store.jobs.queue import enqueue

from .events import EVENTS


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
            post(webhook, event, about, kind.page(about))


def post(webhook: Webhook, event: str, data: Mapping[str, Any], path: str) -> None:
    notice = {
        "type": event,
        "timestamp": timezone.now().isoformat(),
        "data": {**data, "url": settings.INTERLOCK_URL + path},
    }
    delivery = Delivery.objects.create(
        webhook=webhook, event=event, body=simplejson.dumps(notice, default=str)
    )
    enqueue("webhook", delivery.pk)
