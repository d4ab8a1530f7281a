"""Testing a connection with one request that has no effect."""

import re
from collections.abc import Iterator

import httpx2
from django.conf import settings

from rules_app import engine
from rules_app.integrations.checks import UNREADABLE_SECRET, Check, answered
from rules_app.models import Agent, Connection
from rules_app.models.encryption import WrongKey
from rules_app.store.versions import rulebook_of

from .lookups import is_page
from .transport import Answer, Failure, exchange, prepare

_MADE_UP_ID = "0"


def check_connection(connection: Connection) -> Check:
    """Reads what a live lookup reads, for a made-up id, or else the connection's own address.

    An action may be a GET too. So if one is sent to that address, only the server as a whole is asked.
    """
    catalogs, name = list(_catalogs_in_use(connection)), connection.name
    lookup = next(_lookup_paths(name, catalogs), "")
    is_off_limits = not lookup and _has_action_at_address(name, catalogs)
    try:
        request = prepare(connection, "OPTIONS" if is_off_limits else "GET", lookup)
    except WrongKey:
        return Check(False, f"The connection {name} was not tested, because {UNREADABLE_SECRET}.")
    except httpx2.InvalidURL:
        return Check(False, f"The connection {name} was not tested, because a lookup's path is not valid.")
    if is_off_limits:
        request.extensions["target"] = b"*"
    seconds, limit = settings.INTERLOCK_LOOKUP_SECONDS, settings.INTERLOCK_LOOKUP_BYTES
    [answer] = exchange([request], seconds=seconds, limit=limit)
    if isinstance(answer, Failure):
        return Check(False, f"The connection {name} {answer.in_full}.")
    worked, words = (None, _ONLY_REACHED) if is_off_limits else _judged(answer, connection, bool(lookup))
    asked = "" if is_off_limits else f" The test read {request.url.copy_with(query=None)}."
    return Check(worked, f"The connection {name} {words}.{asked}")


_ONLY_REACHED = (
    "was reached. An action is sent to its address, so the test read nothing there, "
    "and does not show whether a credential is accepted"
)


def _judged(answer: Answer, connection: Connection, is_lookup: bool) -> tuple[bool | None, str]:
    status, signs_in = answer.status, connection.token_url or connection.credential or connection.headers
    credential = "the OAuth2 token that Interlock got" if connection.token_url else "the credential"
    if status in (401, 403):
        why = f"refused {credential}" if signs_in else "wants a credential, and none is stored"
        return False, f"was reached, but {why} (status {status})"
    works = "works: it answered" + f", and did not refuse {credential}" * bool(signs_in)
    if 200 <= status < 300:
        if is_page(answer):
            return None, "answered with a web page or text, and not JSON. Check that the address is the API's"
        return True, works
    if status == 404 and is_lookup:
        if is_page(answer) and not connection.html_404:
            return False, "answered a lookup with a 404 page, as a proxy or a wrong address does"
        return True, f"{works}. It found nothing for a made-up id, as expected"
    if status in (400, 404, 405, 422):
        usual = "for a made-up id" if is_lookup else "for an API's base address"
        return None, (
            f"was reached, and {answered(status)}. That is common {usual}, "
            "but does not show that the path and any credential are right"
        )
    return False, f"was reached, but {answered(status)}"


def _catalogs_in_use(connection: Connection) -> Iterator[engine.Catalog]:
    agents = connection.agents if connection.restricted else Agent.objects
    for agent in agents.select_related("live", "canary__version").order_by("pk"):
        for version in filter(None, (agent.live, agent.canary.version if agent.canary else None)):
            yield rulebook_of(version).catalog


def _lookup_paths(name: str, catalogs: list[engine.Catalog]) -> Iterator[str]:
    for catalog in catalogs:
        for spec in (lookup.spec for lookup in catalog.lookups.values()):
            if spec.connection == name and spec.get:
                yield re.sub(r"\{[^{}]*\}", _MADE_UP_ID, spec.get)


def _has_action_at_address(name: str, catalogs: list[engine.Catalog]) -> bool:
    runs = (action.spec.run for catalog in catalogs for action in catalog.actions.values())
    paths = (path for run in runs if run and run.connection == name for path in run.paths.values())
    return any(not path.partition("?")[0].strip("/") for path in paths)
