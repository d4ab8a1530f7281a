"""Scans and their comparisons. Everything that came from a scanned item is in an `encrypted` column."""

from uuid import uuid4

from django.db import models
from django.urls import reverse

from audit_app.models.progress import Progress

from .agents import Agent, Version
from .rollout import Comparison


class Scan(Progress):
    """One scan, whose request at the gate has the same id. Its progress counts the items scored.

    It runs to score the items, waits for the gate, then runs again to call the model. `instructions` and the
    selected items' blocks are the text for `provider`. `digest`, their SHA-256, is set just before they are
    sent.
    """

    STAGES = ("scoring", "waiting", "extracting", "done", "stopped", "cancelled")

    id = models.UUIDField(primary_key=True, default=uuid4)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="scans", db_index=False)
    version = models.ForeignKey(Version, models.PROTECT, related_name="+", db_index=False)
    now = models.DateTimeField()
    provider = models.CharField(max_length=100, blank=True)
    model = models.CharField(max_length=200, blank=True)
    instructions = models.TextField(blank=True)
    digest = models.CharField(max_length=64, blank=True)
    usage = models.JSONField(default=dict)
    encrypted = models.TextField(db_column="sealed")

    class Meta:
        indexes = [models.Index(fields=["agent", "started_at"], name="scans_by_time")]

    def __str__(self) -> str:
        return f"scan {str(self.pk)[:8]}"

    def get_absolute_url(self) -> str:
        return reverse("scan", args=[self.agent.slug, self.pk])

    @property
    def stage(self) -> str:
        """The status as pages and the API give it: one of `STAGES`."""
        if self.status == self.Status.RUNNING:
            return "extracting" if self.digest else "scoring"
        return "stopped" if self.status == self.Status.FAILED else str(self.status)


class ScanItem(models.Model):
    """One chat in a scan. `encrypted` holds the chat and, once scored, its matching rows and prompt block."""

    scan = models.ForeignKey(Scan, models.CASCADE, related_name="items", db_index=False)
    number = models.PositiveIntegerField()
    labelled = models.BooleanField()
    points = models.BigIntegerField(default=0)
    tokens = models.PositiveIntegerField(default=0)
    verdict = models.CharField(max_length=20, blank=True)
    comparison = models.OneToOneField(Comparison, models.SET_NULL, null=True, related_name="+")
    encrypted = models.TextField(db_column="sealed")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["scan", "number"], name="one_item_per_number")]


class ScanFinding(models.Model):
    """A model's finding. `right` is a person's mark. `item` is null if the model named one not given."""

    scan = models.ForeignKey(Scan, models.CASCADE, related_name="findings")
    item = models.ForeignKey(ScanItem, models.CASCADE, null=True, related_name="+")
    verified = models.BooleanField()
    right = models.BooleanField(null=True)
    marked_by = models.CharField(max_length=150, blank=True)
    encrypted = models.TextField(db_column="sealed")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"finding {self.pk}"


class ScanComparison(Progress):
    """A scan's items, put through the scan and through an agent `times` times each.

    Its progress counts rounds. Each entry of `rounds` has the round's `way` (`workflow` for a scan, or
    `agent`), the `id` of its scan or run and, once it has ended, its `figures`.
    """

    scan = models.ForeignKey(Scan, models.CASCADE, related_name="comparisons")
    times = models.PositiveSmallIntegerField()
    rounds = models.JSONField(default=list)

    class Meta:
        db_table = "rules_app_contest"

    def get_absolute_url(self) -> str:
        return reverse("comparison", args=[self.scan.agent.slug, self.scan_id, self.pk])
