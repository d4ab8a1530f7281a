"""The browser's actions. Each raises `Declined` before it does anything, or is judged by its permit."""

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
SEEMS_TO_ACT = (
    "Its words or address say that the site acts on it, which only an action with an effect may cause."
)

_VERBS = "cancel|delete|remove|refund|unsubscribe|confirm|approve|log[ _-]?out|sign[ _-]?out"
_ACTING = rf"(?:{_VERBS})(?!(?:l?ations?|l?e?d|l?ing|rs?|s)\b|[^/?&]*(?:polic|terms|faq|help))"
_ACTING_LABEL = re.compile(rf"\W*{_ACTING}\b", re.IGNORECASE)
_ACTING_ADDRESS = re.compile(rf"(?:[/?&;]|[?&;](?:action|do|op|cmd|mode)=){_ACTING}", re.IGNORECASE)


@dataclass
class _Doing:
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

    def seems_to_act(self, url: str, label: str = "") -> bool:
        """Rules that say `only=target` have judged where it leads. Any others may let every GET through."""
        parts = urlsplit(url)
        signs = _ACTING_LABEL.match(label) or _ACTING_ADDRESS.search(unquote(f"{parts.path}?{parts.query}"))
        return bool(signs) and not (self.permit.effect or self.only_target)


def perform(session: Session, path: str, params: Data, *, effect: bool) -> tuple[str, Data]:
    """The status and the result. `failed` means that no write can have been accepted."""
    parts = urlsplit(path)
    if (action := _ACTIONS.get(parts.path)) is None:
        raise Declined(engine.unknown("browser action", parts.path, _ACTIONS))
    permit, options = Permit(effect), parse_qs(parts.query)
    any_writes, only_target = options.get("writes") == ["any"], options.get("only") == ["target"]
    result = action(_Doing(session, params, permit, any_writes, only_target)) or {}
    status, problem = _outcome(permit)
    notes = [facts.clip(note, facts.MAX_URL) for note in session.secrets.apply([problem, *permit.blocked])]
    result |= {"problem": notes[0]} if problem else {}
    for dialog in session.secrets.apply(permit.dialogs):
        result.setdefault("dialogs", []).append(
            dialog | {"text": facts.clip(dialog["text"], facts.MAX_FORM_TEXT)}
        )
    return status, result | ({"blocked": notes[1:]} if permit.blocked else {})


def _outcome(permit: Permit) -> tuple[str, str]:
    answers = list(permit.writes.values()) or list(permit.loads.values())
    if any(not status or status >= 500 or status == 408 for status in answers):
        return "unknown", "The site gave no answer, or an error."
    if not permit.writes and permit.blocked_load:
        # An effect may be a GET, which has then been had even if its redirect was blocked.
        return "unknown" if permit.effect and permit.loads else "failed", permit.blocked_load
    if answers and all(status and status >= 400 for status in answers):
        return "failed", f"The site answered with status {answers[-1]}."
    if (permit.form or permit.invalid) and not answers:
        return "failed", f"The form was not sent. {permit.invalid or 'A field may be empty or wrong.'}"
    return "succeeded", ""


def _open(doing: _Doing) -> None:
    session = doing.session
    url = session.tab.call("address", doing.given("url", str))
    if not url or not session.fence.allows(url):
        raise Declined("That is not a whole address on an allowed origin.")
    if doing.seems_to_act(url):
        raise Declined(SEEMS_TO_ACT)
    doing.permit.leads_to = urldefrag(url).url
    with session.permitting(doing.permit):
        session.load(url)


def _back(doing: _Doing) -> None:
    session = doing.session
    history = session.tab.channel.send("Page.getNavigationHistory")
    earlier = history["entries"][: history["currentIndex"]]
    if not earlier or not session.fence.allows(earlier[-1]["url"]):
        if not session.close_tab():
            raise Declined("There is no earlier page.")
        return
    if session.is_spent(earlier[-1]["url"]):
        raise Declined("The earlier page was loaded by an effect, which loading it again might repeat.")
    with session.permitting(doing.permit):
        session.traffic.load_expected, session.traffic.muted = True, False
        session.tab.channel.send("Page.navigateToHistoryEntry", {"entryId": earlier[-1]["id"]})


