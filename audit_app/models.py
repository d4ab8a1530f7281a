"""The record. It names agents, versions and people by value, so it outlives them."""

import json
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.db import models


class Event(models.Model):
    """Append-only. `digest` is SHA-256 of `salt` followed by `content`, which is canonical JSON text."""

    class Kind(models.TextChoices):
        DECISION = "decision"
        CONFIRMATION = "confirmation"
        RELEASE = "release"
        ATTEMPT = "attempt"
        EXECUTION = "execution"
        REPLY = "reply"
        EXPIRY = "expiry"
        CHANGE = "change"

    at = models.DateTimeField()
    kind = models.CharField(max_length=20, choices=Kind)
    agent = models.CharField(max_length=50, blank=True)
    version = models.PositiveIntegerField(null=True)
    request_id = models.UUIDField(null=True, db_index=True)
    content = models.TextField()
    salt = models.CharField(max_length=32)
    digest = models.CharField(max_length=64)

    class Meta:
        indexes = [
            models.Index(fields=["agent", "-id"], condition=models.Q(kind="change"), name="changes_by_agent")
        ]

    def __str__(self) -> str:
        return f"{self.kind} event {self.pk}"

    @cached_property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self.content, parse_float=Decimal))


class RequestSummary(models.Model):
    """The search index: one row for each request, derived from its events."""

    request_id = models.UUIDField(primary_key=True)
    at = models.DateTimeField()
    agent = models.CharField(max_length=50)
    version = models.PositiveIntegerField()
    conversation = models.TextField()
    intent = models.TextField(blank=True)
    rule = models.CharField(max_length=100, blank=True)
    action = models.TextField(blank=True)
    outcome = models.CharField(max_length=20)
    reason = models.CharField(max_length=20)
    status = models.CharField(max_length=30)

    class Meta:
        indexes = [
            models.Index(fields=["-at"], name="requests_by_time"),
            models.Index(fields=["agent", "-at"], name="requests_by_agent"),
        ]

    def __str__(self) -> str:
        return str(self.request_id)
