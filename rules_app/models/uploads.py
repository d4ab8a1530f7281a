"""A file on its way to becoming a draft."""

from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse

from .agents import Agent, Version


class Upload(models.Model):
    """Only its uploader sees it. `notes` has one a line, from whatever made the content."""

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
