"""The search index, derived from the events."""

from django.db import models


class RequestSummary(models.Model):
    """The search index: one row for each request, derived from its events."""

    request_id = models.UUIDField(primary_key=True)
    at = models.DateTimeField()
    agent = models.CharField(max_length=50)
    version = models.PositiveIntegerField()
    conversation = models.TextField()
    intent = models.TextField(blank=True)
    rule = models.CharField(max_length=100, blank=True)
    action = models.TextField(blank=True)
    outcome = models.CharField(max_length=20)
    reason = models.CharField(max_length=20)
    status = models.CharField(max_length=30)
    customer = models.TextField(blank=True)
    trial = models.PositiveBigIntegerField(null=True)
    erased = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["-at"], name="requests_by_time"),
            models.Index(fields=["agent", "-at"], name="requests_by_agent"),
            models.Index(
                fields=["trial", "version", "-at"],
                condition=models.Q(trial__isnull=False),
                name="requests_by_trial",
            ),
        ]

    def __str__(self) -> str:
        return str(self.request_id)


class Selection(models.Model):
    """Requests that were picked out by something that the index cannot tell, such as a backtest."""

    agent = models.CharField(max_length=50)
    title = models.TextField()

    def __str__(self) -> str:
        return self.title


class Selected(models.Model):
    selection = models.ForeignKey(Selection, models.CASCADE, related_name="members", db_index=False)
    request = models.ForeignKey(RequestSummary, models.CASCADE, related_name="selected")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["selection", "request"], name="selected_once")]

    def __str__(self) -> str:
        return str(self.request_id)
