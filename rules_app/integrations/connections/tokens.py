"""OAuth2 access tokens, by the client credentials grant. They are kept only in a process's memory.

Everything here runs on the connections' one event loop, so threads share tokens without locks.
"""

import asyncio
import re
from dataclasses import dataclass, field
from typing import Any

import httpx2

from rules_app.outbound import TOO_LATE, Unreadable, bound_body

FETCH_SECONDS = 10
# How long a token is used if its server does not say when it expires.
ASSUMED_SECONDS = 900
MAX_ANSWER_BYTES = 100_000
# The parts of its life after which a token is renewed in the background, and is no longer sent.
_RENEW_AFTER, _DROP_AFTER = 0.75, 0.9
_HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "Interlock"}


class NoToken(Exception):
    """The message says what the token server did. It never quotes the server's own words."""


@dataclass(frozen=True)
class Grant:
    """All that a token depends on, so that a change of any setting gets a new one."""

    connection: str
    base_url: str
    token_url: str
    client_id: str
    client_secret: str = field(repr=False)
    scope: str
    audience: str
    secret_in_body: bool


@dataclass
class _Slot:
    grant: Grant
    token: str = field(default="", repr=False)
    renew_at: float = 0
    drop_at: float = 0
    fetching: "asyncio.Task[str | NoToken] | None" = None


class Tokens:
    """One token for each connection. Calls that need a new one at the same time share a single request."""

    def __init__(self, transport: httpx2.AsyncBaseTransport) -> None:
        self._transport = transport
        self._slots: dict[str, _Slot] = {}

    async def get(self, grant: Grant) -> str:
        slot, now = self._slots.get(grant.connection), asyncio.get_running_loop().time()
        if slot is None or slot.grant != grant:
            slot = self._slots[grant.connection] = _Slot(grant)
        if now >= slot.renew_at and slot.fetching is None:
            slot.fetching = asyncio.create_task(self._renew(slot))
        if now < slot.drop_at or slot.fetching is None:
            return slot.token
        # One caller's deadline must not cancel the request that others wait for.
        result = await asyncio.shield(slot.fetching)
        if isinstance(result, NoToken):
            raise NoToken(str(result))
        return result

    def forget(self, grant: Grant, token: str) -> None:
        """Drops a token that was refused, unless another call has replaced it already."""
        if (slot := self._slots.get(grant.connection)) and slot.token == token:
            slot.token, slot.renew_at, slot.drop_at = "", 0, 0

    async def _renew(self, slot: _Slot) -> str | NoToken:
        asked_at = asyncio.get_running_loop().time()
        try:
            slot.token, seconds = await _fetch(slot.grant, self._transport)
        except NoToken as failure:
            return failure
        finally:
            slot.fetching = None
        slot.renew_at, slot.drop_at = asked_at + seconds * _RENEW_AFTER, asked_at + seconds * _DROP_AFTER
        return slot.token


async def _fetch(grant: Grant, transport: httpx2.AsyncBaseTransport) -> tuple[str, float]:
    """Returns a token and the seconds that it lasts."""
    # It is slow to import, and most installations never need it.
    from authlib.integrations.httpx_client import AsyncOAuth2Client, OAuthError

    status = 0

    async def check(response: httpx2.Response) -> None:
        nonlocal status
        status = response.status_code
        bound_body(response, MAX_ANSWER_BYTES)

    # The client is not closed, since that would close the shared transport. It follows no redirect.
    client = AsyncOAuth2Client(
        grant.client_id,
        grant.client_secret,
        "client_secret_post" if grant.secret_in_body else "client_secret_basic",
        scope=grant.scope or None,
        transport=transport,
        trust_env=False,
        timeout=None,
        event_hooks={"response": [check]},
    )
    extra = {"audience": grant.audience} if grant.audience else {}
    answer: dict[str, Any] = {}
    try:
        async with asyncio.timeout(FETCH_SECONDS):
            answer = await client.fetch_token(
                grant.token_url, headers=dict(_HEADERS), grant_type="client_credentials", **extra
            )
    except OAuthError as error:
        is_code = re.fullmatch(r"(invalid|unauthorized|unsupported|access)_[a-z_]{1,20}", str(error.error))
        raise NoToken(f"refused the request{f' ({error.error})' if is_code else ''}") from None
    except TimeoutError:
        raise NoToken(TOO_LATE) from None
    except Unreadable as error:
        raise NoToken(str(error)) from None
    except (httpx2.HTTPError, OSError, ValueError, TypeError, OverflowError, RecursionError):
        if not status:
            raise NoToken("could not be reached") from None
    if not 200 <= status < 300:
        raise NoToken(f"answered with status {status}")
    token, kind = answer.get("access_token"), str(answer.get("token_type") or "bearer")
    if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token) or "bearer" not in kind.lower():
        raise NoToken("gave no bearer token")
    return token, _lifetime(answer.get("expires_in"))


def _lifetime(given: object) -> float:
    return min(float(str(given)), 86_400) if re.fullmatch(r"\d+(\.\d+)?", str(given)) else ASSUMED_SECONDS
