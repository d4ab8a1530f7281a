"""An open browser. Every method but `kill` must be called from the one thread that made it."""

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
from .allowlist import Fence
from .chromium import launch
from .echoes import Hider
from .proxy import Proxy
from .tab import Declined, Tab
from .traffic import MAX_NOTES, Data, Permit, Traffic

if TYPE_CHECKING:
    from playwright.sync_api import Dialog, Page

MAX_TABS = 4
QUIET_SECONDS = 0.3
# How long a page's own fetches are waited for, as some never end.
FETCH_SECONDS = 3
NO_PAGE = "No page is open. Open an address on an allowed origin."


@dataclass
class Memory:
    """What outlasts a browser.

    `judged` is the last element that the table read: its number, label and fingerprint.
    `spent` are the addresses that an effect loaded, and `begun` the keys of the effects themselves.
    """

    storage: Any = None
    url: str = ""
    next_number: int = 1
    judged: tuple[int, str, str] | None = None
    spent: list[str] = field(default_factory=list)
    begun: list[str] = field(default_factory=list)
    typed_secret: bool = False


class Session:
    def __init__(self, fence: Fence, memory: Memory) -> None:
        self.fence, self.memory, self.deadline = fence, memory, 0.0
        self.secrets, self.unseen = Hider(), Hider()
        self._stack, self._pid = ExitStack(), 0
        self._tabs: list[Tab] = []
        self._new_pages: list[Page] = []

    def start(self) -> None:
        proxy = Proxy(lambda url: self.fence.allows(url))
        self._stack.callback(proxy.stop)
        browser = launch(self._stack, proxy.arguments)
        channel = browser.new_browser_cdp_session()
        processes = channel.send("SystemInfo.getProcessInfo")["processInfo"]
        self._pid = next(one["id"] for one in processes if one["type"] == "browser")
        self.traffic = Traffic(channel, lambda url: self.fence.allows(url))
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
        """The element that was judged keeps its number only if exactly one is the same in every way."""
        url, judged = self.memory.url, self.memory.judged
        if not self.fence.allows(url):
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
        """For a page that hangs. The call that waits on it then fails."""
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
        return self.fence.allows(self.tab.page.url)

    def idle(self) -> None:
        """A page may not open another by itself."""
        self.traffic.catch_up()
        self._sort_pop_ups(keep=False)
        self.memory.spent += self.traffic.permit.loaded
        self.traffic.permit = Permit()

    def remember(self) -> None:
        url = self.tab.page.url
        self.memory.url = "" if self.is_spent(url) else url
        self.memory.storage = {"cookies": self._context.cookies(), "origins": []}

    def is_spent(self, url: str) -> bool:
        return urldefrag(url).url in self.memory.spent

    def read(self, name: str, *arguments: Any) -> Data:
        """A function of `page.js` that tells of the whole page, if that is on an allowed origin."""
        seen: Data = self.tab.call(name, *arguments)
        self.memory.next_number = seen.pop("next", self.memory.next_number)
        if not self.fence.allows(seen["url"]):
            raise Declined(NO_PAGE)
        hidden: Data = self.secrets.apply(seen)
        return hidden

    def view(self) -> Data:
        try:
            return facts.view(self.read("view", self.memory.next_number, facts.MAX_ELEMENTS))
        except Declined as why:
            return {"problem": str(why)}

    def describe(self, number: int) -> str | None:
        """An element as the text that its fingerprint is made from, with nothing hidden."""
        seen: str | None = self.tab.call("describe", number)
        return seen if seen and self.fence.allows(json.loads(seen)["url"]) else None

    def screenshot(self) -> str:
        if not self.is_on_a_page:
            return ""
        return self.tab.screenshot(self.unseen, cover_unreadable=self.memory.typed_secret)

    def load(self, url: str) -> None:
        self.tab.channel.send("Page.navigate", {"url": url})

    def close_tab(self) -> bool:
        """Go back to the page that opened this one, if one did."""
        if is_pop_up := self.tab is not self._tabs[0]:
            self.tab.page.close()
        return is_pop_up

    @contextmanager
    def permitting(self, permit: Permit) -> Iterator[None]:
        """What the page asked for before this is judged first, without the permit."""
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
        started = traffic.last_heard = time.monotonic()
        while (now := time.monotonic()) < self.deadline:
            unsent = permit.form and not permit.writes and not permit.blocked
            soon = (permit.fetches or unsent or traffic.load_expected) and now < started + FETCH_SECONDS
            with suppress(Error):  # The page is being replaced.
                self._sort_pop_ups(keep=permit.may_load)
                if not (soon or permit.is_waiting or now < traffic.last_heard + QUIET_SECONDS):
                    heard = traffic.last_heard
                    if not self.tab.call("isLoading") and heard == traffic.last_heard:
                        return
                self.tab.page.wait_for_timeout(50)

    def _sort_pop_ups(self, *, keep: bool) -> None:
        while self._new_pages:
            page = self._new_pages.pop(0)
            if keep and self.fence.allows(page.url) and len(self._tabs) < MAX_TABS:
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
