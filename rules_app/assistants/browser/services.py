"""Changing an agent's origins and secrets. Each change is recorded, but never a secret's value."""

import re
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urlsplit

import httpx2
from django.db import transaction

from audit_app.recording.events import Change, record_change
from rules_app import engine
from rules_app.errors import Refused
from rules_app.examples.web_shop.shop import WebShop
from rules_app.models import Agent, BrowserOrigin, BrowserSecret
from rules_app.models.encryption import decrypt, encrypt

from .allowlist import Allowlist, Secret, origin_of

SHORTEST_SECRET, LONGEST_SECRET = 4, 500


def allowlist_of(agent_id: int) -> Allowlist:
    return Allowlist(
        frozenset(BrowserOrigin.objects.filter(agent=agent_id).values_list("origin", flat=True)),
        {
            secret.name: Secret(decrypt(secret.encrypted), frozenset(secret.origins.split()))
            for secret in BrowserSecret.objects.filter(agent=agent_id)
        },
    )


def check_origin(text: str) -> str:
    text, origin = text.strip(), ""
    if re.fullmatch(r"(?i)https?://(\[[0-9a-f:]+\]|[\w.-]{1,253})(:[1-9][0-9]{0,4})?/?", text):
        with suppress(httpx2.InvalidURL, ValueError):
            origin = origin_of(str(httpx2.URL(text)))
    if not 0 < len(origin) <= 300:
        raise Refused(
            f"{engine.quote(text)} is not an origin. Write one like https://shop.example.com, "
            "with a port if it needs one, and no path or wildcard."
        )
    return origin


@transaction.atomic
def allow_origin(*, actor: str, agent: Agent, origin: str, demo: bool = False) -> None:
    origin = check_origin(origin)
    if agent.origins.get_or_create(origin=origin, defaults={"demo": demo})[1]:
        _record(actor, agent, f"Let the browser reach {origin}", Change("origin", None, origin))


@transaction.atomic
def remove_origin(*, actor: str, agent: Agent, origin: str) -> None:
    if agent.origins.filter(origin=origin).delete()[0]:
        _record(actor, agent, f"Stopped the browser reaching {origin}", Change("origin", origin, None))


@transaction.atomic
def save_secret(*, actor: str, agent: Agent, name: str, value: str, origins: Collection[str]) -> None:
    """Stores a secret. Its value is always required, so a stored value cannot be moved to another origin."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,49}", name):
        raise Refused(f"{engine.quote(name)} cannot name a secret. Start with a letter; use digits, - and _.")
    is_too_short = len("".join(value.split())) < SHORTEST_SECRET
    if is_too_short or len(value) > LONGEST_SECRET or not value.isprintable():
        raise Refused(f"A secret must be one line of {SHORTEST_SECRET} to {LONGEST_SECRET} characters.")
    if not origins or not set(origins) <= set(agent.origins.values_list("origin", flat=True)):
        raise Refused("Choose at least one allowed origin at which the secret may be typed.")
    before = agent.secrets.filter(name=name).first()
    stored = {"origins": "\n".join(sorted(origins)), "encrypted": encrypt(value)}
    agent.secrets.update_or_create(name=name, defaults=stored)
    change = Change("typed at", before.origins.split() if before else None, sorted(origins))
    _record(actor, agent, f"{'Replaced' if before else 'Stored'} the browser's secret {name}", change)


@transaction.atomic
def delete_secret(*, actor: str, agent: Agent, name: str) -> None:
    if secret := agent.secrets.filter(name=name).first():
        change = Change("typed at", secret.origins.split(), None)
        _record(actor, agent, f"Deleted the browser's secret {name}", change)
        secret.delete()


def _record(actor: str, agent: Agent, summary: str, change: Change) -> None:
    record_change(actor=actor, agent=agent.slug, summary=summary, changes=[change])


def open_web_shop(*, actor: str, agent: Agent, is_new: bool) -> WebShop | None:
    """Starts the example's shop and allows its origin, unless someone has removed that origin."""
    listed = agent.origins.filter(demo=True).first()
    if not listed and not is_new:
        return None
    try:
        shop = WebShop(urlsplit(listed.origin).port or 0 if listed else 0)
    except OSError:
        shop = WebShop()
    if listed and listed.origin != shop.url:
        remove_origin(actor=actor, agent=agent, origin=listed.origin)
    allow_origin(actor=actor, agent=agent, origin=shop.url, demo=True)
    return shop
