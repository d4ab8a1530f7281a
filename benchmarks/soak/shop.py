"""A shop that counts effects. It would refund an order twice, so only Interlock can prevent that."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from rules_app.examples.shop import Answer, Request

# Interlock's deadline for a lookup, an action and a model. A slow answer takes up to 1.5 times this.
DEADLINE = 2
IDEMPOTENT = "label"


@dataclass(frozen=True)
class Effect:
    """`step` is 0 outside a sequence."""

    name: str
    params: dict
    request_id: str
    step: int
    at: float


def is_large(order_id: str) -> bool:
    return order_id.startswith("L")


class CountingShop:
    """`trouble` is empty, `slow` or `broken`."""

    def __init__(self, seed: int = 0) -> None:
        self.effects: list[Effect] = []
        self.trouble = ""
        self._steps: dict[str, set[int]] = {}
        self._refunded: set[str] = set()
        self._closed: set[str] = set()
        self._seen: set[str] = set()
        self._traps: list[tuple[bool, threading.Event]] = []
        self._chance, self._lock = Random(seed), threading.Lock()

    def apply(self, name: str, params: dict, request_id: str, step: int) -> bool:
        with self._lock:
            steps = self._steps.setdefault(request_id, set())
            if name == IDEMPOTENT and step in steps:
                return True
            if request_id in self._closed:
                return False
            steps.add(step)
            self.effects.append(Effect(name, params, request_id, step, time.time()))
            if name == "refund":
                self._refunded.add(params["order_id"])
            return True

    def close(self, request_id: str, step: int) -> bool:
        """Return whether the step had its effect. It is refused from now on, so the answer stays true."""
        with self._lock:
            self._closed.add(request_id)
            return step in self._steps.get(request_id, ())

    def catch_a_write(self, *, retry: bool) -> None:
        """Return once a write has had its effect but is not yet answered. Only jobs send a `retry`."""
        caught = threading.Event()
        self._traps.append((retry, caught))
        caught.wait(5)
        self._traps.clear()

    def answer(self, request: Request) -> Answer:
        manner = self._manner(request)
        if manner == "refuse":
            return self._chance.choice((429, 503)), {"error": "not now"}
        answer = self._read(request) if request.method == "GET" else self._write(request)
        if manner == "slow":
            time.sleep(self._chance.uniform(0, 1.5 * DEADLINE))
        if manner == "reset":
            raise ConnectionResetError
        return (500, {"error": "broken"}) if manner == "fail" else answer

    def _manner(self, request: Request) -> str:
        """Choose how to answer. Some labels always fail, so that workers always have retries to send."""
        if self.trouble == "broken":
            return self._chance.choice(("", "", "", "refuse", "reset", "fail"))
        if self.trouble == "slow":
            return self._chance.choice(("", "slow"))
        return "fail" if request.path == f"/{IDEMPOTENT}" and self._chance.random() < 0.3 else ""

    def _read(self, request: Request) -> Answer:
        order_id = request.path.rpartition("/")[2]
        return 200, {"total": 900 if is_large(order_id) else 40, "refunded": order_id in self._refunded}

    def _write(self, request: Request) -> Answer:
        key = request.headers["idempotency-key"]
        applied = self.apply(request.path[1:], request.body, key[:36], int(key[37:] or 0))
        is_retry = key in self._seen
        self._seen.add(key)
        with suppress(IndexError):
            wants_retry, caught = self._traps[0]
            if is_retry == wants_retry:
                caught.set()
                time.sleep(DEADLINE / 2)
        return (200, {"done": True}) if applied else (409, {"error": "staff have closed this"})
