import secrets
from hashlib import sha256

from django.db import transaction
from django.utils import timezone

from audit_app import sql
from audit_app.recording.events import Change, record_change
from rules_app.models import Agent, ApiKey


@transaction.atomic
def create_key(*, actor: str, agent: Agent, name: str, scope: str = ApiKey.Scope.GATE) -> str:
    """Creates a key and returns its secret, which is not stored."""
    secret = f"ilk_{secrets.token_hex(24)}"
    key = ApiKey.objects.create(
        agent=agent, name=name, scope=scope, prefix=secret[:10], digest=_digest(secret), created_by=actor
    )
    change = Change("key", None, {"name": name, "prefix": key.prefix, "scope": str(scope)})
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
