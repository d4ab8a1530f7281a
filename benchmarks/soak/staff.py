"""An approver, on the console's own pages."""

import re
import threading
import time
from urllib.parse import urlencode

from .calls import AGENT, Caller
from .shop import CountingShop

PAGES = f"/agents/{AGENT}/"
# Long enough for an idempotent action's own retries.
LEFT_ALONE = 8


class Staff:
    def __init__(self, caller: Caller, shop: CountingShop, cookies: dict[str, str]) -> None:
        self._caller, self._shop = caller, shop
        self._headers = {
            "Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items()),
            "X-CSRFToken": cookies["csrftoken"],
            "Content-Type": "application/x-www-form-urlencoded",
        }
        self._first_seen: dict[str, float] = {}

    def give_verdict(self, request_id: str, answer: str) -> None:
        if answer == "approve":
            self._caller.journal.approvals.setdefault(request_id, time.time())
        self._post(f"inbox/{request_id}/", answer=answer, explanation="I have read it.")

    def settle_until(self, ended: threading.Event) -> None:
        while not ended.wait(1):
            page = self._caller.send(f"{PAGES}unknown/", None, self._headers)
            for request_id in dict.fromkeys(re.findall(r"unknown/([0-9a-f-]{36})/settle", page.body or "")):
                if self._first_seen.setdefault(request_id, time.time()) < time.time() - LEFT_ALONE:
                    self.settle(request_id)

    def settle(self, request_id: str) -> None:
        """Ask the shop what happened, and say so."""
        record = self._caller.call(f"requests/{request_id}")
        if record and record["status"] == "unknown":
            steps = [step["status"] for step in record.get("steps", ())]
            step = steps.index("unknown") + 1 if steps else 0
            outcome = "succeeded" if self._shop.close(request_id, step) else "failed"
            self._post(f"unknown/{request_id}/settle/", outcome=outcome, step=step, note="I asked the shop.")

    def _post(self, page: str, **form: object) -> None:
        self._caller.send(PAGES + page, urlencode(form), self._headers)
