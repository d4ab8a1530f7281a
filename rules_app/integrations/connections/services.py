"""Changes to connections. Each change is recorded, but a secret never is."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import httpx2
from django.db import IntegrityError, transaction

from audit_app import sql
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
MAX_HEADERS = 20


@dataclass(frozen=True)
class OAuth:
    """The settings for OAuth2 client credentials. A `client_secret` of None keeps the stored one."""

    token_url: str = ""
    client_id: str = ""
    client_secret: str | None = field(default=None, repr=False)
    scope: str = ""
    audience: str = ""
    secret_in_body: bool = False

    @classmethod
    def of(cls, stored: Connection) -> "OAuth":
        return cls(
            stored.token_url, stored.client_id, None, stored.scope, stored.audience, stored.secret_in_body
        )


@transaction.atomic
def save_connection(
    *,
    actor: str,
    connection: Connection,
    base_url: str,
    header: str = "Authorization",
    credential: str | None = None,
    headers: Sequence[tuple[str, str]] = (),
    oauth: OAuth | None = None,
    agents: Collection[Agent] = (),
    html_404: bool = False,
    post_lookups: bool = False,
) -> Connection:
    """Saves a connection. A `credential` or `oauth` of None keeps what is stored.

    `headers` are the further headers to set, or to remove if the value is empty. A stored secret is never
    sent to a new host: it must be entered again.
    """
    before = _for_the_record(connection) if connection.pk else None
    base_url = check_url(base_url)
    has_moved = bool(connection.pk) and origin_of(base_url) != origin_of(connection.base_url)
    if credential is None and connection.credential and has_moved:
        raise Refused("The host has changed. Enter the credential again, or remove it.")
    if not re.fullmatch(r"[\w.-]{1,100}", connection.name):
        raise Refused(
            f"{engine.quote(connection.name)} cannot name a connection; use letters, digits, - and _."
        )
    if connection.name == BROWSER:
        raise Refused(f"The connection {BROWSER} is built in. Choose another name.")
    if not _is_header(header):
        raise Refused(
            f"{engine.quote(header)} cannot carry a credential; use a header such as Authorization."
        )
    _check_line("A credential", credential)
    more = _merged_headers(connection, headers, has_moved)
    oauth = _checked_oauth(connection, oauth or OAuth.of(connection), has_moved)
    has_credential = bool(connection.credential if credential is None else credential)
    _check_set_once([*more, *[header] * has_credential], oauth)
    connection.demo &= base_url == connection.base_url
    connection.base_url, connection.header, connection.restricted = base_url, header, bool(agents)
    connection.html_404, connection.post_lookups = html_404, post_lookups
    connection.headers = encrypt(more) if more else ""
    vars(connection).update(
        asdict(oauth) | {"client_secret": _stored(connection.client_secret, oauth.client_secret)}
    )
    connection.credential = _stored(connection.credential, credential)
    try:
        connection.save()
    except IntegrityError:
        raise Refused(f"There is already a connection named {connection.name}.") from None
    connection.agents.set(agents)
    after = _for_the_record(connection)
    if before:
        after |= {"credential": "replaced"} if credential else {}
        after |= {"client secret": "replaced"} if oauth.client_secret else {}
        after |= {"headers set": names} if (names := [name for name, value in headers if value]) else {}
    if before != after:
        summary = f"{'Changed' if before else 'Added'} the connection {connection.name}"
        record_change(actor=actor, summary=summary, changes=[Change("connection", before, after)])
    return connection


def _stored(old: str, new: str | None) -> str:
    return old if new is None else encrypt(new) if new else ""


def _is_header(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9_-]{1,100}", name)) and name.lower() not in _RESERVED_HEADERS


def _check_line(what: str, text: str | None) -> None:
    if text and not re.fullmatch(r"[!-~]([ -~]*[!-~])?", text):
        raise Refused(f"{what} is one line of printable ASCII characters.")


def _merged_headers(
    connection: Connection, changes: Sequence[tuple[str, str]], has_moved: bool
) -> dict[str, str]:
    stored = connection.more_headers if connection.header_names else {}
    changed = {name.lower() for name, _ in changes}
    kept = {name: value for name, value in stored.items() if name.lower() not in changed}
    if kept and has_moved:
        raise Refused(f"The host has changed. Enter these headers again, or remove them: {', '.join(kept)}.")
    for name, value in changes:
        # A name that is not one may be a secret in the wrong box, so it is not repeated.
        if not _is_header(name):
            raise Refused(
                f"Interlock sets the header {name} itself."
                if name.lower() in _RESERVED_HEADERS
                else "A header's name has only letters, digits, - and _."
            )
        if not value and name.lower() not in map(str.lower, stored):
            raise Refused(f"There is no header {name} to remove.")
        _check_line(f"The value of {name}", value)
    added = [(name, value) for name, value in changes if value]
    _check_set_once([name for name, _ in added], OAuth())
    if len(kept) + len(added) > MAX_HEADERS:
        raise Refused(f"A connection takes up to {MAX_HEADERS} further headers.")
    return kept | dict(added)


def _check_set_once(names: Sequence[str], oauth: OAuth) -> None:
    lowered = [name.lower() for name in names]
    if oauth.token_url and "authorization" in lowered:
        raise Refused(
            "OAuth2 sends its token as Authorization. Remove the credential or header of that name."
        )
    for name in names:
        if lowered.count(name.lower()) > 1:
            raise Refused(f"The header {name} is given twice.")


def _checked_oauth(connection: Connection, oauth: OAuth, has_moved: bool) -> OAuth:
    if not oauth.token_url:
        if oauth.client_secret or (
            not connection.token_url and oauth != OAuth(client_secret=oauth.client_secret)
        ):
            raise Refused("OAuth2 needs the address from which to get a token.")
        return OAuth(client_secret="")
    address, mark, query = oauth.token_url.strip().partition("?")
    if not re.fullmatch(r"[\w.~%&=+-]*", query, re.ASCII) or "secret" in query.lower():
        raise Refused("The token address may have only a plain query, with no secret in it.")
    try:
        # A token endpoint's last slash matters, unlike that of a base address.
        token_url = check_url(address) + "/" * address.endswith("/") + mark + query
    except Refused:
        raise Refused("The token address must look like https://login.example.com/oauth/token.") from None
    if not oauth.client_id or not (
        connection.client_secret if oauth.client_secret is None else oauth.client_secret
    ):
        raise Refused("OAuth2 needs a client ID and a client secret.")
    if oauth.client_secret is None and (has_moved or origin_of(token_url) != origin_of(connection.token_url)):
        raise Refused("The host has changed. Enter the client secret again, or turn OAuth2 off.")
    oauth = replace(oauth, token_url=token_url, scope=" ".join(oauth.scope.split()))
    _check_line("A client secret", oauth.client_secret)
    for name in ("token_url", "client_id", "scope", "audience"):
        what, most = f"The {name.replace('_', ' ')}", getattr(Connection, name).field.max_length
        _check_line(what, getattr(oauth, name))
        if len(getattr(oauth, name)) > most:
            raise Refused(f"{what} is longer than {most:,} characters.")
    return oauth


def point_connection(
    *,
    actor: str,
    name: str,
    base_url: str,
    header: str | None = None,
    credential: str | None = None,
    headers: Sequence[tuple[str, str]] = (),
    oauth: Mapping[str, Any] | None = None,
    html_404: bool | None = None,
    post_lookups: bool | None = None,
) -> Connection:
    """Adds a connection, or changes the address of the one with this name and keeps the rest.

    `oauth` has the fields of `OAuth` to change.
    """
    connection = Connection.objects.filter(name=name).first() or Connection(name=name)
    return save_connection(
        actor=actor,
        connection=connection,
        base_url=base_url,
        header=header or connection.header,
        credential=credential,
        headers=headers,
        oauth=replace(OAuth.of(connection), **oauth or {}),
        agents=list(connection.agents.all()) if connection.pk else [],
        html_404=connection.html_404 if html_404 is None else html_404,
        post_lookups=connection.post_lookups if post_lookups is None else post_lookups,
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
    """The connections that the agent may use, in order of name. Every decision with a lookup reads them."""
    every = sorted(sql.select(Connection), key=lambda connection: connection.name)
    grants = sql.select(Connection.agents.through, agent=agent.pk) if any(c.restricted for c in every) else []
    granted = {grant.connection_id for grant in grants}
    return {one.name: one for one in every if not one.restricted or one.pk in granted}


def posts_refused(agent: Agent, catalog: engine.Catalog) -> list[str]:
    """Says of each lookup that needs POST that its connection does not allow it, if that is so."""
    specs = {name: lookup.spec for name, lookup in catalog.lookups.items() if lookup.spec.post}
    closed = (
        {BROWSER, *(n for n, one in connections_for(agent).items() if not one.post_lookups)} if specs else ()
    )
    return [
        f"The lookup {name} needs POST, which the connection {spec.connection} does not allow for lookups."
        for name, spec in specs.items()
        if spec.connection in closed
    ]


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
    oauth = {name: value for name, value in asdict(OAuth.of(connection)).items() if name != "client_secret"}
    return {
        "address": connection.base_url,
        "header": connection.header,
        "credential": "set" if connection.credential else "none",
        "agents": sorted(agent.slug for agent in connection.agents.all()) if connection.restricted else "all",
        "a 404 page means": "not found" if connection.html_404 else "unavailable",
        "lookups may POST": connection.post_lookups,
        **({"more headers": connection.header_names} if connection.headers else {}),
        **({"OAuth2": oauth, "client secret": "set"} if connection.token_url else {}),
    }