def _click(doing: _Doing) -> None:
    text, seen = _judged(doing)
    if seen["download"] or seen["role"] == "file":
        raise Declined(NO_FILES)
    goes = seen["target"] and (seen["submits"] or seen["role"] == "link")
    if goes and not doing.session.fence.allows(seen["target"]):
        raise Declined("It leads to an origin that is not allowed.")
    if seen["submits"] and seen["method"] == "post":
        if not doing.permit.effect:
            raise Declined("It posts a form, which only an action with an effect may do.")
        sends = seen["sends"]
        if not doing.session.tab.call("sendsUtf8", doing.params["element"]):
            unreadable = {name for name, value in sends if not (name + value).isascii()}
            sends = [[name, value] for name, value in sends if name not in unreadable]
        doing.permit.form = None if doing.any_writes else (seen["target"], sends)
    if doing.seems_to_act(seen["target"] if goes else "", seen["label"]):
        if goes:
            raise Declined(SEEMS_TO_ACT)
        doing.only_target = True
    if goes:
        target = urldefrag(seen["target"]).url
        doing.permit.leads_to = f"{target.partition('?')[0]}?" if seen["submits"] else target
    doing.permit.invalid = seen["invalid"]
    _act(doing, "click", text, "")


def _type(doing: _Doing) -> None:
    text, seen = _judged(doing)
    if seen["role"] != "textbox":
        raise Declined("That element takes no text.")
    if "secret" in doing.params and doing.params.get("text"):
        raise Declined("Give a text or a secret, not both.")
    words = _secret(doing, seen) if "secret" in doing.params else doing.given("text", str)
    if any(letter < " " and not (seen["lines"] and letter in "\r\n\t") for letter in words):
        raise Declined("The field takes one line, and no key can be pressed. Click a button to send it.")
    doing.permit.may_load = doing.permit.effect
    _act(doing, "type", text, words)


def _secret(doing: _Doing, seen: Data) -> str:
    name, session = doing.given("secret", str), doing.session
    if (secret := session.fence.secrets.get(name)) is None:
        raise Declined(f"No secret is stored as {engine.quote(name)}.")
    if not {origin_of(url) for url in (seen["url"], seen["target"]) if url} <= secret.origins:
        raise Declined(f"The secret {name} is not for this page's origin, or for where its form goes.")
    session.memory.typed_secret = True
    return secret.value


def _select(doing: _Doing) -> None:
    text, seen = _judged(doing)
    if seen["role"] != "combobox":
        raise Declined("That element is not a list to choose from.")
    doing.permit.may_load = doing.permit.effect
    _act(doing, "select", text, doing.given("option", str))


def _scroll(doing: _Doing) -> None:
    screen, doing.permit.may_load = doing.given("screen", int), False
    with doing.session.permitting(doing.permit):
        doing.session.tab.call("scroll", max(1, min(screen, 10_000)))


def _read(doing: _Doing) -> Data:
    part = doing.given("part", int) if "part" in doing.params else 1
    text = doing.session.read("whole")["text"]
    parts = max(1, math.ceil(len(text) / facts.PART_LENGTH))
    if not 1 <= part <= parts:
        raise Declined(f"The page's text has {counted(parts, 'part')}.")
    return {"parts": parts, "text": text[(part - 1) * facts.PART_LENGTH :][: facts.PART_LENGTH]}


def _judged(doing: _Doing) -> tuple[str, Data]:
    """The element, if it is still exactly what the table was told of."""
    fingerprint = doing.given("fingerprint", str)
    text = doing.session.describe(doing.given("element", int))
    if text is None or keyed_hash(text) != fingerprint:
        raise Declined(CHANGED)
    seen = json.loads(text)
    if seen["covered"] or seen["disabled"]:
        raise Declined(f"The element is {'hidden or covered' if seen['covered'] else 'disabled'}.")
    return text, seen


def _act(doing: _Doing, name: str, seen: str, words: str) -> None:
    with doing.session.permitting(doing.permit):
        doing.session.traffic.muted = doing.only_target
        objection = doing.session.tab.call("act", name, doing.params["element"], seen, words)
        if objection != "" and not doing.permit.writes:
            raise Declined(objection or CHANGED)


_ACTIONS: dict[str, Callable[[_Doing], Data | None]] = {
    "/open": _open,
    "/click": _click,
    "/type": _type,
    "/select": _select,
    "/scroll": _scroll,
    "/read": _read,
    "/back": _back,
}
