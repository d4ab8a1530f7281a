"""Running one command in an open browser, on that browser's thread: a view, a lookup or an action."""

import json
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar
from urllib.parse import parse_qs, unquote, urlsplit

from audit_app.recording.masks import keyed_hash
from rules_app import engine

from . import facts
from .actions import perform
from .session import Session
from .tab import Declined
from .traffic import Data

T = TypeVar("T")

logger = logging.getLogger(__name__)


@dataclass
class Command:
    """A command for a browser. It is stored encrypted, under these field names.

    `key` identifies an action, so that its effect happens only once. Screenshots hide the `sensitive`
    values.
    """

    kind: Literal["view", "lookup", "action"]
    path: str = ""
    params: Data = field(default_factory=dict)
    effect: bool = False
    key: str = ""
    sensitive: list[str] = field(default_factory=list)


@dataclass
class Response:
    """A browser's response to a command. `image` is a screenshot. It is stored under these field names."""

    status: str
    result: Any = None
    image: str = ""

    @classmethod
    def problem(cls, status: str, why: str) -> "Response":
        return cls(status, {"problem": why})


def run_command(session: Session, command: Command, seconds: float) -> Response:
    """Runs the command, and keeps some of `seconds` for reading the page afterwards."""
    session.deadline = time.monotonic() + 0.7 * seconds
    for name, secret in session.allowlist.secrets.items():
        session.secrets.add(name, secret.value)
        session.screenshot_redactor.add(name, secret.value)
    for value in command.sensitive:
        session.screenshot_redactor.add("", value)
    try:
        response = _do(session, command)
    except Declined as why:
        response = Response.problem("failed", str(why))
    if command.kind == "action":
        response.result["page"] = _or_else(session.view, {"problem": "The page could not be read."})
    if command.kind != "lookup":
        response.image = _or_else(session.screenshot, "") or _or_else(session.screenshot, "")
    _or_else(session.remember, None)
    return response


def _do(session: Session, command: Command) -> Response:
    if command.kind == "action":
        return Response(*perform(session, command.path, command.params, effect=command.effect))
    from playwright.sync_api import Error

    def look() -> Response:
        seen = session.view() if command.kind == "view" else _look_up(session, command.path)
        return Response("succeeded", seen)

    try:
        return look()
    except Error:  # The page may have been replaced just then.
        return look()


def _look_up(session: Session, path: str) -> Data | None:
    """Answers one of the browser's lookups. None of them loads a page."""
    parts = urlsplit(path)
    match parts.path.split("/")[1:]:
        case ["page"]:
            return _page(session)
        case ["elements", number]:
            return _element(session, int(number)) if number.isdecimal() and len(number) < 10 else None
        case ["address"] if given := parse_qs(parts.query).get("url"):
            url = session.tab.call("address", given[0])
            return facts.address(session.secrets.apply(url or ""), session.allowlist)
    known = "/page, /elements/{element} and /address?url={url}"
    raise Declined(f"It has no lookup {engine.quote(unquote(path))}, only {known}.")


def _page(session: Session) -> Data | None:
    if not session.is_on_a_page:
        return None
    seen = session.read("whole")
    return facts.address(seen["url"], session.allowlist) | {
        "title": facts.clip(seen["title"], facts.MAX_LABEL),
        "text": facts.clip(seen["text"], facts.PART_LENGTH),
    }


def _element(session: Session, number: int) -> Data | None:
    if (text := session.describe(number)) is None:
        return None
    seen, fingerprint = json.loads(text), keyed_hash(text)
    session.memory.judged = number, seen["label"], fingerprint
    unredacted = {key: seen[key] for key in ("role", "method")} | {"fingerprint": fingerprint}
    return facts.element(session.secrets.apply(seen), session.allowlist) | unredacted


def _or_else(work: Callable[[], T], otherwise: T) -> T:
    """Returns `otherwise` if `work` fails, so that an unreadable page cannot hide an action's outcome."""
    try:
        return work()
    except Exception as error:
        logger.warning("The browser's page could not be read: %s", type(error).__name__)
        return otherwise
