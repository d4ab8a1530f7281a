"""How Interlock reaches other systems, and how callers reach it."""

from django.db import models

from .agents import Agent


class Connection(models.Model):
    """`credential` is the encrypted value of `header`. Unless `restricted`, any agent may name it.

    A `demo` connection belongs to a demo shop, and follows it to whichever port it opens on.
    With `html_404`, its shop answers with a page of HTML or text for what it does not have.
    """

    name = models.CharField(max_length=100, unique=True)
    base_url = models.CharField(max_length=500)
    header = models.CharField(max_length=100, default="Authorization")
    credential = models.TextField(blank=True)
    html_404 = models.BooleanField(default=False)
    demo = models.BooleanField(default=False)
    restricted = models.BooleanField(default=False)
    agents = models.ManyToManyField(Agent, related_name="+")

    def __str__(self) -> str:
        return self.name


class ApiKey(models.Model):
    """Only the key's SHA-256 is kept, and its first characters, by which people tell keys apart."""

    class Scope(models.TextChoices):
        GATE = "gate", "Call the gate"
        READ = "read", "Read versions and the trail"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=100)
    scope = models.CharField(max_length=10, choices=Scope, default=Scope.GATE)
    prefix = models.CharField(max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"
