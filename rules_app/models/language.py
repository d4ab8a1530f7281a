"""Model providers, and evaluations of understanding."""

from django.db import models

from audit_app.models.progress import Progress

from .agents import Version


class Provider(models.Model):
    """An OpenAI-compatible endpoint. Lower positions are tried first.

    `api_key` is encrypted, and `options` is the JSON of the request options that were set.
    """

    name = models.CharField(max_length=100, unique=True)
    base_url = models.CharField(max_length=500)
    model = models.CharField(max_length=200)
    api_key = models.TextField(blank=True)
    options = models.TextField(default="{}")
    retention = models.TextField()
    enabled = models.BooleanField(default=True)
    position = models.PositiveIntegerField()

    class Meta:
        ordering = ["position", "pk"]

    def __str__(self) -> str:
        return self.name


class Evaluation(Progress):
    """A measurement of how well labelled messages are understood. Its progress counts messages.

    `rulebook` is a copy of the version's document, because a draft may be edited meanwhile. With no
    `provider`, the built-in classifier is measured.
    """

    version = models.ForeignKey(Version, models.CASCADE, related_name="evaluations")
    rulebook = models.TextField()
    provider = models.CharField(max_length=100, blank=True)

    def __str__(self) -> str:
        return f"evaluation {self.pk}"


class EvaluatedMessage(models.Model):
    """One labelled message and its result. An empty `expected` or `understood` means no intent."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="messages")
    text = models.TextField()
    expected = models.CharField(max_length=100, blank=True)
    done = models.BooleanField(default=False)
    understood = models.CharField(max_length=100, blank=True)
    answered = models.BooleanField(default=False)
    well_formed = models.BooleanField(default=False)
    right = models.BooleanField(default=False)
    problem = models.TextField(blank=True)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    reasoning_tokens = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return self.text
