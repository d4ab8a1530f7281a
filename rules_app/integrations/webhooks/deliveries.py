"""The jobs that deliver notices and delete old ones.

Only one job at a time waits for receivers, and it also sends the other notices that are due, concurrently. So
slow receivers hold up one worker at most, however many they are.
"""

import hmac
import secrets
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import httpx2
from django.db import transaction
from django.utils import timezone

from rules_app.integrations.checks import answered
from rules_app.integrations.connections.transport import Answer, Failure, exchange, prepare
from rules_app.models import Connection
from rules_app.models.encryption import WrongKey, decrypt
from rules_app.models.webhooks import Courier, Delivery, Webhook

from . import slack
from .notices import TEST

# The seconds to wait after each failed try. They add up to a little over a day.
PAUSES = (5, 60, 300, 1800, 2 * 3600, 5 * 3600, 8 * 3600, 10 * 3600)
ANSWER_SECONDS = 10.0
ANSWER_BYTES = 65_536
AT_ONCE_PER_WEBHOOK = 10
# For so long a job goes on to the next notices that are due. Sending one costs far less than starting a job.
SENDING_SECONDS = 1.0
KEPT = timedelta(days=30)
_PREFIX = "whsec_"


def deliver(delivery_id: str) -> float | None:
    """The job: sends a notice when it is due. Returns the seconds until the next try, or None."""
    if (wait := _seconds_to_wait(delivery_id)) != 0:
        return wait
    with _courier() as free:
        if not free:
            return 1
        started = time.monotonic()
        while due := _due():
            send(due)
            if time.monotonic() - started > SENDING_SECONDS:
                break
    wait = _seconds_to_wait(delivery_id)
    return None if wait is None else max(wait, 1)


def clear_deliveries(_: str) -> None:
    Delivery.objects.filter(next_try_at=None, created_at__lt=timezone.now() - KEPT).delete()


def _seconds_to_wait(delivery_id: str) -> float | None:
    due_at = Delivery.objects.filter(pk=delivery_id).values_list("next_try_at", flat=True).first()
    return max((due_at - timezone.now()).total_seconds(), 0) if due_at else None


@contextmanager
def _courier() -> Iterator[bool]:
    """Takes the lock on sending, and yields whether it was free."""
    now = timezone.now()
    until = now + timedelta(seconds=3 * ANSWER_SECONDS)
    Courier.objects.get_or_create(pk=1, defaults={"busy_until": now})
    free = bool(Courier.objects.filter(busy_until__lte=now).update(busy_until=until))
    try:
        yield free
    finally:
        if free:
            Courier.objects.filter(busy_until=until).update(busy_until=now)


def _due() -> list[Delivery]:
    now = timezone.now()
    return [
        delivery
        for webhook in Webhook.objects.all()
        for delivery in webhook.deliveries.filter(next_try_at__lte=now).order_by("next_try_at")[
            :AT_ONCE_PER_WEBHOOK
        ]
    ]


def send(deliveries: list[Delivery]) -> None:
    requests = {}
    for delivery in deliveries:
        try:
            requests[delivery] = _request(delivery)
        except WrongKey:
            _save_result(delivery, Failure("was sent nothing, because the secret cannot be read. Replace it"))
    answers = exchange(list(requests.values()), seconds=ANSWER_SECONDS, limit=ANSWER_BYTES, proxied=True)
    _save_results(dict(zip(requests, answers, strict=True)))


def _save_results(answers: dict[Delivery, Answer | Failure]) -> None:
    """They share a commit, except for rows that someone has locked: waiting for those could deadlock."""
    rows = Delivery.objects.filter(pk__in=[delivery.pk for delivery in answers])
    with transaction.atomic():
        free = set(rows.select_for_update(skip_locked=True).values_list("pk", flat=True))
        for delivery, answer in answers.items():
            if delivery.pk in free:
                _save_result(delivery, answer)
    for delivery, answer in answers.items():
        if delivery.pk not in free:
            _save_result(delivery, answer)


def _request(delivery: Delivery) -> httpx2.Request:
    body, webhook = delivery.body.encode(), delivery.webhook
    if webhook.is_slack:
        return prepare(
            Connection(base_url=decrypt(webhook.secret)), "POST", "", slack.message_for(delivery.body)
        )
    headers = signed_headers(decrypt(webhook.secret), str(delivery), int(timezone.now().timestamp()), body)
    return prepare(Connection(base_url=webhook.url), "POST", "", body, headers)


def _save_result(delivery: Delivery, answer: Answer | Failure) -> None:
    """Saves the result of a try, judged by its HTTP status alone.

    A delivery that someone restarted or stopped in the meantime is left as it is.
    """
    now, delivered = timezone.now(), 200 <= (answer.status or 0) < 300
    over = delivered or delivery.event == TEST or delivery.tries >= len(PAUSES)
    Delivery.objects.filter(pk=delivery.pk, next_try_at=delivery.next_try_at).update(
        tries=delivery.tries + 1,
        tried_at=now,
        delivered=delivered,
        result=_in_words(delivery.webhook, answer),
        next_try_at=None if over else now + timedelta(seconds=PAUSES[delivery.tries]),
    )


def _in_words(webhook: Webhook, answer: Answer | Failure) -> str:
    who = "Slack" if webhook.is_slack else "The receiver"
    if isinstance(answer, Failure):
        return f"{who} {answered(answer.status) if answer.status else answer.in_full}."
    if webhook.is_slack and (refusal := slack.refusal_in(answer.body)):
        return f"{who} answered {answer.status}: {refusal}."
    if not webhook.is_slack and answer.status in (401, 403):
        return f"{who} answered {answer.status}: it refused the notice. Check that it has the current secret."
    return f"{who} {answered(answer.status)}."


def new_secret() -> str:
    return _PREFIX + b64encode(secrets.token_bytes(32)).decode()


def signed_headers(secret: str, message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
    """The headers that sign a notice, in the Standard Webhooks scheme."""
    key = b64decode(secret.removeprefix(_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }
