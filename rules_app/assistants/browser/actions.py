"""The browser's actions, such as opening, clicking and typing.

Each one either raises `Declined` before it does anything, or runs under a `Permit`. The requests that the
permit saw then decide its status.
"""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, unquote, urldefrag, urlsplit

from audit_app.display.plurals import counted
from audit_app.recording.masks import keyed_hash
from rules_app import engine

from . import facts
from .allowlist import origin_of
from .session import Session
from .tab import NO_FILES, Declined
from .traffic import Data, Permit

CHANGED = "The element has changed since the rules judged it, so it was left alone."
LOOKS_LIKE_AN_EFFECT = (
    "Its label or address suggests that it changes something, which only an action with an effect may do."
)

_VERBS = "cancel|delete|remove|refund|unsubscribe|confirm|approve|log[ _-]?out|sign[ _-]?out"
_ACTING = rf"(?:{_VERBS})(?!(?:l?ations?|l?e?d|l?ing|rs?|s)\b|[^/?&]*(?:polic|terms|faq|help))"
_ACTING_LABEL = re.compile(rf"\W*{_ACTING}\b", re.IGNORECASE)
_ACTING_ADDRESS = re.compile(rf"(?:[/?&;]|[?&;](?:action|do|op|cmd|mode)=){_ACTING}", re.IGNORECASE)


@dataclass
class _Attempt:
    """One action in progress. `any_writes` and `only_target` are the options in its path."""

    session: Session
    params: Data
    permit: Permit
    any_writes: bool
    only_target: bool

    def given(self, name: str, kind: type) -> Any:
        value = self.params.get(name)
        if not isinstance(value, kind) or isinstance(value, bool):
            raise Declined(f"The action needs `{name}` among its parameters.")
        return value

    def looks_like_an_effect(self, url: str, label: str = "") -> bool:
        """Whether an action with no effect must not follow this link, since it seems to change something.

        `only=target` turns the check off, because it says that the rules have judged the address
        themselves.
        """
        parts = urlsplit(url)
        signs = _ACTING_LABEL.match(label) or _ACTING_ADDRESS.search(unquote(f"{parts.path}?{parts.query}"))
        return bool(signs) and not (self.permit.effect or self.only_target)


def perform(session: Session, path: str, params: Data, *, effect: bool) -> tuple[str, Data]:
    """Runs an action, and returns its status and result. `failed` means that no write was accepted."""
    parts = urlsplit(path)
    if (action := _ACTIONS.get(parts.path)) is None:
        raise Declined(engine.unknown("browser action", parts.path, _ACTIONS))
    permit, options = Permit(effect), parse_qs(parts.query)
    any_writes, only_target = options.get("writes") == ["any"], options.get("only") == ["target"]
    result = action(_Attempt(session, params, permit, any_writes, only_target)) or {}
    status, problem = _outcome(permit)
    notes = [facts.clip(note, facts.MAX_URL) for note in session.secrets.apply([problem, *permit.blocked])]
    result |= {"problem": notes[0]} if problem else {}
    for dialog in session.secrets.apply(permit.dialogs):
        text = facts.clip(dialog["text"], facts.MAX_FORM_TEXT)
        result.setdefault("dialogs", []).append(dialog | {"text": text})
    return status, result | ({"blocked": notes[1:]} if permit.blocked else {})


def _outcome(permit: Permit) -> tuple[str, str]:
    answers = list(permit.writes.values()) or list(permit.loads.values())
    if any(not status or status >= 500 or status == 408 for status in answers):
        return "unknown", "The site gave no answer, or an error."
    if not permit.writes and permit.blocked_load:
        # An effect may be a GET, which has then happened even if its redirect was blocked.
        return "unknown" if permit.effect and permit.loads else "failed", permit.blocked_load
    if answers and all(status and status >= 400 for status in answers):
        return "failed", f"The site answered with status {answers[-1]}."
    if (permit.form or permit.invalid) and not answers:
        return "failed", f"The form was not sent. {permit.invalid or 'A field may be empty or wrong.'}"
    return "succeeded", ""


def _open(attempt: _Attempt) -> None:
    session = attempt.session
    url = session.tab.call("address", attempt.given("url", str))
    if not url or not session.allowlist.allows(url):
        raise Declined("That is not a full address on an allowed origin.")
    if attempt.looks_like_an_effect(url):
        raise Declined(LOOKS_LIKE_AN_EFFECT)
    attempt.permit.leads_to = urldefrag(url).url
    with session.permitting(attempt.permit):
        session.load(url)


def _back(attempt: _Attempt) -> None:
    session = attempt.session
    history = session.tab.channel.send("Page.getNavigationHistory")
    earlier = history["entries"][: history["currentIndex"]]
    if not earlier or not session.allowlist.allows(earlier[-1]["url"]):
        if not session.close_tab():
            raise Declined("There is no earlier page.")
        return
    if session.was_loaded_by_effect(earlier[-1]["url"]):
        raise Declined("The earlier page was loaded by an effect, which loading it again might repeat.")
    with session.permitting(attempt.permit):
        session.traffic.load_expected, session.traffic.muted = True, False
        session.tab.channel.send("Page.navigateToHistoryEntry", {"entryId": earlier[-1]["id"]})


