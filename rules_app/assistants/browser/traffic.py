"""Intercepts every HTTP request from a browser's pages, frames and workers, and allows or blocks it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, urldefrag

if TYPE_CHECKING:
    from playwright.sync_api import CDPSession

Data = dict[str, Any]

MAX_NOTES = 5
_READS = ("GET", "HEAD", "OPTIONS")
_NO_NEW_PAGE = (204, 205, 301, 302, 303, 307, 308)
_MUTED = "a free action may only follow its own link or form"


@dataclass
class Permit:
    """What the current action may cause, and what it has caused. Between actions, a page may only read.

    If `form` is set, the only write allowed is that form, sent to its target with the values that the rules
    judged. `leads_to` is the address of the action's link, or that of its form followed by `?`. `invalid`
    is Chromium's validation message for a field that stops the form from being sent. `writes` and `loads`
    hold each request's HTTP status: None until there is one, and 0 if there never will be.
    """

    effect: bool = False
    may_load: bool = True
    form: tuple[str, list[list[str]]] | None = None
    leads_to: str = ""
    invalid: str = ""
    writes: dict[str, int | None] = field(default_factory=dict)
    loads: dict[str, int | None] = field(default_factory=dict)
    fetches: set[str] = field(default_factory=set)
    blocked: list[str] = field(default_factory=list)
    blocked_load: str = ""
    loaded: list[str] = field(default_factory=list)
    dialogs: list[Data] = field(default_factory=list)

    @property
    def is_waiting(self) -> bool:
        return None in (*self.writes.values(), *self.loads.values())

    def note_blocked(self, note: str, *, is_load: bool) -> None:
        self.blocked_load = note if is_load else self.blocked_load
        self.blocked = list(dict.fromkeys([*self.blocked, note]))[:MAX_NOTES]

    def is_its_load(self, url: str) -> bool:
        return url == self.leads_to or (self.leads_to.endswith("?") and url.startswith(self.leads_to))

    def objection_to_write(self, request: Data, redirected_from: str | None) -> str:
        if not self.effect:
            return "only an action with an effect may write"
        if self.form is None or redirected_from in self.writes:
            return ""
        target, values = self.form
        if self.writes or request["url"] != urldefrag(target).url:
            return "this action may only send its own form, once"
        return "" if _has_values(request, values) else "the page changed the form's values as it was sent"


class Traffic:
    """A browser's requests. Loading a document into one of `inner_frames` counts as a read, not a page
    load.

    While `muted`, the page may send nothing except the load that the action leads to. Muting outlasts the
    action, since a script may wait, and ends when another page loads.
    """

    def __init__(self, channel: "CDPSession", allows: Callable[[str], bool]) -> None:
        self._channel, self._allows = channel, allows
        self.permit, self.last_activity, self.load_expected = Permit(), 0.0, False
        self.muted = False
        self.inner_frames: Callable[[str], bool] = lambda frame: False
        channel.on("Fetch.requestPaused", self._paused)
        channel.send("Fetch.enable")

    def catch_up(self) -> None:
        """Processes pending requests. Playwright only delivers events while it is being called."""
        self._channel.send("Browser.getVersion")

    def _paused(self, event: Data) -> None:
        from playwright.sync_api import Error

        permit, key = self.permit, event["requestId"]
        command, options = "Fetch.continueRequest", dict[str, Any](requestId=key)
        if "responseStatusCode" in event or "responseErrorReason" in event:
            self.last_activity = time.monotonic()
            permit.fetches.discard(key)
            if key in permit.loads and event.get("responseStatusCode", 204) not in _NO_NEW_PAGE:
                self.muted = False
            for statuses in (permit.writes, permit.loads):
                if key in statuses:
                    statuses[key] = event.get("responseStatusCode", 0)
        elif self._is_blocked(event):
            # "Aborted" is the only reason that leaves the current page in place.
            command, options["errorReason"] = "Fetch.failRequest", "Aborted"
        else:
            options["interceptResponse"] = self._track(event)
        with suppress(Error):  # The page has been closed.
            self._channel.send(command, options)

    def _is_load(self, event: Data) -> bool:
        return event["resourceType"] == "Document" and not self.inner_frames(event["frameId"])

    def _is_blocked(self, event: Data) -> bool:
        permit, request, is_load = self.permit, event["request"], self._is_load(event)
        self.load_expected &= not is_load
        if not self._allows(request["url"]):
            why = "its origin is not allowed"
        elif request["method"] not in _READS:
            why = permit.objection_to_write(request, event.get("redirectedRequestId"))
        elif is_load and not permit.may_load:
            why = "typing, choosing and scrolling may not load a page"
        else:
            followed = event.get("redirectedRequestId") in permit.loads or permit.is_its_load(request["url"])
            why = _MUTED if self.muted and not (is_load and followed) else ""
        if why:
            note = f"{request['method']} {request['url'].partition('?')[0]} was blocked: {why}."
            permit.note_blocked(note, is_load=is_load)
        return bool(why)

    def _track(self, event: Data) -> bool:
        """Notes an allowed request, and returns whether the action must wait for its response."""
        permit, key, request = self.permit, event["requestId"], event["request"]
        is_load, is_write = self._is_load(event), request["method"] not in _READS
        if is_write:
            permit.writes[key] = None
        if is_load:
            # A new load takes the place of any that is still under way.
            permit.loads = {key: None}
            if is_write or (permit.effect and "redirectedRequestId" not in event):
                permit.loaded.append(request["url"])
        elif event["resourceType"] in ("XHR", "Fetch"):
            permit.fetches.add(key)
        elif not is_write:
            return False
        self.last_activity = time.monotonic()
        return True


def _has_values(request: Data, values: list[list[str]]) -> bool:
    """Whether a form is sent with the judged values. A script may add a field or fill an empty one."""
    headers = {name.lower(): value for name, value in request["headers"].items()}
    if not headers.get("content-type", "").startswith("application/x-www-form-urlencoded"):
        return True
    sent = parse_qs(request.get("postData", ""))
    judged: dict[str, list[str]] = {}
    for name, value in values:
        if value:
            judged.setdefault(name, []).append(value)
    return all(
        [one.split() for one in sent.get(name, [])] == [one.split() for one in texts]
        for name, texts in judged.items()
    )
