"""Comparisons of a scan with an agent."""

from django.db import models
from django.urls import reverse

from audit_app.models.progress import Progress

from .scans import Scan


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

    def __str__(self) -> str:
        return f"comparison {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("comparison", args=[self.scan.agent.slug, self.scan_id, self.pk])
