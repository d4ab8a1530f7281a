"""Retention and erasure."""

from uuid import uuid4

from django.db import models

from audit_app.display.plurals import counted
from audit_app.models.progress import Progress

from .agents import Agent


class Retention(models.Model):
    """How long an agent keeps requests. An agent with no such row keeps everything.

    The pass that is under way has erased the requests up to the time `reached`.
    """

    agent = models.OneToOneField(Agent, models.CASCADE, primary_key=True, related_name="+")
    days = models.PositiveIntegerField()
    reached = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return counted(self.days, "day")


class Erasure(Progress):
    """The erasure of one customer on one agent. Its progress counts the rows searched.

    It runs to find what would go, waits to be `confirmed`, then runs again to erase. Whoever confirms it
    becomes `started_by`. Erasures that were asked for together share a `group`.

    `encrypted` holds the plan, the only part that names the customer, and is emptied at the end. `step`
    counts the writes, so that if two processes take the same step, only one saves it.
    """

    group = models.UUIDField(default=uuid4, db_index=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    confirmed = models.BooleanField(default=False)
    step = models.PositiveIntegerField(default=0)
    encrypted = models.TextField(blank=True, db_column="sealed")
    report = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"erasure {self.pk}"

    @property
    def awaits_confirmation(self) -> bool:
        return self.status == self.Status.WAITING and not self.confirmed

    @property
    def stage(self) -> str:
        """The status as the page and the command give it."""
        if self.status == self.Status.RUNNING:
            return "erasing" if self.confirmed else "looking"
        if self.awaits_confirmation:
            return "not confirmed"
        return "erased" if self.status == self.Status.DONE else str(self.status)


class HistoryGap(models.Model):
    """Notes that effects, the last granted `at`, were erased from the history whose keyed hash is `key`."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField()
