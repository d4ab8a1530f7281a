"""An agent's adviser: its settings, its advice and what it has learnt. Sensitive values are masked."""

from typing import Any
from uuid import uuid4

from django.db import models
from django.utils import timezone

from rules_app import engine

from .agents import Agent, Version
from .requests import Request


class Answer(models.TextChoices):
    APPROVE = "approve"
    REJECT = "reject"


class Adviser(models.Model):
    """An adviser's settings. With no `provider`, the site's providers are tried in order.

    `key` identifies this adviser's data in a process's in-memory cache.
    """

    SETTINGS = (
        "approval_criteria",
        "rejection_criteria",
        "uses_model",
        "provider",
        "model",
        "embedding_provider",
        "embedding_model",
        "lesson_tokens",
    )

    agent = models.OneToOneField(Agent, models.CASCADE, primary_key=True, related_name="+")
    key = models.UUIDField(default=uuid4)
    approval_criteria = models.TextField(blank=True)
    rejection_criteria = models.TextField(blank=True)
    uses_model = models.BooleanField(default=True)
    provider = models.CharField(max_length=100, blank=True)
    model = models.CharField(max_length=200, blank=True)
    embedding_provider = models.CharField(max_length=100, blank=True)
    embedding_model = models.CharField(max_length=200, blank=True)
    lesson_tokens = models.PositiveIntegerField(default=1500)
    indexing_problem = models.TextField(blank=True)
    merging_problem = models.TextField(blank=True)

    @classmethod
    def of(cls, agent_id: int) -> "Adviser":
        return cls.objects.get_or_create(agent_id=agent_id)[0]


class Example(models.Model):
    """A request that a person decided. Only masking and erasure change its `text` and `facts`.

    `advised` is what the adviser had recommended, and `path` says whether the verdict agreed with it at the
    time.
    """

    class Path(models.TextChoices):
        UNADVISED = "unadvised", "No recommendation"
        ACCEPTED = "accepted", "Agreed"
        REWORDED = "reworded", "Explanation corrected"
        OVERRULED = "overruled", "Answer corrected"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    request_id = models.UUIDField(unique=True)
    subject = models.CharField(max_length=64, blank=True, db_index=True)
    rule = models.CharField(max_length=100, blank=True)
    action = models.CharField(max_length=100)
    text = models.TextField(blank=True)
    facts = models.TextField()
    answer = models.CharField(max_length=10, choices=Answer)
    explanation = models.TextField(blank=True)
    decided_by = models.CharField(max_length=150)
    decided_at = models.DateTimeField(default=timezone.now)
    waited_seconds = models.FloatField(default=0)
    advised = models.CharField(max_length=10, choices=Answer, blank=True)
    saw_advice = models.BooleanField(default=False)
    path = models.CharField(max_length=10, choices=Path, default=Path.UNADVISED)
    reflected = models.BooleanField(default=False)
    problem = models.TextField(blank=True)
    edited_by = models.CharField(max_length=150, blank=True)
    edited_at = models.DateTimeField(null=True)
    retired_by = models.CharField(max_length=150, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["agent", "retired_by", "id"], name="examples_in_use"),
            models.Index(fields=["agent", "decided_at"], name="examples_in_time"),
        ]

    def __str__(self) -> str:
        return f"example {self.pk}"

    @property
    def values(self) -> dict[str, Any]:
        return dict(engine.parse_json(self.facts))

    @property
    def fields(self) -> dict[str, Any]:
        return {name: value for name, value in self.values.items() if name != "intent"}


class Embedding(models.Model):
    """An example's unit vector of 32-bit floats. `space` identifies the endpoint and model that made it."""

    example = models.OneToOneField(Example, models.CASCADE, primary_key=True, related_name="embedding")
    space = models.CharField(max_length=32)
    vector = models.BinaryField()


class Lesson(models.Model):
    """Guidance drawn from one `example`, or merged from other lessons, which are kept as its `parts`."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    text = models.TextField()
    example = models.ForeignKey(Example, models.CASCADE, null=True, related_name="lessons")
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="parts")
    created_at = models.DateTimeField(default=timezone.now)
    edited_by = models.CharField(max_length=150, blank=True)
    edited_at = models.DateTimeField(null=True)
    retired_by = models.CharField(max_length=150, blank=True)

    def __str__(self) -> str:
        return f"lesson {self.pk}"


class Advice(models.Model):
    """A recommendation on a request. With no `model`, precedents voted. `problem` says what went wrong.

    `knew` is a fingerprint of all that the adviser knew when it last looked at the request, and `basis` of
    the part that the recommendation rests on. `created_at` changes only when the recommendation is made anew.
    """

    class State(models.TextChoices):
        PENDING = "pending"
        READY = "ready"
        FAILED = "failed"

    request = models.OneToOneField(Request, models.CASCADE, primary_key=True, related_name="advice")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    answer = models.CharField(max_length=10, choices=Answer, blank=True)
    explanation = models.TextField(blank=True)
    report = models.TextField(blank=True)
    model = models.CharField(max_length=200, blank=True)
    embedding_model = models.CharField(max_length=200, blank=True)
    tokens = models.PositiveBigIntegerField(default=0)
    problem = models.TextField(blank=True)
    knew = models.CharField(max_length=64, blank=True)
    basis = models.CharField(max_length=64, blank=True)
    lessons = models.ManyToManyField(Lesson, related_name="advice")
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def token(self) -> str:
        """A verdict's form sends this back, so that advice that has changed since is noticed."""
        return str(self.created_at.timestamp())


class Precedent(models.Model):
    """An example that a recommendation drew on, with the answer that the example had at the time."""

    advice = models.ForeignKey(Advice, models.CASCADE, related_name="precedents")
    example = models.ForeignKey(Example, models.CASCADE, related_name="+")
    answer = models.CharField(max_length=10, choices=Answer)
    similarity = models.FloatField()

    class Meta:
        ordering = ["pk"]


class ProposedRule(models.Model):
    """A suggested rule. `when` has its cells as JSON, and never changes. An `obstacle` bars accepting it."""

    class State(models.TextChoices):
        OPEN = "open"
        SUPERSEDED = "superseded"
        ACCEPTED = "accepted"
        DISMISSED = "dismissed"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    held_by = models.CharField(max_length=100)
    action = models.CharField(max_length=100)
    answer = models.CharField(max_length=10, choices=Answer)
    when = models.TextField()
    evidence = models.JSONField(default=dict)
    obstacle = models.TextField(blank=True)
    draft = models.ForeignKey(Version, models.SET_NULL, null=True, related_name="+")
    closed_by = models.CharField(max_length=150, blank=True)
    changed_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"proposed rule {self.pk}"

    @property
    def cells(self) -> dict[str, Any]:
        return dict(engine.parse_json(self.when))
