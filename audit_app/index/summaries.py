"""Keeping each request's row of the index in step with its events."""

import re
from collections.abc import Collection, Mapping
from typing import Any
from uuid import UUID

from audit_app.models import Event, RequestSummary

_TEXTS = ("conversation", "customer", "intent", "rule", "action", "outcome", "reason", "status")


def note_step(event: Event, content: Mapping[str, Any]) -> None:
    assert event.request_id and event.version
    if event.kind != Event.Kind.DECISION:
        RequestSummary.objects.filter(pk=event.request_id).update(status=content["status"])
        return
    texts = {key: _storable(content.get(key)) for key in _TEXTS}
    RequestSummary.objects.create(
        request_id=event.request_id,
        at=event.at,
        agent=event.agent,
        version=event.version,
        trial=content.get("trial"),
        **texts,
    )


def forget(request_ids: Collection[UUID]) -> None:
    """Leave only what the rulebook said of these requests, so that they still count in every figure."""
    RequestSummary.objects.filter(pk__in=request_ids).update(
        conversation="", customer="", intent="", erased=True
    )


def _storable(value: object) -> str:
    return "" if value is None else re.sub("[\x00\ud800-\udfff]", "\ufffd", str(value))
