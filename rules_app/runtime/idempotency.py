"""`Idempotency-Key`: the same call under the same key is answered again, not done again."""

import time
from collections.abc import Callable
from datetime import timedelta
from uuid import UUID, uuid4

from django.conf import settings
from django.utils import timezone

from audit_app.masking import keyed_hash
from rules_app import engine
from rules_app.models import Agent, StoredReply
from rules_app.models.encryption import decrypt, encrypt

from .answers import Answer
from .states import Conflict

_POLL_SECONDS = 0.05


def once(agent: Agent, key: str | None, call: object, work: Callable[[UUID], Answer]) -> tuple[Answer, bool]:
    """The answer, and whether it is a replay.

    `work` gets the id for any request that it makes. The id is the same on every attempt under one
    key, so an attempt that crashed after its commit cannot lead to a second request.
    """
    if key is None:
        return work(uuid4()), False
    fingerprint = keyed_hash(engine.dump_json(call, sort_keys=True))
    stored = _claim(keyed_hash(f"{agent.pk}:{key}"), fingerprint)
    if stored.sealed:
        return decrypt(stored.sealed), True
    mine = StoredReply.objects.filter(pk=stored.pk, started_at=stored.started_at)
    try:
        answer = work(stored.request_id)
    except (Conflict, engine.InvalidInput):
        mine.delete()
        raise
    except Exception:
        mine.update(started_at=stored.started_at - _lease())
        raise
    mine.update(sealed=encrypt(answer))
    return answer, False


def _lease() -> timedelta:
    return timedelta(seconds=60 + 2 * settings.INTERLOCK_LOOKUP_SECONDS)


def _claim(key: str, fingerprint: str) -> StoredReply:
    """The finished reply, or an empty one that is now ours to fill."""
    patience = time.monotonic() + 5 + 2 * settings.INTERLOCK_LOOKUP_SECONDS
    while time.monotonic() < patience:
        stored, created = StoredReply.objects.get_or_create(pk=key, defaults={"fingerprint": fingerprint})
        if stored.fingerprint != fingerprint:
            raise Conflict("key_reused", "This Idempotency-Key was used for a different call. Use a new one.")
        if created or stored.sealed:
            return stored
        now = timezone.now()
        abandoned = StoredReply.objects.filter(pk=key, sealed="", started_at__lte=now - _lease())
        if stored.started_at <= now - _lease() and abandoned.update(started_at=now):
            stored.started_at = now
            return stored
        time.sleep(_POLL_SECONDS)
    raise Conflict(
        "in_progress", "A call with this Idempotency-Key is still being answered. Send it again later."
    )
