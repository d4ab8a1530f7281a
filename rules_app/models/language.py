"""Model providers, and evaluations of understanding."""

from django.db import models

from .agents import Version


class Provider(models.Model):
    """An OpenAI-compatible endpoint. `api_key` is encrypted. Lower positions are tried first."""

    name = models.CharField(max_length=100, unique=True)
    base_url = models.CharField(max_length=500)
    model = models.CharField(max_length=200)
    api_key = models.TextField(blank=True)
    retention = models.TextField()
    enabled = models.BooleanField(default=True)
    position = models.PositiveIntegerField()

    class Meta:
        ordering = ["position", "pk"]

    def __str__(self) -> str:
        return self.name


class Evaluation(models.Model):
    """`rulebook` is the version's document at the start, since a draft may change while this runs.

    With no `provider`, the built-in classifier is measured.
    """

    version = models.ForeignKey(Version, models.CASCADE, related_name="evaluations")
    rulebook = models.TextField()
    provider = models.CharField(max_length=100, blank=True)
    created_by = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)
    stopped = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"evaluation {self.pk}"


class EvaluatedMessage(models.Model):
    """An empty `expected` or `understood` means none of the intents."""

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
