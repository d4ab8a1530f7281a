"""Reviewers' approvals of a version, and their comments."""

from django.conf import settings
from django.db import models

from .agents import Version


class Approval(models.Model):
    """A reviewer's approval of a version as it stands. Any edit deletes the approval."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="approvals")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "user"], name="one_approval_per_person")]

    def __str__(self) -> str:
        return f"approval of {self.version}"


class Comment(models.Model):
    """A review comment. Comments on the same `rule` form a thread; with no rule, it is on the version."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="comments")
    rule = models.CharField(max_length=100, blank=True)
    author = models.CharField(max_length=150)
    text = models.TextField()
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.text
