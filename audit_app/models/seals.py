"""Signed batches of events. There are no foreign keys: each row must outlive what it bears witness to."""

import json
from typing import Any

from django.db import models

from .progress import Progress


class Unsealed(models.Model):
    """An event that waits for its seal. A trigger adds the row, so it appears when the event commits."""

    event_id = models.BigAutoField(primary_key=True)
    request_id = models.UUIDField(null=True)

    def __str__(self) -> str:
        return f"unsealed event {self.pk}"


class Batch(models.Model):
    number = models.BigAutoField(primary_key=True)
    at = models.DateTimeField()
    size = models.PositiveIntegerField()
    root = models.CharField(max_length=64)
    previous = models.CharField(max_length=64)
    signature = models.CharField(max_length=128)

    def __str__(self) -> str:
        return f"batch {self.pk}"


class Leaf(models.Model):
    """A batch's leaves stand in the order of their events' ids."""

    event_id = models.BigAutoField(primary_key=True)
    batch = models.BigIntegerField(db_index=True)
    request_id = models.UUIDField(null=True, db_index=True)
    hash = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"leaf of event {self.pk}"


class Verification(Progress):
    """`checkpoint` is the one that was given, if any, and `head` is one of the record as it was found."""

    checkpoint = models.TextField(blank=True)
    events = models.PositiveBigIntegerField(default=0)
    batches = models.PositiveBigIntegerField(default=0)
    waiting = models.PositiveBigIntegerField(default=0)
    problems = models.PositiveBigIntegerField(null=True)
    found = models.TextField(default="[]")
    head = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"verification {self.pk}"

    @property
    def findings(self) -> list[dict[str, Any]]:
        """The first few, each as `{text, event_id, request_id}`."""
        return list(json.loads(self.found))