def _click(attempt: _Attempt) -> None:
    description, element = _unchanged_element(attempt)
    if element["download"] or element["role"] == "file":
        raise Declined(NO_FILES)
    navigates = element["target"] and (element["submits"] or element["role"] == "link")
    if navigates and not attempt.session.allowlist.allows(element["target"]):
        raise Declined("It leads to an origin that is not allowed.")
    if element["submits"] and element["method"] == "post":
        if not attempt.permit.effect:
            raise Declined("It posts a form, which only an action with an effect may do.")
        sends = element["sends"]
        if not attempt.session.tab.call("sendsUtf8", attempt.params["element"]):
            unreadable = {name for name, value in sends if not (name + value).isascii()}
            sends = [[name, value] for name, value in sends if name not in unreadable]
        attempt.permit.form = None if attempt.any_writes else (element["target"], sends)
    if attempt.looks_like_an_effect(element["target"] if navigates else "", element["label"]):
        if navigates:
            raise Declined(LOOKS_LIKE_AN_EFFECT)
        attempt.only_target = True
    if navigates:
        target = urldefrag(element["target"]).url
        attempt.permit.leads_to = f"{target.partition('?')[0]}?" if element["submits"] else target
    attempt.permit.invalid = element["invalid"]
    _act(attempt, "click", description, "")


def _type(attempt: _Attempt) -> None:
    description, element = _unchanged_element(attempt)
    if element["role"] != "textbox":
        raise Declined("That element takes no text.")
    if "secret" in attempt.params and attempt.params.get("text"):
        raise Declined("Give a text or a secret, not both.")
    words = _secret(attempt, element) if "secret" in attempt.params else attempt.given("text", str)
    if any(letter < " " and not (element["lines"] and letter in "\r\n\t") for letter in words):
        raise Declined("The field takes one line, and no key can be pressed. Click a button to send it.")
    attempt.permit.may_load = attempt.permit.effect
    _act(attempt, "type", description, words)


def _secret(attempt: _Attempt, element: Data) -> str:
    name, session = attempt.given("secret", str), attempt.session
    if (secret := session.allowlist.secrets.get(name)) is None:
        raise Declined(f"No secret is stored as {engine.quote(name)}.")
    if not {origin_of(url) for url in (element["url"], element["target"]) if url} <= secret.origins:
        raise Declined(f"The secret {name} is not for this page's origin, or for where its form goes.")
    session.memory.typed_secret = True
    return secret.value


def _select(attempt: _Attempt) -> None:
    description, element = _unchanged_element(attempt)
    if element["role"] != "combobox":
        raise Declined("That element is not a list to choose from.")
    attempt.permit.may_load = attempt.permit.effect
    _act(attempt, "select", description, attempt.given("option", str))


def _scroll(attempt: _Attempt) -> None:
    screen, attempt.permit.may_load = attempt.given("screen", int), False
    with attempt.session.permitting(attempt.permit):
        attempt.session.tab.call("scroll", max(1, min(screen, 10_000)))


def _read(attempt: _Attempt) -> Data:
    part = attempt.given("part", int) if "part" in attempt.params else 1
    text = attempt.session.read("whole")["text"]
    parts = max(1, math.ceil(len(text) / facts.PART_LENGTH))
    if not 1 <= part <= parts:
        raise Declined(f"The page's text has {counted(parts, 'part')}.")
    return {"parts": parts, "text": text[(part - 1) * facts.PART_LENGTH :][: facts.PART_LENGTH]}


def _unchanged_element(attempt: _Attempt) -> tuple[str, Data]:
    """The element's description, as text and as data. Declines if it has changed since the rules read it."""
    fingerprint = attempt.given("fingerprint", str)
    description = attempt.session.describe(attempt.given("element", int))
    if description is None or keyed_hash(description) != fingerprint:
        raise Declined(CHANGED)
    element = json.loads(description)
    if element["covered"] or element["disabled"]:
        raise Declined(f"The element is {'hidden or covered' if element['covered'] else 'disabled'}.")
    return description, element


def _act(attempt: _Attempt, name: str, description: str, words: str) -> None:
    with attempt.session.permitting(attempt.permit):
        attempt.session.traffic.muted = attempt.only_target
        objection = attempt.session.tab.call("act", name, attempt.params["element"], description, words)
        if objection != "" and not attempt.permit.writes:
            raise Declined(objection or CHANGED)


_ACTIONS: dict[str, Callable[[_Attempt], Data | None]] = {
    "/open": _open,
    "/click": _click,
    "/type": _type,
    "/select": _select,
    "/scroll": _scroll,
    "/read": _read,
    "/back": _back,
}
