"""How Interlock reaches other systems, and how callers reach it."""

from contextlib import suppress

from django.conf import settings
from django.db import models

from .agents import Agent
from .encryption import WrongKey, decrypt


class Connection(models.Model):
    """The address and credential of another system. `credential` is the encrypted value of `header`.

    `headers` is an encrypted map of further headers. With a `token_url`, it signs in by OAuth2 client
    credentials, and `client_secret` is encrypted. `post_lookups` lets lookups POST to it.

    Any agent may use it unless it is `restricted`. A `demo` connection follows its demo shop when the port
    changes. `html_404` means that the system answers "not found" with a page of HTML or text.
    """

    name = models.CharField(max_length=100, unique=True)
    base_url = models.CharField(max_length=500)
    header = models.CharField(max_length=100, default="Authorization")
    credential = models.TextField(blank=True)
    headers = models.TextField(blank=True)
    token_url = models.CharField(max_length=500, blank=True)
    client_id = models.CharField(max_length=500, blank=True)
    client_secret = models.TextField(blank=True)
    scope = models.CharField(max_length=1000, blank=True)
    audience = models.CharField(max_length=500, blank=True)
    secret_in_body = models.BooleanField(default=False)
    post_lookups = models.BooleanField(default=False)
    html_404 = models.BooleanField(default=False)
    demo = models.BooleanField(default=False)
    restricted = models.BooleanField(default=False)
    agents = models.ManyToManyField(Agent, related_name="+")

    def __str__(self) -> str:
        return self.name

    @property
    def more_headers(self) -> dict[str, str]:
        """Raises `WrongKey`."""
        return dict(decrypt(self.headers)) if self.headers else {}

    @property
    def header_names(self) -> list[str]:
        with suppress(WrongKey):
            return list(self.more_headers)
        return []


class ApiKey(models.Model):
    """A key to the API. Only its SHA-256 is stored, and its first characters, to tell keys apart by.

    The `authors` of a `draft` key count as editors of the drafts that it makes, so they cannot approve them.
    """

    class Scope(models.TextChoices):
        GATE = "gate", "Call the gate"
        READ = "read", "Read versions and the trail"
        DRAFT = "draft", "Pull rules and push drafts"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=100)
    scope = models.CharField(max_length=10, choices=Scope, default=Scope.GATE)
    prefix = models.CharField(max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    authors = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    created_by = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"
