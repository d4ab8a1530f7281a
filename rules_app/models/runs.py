"""Runs: tasks of many steps. A run's goal, reasoning and results are stored encrypted."""

from uuid import uuid4

from django.db import models
from django.urls import reverse
from django.utils import timezone

from .agents import Agent, Version


class Run(models.Model):
    """One run. With a `draft`, it is simulated on that version.

    If it is `driven`, Interlock takes its steps; otherwise an outside agent does. `seconds` is its working
    time up to `active_at`, not counting time spent waiting for people.
    """

    class Ending(models.TextChoices):
        FINISHED = "finished", "It finished."
        STOPPED = "stopped", "It was stopped."
        HANDED_OFF = "handed_off", "A rule handed it to staff."
        STEPS = "step_limit", "It used all its steps."
        TOKENS = "token_limit", "It used all its tokens."
        TIME = "time_limit", "It ran out of time."
        REPEATS = "repeat_limit", "It kept proposing the same action."
        FAILED = "failed", "It could not go on."

    id = models.UUIDField(primary_key=True, default=uuid4)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="runs", db_index=False)
    conversation = models.ForeignKey("Conversation", models.CASCADE, null=True, related_name="+")
    draft = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    driven = models.BooleanField(default=True)
    started_by = models.CharField(max_length=200)
    in_console = models.BooleanField(default=False)
    started_at = models.DateTimeField(default=timezone.now)
    active_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    ending = models.CharField(max_length=20, choices=Ending, blank=True)
    max_steps = models.PositiveIntegerField()
    max_tokens = models.PositiveIntegerField()
    max_seconds = models.PositiveIntegerField()
    max_repeats = models.PositiveIntegerField()
    steps_taken = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    reasoning_tokens = models.PositiveBigIntegerField(default=0)
    model_requests = models.PositiveIntegerField(default=0)
    tool_calls = models.PositiveIntegerField(default=0)
    rate_limit_waits = models.PositiveIntegerField(default=0)
    seconds_rate_limited = models.FloatField(default=0)
    encrypted = models.TextField(db_column="sealed")

    class Meta:
        indexes = [models.Index(fields=["agent", "-started_at"], name="runs_by_agent")]

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.agent.slug, self.pk])

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.reasoning_tokens


class RunStep(models.Model):
    """One step of a run. It is stored with its requests' ids before they are made, so none is made twice."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    number = models.PositiveIntegerField()
    at = models.DateTimeField(default=timezone.now)
    encrypted = models.TextField(db_column="sealed")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_step_per_number")]
