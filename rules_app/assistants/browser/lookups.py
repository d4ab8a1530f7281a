"""The browser's lookups. None of them loads a page."""

import json
from urllib.parse import parse_qs, unquote, urlsplit

from audit_app.recording.masks import keyed_hash
from rules_app import engine

from . import facts
from .session import Session
from .tab import Declined
from .traffic import Data


def look_up(session: Session, path: str) -> Data | None:
    parts = urlsplit(path)
    match parts.path.split("/")[1:]:
        case ["page"]:
            return _page(session)
        case ["elements", number]:
            return _element(session, int(number)) if number.isdecimal() and len(number) < 10 else None
        case ["address"] if given := parse_qs(parts.query).get("url"):
            url = session.tab.call("address", given[0])
            return facts.address(session.secrets.apply(url or ""), session.fence)
    known = "/page, /elements/{element} and /address?url={url}"
    raise Declined(f"It has no lookup {engine.quote(unquote(path))}, only {known}.")


def _page(session: Session) -> Data | None:
    if not session.is_on_a_page:
        return None
    seen = session.read("whole")
    return facts.address(seen["url"], session.fence) | {
        "title": facts.clip(seen["title"], facts.MAX_LABEL),
        "text": facts.clip(seen["text"], facts.PART_LENGTH),
    }


def _element(session: Session, number: int) -> Data | None:
    if (text := session.describe(number)) is None:
        return None
    seen, fingerprint = json.loads(text), keyed_hash(text)
    session.memory.judged = number, seen["label"], fingerprint
    ours = {key: seen[key] for key in ("role", "method")} | {"fingerprint": fingerprint}
    return facts.element(session.secrets.apply(seen), session.fence) | ours
