"""Changes to webhooks. Each is recorded, with only the address's host, since its path may hold a token."""

import re
from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from audit_app.recording.events import Change, record_change
from rules_app.errors import Refused
from rules_app.integrations.checks import Check
from rules_app.integrations.connections.services import check_url
from rules_app.models import Agent
from rules_app.models.encryption import encrypt
from rules_app.models.webhooks import Delivery, Webhook
from rules_app.store.jobs.queue import enqueue

from .deliveries import new_secret, send
from .notices import EVENTS, TEST, body_of
from .slack import is_incoming_webhook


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
    """Saves a webhook. For a new signed one it returns the secret, which is never shown again.

    For Slack, an empty `url` keeps the stored address.
    """
    before, secret, moved = _for_the_record(webhook) if webhook.pk else None, "", False
    changed = ["name", "agent", "enabled", "events"]
    if url or not (webhook.pk and webhook.is_slack):
        url = _checked(url)
        moved, webhook.url = url != webhook.url, url
        changed.append("url")
        if webhook.is_slack or is_incoming_webhook(url):
            webhook.is_slack, webhook.secret = True, encrypt(url)
            webhook.url = f"{urlsplit(url).scheme}://{webhook.host}"
            changed += ["is_slack", "secret"]
        elif not before:
            webhook.secret = encrypt(secret := new_secret())
    webhook.name, webhook.agent, webhook.enabled = name, agent, enabled
    webhook.events = " ".join(event for event in EVENTS if event in events)
    webhook.save(update_fields=changed if before else None)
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
    if webhook.is_slack:
        raise Refused("Slack's secret is its address. To replace it, enter a new address and save.")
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


def send_test(*, actor: str, webhook: Webhook) -> Check:
    """Sends a test notice now. It is never pending, so no job sends it too."""
    _refuse_if_off(webhook)
    about = {"agent": webhook.agent.slug if webhook.agent else None}
    body = body_of(TEST, about, reverse("webhook", args=[webhook.pk]))
    with transaction.atomic():
        delivery = webhook.deliveries.create(event=TEST, body=body, next_try_at=None)
        record_change(actor=actor, summary=f"Sent a test to the webhook {webhook}")
    send([delivery])
    delivery = webhook.deliveries.filter(pk=delivery.pk).first() or delivery
    if not delivery.delivered:
        return Check(False, f"The test did not get through to {webhook}. {delivery.result}")
    words = f"The test was delivered to {webhook}. {delivery.result}"
    if not settings.INTERLOCK_URL:
        return Check(None, f"{words} Set INTERLOCK_URL, or notices cannot link back to this console.")
    return Check(True, words)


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
        "host": webhook.host,
        "agent": webhook.agent.slug if webhook.agent else "all",
        "events": webhook.events.split(),
        "enabled": webhook.enabled,
    }
