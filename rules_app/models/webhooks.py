"""Webhooks, and the deliveries of notices to them."""

from urllib.parse import urlsplit
from uuid import uuid4

from django.db import models
from django.utils import timezone

from .agents import Agent


class Webhook(models.Model):
    """An address that is sent notices about one `agent` or, if that is null, about all agents.

    `events` are names separated by spaces. `secret` is encrypted. Slack's secret is the address itself, so
    with `is_slack` that is in `secret`, and `url` has only its scheme and host.
    """

    name = models.CharField(max_length=100)
    url = models.CharField(max_length=1000)
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    events = models.TextField()
    secret = models.TextField()
    enabled = models.BooleanField(default=True)
    is_slack = models.BooleanField(default=False, db_default=False)

    def __str__(self) -> str:
        return self.name

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc


class Delivery(models.Model):
    """One notice for one webhook. It is pending while it has a `next_try_at`; `result` is the last try's."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.CharField(max_length=50)
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    next_try_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    tries = models.PositiveSmallIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)
    delivered = models.BooleanField(default=False)
    result = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["webhook", "-created_at"], name="deliveries_by_webhook")]

    def __str__(self) -> str:
        return f"msg_{self.id.hex}"


class Courier(models.Model):
    """A one-row lock, so that only one job at a time waits for webhook receivers."""

    busy_until = models.DateTimeField()
