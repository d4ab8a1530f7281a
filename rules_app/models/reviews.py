"""What reviewers say of a version."""

from django.conf import settings
from django.db import models

from .agents import Version


class Approval(models.Model):
    """It stands for the version as it is now: an edit deletes it."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="approvals")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "user"], name="one_approval_per_person")]

    def __str__(self) -> str:
        return f"approval of {self.version}"


class Comment(models.Model):
    """The comments with one `rule` form a thread. With none, they are on the whole version."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="comments")
    rule = models.CharField(max_length=100, blank=True)
    author = models.CharField(max_length=150)
    text = models.TextField()
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.text
