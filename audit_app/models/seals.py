"""Signed batches of events. With no foreign keys, these rows survive an event's deletion and show it."""

import json
from typing import Any

from django.db import models

from .progress import Progress


class Unsealed(models.Model):
    """An event that is waiting to be sealed. A trigger adds the row, so it commits with the event."""

    event_id = models.BigAutoField(primary_key=True)
    request_id = models.UUIDField(null=True)


class Batch(models.Model):
    number = models.BigAutoField(primary_key=True)
    at = models.DateTimeField()
    size = models.PositiveIntegerField()
    root = models.CharField(max_length=64)
    previous = models.CharField(max_length=64)
    signature = models.CharField(max_length=128)


class Leaf(models.Model):
    """An event's hash in its batch. A batch's leaves are ordered by event id."""

    event_id = models.BigAutoField(primary_key=True)
    batch = models.BigIntegerField(db_index=True)
    request_id = models.UUIDField(null=True, db_index=True)
    hash = models.CharField(max_length=64)


class Verification(Progress):
    """One check of the whole record. `checkpoint` was given to it, and `head` is a new one that it made."""

    checkpoint = models.TextField(blank=True)
    events = models.PositiveBigIntegerField(default=0)
    batches = models.PositiveBigIntegerField(default=0)
    waiting = models.PositiveBigIntegerField(default=0)
    problems = models.PositiveBigIntegerField(null=True)
    found = models.TextField(default="[]")
    head = models.TextField(blank=True)

    @property
    def findings(self) -> list[dict[str, Any]]:
        """The first few findings, each as `{text, event_id, request_id}`."""
        return list(json.loads(self.found))
