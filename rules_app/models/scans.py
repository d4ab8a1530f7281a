"""Scans of a fixed workflow. Whatever came from an item is in an `encrypted` column."""

from uuid import uuid4

from django.db import models
from django.urls import reverse
from django.utils import timezone

from .agents import Agent, Version
from .rollout import Comparison


class Scan(models.Model):
    """Its request at the gate has the same id. `note` says why it has no findings.

    `instructions` and the blocks of its items are what left for `provider`, and `digest` is their SHA-256.
    """

    class Status(models.TextChoices):
        SCORING = "scoring"
        WAITING = "waiting"
        EXTRACTING = "extracting"
        DONE = "done"
        STOPPED = "stopped"
        CANCELLED = "cancelled"

    OPEN = (Status.SCORING, Status.WAITING, Status.EXTRACTING)

    id = models.UUIDField(primary_key=True, default=uuid4)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="scans", db_index=False)
    version = models.ForeignKey(Version, models.PROTECT, related_name="+", db_index=False)
    started_by = models.CharField(max_length=150)
    created_at = models.DateTimeField(default=timezone.now)
    now = models.DateTimeField()
    status = models.CharField(max_length=20, choices=Status, default=Status.SCORING)
    note = models.TextField(blank=True)
    total = models.PositiveIntegerField()
    scored = models.PositiveIntegerField(default=0)
    provider = models.CharField(max_length=100, blank=True)
    model = models.CharField(max_length=200, blank=True)
    instructions = models.TextField(blank=True)
    digest = models.CharField(max_length=64, blank=True)
    usage = models.JSONField(default=dict)
    encrypted = models.TextField(db_column="sealed")

    class Meta:
        indexes = [models.Index(fields=["agent", "created_at"], name="scans_by_time")]

    def __str__(self) -> str:
        return f"scan {str(self.pk)[:8]}"

    def get_absolute_url(self) -> str:
        return reverse("scan", args=[self.agent.slug, self.pk])

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN


class ScanItem(models.Model):
    """`encrypted` holds the item and, once it is scored, its rows and the block that would leave for it."""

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

    def __str__(self) -> str:
        return f"item {self.number}"


class ScanFinding(models.Model):
    """With no `item`, the model named one that it was not given. `right` is a person's mark."""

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
