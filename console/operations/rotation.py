"""Encrypting stored values again after the secret key has changed."""

from typing import Any

from django.apps import apps
from django.db import models

from audit_app.recording.events import record_change
from rules_app.models.encryption import TOKEN_START, under_newest_key

_BATCH = 200


def reencrypt(*, actor: str) -> int:
    """Return how many values were rewritten. It is safe to repeat, and beside servers with the new key."""
    count = sum(
        _rewrite(model, field.attname)
        for model in apps.get_app_config("rules_app").get_models()
        for field in model._meta.concrete_fields
        if isinstance(field, models.TextField)
    )
    summary = f"Encrypted {count:,} stored values again, under the newest secret key"
    record_change(actor=actor, summary=summary)
    return count


def _rewrite(model: Any, column: str) -> int:
    rows = model._base_manager.filter(**{f"{column}__startswith": TOKEN_START}).order_by("pk")
    count, after = 0, dict[str, Any]()
    while batch := list(rows.filter(**after).values_list("pk", column)[:_BATCH]):
        for pk, old in batch:
            if new := under_newest_key(old):
                # A value that has changed meanwhile was written under the newest key.
                count += rows.filter(pk=pk, **{column: old}).update(**{column: new})
        after = {"pk__gt": batch[-1][0]}
    return count
