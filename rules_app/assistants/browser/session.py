"""An open browser. Every method except `kill` must be called from the thread that started it."""

import json
import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import urldefrag

from audit_app.recording.masks import keyed_hash

from . import facts
from .allowlist import Allowlist
from .chromium import launch
from .proxy import Proxy
from .redaction import Redactor
from .tab import Declined, Tab
from .traffic import MAX_NOTES, Data, Permit, Traffic

if TYPE_CHECKING:
    from playwright.sync_api import Dialog, Page

MAX_TABS = 4
QUIET_SECONDS = 0.3
# How long to wait for a page's own fetches, since some never end.
FETCH_SECONDS = 3
NO_PAGE = "No page is open. Open an address on an allowed origin."


@dataclass
class Memory:
    """The state that is saved, so that a closed or lost browser can be rebuilt.

    `judged` is the number, label and fingerprint of the last element that the rules read. `spent` has the
    addresses that effects loaded, and `begun` has the keys of the effects that were started.
    """

    storage: Any = None
    url: str = ""
    next_number: int = 1
    judged: tuple[int, str, str] | None = None
    spent: list[str] = field(default_factory=list)
    begun: list[str] = field(default_factory=list)
    typed_secret: bool = False


class Session:
    def __init__(self, allowlist: Allowlist, memory: Memory) -> None:
        self.allowlist, self.memory, self.deadline = allowlist, memory, 0.0
        self.secrets, self.screenshot_redactor = Redactor(), Redactor()
        self._stack, self._pid = ExitStack(), 0
        self._tabs: list[Tab] = []
        self._new_pages: list[Page] = []

    def start(self) -> None:
        proxy = Proxy(lambda url: self.allowlist.allows(url))
        self._stack.callback(proxy.stop)
        browser = launch(self._stack, proxy.arguments)
        channel = browser.new_browser_cdp_session()
        processes = channel.send("SystemInfo.getProcessInfo")["processInfo"]
        self._pid = next(one["id"] for one in processes if one["type"] == "browser")
        self.traffic = Traffic(channel, lambda url: self.allowlist.allows(url))
        self.traffic.inner_frames = lambda frame: any(frame in tab.inner_frames for tab in self._tabs)
        self._context = browser.new_context(
            viewport={"width": 1280, "height": 800},
            accept_downloads=False,
            service_workers="block",
            storage_state=self.memory.storage,
        )
        self._context.on("dialog", self._answer_dialog)
        self._tabs = [Tab(self._context.new_page(), self.traffic)]
        self._context.on("page", lambda page: self._new_pages.append(page))

    def restore(self) -> None:
        """Reloads the saved page. The judged element keeps its number if it has exactly one match."""
        url, judged = self.memory.url, self.memory.judged
        if not self.allowlist.allows(url):
            return
        with self.permitting(Permit()):
            self.load(url)
        if judged and self.is_on_a_page:
            number, label, fingerprint = judged
            alike = enumerate(self.tab.call("alike", label))
            same = [position for position, seen in alike if seen and keyed_hash(seen) == fingerprint]
            if len(same) == 1:
                self.tab.call("adopt", same[0], number)

    def close(self) -> None:
        try:
            self._stack.close()
        finally:
            self._pid = 0

    def kill(self) -> None:
        """Kills a browser whose page hangs, which makes the call that is waiting on it fail."""
        if self._pid:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
            self._pid = 0

    @property
    def tab(self) -> Tab:
        self._tabs = [tab for tab in self._tabs if not tab.page.is_closed()]
        return self._tabs[-1]

    @property
    def is_on_a_page(self) -> bool:
        return self.allowlist.allows(self.tab.page.url)

    def idle(self) -> None:
        """Handles the page's requests between actions, and closes any pop-up that it opened by itself."""
        self.traffic.catch_up()
        self._handle_pop_ups(keep=False)
        self.memory.spent += self.traffic.permit.loaded
        self.traffic.permit = Permit()

    def remember(self) -> None:
        url = self.tab.page.url
        self.memory.url = "" if self.was_loaded_by_effect(url) else url
        self.memory.storage = {"cookies": self._context.cookies(), "origins": []}

    def was_loaded_by_effect(self, url: str) -> bool:
        return urldefrag(url).url in self.memory.spent

    def read(self, name: str, *arguments: Any) -> Data:
        """Calls a `page.js` function that describes the whole page. Declines unless its origin is allowed."""
        seen: Data = self.tab.call(name, *arguments)
        self.memory.next_number = seen.pop("next", self.memory.next_number)
        if not self.allowlist.allows(seen["url"]):
            raise Declined(NO_PAGE)
        hidden: Data = self.secrets.apply(seen)
        return hidden

    def view(self) -> Data:
        try:
            return facts.view(self.read("view", self.memory.next_number, facts.MAX_ELEMENTS))
        except Declined as why:
            return {"problem": str(why)}

    def describe(self, number: int) -> str | None:
        """The unredacted JSON description of an element, from which its fingerprint is made."""
        seen: str | None = self.tab.call("describe", number)
        return seen if seen and self.allowlist.allows(json.loads(seen)["url"]) else None

    def screenshot(self) -> str:
        if not self.is_on_a_page:
            return ""
        return self.tab.screenshot(self.screenshot_redactor, cover_unreadable=self.memory.typed_secret)

    def load(self, url: str) -> None:
        self.tab.channel.send("Page.navigate", {"url": url})

    def close_tab(self) -> bool:
        """Go back to the page that opened this one, if one did."""
        if is_pop_up := self.tab is not self._tabs[0]:
            self.tab.page.close()
        return is_pop_up

    @contextmanager
    def permitting(self, permit: Permit) -> Iterator[None]:
        """Runs an action under `permit`. Requests that the page made earlier are judged first, without it."""
        self.idle()
        self.traffic.permit, self.traffic.load_expected = permit, False
        try:
            yield
            self._settle(permit)
        finally:
            self.traffic.permit = Permit()
            self.memory.spent += permit.loaded

    def _settle(self, permit: Permit) -> None:
        from playwright.sync_api import Error

        traffic = self.traffic
        started = traffic.last_activity = time.monotonic()
        while (now := time.monotonic()) < self.deadline:
            unsent = permit.form and not permit.writes and not permit.blocked
            soon = (permit.fetches or unsent or traffic.load_expected) and now < started + FETCH_SECONDS
            with suppress(Error):  # The page is being replaced.
                self._handle_pop_ups(keep=permit.may_load)
                if not (soon or permit.is_waiting or now < traffic.last_activity + QUIET_SECONDS):
                    activity = traffic.last_activity
                    if not self.tab.call("isLoading") and activity == traffic.last_activity:
                        return
                self.tab.page.wait_for_timeout(50)

    def _handle_pop_ups(self, *, keep: bool) -> None:
        while self._new_pages:
            page = self._new_pages.pop(0)
            if keep and self.allowlist.allows(page.url) and len(self._tabs) < MAX_TABS:
                self._tabs.append(Tab(page, self.traffic))
            else:
                page.close()

    def _answer_dialog(self, dialog: "Dialog") -> None:
        """A page's "Are you sure?" is answered yes only for an action with an effect."""
        from playwright.sync_api import Error

        permit = self.traffic.permit
        agreed = dialog.type == "beforeunload" or (dialog.type == "confirm" and permit.effect)
        if dialog.type != "beforeunload" and len(permit.dialogs) < MAX_NOTES:
            answer = {} if dialog.type == "alert" else {"answer": "yes" if agreed else "no"}
            permit.dialogs.append({"text": dialog.message} | answer)
        with suppress(Error):
            if agreed:
                dialog.accept()
            else:
                dialog.dismiss()
