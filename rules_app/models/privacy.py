"""Retention and erasure."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from audit_app.display.plurals import counted

from .agents import Agent


class Retention(models.Model):
    """An agent without one keeps everything. The pass under way has come as far as the time `reached`."""

    agent = models.OneToOneField(Agent, models.CASCADE, primary_key=True, related_name="+")
    days = models.PositiveIntegerField()
    reached = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return counted(self.days, "day")


class Erasure(models.Model):
    """One customer on one agent. Those that were asked for together have one `group`.

    `encrypted` holds its plan, the only part that names the customer, and is emptied at the end.
    `step` counts its writes, so that of two processes that take the same step, one wins.
    """

    class Status(models.TextChoices):
        LOOKING = "looking"
        FOUND = "found", "Not confirmed"
        ERASING = "erasing"
        WAITING = "waiting"
        DONE = "done", "Erased"
        CANCELLED = "cancelled"

    UNCONFIRMED = (Status.LOOKING, Status.FOUND)

    group = models.UUIDField(default=uuid4, db_index=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    status = models.CharField(max_length=20, choices=Status, default=Status.LOOKING)
    actor = models.CharField(max_length=150)
    started_at = models.DateTimeField(default=timezone.now)
    step = models.PositiveIntegerField(default=0)
    encrypted = models.TextField(blank=True, db_column="sealed")
    report = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"erasure {self.pk}"

    @property
    def running(self) -> bool:
        return self.status in (self.Status.LOOKING, self.Status.ERASING)


class HistoryGap(models.Model):
    """Effects were erased from the history whose keyed hash is `key`. The last was granted `at`."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return f"history gap {self.pk}"
