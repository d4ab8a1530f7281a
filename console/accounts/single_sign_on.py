"""Signing in with OpenID Connect. Each sign-in replaces the person's roles, based on their groups."""

import logging
import re
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from audit_app.recording.events import Change, record_change
from console.models import User
from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Agent

from .services import limit_session, set_roles

ACTOR = "single sign-on"

logger = logging.getLogger(__name__)


@login_not_required
def begin(request: HttpRequest) -> HttpResponse:
    provider, path = _provider(), reverse("sso-return")
    request.session.clear_expired()  # Anyone can create a session here, so clean up old ones.
    request.session["next"] = request.GET.get("next", "")
    try:
        back = settings.INTERLOCK_URL + path if settings.INTERLOCK_URL else request.build_absolute_uri(path)
        response: HttpResponse = provider.authorize_redirect(request, back)
    except Exception:
        logger.exception("The sign-on provider could not be reached")
        return _refuse(request, "The sign-on provider could not be reached.")
    return response


@login_not_required
def finish(request: HttpRequest) -> HttpResponse:
    provider, issuer = _provider(), settings.INTERLOCK_OIDC["issuer"]
    try:
        expected = {
            "iss": {"essential": True, "values": [issuer.rstrip("/"), issuer.rstrip("/") + "/"]},
            "sub": {"essential": True},
        }
        token = provider.authorize_access_token(request, claims_options=expected)
        claims = token["userinfo"]
        if _groups_in(claims) is None and "userinfo_endpoint" in provider.load_server_metadata():
            claims = _with_userinfo(claims, provider.userinfo(token=token))
    except Exception:  # The library passes on whatever its HTTP client and its JOSE parser raise.
        logger.warning("A single sign-on was not accepted", exc_info=True)
        return _refuse(request, "The provider's answer was not accepted. Try again.")
    try:
        user = admit(engine.scrub(dict(claims)))
    except Refused as refusal:
        return _refuse(request, str(refusal))
    after = request.session.pop("next", "")
    login(request, user, "console.accounts.permissions.RoleBackend")
    limit_session(request.session)
    is_local = after.startswith("/") and url_has_allowed_host_and_scheme(after, None)
    return redirect(after if is_local else "home")


def admit(claims: Mapping[str, Any]) -> User:
    """Return these claims' user, with updated roles. One in no mapped group loses them and is refused."""
    config, groups = settings.INTERLOCK_OIDC, _groups_in(claims)
    if groups is None:
        # The person may have too many groups to list, or none. So refuse the sign-in, but keep their roles.
        why = "The provider did not say which groups you are in"
        if "_claim_names" in claims or claims.get("hasgroups"):
            why = "You are in too many groups for the provider to list them"
        raise Refused(
            f"{why}, so you were not signed in. "
            f"Ask whoever runs Interlock about the claim “{config['groups_claim']}”."
        )
    grants = [(slug, role) for group, slug, role in config["roles"] if group in groups]
    with transaction.atomic():
        user = User.objects.filter(identity=_identity(claims)).first()
        if user or grants:
            user = user or _new_user(claims)
            _set_grants(user, grants)
    if not user or not grants:
        raise Refused("None of your groups has a role here. Ask whoever runs Interlock.")
    if not user.is_active:
        raise Refused("Your account has been deactivated.")
    return user


def _groups_in(claims: Mapping[str, Any]) -> list[Any] | None:
    """Return the groups, or None if the claim is absent. A dotted claim name may refer to a nested value."""
    name: str = settings.INTERLOCK_OIDC["groups_claim"]
    found: Any = claims
    for key in [name] if name in claims else name.split("."):
        found = found.get(key) if isinstance(found, Mapping) else None
    return found if isinstance(found, list) else [found] if isinstance(found, str) else None


def _with_userinfo(claims: Mapping[str, Any], userinfo: Mapping[str, Any]) -> dict[str, Any]:
    """Add the userinfo endpoint's claims. The identity still comes from the ID token."""
    if userinfo.get("sub") != claims["sub"]:
        raise ValueError("the provider's userinfo is about someone else")
    return {**claims, **userinfo, "iss": claims["iss"]}


def _provider() -> Any:
    if not (config := settings.INTERLOCK_OIDC):
        raise Http404
    from authlib.integrations.django_client import OAuth

    return OAuth().register(
        "provider",
        client_id=config["client_id"],
        client_secret=config["client_secret"],
        server_metadata_url=f"{config['issuer'].rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": config["scopes"], "code_challenge_method": "S256", "default_timeout": 10},
    )


def _identity(claims: Mapping[str, Any]) -> str:
    return f"{claims['iss']} {claims['sub']}"


def _new_user(claims: Mapping[str, Any]) -> User:
    """Create an account. An existing one of the same name is never reused, as a name proves no identity."""
    email = str(claims.get("email") or "")[:254]
    name = User.normalize_username(str(claims.get("preferred_username") or email or claims["sub"]))[:150]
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
