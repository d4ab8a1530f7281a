"""People, and their roles on agents."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models

from rules_app.models import Agent


class User(AbstractUser):
    """A person who can sign in. A superuser administers the whole site, and has every role on every agent.

    `identity` is the OpenID Connect issuer and subject of someone who uses single sign-on. Someone who
    `creates_agents` becomes the administrator of each one that they create.
    """

    identity = models.TextField(blank=True)
    creates_agents = models.BooleanField(default=False)

    class Meta(AbstractUser.Meta):
        constraints = [
            models.UniqueConstraint(
                fields=["identity"], condition=~models.Q(identity=""), name="one_user_per_identity"
            )
        ]

    @cached_property
    def roles_by_agent(self) -> dict[str, set[str]]:
        roles: dict[str, set[str]] = {}
        for slug, role in self.memberships.values_list("agent__slug", "role"):
            roles.setdefault(slug, set()).add(role)
        return roles

    def agents_with(self, permission: str) -> list[str]:
        """The slugs of the agents on which this user has a permission."""
        slugs: Iterable[Any] = (
            Agent.objects.values_list("slug", flat=True) if self.is_superuser else self.roles_by_agent
        )
        return sorted(slug for slug in slugs if self.has_perm(permission, slug))


class Membership(models.Model):
    class Role(models.TextChoices):
        VIEWER = "viewer"
        AUTHOR = "author"
        REVIEWER = "reviewer"
        APPROVER = "approver"
        ADMINISTRATOR = "administrator"

    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "agent", "role"], name="one_of_each_role")]


class KnownKey(models.Model):
    """The hash of a secret key that this database has been written with. The oldest has the lowest id."""

    fingerprint = models.CharField(max_length=64, unique=True)


class Submission(models.Model):
    """A submitted form, kept to detect repeats.

    `answer` is empty until the form has been handled, and is encrypted with a key derived from the form's
    content.
    """

    fingerprint = models.CharField(max_length=64, primary_key=True)
    answer = models.TextField(blank=True)
    at = models.DateTimeField(db_index=True)
