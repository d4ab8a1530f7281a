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

_RECORDED = ("username", "email", "is_superuser", "is_active")


@transaction.atomic
def create_user(*, actor: str, username: str, email: str = "", is_superuser: bool = False) -> str:
    """Returns the generated password, which is not kept."""
    password = secrets.token_urlsafe(15)
    user = User.objects.create_user(username, email, password, is_superuser=is_superuser)
    record_change(
        actor=actor, summary=f"Added the user {username}", changes=[Change("user", None, _facts(user))]
    )
    return password


@transaction.atomic
def update_user(*, actor: str, user_id: int, email: str, is_superuser: bool, is_active: bool) -> None:
    administrators = list(User.objects.select_for_update().filter(is_superuser=True, is_active=True))
    user = User.objects.get(pk=user_id)
    if administrators == [user] and not (is_superuser and is_active):
        raise Refused("This is the only site administrator. Make someone else one first.")
    before = _facts(user)
    user.email, user.is_superuser, user.is_active = email, is_superuser, is_active
    user.save(update_fields=_RECORDED)
    # On reactivation too: an earlier release, or an operator's SQL, may have left some.
    if before["is_active"] != is_active:
        end_sessions(user)
    if before != _facts(user):
        change = Change("user", before, _facts(user))
        record_change(actor=actor, summary=f"Changed the user {user.username}", changes=[change])


@transaction.atomic
def set_password(*, actor: str, user: User, password: str | None = None) -> str:
    """With no password, one is generated. The user's sessions end, and any lockout is lifted."""
    if user.identity:
        raise Refused(f"{user.username} uses single sign-on, and a password would outlast their groups.")
    password = password or secrets.token_urlsafe(15)
    user.set_password(password)
    user.save(update_fields=["password"])
    reset(username=user.username)
    record_change(actor=actor, summary=f"Set a new password for {user.username}")
    return password


@transaction.atomic
def set_roles(*, actor: str, agent: Agent, user: User, roles: Collection[str]) -> None:
    held = Membership.objects.filter(agent=agent, user=user)
    before = sorted(held.values_list("role", flat=True))
    if before == sorted(roles):
        return
    held.delete()
    Membership.objects.bulk_create(Membership(agent=agent, user=user, role=role) for role in roles)
    change = Change("roles", before, sorted(roles))
    record_change(
        actor=actor, agent=agent.slug, summary=f"Changed the roles of {user.username}", changes=[change]
    )


def _facts(user: User) -> dict[str, Any]:
    return {name: getattr(user, name) for name in _RECORDED}


def limit_session(session: SessionBase) -> None:
    """At sign-in. Django would count its age from its last change, and never remove it once it has ended."""
    session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
    session.clear_expired()


def end_sessions(user: User) -> None:
    """Django only ignores an inactive user's sessions, so they would work again on reactivation."""
    theirs = [
        one.pk for one in Session.objects.iterator() if one.get_decoded().get(SESSION_KEY) == str(user.pk)
    ]
    Session.objects.filter(pk__in=theirs).delete()
