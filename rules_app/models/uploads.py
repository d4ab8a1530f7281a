"""Rulebook files: uploads that wait to be imported, copies of downloaded drafts, and pushes."""

from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse

from rules_app import engine

from .agents import Agent, Version
from .credentials import ApiKey


class Upload(models.Model):
    """A file that waits to be imported, seen only by its uploader. `notes` has its remarks, one a line."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="uploads")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    base = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    name = models.CharField(max_length=255)
    ending = models.CharField(max_length=255, blank=True)
    content = models.BinaryField()
    notes = models.TextField(blank=True)
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.agent.slug, self.pk])


class Download(models.Model):
    """A draft as it was when it was downloaded, to tell the file's edits from the draft's later ones.

    It has no `user` if it was pulled with a key.
    """

    mark = models.UUIDField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    base = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    document = models.TextField()
    at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mark", "user"], name="one_download_per_person")]

    @property
    def data(self) -> dict[str, Any]:
        return dict(engine.parse_json(self.document))


class Push(models.Model):
    """The file that was last pushed as a version, before any merge or edit. It is the next push's base."""

    version = models.OneToOneField(Version, models.CASCADE, related_name="+")
    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="+")
    document = models.TextField()

    @property
    def data(self) -> dict[str, Any]:
        return dict(engine.parse_json(self.document))
