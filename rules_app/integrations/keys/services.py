import secrets
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from django.contrib.auth import get_user_model
from django.db import transaction
from django.utils import timezone

from audit_app import sql
from audit_app.recording.events import Change, record_change
from rules_app.models import Agent, ApiKey


@transaction.atomic
def create_key(
    *, actor: str, agent: Agent, name: str, scope: str = ApiKey.Scope.GATE, authors: Iterable[Any] = ()
) -> str:
    """Creates a key and returns its secret, which is not stored.

    The user who makes a `draft` key has seen it, so they are one of its `authors`.
    """
    secret = f"ilk_{secrets.token_hex(24)}"
    key = ApiKey.objects.create(
        agent=agent, name=name, scope=scope, prefix=secret[:10], digest=_digest(secret), created_by=actor
    )
    facts: dict[str, Any] = {"name": name, "prefix": key.prefix, "scope": str(scope)}
    if scope == ApiKey.Scope.DRAFT:
        key.authors.add(*authors, *get_user_model().objects.filter(username=actor))
        facts["authors"] = sorted(key.authors.values_list("username", flat=True))
    change = Change("key", None, facts)
    record_change(actor=actor, agent=agent.slug, summary=f"Created the key {key}", changes=[change])
    return secret


@transaction.atomic
def revoke_key(*, actor: str, key: ApiKey) -> None:
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        change = Change("key", "active", "revoked")
        record_change(actor=actor, agent=key.agent.slug, summary=f"Revoked the key {key}", changes=[change])


def find_key(secret: str) -> ApiKey | None:
    """Returns the key with its agent and live version. Nothing is cached, so changes apply at once."""
    keys = sql.select(ApiKey, "agent", "agent__live", digest=_digest(secret))
    return keys[0] if keys and keys[0].revoked_at is None else None


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()
