"""Changes to webhooks. Each is recorded, with only the address's host, since its path may hold a token."""

import re
from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from audit_app.recording.events import Change, record_change
from rules_app.errors import Refused
from rules_app.integrations.connections.services import check_url
from rules_app.models import Agent
from rules_app.models.encryption import encrypt
from rules_app.models.webhooks import Delivery, Webhook
from rules_app.store.jobs.queue import enqueue

from .deliveries import new_secret
from .notices import EVENTS, TEST, post


@transaction.atomic
def save_webhook(
    *,
    actor: str,
    webhook: Webhook,
    name: str,
    url: str,
    events: Collection[str],
    agent: Agent | None = None,
    enabled: bool = True,
) -> str:
    """Saves a webhook. For a new one it returns the secret, which is never shown again."""
    url = _checked(url)
    before, moved = _for_the_record(webhook) if webhook.pk else None, url != webhook.url
    webhook.name, webhook.url, webhook.agent, webhook.enabled = name, url, agent, enabled
    webhook.events = " ".join(event for event in EVENTS if event in events)
    if before:
        secret = ""
        webhook.save(update_fields=["name", "url", "agent", "enabled", "events"])
    else:
        secret = new_secret()
        webhook.secret = encrypt(secret)
        webhook.save()
    if not enabled:
        waiting = webhook.deliveries.exclude(next_try_at=None)
        waiting.update(next_try_at=None, result="The webhook was turned off.")
    after = _for_the_record(webhook) | ({"address": "changed"} if before and moved else {})
    if before != after:
        summary = f"{'Changed' if before else 'Added'} the webhook {name}"
        record_change(actor=actor, summary=summary, changes=[Change("webhook", before, after)])
    return secret


@transaction.atomic
def replace_secret(*, actor: str, webhook: Webhook) -> str:
    secret = new_secret()
    webhook.secret = encrypt(secret)
    webhook.save(update_fields=["secret"])
    record_change(actor=actor, summary=f"Replaced the secret of the webhook {webhook}")
    return secret


@transaction.atomic
def delete_webhook(*, actor: str, webhook: Webhook) -> None:
    change = Change("webhook", _for_the_record(webhook), None)
    record_change(actor=actor, summary=f"Deleted the webhook {webhook}", changes=[change])
    webhook.delete()


@transaction.atomic
def send_test(*, actor: str, webhook: Webhook) -> None:
    _refuse_if_off(webhook)
    agent = webhook.agent.slug if webhook.agent else None
    post(webhook, TEST, {"agent": agent}, reverse("webhook", args=[webhook.pk]))
    record_change(actor=actor, summary=f"Sent a test to the webhook {webhook}")


@transaction.atomic
def send_again(*, actor: str, delivery: Delivery) -> None:
    """Restarts a delivery under the same id, with a full day of tries."""
    _refuse_if_off(delivery.webhook)
    Delivery.objects.filter(pk=delivery.pk).update(next_try_at=timezone.now(), tries=0, delivered=False)
    enqueue("webhook", delivery.pk)
    record_change(actor=actor, summary=f"Sent {delivery} to the webhook {delivery.webhook} again")


def _refuse_if_off(webhook: Webhook) -> None:
    if not webhook.enabled:
        raise Refused("This webhook is turned off. Turn it on first.")


def _checked(text: str) -> str:
    """Validates an address. Unlike a connection's it is used whole, so its last slash and query are kept."""
    address, mark, query = text.strip().partition("?")
    try:
        url = check_url(address) + "/" * address.endswith("/") + mark + query
    except Refused:
        url = ""
    if not url or len(url) > 1000 or not re.fullmatch(r'[!"$-~]*', query):
        raise Refused(
            "The address must look like https://alerts.example.com/interlock, with no user, password or #."
        )
    return url


def _for_the_record(webhook: Webhook) -> dict[str, Any]:
    return {
        "name": webhook.name,
        "host": urlsplit(webhook.url).netloc,
        "agent": webhook.agent.slug if webhook.agent else "all",
        "events": webhook.events.split(),
        "enabled": webhook.enabled,
    }
