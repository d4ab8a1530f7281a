"""Every change to users, roles and sessions. Changes to users and roles are recorded."""

import secrets
from collections.abc import Collection
from datetime import timedelta
from typing import Any

from axes.utils import reset
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.base import SessionBase
from django.contrib.sessions.models import Session
from django.db import transaction

from audit_app.recording.events import Change, record_change
from console.models import Membership, User
from rules_app.errors import Refused
from rules_app.models import Agent

_RECORDED = ("username", "email", "is_superuser", "creates_agents", "is_active")


@transaction.atomic
def create_user(
    *, actor: str, username: str, email: str = "", is_superuser: bool = False, creates_agents: bool = False
) -> str:
    """Create a user and return their generated password, which cannot be read again."""
    password = secrets.token_urlsafe(15)
    user = User.objects.create_user(
        username, email, password, is_superuser=is_superuser, creates_agents=creates_agents
    )
    change = Change("user", None, _recorded_fields(user))
    record_change(actor=actor, summary=f"Added the user {username}", changes=[change])
    return password


@transaction.atomic
def update_user(
    *, actor: str, user_id: int, email: str, is_superuser: bool, is_active: bool, creates_agents: bool = False
) -> None:
    administrators = list(User.objects.select_for_update().filter(is_superuser=True, is_active=True))
    user = User.objects.get(pk=user_id)
    if administrators == [user] and not (is_superuser and is_active):
        raise Refused("This is the only site administrator. Make someone else one first.")
    before = _recorded_fields(user)
    user.email, user.is_superuser, user.is_active = email, is_superuser, is_active
    user.creates_agents = creates_agents
    user.save(update_fields=_RECORDED)
    # Also on reactivation, because an earlier release or an operator's SQL may have left sessions behind.
    if before["is_active"] != is_active:
        end_sessions(user)
    if before != _recorded_fields(user):
        change = Change("user", before, _recorded_fields(user))
        record_change(actor=actor, summary=f"Changed the user {user.username}", changes=[change])


@transaction.atomic
def set_password(*, actor: str, user: User, password: str | None = None) -> str:
    """Set the given password or a generated one. This ends the user's sessions and lifts any lockout."""
    if user.identity:
        raise Refused(f"{user.username} uses single sign-on, so they cannot have a password.")
    password = password or secrets.token_urlsafe(15)
    user.set_password(password)
    user.save(update_fields=["password"])
    reset(username=user.username)
    record_change(actor=actor, summary=f"Set a new password for {user.username}")
    return password


@transaction.atomic
def set_roles(*, actor: str, agent: Agent, user: User, roles: Collection[str]) -> None:
    memberships = Membership.objects.filter(agent=agent, user=user)
    before = sorted(memberships.values_list("role", flat=True))
    if before == sorted(roles):
        return
    memberships.delete()
    Membership.objects.bulk_create(Membership(agent=agent, user=user, role=role) for role in roles)
    summary, change = f"Changed the roles of {user.username}", Change("roles", before, sorted(roles))
    record_change(actor=actor, agent=agent.slug, summary=summary, changes=[change])


def _recorded_fields(user: User) -> dict[str, Any]:
    return {name: getattr(user, name) for name in _RECORDED}


def limit_session(session: SessionBase) -> None:
    """At sign-in, fix the session's expiry and delete expired sessions.

    Django would count a session's age from its last change, and never delete it.
    """
    session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
    session.clear_expired()


def end_sessions(user: User) -> None:
    """Delete a user's sessions. Django only ignores an inactive user's, so reactivation would revive them."""
    sessions = Session.objects.iterator()
    keys = [session.pk for session in sessions if session.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=keys).delete()
