"""What an agent is watched for, and the alerts that were raised. Neither holds a customer's values."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from audit_app.models import Selection

from .agents import Agent


class Watch(models.Model):
    """A watch of kind `sum` adds up the field `amount` of one `action`, or of any action if that is empty."""

    class Kind(models.TextChoices):
        REFUSALS = "refusals", "A jump in refusals"
        FALLBACKS = "fallbacks", "A jump in fallbacks"
        UNKNOWN = "unknown", "A jump in unknown outcomes"
        SUM = "sum", "A sum paid past a limit in a day"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="watches")
    kind = models.CharField(max_length=20, choices=Kind)
    action = models.TextField(blank=True)
    amount = models.TextField(blank=True)
    limit = models.DecimalField(max_digits=15, decimal_places=2, null=True)
    emailed = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")


class Alert(models.Model):
    """One jump, or one day's sum, with its requests in `selection`. It grows for as long as that lasts.

    A jump was found in a window of `hours`, and was last there at `seen_at`. A sum is that of `day`.
    """

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="alerts")
    watch = models.ForeignKey(Watch, models.SET_NULL, null=True, related_name="alerts")
    title = models.TextField()
    detail = models.TextField()
    selection = models.OneToOneField(Selection, models.CASCADE, related_name="+")
    hours = models.PositiveSmallIntegerField(null=True)
    day = models.DateField(null=True)
    raised_at = models.DateTimeField()
    seen_at = models.DateTimeField()
    dismissed_by = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")

    def get_absolute_url(self) -> str:
        return reverse("audit", query={"agent": self.agent.slug, "selection": self.selection_id})
