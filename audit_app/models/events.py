"""The record. Events name agents, versions and people without foreign keys, so they survive a deletion."""

import json
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.db import models

from audit_app.sealing.statements import ERASED, content_digest, listed_in, redaction_of


class Event(models.Model):
    """One append-only entry of the record.

    `content` is canonical JSON text, and `digest` is the SHA-256 of `salt` followed by `content`. `mac` is a
    keyed hash of the time, kind, agent, version, request and digest, which shows that Interlock wrote the
    row. After a redaction, `salt` names the erasure event that holds the digest of the remaining content.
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

    @cached_property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self.content, parse_float=Decimal))

    @property
    def was_edited(self) -> bool:
        """Whether the content fails its digest, in which case `data` may hold anything.

        Only a verification finds an edit that also changed the digest.
        """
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
        """The id of the erasure event that removed this event's content, if any."""
        return None if self.salt else self.data.get("erased")
