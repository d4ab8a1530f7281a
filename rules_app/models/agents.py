"""Agents, their versions, the rows that a version's rulebook is stored as, and its reviews."""

import json
from decimal import Decimal
from hashlib import sha256
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse

from rules_app import engine


class Agent(models.Model):
    class Requesters(models.TextChoices):
        NOBODY = "", "Nobody"
        MEMBERS = "members", "People with a role on this agent"
        EVERYONE = "everyone", "Everyone who can sign in"

    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=100)
    live = models.ForeignKey("Version", models.PROTECT, null=True, related_name="+")
    canary = models.ForeignKey("Trial", models.PROTECT, null=True, related_name="+")
    shadow = models.ForeignKey("Trial", models.PROTECT, null=True, related_name="+")
    shadow_days = models.PositiveSmallIntegerField(default=0)
    approvals_needed = models.PositiveSmallIntegerField(default=1)
    confirmation_minutes = models.PositiveIntegerField(default=30)
    approval_minutes = models.PositiveIntegerField(default=3 * 24 * 60)
    grant_minutes = models.PositiveIntegerField(default=10)
    takes_requests = models.CharField(max_length=10, choices=Requesters, blank=True)
    observing = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


class Version(models.Model):
    """A numbered rulebook. `base` is the published version that it started from.

    `revision` changes with every edit. The database refuses any change to a published version or its entries.
    """

    class Status(models.TextChoices):
        DRAFT = "draft"
        IN_REVIEW = "in_review", "In review"
        APPROVED = "approved"
        PUBLISHED = "published"
        DISCARDED = "discarded"

    OPEN = (Status.DRAFT, Status.IN_REVIEW, Status.APPROVED)

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    status = models.CharField(max_length=20, choices=Status, default=Status.DRAFT)
    base = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    revision = models.UUIDField(default=uuid4)
    note = models.TextField(blank=True)
    editors = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    created_by = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)
    published_by = models.CharField(max_length=150, blank=True)
    published_at = models.DateTimeField(null=True)
    digest = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "number"], name="one_version_per_number"),
            models.CheckConstraint(
                condition=~models.Q(status="published", digest=""), name="published_has_a_digest"
            ),
        ]

    def __str__(self) -> str:
        return f"version {self.number}"

    def get_absolute_url(self) -> str:
        return self.url("rules")

    def url(self, name: str, *arguments: object) -> str:
        return reverse(name, args=[self.agent.slug, self.number, *arguments])

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN

    @property
    def is_live(self) -> bool:
        return self.agent.live_id == self.pk

    @property
    def is_canary(self) -> bool:
        return self.agent.canary is not None and self.agent.canary.version_id == self.pk

    @property
    def is_shadow(self) -> bool:
        return self.agent.shadow is not None and self.agent.shadow.version_id == self.pk

    @property
    def was_live(self) -> bool:
        """Whether it has ever been live. A canary is published, but is live only once promoted."""
        canaries = [trial for trial in self.trials.all() if trial.kind == "canary"]
        return self.status == self.Status.PUBLISHED and (
            not canaries or any(canary.promoted for canary in canaries)
        )

    @property
    def is_behind(self) -> bool:
        """Whether another version has gone live since this draft was started."""
        return self.is_open and self.base_id != self.agent.live_id


class Entry(models.Model):
    """One rule, field, action or other part of a rulebook. Positions in a section run 0, 1, 2...

    `body` is the part's JSON as text, because a JSON column would reorder keys and rewrite numbers.
    """

    version = models.ForeignKey(Version, models.CASCADE, related_name="entries", db_index=False)
    section = models.CharField(max_length=20)
    name = models.CharField(max_length=100, blank=True)
    position = models.PositiveIntegerField()
    body = models.TextField()

    class Meta:
        ordering = ["section", "position"]
        indexes = [models.Index(fields=["version", "section", "position"], name="entries_in_order")]
        constraints = [
            models.UniqueConstraint(
                fields=["version", "section", "name"], condition=~models.Q(name=""), name="one_entry_per_name"
            )
        ]

    def __str__(self) -> str:
        return self.label

    @property
    def label(self) -> str:
        """The entry's name in the engine's error messages, such as `rule R3`."""
        if self.section == "settings":
            return "the settings"
        return engine.describe_place(
            (self.section, self.name or self.data.get("name") or f"#{self.position + 1}")
        )

    @property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self.body or "{}", parse_float=Decimal))

    @property
    def token(self) -> str:
        """A digest of the entry. A form sends it back, so that a concurrent edit is noticed."""
        return sha256(f"{self.name}\n{self.body}".encode()).hexdigest()[:16]


class Edit(models.Model):
    """The steps that undo one edit of a draft. The permanent record of the edit is in the audit trail."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="edits")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    summary = models.TextField()
    steps = models.JSONField()


class Approval(models.Model):
    """A reviewer's approval of a version as it stands. Any edit deletes the approval."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="approvals")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "user"], name="one_approval_per_person")]


class Comment(models.Model):
    """A review comment. Comments on the same `rule` form a thread; with no rule, it is on the version.

    The reason for sending a version back is `outstanding` until the version is next submitted.
    """

    SENT_BACK = "Sent back: "

    version = models.ForeignKey(Version, models.CASCADE, related_name="comments")
    rule = models.CharField(max_length=100, blank=True)
    author = models.CharField(max_length=150)
    text = models.TextField()
    outstanding = models.BooleanField(default=False)
    at = models.DateTimeField(auto_now_add=True)
