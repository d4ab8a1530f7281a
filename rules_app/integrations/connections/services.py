"""Changes to connections. Each change is recorded, but a credential never is."""

import re
from collections.abc import Collection
from typing import Any

import httpx2
from django.db import IntegrityError, transaction
from django.db.models import Q

from audit_app.recording.events import Change, record_change
from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Agent, Connection
from rules_app.models.encryption import encrypt
from rules_app.store.versions import rulebook_of

from .built_in import BROWSER

_RESERVED_HEADERS = (
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "accept-encoding",
    "idempotency-key",
)


@transaction.atomic
def save_connection(
    *,
    actor: str,
    connection: Connection,
    base_url: str,
    header: str = "Authorization",
    credential: str | None = None,
    agents: Collection[Agent] = (),
    html_404: bool = False,
) -> Connection:
    """Saves a connection. A `credential` of None keeps the stored one, unless the host changes.

    A stored credential is never sent to a new host: it must be entered again.
    """
    before = _for_the_record(connection) if connection.pk else None
    base_url = check_url(base_url)
    if credential is None and connection.credential and origin_of(base_url) != origin_of(connection.base_url):
        raise Refused("The host has changed. Enter the credential again, or remove it.")
    if not re.fullmatch(r"[\w.-]{1,100}", connection.name):
        raise Refused(
            f"{engine.quote(connection.name)} cannot name a connection; use letters, digits, - and _."
        )
    if connection.name == BROWSER:
        raise Refused(f"The connection {BROWSER} is built in. Choose another name.")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", header) or header.lower() in _RESERVED_HEADERS:
        raise Refused(
            f"{engine.quote(header)} cannot carry a credential; use a header such as Authorization."
        )
    if credential and not re.fullmatch(r"[!-~]([ -~]*[!-~])?", credential):
        raise Refused("A credential is one line of printable ASCII characters.")
    connection.demo &= base_url == connection.base_url
    connection.base_url, connection.header, connection.restricted = base_url, header, bool(agents)
    connection.html_404 = html_404
    if credential is not None:
        connection.credential = encrypt(credential) if credential else ""
    try:
        connection.save()
    except IntegrityError:
        raise Refused(f"There is already a connection named {connection.name}.") from None
    connection.agents.set(agents)
    after = _for_the_record(connection) | ({"credential": "replaced"} if before and credential else {})
    if before != after:
        summary = f"{'Changed' if before else 'Added'} the connection {connection.name}"
        record_change(actor=actor, summary=summary, changes=[Change("connection", before, after)])
    return connection


def point_connection(
    *,
    actor: str,
    name: str,
    base_url: str,
    header: str | None = None,
    credential: str | None = None,
    html_404: bool | None = None,
) -> Connection:
    """Adds a connection, or changes the address of the one with this name and keeps the rest."""
    connection = Connection.objects.filter(name=name).first() or Connection(name=name)
    return save_connection(
        actor=actor,
        connection=connection,
        base_url=base_url,
        header=header or connection.header,
        credential=credential,
        agents=list(connection.agents.all()) if connection.pk else [],
        html_404=connection.html_404 if html_404 is None else html_404,
    )


@transaction.atomic
def delete_connection(*, actor: str, connection: Connection) -> None:
    users = tuple(
        f"{agent.name}, {version}"
        for agent in Agent.objects.select_related("live", "canary__version")
        for version in (agent.live, agent.canary and agent.canary.version)
        if version and connection.name in connections_named(rulebook_of(version).catalog)
    )
    if users:
        raise Refused(f"The connection {connection.name} is in use by:", users)
    change = Change("connection", _for_the_record(connection), None)
    record_change(actor=actor, summary=f"Deleted the connection {connection.name}", changes=[change])
    connection.delete()


def connections_named(catalog: engine.Catalog) -> set[str]:
    runs = [action.spec.run for action in catalog.actions.values() if action.spec.run]
    lookups = [lookup.spec for lookup in catalog.lookups.values()]
    return ({run.connection for run in runs} | {lookup.connection for lookup in lookups}) - {"", BROWSER}


def connections_for(agent: Agent) -> dict[str, Connection]:
    usable = Connection.objects.filter(Q(restricted=False) | Q(agents=agent)).order_by("name")
    return {connection.name: connection for connection in usable}


def check_url(text: str) -> str:
    try:
        url = httpx2.URL(text.strip())
        valid = url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 65536
    except (httpx2.InvalidURL, ValueError):
        valid = False
    if not valid or re.search(r"[\s?#\\]", text.strip()) or len(str(url)) > 500:
        raise Refused("The address must look like https://shop.example.com/api, with no query or fragment.")
    if url.userinfo:
        raise Refused("Keep the user and password out of the address; give them as the credential.")
    return str(url).rstrip("/")


def origin_of(text: str) -> tuple[str, str, int | None]:
    url = httpx2.URL(text)
    return url.scheme, url.host, url.port


def _for_the_record(connection: Connection) -> dict[str, Any]:
    return {
        "address": connection.base_url,
        "header": connection.header,
        "credential": "set" if connection.credential else "none",
        "agents": sorted(agent.slug for agent in connection.agents.all()) if connection.restricted else "all",
        "a 404 page means": "not found" if connection.html_404 else "unavailable",
    }
