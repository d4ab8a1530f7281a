"""The browser agent's allowed sites, secrets, browsers, commands and screenshots."""

from django.db import models
from django.utils import timezone

from .agents import Agent
from .runs import Run


class BrowserOrigin(models.Model):
    """A site that the browser may visit. A `demo` origin follows the demo shop when its port changes."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="origins", db_index=False)
    origin = models.CharField(max_length=300)
    demo = models.BooleanField(default=False)

    class Meta:
        ordering = ["origin"]
        constraints = [models.UniqueConstraint(fields=["agent", "origin"], name="one_origin_per_agent")]


class BrowserSecret(models.Model):
    """A secret that the browser may type, but only on its `origins`, which are one to a line."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="secrets", db_index=False)
    name = models.CharField(max_length=50)
    origins = models.TextField()
    encrypted = models.TextField(db_column="sealed")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["agent", "name"], name="one_secret_per_name")]


class Browser(models.Model):
    """A run's browser. While it is open, one thread holds its `lease` and it takes up a `slot`.

    `encrypted` holds what is needed to reopen it.
    """

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    slot = models.PositiveSmallIntegerField(null=True, unique=True)
    lease = models.UUIDField(null=True)
    lease_ends = models.DateTimeField(null=True)
    encrypted = models.TextField(blank=True, db_column="sealed")


class BrowserCommand(models.Model):
    """A command from any process to a browser. It is taken only once, and not after `expires_at`."""

    browser = models.ForeignKey(Browser, models.CASCADE, related_name="commands")
    expires_at = models.DateTimeField()
    taken_by = models.UUIDField(null=True)
    encrypted = models.TextField(db_column="sealed")
    answer = models.TextField(blank=True)

    class Meta:
        db_table = "rules_app_errand"


class Screenshot(models.Model):
    """The page after the action of `request_id` or, if that is null, at the start of the step."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="screenshots")
    step = models.PositiveIntegerField()
    request_id = models.UUIDField(null=True)
    at = models.DateTimeField(default=timezone.now)
    encrypted = models.TextField(db_column="sealed")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Step {self.step}, {'after an action' if self.request_id else 'as it began'}"
