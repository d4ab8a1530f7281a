"""Signing in with OpenID Connect. Each sign-in replaces the person's roles, based on their groups."""

import logging
import re
from collections.abc import Collection
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from audit_app.recording.events import Change, record_change
from console.models import User
from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Agent

from . import identity_provider
from .identity_provider import Claims, Person
from .services import limit_session, set_roles

ACTOR = "single sign-on"
_ADDED_SCOPE = "added the scope groups"
_LISTED = 30

logger = logging.getLogger(__name__)


@login_not_required
def begin(request: HttpRequest) -> HttpResponse:
    provider = identity_provider.client()
    request.session.clear_expired()  # Anyone can create a session here, so clean up old ones.
    request.session["next"] = request.GET.get("next", "")
    return _send_to(provider, request, may_add_scope=True)


def _send_to(provider: Any, request: HttpRequest, *, may_add_scope: bool) -> HttpResponse:
    path = reverse("sso-return")
    try:
        back = settings.INTERLOCK_URL + path if settings.INTERLOCK_URL else request.build_absolute_uri(path)
        added = request.session[_ADDED_SCOPE] = may_add_scope and identity_provider.offers_groups_scope(
            provider
        )
        scope = settings.INTERLOCK_OIDC["scopes"] + " groups" * added
        response: HttpResponse = provider.authorize_redirect(request, back, scope=scope)
    except Exception as error:
        logger.exception("A single sign-on could not begin: %s", identity_provider.why_failed(error))
        return _refuse(request, "The sign-on provider could not be reached.")
    return response


@login_not_required
def finish(request: HttpRequest) -> HttpResponse:
    provider = identity_provider.client()
    # A provider may offer a scope that this client is not allowed to ask for.
    if request.session.pop(_ADDED_SCOPE, False) and request.GET.get("error") == "invalid_scope":
        return _send_to(provider, request, may_add_scope=False)
    try:
        person = identity_provider.person_returning(provider, request)
    except Exception as error:
        logger.warning("A single sign-on was not accepted: %s", identity_provider.why_failed(error))
        return _refuse(request, "The provider's answer was not accepted. Try again.")
    try:
        user = admit(person)
    except Refused as refusal:
        who = f"{engine.quote(_name_in(person.claims))} (subject {engine.quote(person.claims['sub'])})"
        logger.warning(
            "The single sign-on of %s was refused: %s", who, " ".join(refusal.details or refusal.lines)
        )
        return _refuse(request, str(refusal))
    after = request.session.pop("next", "")
    login(request, user, "console.accounts.permissions.RoleBackend")
    limit_session(request.session)
    is_local = after.startswith("/") and url_has_allowed_host_and_scheme(after, None)
    return redirect(after if is_local else "home")


def admit(person: Person) -> User:
    """Return this person's user, with updated roles. One in no mapped group loses them and is refused.

    A refusal's details are for the log.
    """
    config, claims, groups = settings.INTERLOCK_OIDC, person.claims, person.groups
    if groups is None:
        raise _groups_unknown(person)
    grants = [(slug, role) for group, slug, role in config["roles"] if group in groups]
    with transaction.atomic():
        user = User.objects.filter(identity=_identity(claims)).first()
        if user or grants:
            user = user or _new_user(claims)
            _set_grants(user, grants)
    if not user or not grants:
        why = f"INTERLOCK_OIDC_ROLES names none of their groups, which are: {_listed(groups)}."
        raise Refused("None of your groups has a role here. Ask whoever runs Interlock.", (why,))
    if not user.is_active:
        raise Refused("Your account has been deactivated.", (f"The user {user.username} is deactivated.",))
    return user


def _groups_unknown(person: Person) -> Refused:
    """The person may have too many groups to list, or none. So they are refused, but keep their roles."""
    names = ", ".join(settings.INTERLOCK_OIDC["groups_claims"])
    if person.has_too_many_groups:
        said = "You are in too many groups for the provider to list them"
        why = (
            "They are in too many groups for the token. Have the provider send only the groups that are "
            "assigned to the application, or use app roles and set INTERLOCK_OIDC_GROUPS_CLAIM=roles."
        )
    else:
        said = "The provider did not say which groups you are in"
        why = (
            f"The provider sent no usable claim named {names}. Check INTERLOCK_OIDC_GROUPS_CLAIM and "
            f"INTERLOCK_OIDC_SCOPES. It sent: {_listed(person.claims)}."
        )
        why += " An email address counts only with email_verified." * ("email" in names)
    return Refused(
        f"{said}, so you were not signed in. Ask whoever runs Interlock about the claim “{names}”.", (why,)
    )


def _listed(names: Collection[str]) -> str:
    return ", ".join([*map(engine.quote, list(names)[:_LISTED]), *["…"] * (len(names) > _LISTED)]) or "none"


def _name_in(claims: Claims) -> str:
    return str(claims.get("preferred_username") or claims.get("email") or claims["sub"])


def _identity(claims: Claims) -> str:
    return f"{claims['iss']} {claims['sub']}"


def _new_user(claims: Claims) -> User:
    """Create an account. An existing one of the same name is never reused, as a name proves no identity."""
    email = str(claims.get("email") or "")[:254]
    name = User.normalize_username(_name_in(claims))[:150]
    # The same characters as in the new-user form. With spaces, a name could pose as the command line
    # or an API key in the record.
    name = re.sub(r"[^\w.@+-]", "_", name)
    if User.objects.filter(username__iexact=name).exists():
        raise Refused(f"Another account is named {name}. Ask whoever runs Interlock.")
    user = User.objects.create_user(name, email, identity=_identity(claims))
    record_change(actor=ACTOR, summary=f"Added the user {name}")
    return user


def _set_grants(user: User, grants: list[tuple[str, str]]) -> None:
    if user.is_superuser != (administers := ("", "site") in grants):
        change = Change("site administrator", user.is_superuser, administers)
        user.is_superuser = administers
        user.save(update_fields=["is_superuser"])
        record_change(actor=ACTOR, summary=f"Changed the user {user.username}", changes=[change])
    for agent in Agent.objects.all():
        roles = {role for slug, role in grants if slug in ("*", agent.slug)}
        set_roles(actor=ACTOR, agent=agent, user=user, roles=roles)


def _refuse(request: HttpRequest, why: str) -> HttpResponse:
    messages.error(request, why)
    return redirect("sign-in")
