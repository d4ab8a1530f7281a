"""Requests that were referred to staff for approval, and each person's verdict."""

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from .agents import Agent
from .encryption import decrypt
from .requests import Request


class Referral(models.Model):
    """A request's entry in the inbox, made when it starts to await approval.

    `requesters` are the keyed hashes of the names of whoever asked. `told` is true once the caller has been
    given the result for the conversation.
    """

    request = models.OneToOneField(Request, models.CASCADE, primary_key=True, related_name="referral")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    action = models.CharField(max_length=100)
    rule = models.CharField(max_length=100)
    needed = models.PositiveSmallIntegerField()
    requesters = models.TextField(blank=True)
    since = models.DateTimeField(default=timezone.now)
    waiting = models.BooleanField(default=True)
    told = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["agent", "waiting", "since"], name="referrals_in_order")]

    def get_absolute_url(self) -> str:
        return reverse("inbox-request", args=[self.agent.slug, self.pk])


class Verdict(models.Model):
    """One person's approval or rejection. `encrypted` holds their explanation."""

    class Answer(models.TextChoices):
        APPROVE = "approve", "approved"
        REJECT = "reject", "rejected"

    referral = models.ForeignKey(Referral, models.CASCADE, related_name="verdicts", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    answer = models.CharField(max_length=10, choices=Answer)
    encrypted = models.TextField(db_column="sealed")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["referral", "user", "answer"], name="one_verdict_each")
        ]

    def __str__(self) -> str:
        return f"{self.user} {self.get_answer_display()} it"

    @property
    def explanation(self) -> str:
        return str(decrypt(self.encrypted))


class Ignored(models.Model):
    """One person has put a request aside. It waits for everyone else as before."""

    referral = models.ForeignKey(Referral, models.CASCADE, related_name="ignored", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["referral", "user"], name="ignored_once")]


class Submission(models.Model):
    """Links a request that was made on the request form to the person who made it."""

    request = models.OneToOneField(Request, models.CASCADE, primary_key=True, related_name="submission")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")


class Unsubscribed(models.Model):
    """A person who has turned off emails about waiting requests."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
