"""Incidents, their requests and their notes. Their free text is kept out of the record, so it is erasable."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from .index import RequestSummary


class Incident(models.Model):
    """Requests under investigation. `revision` counts edits of title, cause and fix, to spot stale forms."""

    class Cause(models.TextChoices):
        UNDERSTANDING = "understanding", "The understanding"
        STATE = "state", "The state"
        RULE = "rule", "The rule"
        EXECUTION = "execution", "The execution"

    agent = models.CharField(max_length=50, db_index=True)
    title = models.TextField()
    opened_by = models.CharField(max_length=150)
    opened_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    cause = models.CharField(max_length=20, choices=Cause, blank=True)
    cause_words = models.TextField(blank=True)
    caused_in = models.PositiveIntegerField(null=True)
    mended_in = models.PositiveIntegerField(null=True)
    revision = models.PositiveIntegerField(default=0)
    requests: "models.ManyToManyField[RequestSummary, Gathered]" = models.ManyToManyField(
        RequestSummary, through="Gathered", related_name="incidents"
    )

    def __str__(self) -> str:
        return f"incident {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("incident", args=[self.pk])


class Gathered(models.Model):
    """A request's membership of an incident."""

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="gathered", db_index=False)
    # No database constraint: an incident must keep its requests when the search index is rebuilt.
    request = models.ForeignKey(RequestSummary, models.DO_NOTHING, related_name="+", db_constraint=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["incident", "request"], name="gathered_once")]


class Note(models.Model):
    incident = models.ForeignKey(Incident, models.CASCADE, related_name="notes")
    author = models.CharField(max_length=150)
    at = models.DateTimeField(default=timezone.now)
    text = models.TextField()

    class Meta:
        ordering = ["pk"]
