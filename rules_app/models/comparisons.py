"""A scan's items through the workflow and through an agent, several times each."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from .scans import Scan


class ScanComparison(models.Model):
    """`rounds` has each round's `way`, the `id` of its scan or run, and once it has ended its `figures`."""

    scan = models.ForeignKey(Scan, models.CASCADE, related_name="comparisons")
    times = models.PositiveSmallIntegerField()
    rounds = models.JSONField(default=list)
    started_by = models.CharField(max_length=150)
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)

    class Meta:
        db_table = "rules_app_contest"

    def __str__(self) -> str:
        return f"comparison {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("comparison", args=[self.scan.agent.slug, self.scan_id, self.pk])
