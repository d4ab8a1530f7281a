"""The record. It names agents, versions and people by value, so it outlives them."""

import json
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.db import models

from audit_app.sealing.statements import ERASED, content_digest, listed_in, redaction_of


class Event(models.Model):
    """Append-only. `digest` is SHA-256 of `salt` followed by `content`, which is canonical JSON text.

    `mac` is a keyed hash of the other columns but `id`, which shows that Interlock wrote the row.
    Once its content has been redacted, an erasure event that `salt` names has the digest of what is left.
    """

    class Kind(models.TextChoices):
        DECISION = "decision"
        CONFIRMATION = "confirmation"
        RELEASE = "release"
        ATTEMPT = "attempt"
        EXECUTION = "execution"
        REPLY = "reply"
        EXPIRY = "expiry"
        CHANGE = "change"
        APPROVAL = "approval"
        ERASURE = "erasure"
        RUN = "run"

    at = models.DateTimeField()
    kind = models.CharField(max_length=20, choices=Kind)
    agent = models.CharField(max_length=50, blank=True)
    version = models.PositiveIntegerField(null=True)
    request_id = models.UUIDField(null=True, db_index=True)
    content = models.TextField()
    salt = models.CharField(max_length=32)
    digest = models.CharField(max_length=64)
    mac = models.CharField(max_length=32)

    class Meta:
        indexes = [
            models.Index(fields=["agent", "-id"], condition=models.Q(kind="change"), name="changes_by_agent"),
            models.Index(fields=["at", "mac"], name="events_by_time"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} event {self.pk}"

    @cached_property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self.content, parse_float=Decimal))

    @property
    def was_edited(self) -> bool:
        """If so, `data` may be anything. An edit that mended the digest too takes a verification to find."""
        if not self.salt:
            return not ERASED.fullmatch(self.content)
        if redaction := redaction_of(self.salt, self.content):
            erasure = Event.objects.filter(pk=redaction[0], kind=Event.Kind.ERASURE).first()
            if erasure is None or content_digest(erasure.salt, erasure.content) != erasure.digest:
                return True
            return listed_in(erasure.content).get(self.pk) != redaction[1]
        return content_digest(self.salt, self.content) != self.digest

    @property
    def erased_by(self) -> int | None:
        """The id of the erasure event that took this one's content, if one did."""
        return None if self.salt else self.data.get("erased")
