"""Trying a version on real traffic, and stopping effects. None of these rows holds a customer's values."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from audit_app.models import Selection
from audit_app.models.progress import Progress
from rules_app import engine

from .agents import Agent, Version


class Trial(models.Model):
    """A shadow or a canary. `behaviour` is the version's `behaviour_of` digest when the trial began.

    `turned_away` counts the calls that a canary refused as invalid and the live version would have accepted.
    A shadow of an agent that observes may have no version to run `against`.
    """

    class Kind(models.TextChoices):
        SHADOW = "shadow"
        CANARY = "canary"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="trials")
    kind = models.CharField(max_length=10, choices=Kind)
    version = models.ForeignKey(Version, models.PROTECT, related_name="trials")
    against = models.ForeignKey(Version, models.PROTECT, null=True, related_name="+", db_index=False)
    behaviour = models.CharField(max_length=64)
    share = models.PositiveSmallIntegerField(default=0)
    most_failures = models.PositiveSmallIntegerField(default=100)
    most_fallbacks = models.PositiveSmallIntegerField(default=100)
    least_requests = models.PositiveIntegerField(default=1)
    turned_away = models.PositiveBigIntegerField(default=0)
    started_by = models.CharField(max_length=150)
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    ending = models.TextField(blank=True)
    promoted = models.BooleanField(default=False)
    dismissed_by = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")

    def __str__(self) -> str:
        return f"the {self.kind} of {self.version}"


class Comparison(models.Model):
    """How a shadow's decision on one request compares with the live one. `change` words the difference."""

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="comparisons", db_index=False)
    request_id = models.UUIDField()
    day = models.DateField()
    result = models.CharField(max_length=10)
    change = models.TextField(blank=True)
    live_rule = models.CharField(max_length=100, blank=True, default="")
    shadow_rule = models.CharField(max_length=100, blank=True, default="")
    right = models.BooleanField(null=True)
    marked_by = models.CharField(max_length=150, blank=True)

    class Meta:
        indexes = [models.Index(fields=["trial", "day", "result"], name="comparisons_by_day")]


class ReviewedDay(models.Model):
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="reviewed_days", db_index=False)
    day = models.DateField()
    reviewed_by = models.CharField(max_length=150)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial", "day"], name="one_review_per_day")]


class Pause(models.Model):
    """Stops one action or, with no `action`, every effect. `formerly` has the action's older names.

    `action_label` is the label that the action had when it was paused.
    """

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="pauses", db_index=False)
    action = models.CharField(max_length=100, blank=True)
    action_label = models.TextField(blank=True)
    formerly = models.JSONField(default=list)
    reason = models.TextField(blank=True)
    paused_by = models.CharField(max_length=150)
    paused_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "action"], name="one_pause_per_action")]

    def __str__(self) -> str:
        return self.action or "all effects"

    @property
    def label(self) -> str:
        return self.action_label or (engine.readable(self.action) if self.action else str(self))


class Backtest(Progress):
    """A replay under `version` of the requests from `since` to `until`. Its progress counts requests.

    If `only` is set, the backtest finds the requests that this release affected, and `version` is the one
    before it. Its `selection` holds them all, and it resumes from a later `since` to take in new requests.

    It works from the newest request back, and has come as far as `reached`, made at `reached_at`.
    """

    version = models.ForeignKey(Version, models.CASCADE, related_name="backtests")
    only = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    behaviour = models.CharField(max_length=64)
    since = models.DateTimeField(null=True)
    until = models.DateTimeField(default=timezone.now)
    reached = models.UUIDField(null=True)
    reached_at = models.DateTimeField(null=True)
    selection = models.ForeignKey(Selection, models.SET_NULL, null=True, related_name="+")


class BacktestGroup(models.Model):
    """A backtest's requests that change in the same way, or are unknown for the same reason.

    `as_live` counts those that the live version already decides in the new way.
    """

    backtest = models.ForeignKey(Backtest, models.CASCADE, related_name="groups")
    result = models.CharField(max_length=10)
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    note = models.TextField(blank=True)
    loosens = models.BooleanField(default=False)
    count = models.PositiveBigIntegerField(default=0)
    as_live = models.PositiveBigIntegerField(default=0)
    examples = models.JSONField(default=list)
    selection = models.OneToOneField(Selection, models.CASCADE, related_name="+")
