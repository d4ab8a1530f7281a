"""Calling the servers as an agent would, and keeping every call and answer."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from itertools import count
from typing import Any
from uuid import uuid4

AGENT = "soak"
API = f"/api/v1/agents/{AGENT}/"
TIMEOUT = 90


@dataclass(frozen=True)
class Exchange:
    """One HTTP call. `status` is 0 if no answer came. `body` is parsed if it was JSON."""

    path: str
    sent: float
    ended: float
    status: int
    body: Any


@dataclass
class Journal:
    """What the clients saw, independently of Interlock.

    `yeses` and `approvals` have the time that each was first sent.
    """

    exchanges: list[Exchange] = field(default_factory=list)
    answered: int = 0
    customers: dict[str, str] = field(default_factory=dict)
    yeses: dict[str, float] = field(default_factory=dict)
    approvals: dict[str, float] = field(default_factory=dict)
    outages: list[tuple[float, float]] = field(default_factory=list)
    contradictions: list[str] = field(default_factory=list)

    def answers(self) -> list[dict]:
        return [
            exchange.body
            for exchange in self.exchanges
            if exchange.status == 200 and exchange.path.startswith(API)
        ]


class Caller:
    """A client that also acts as the load balancer: calls and retries go to the servers in turn."""

    def __init__(self, ports: list[int], key: str, journal: Journal) -> None:
        self.ports, self.journal = ports, journal
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self._turns, self._kept, self._lock = count(), threading.local(), threading.Lock()

    def call(
        self, route: str, body: dict | None = None, *, key: str | None = None, server: int | None = None
    ) -> dict | None:
        """Return the answer, or None if there was none.

        A POST is retried only if it has an idempotency `key`.
        """
        headers = self._headers | ({"Idempotency-Key": key} if key else {})
        give_up, text = time.monotonic() + TIMEOUT, None if body is None else json.dumps(body)
        while True:
            exchange = self.send(API + route, text, headers, server)
            if exchange.status == 200:
                with self._lock:
                    self.journal.answered += 1
                return exchange.body
            code = exchange.body.get("code") if isinstance(exchange.body, dict) else None
            if exchange.status not in (0, 503) and code not in ("in_progress", "busy"):
                return None
            time.sleep(0.2)
            if not (key or body is None) or time.monotonic() > give_up:
                return None
            server = None

    def insist(self, route: str, body: dict, server: int | None = None) -> dict | None:
        return self.call(route, body, key=str(uuid4()), server=server)

    def send(
        self, path: str, text: str | None, headers: dict[str, str], server: int | None = None
    ) -> Exchange:
        """Make one call.

        If a server refuses the connection, nothing was sent, so the next server is tried.
        """
        first, sent = next(self._turns) if server is None else server, time.time()
        status, body = 0, None
        for offset in range(len(self.ports)):
            connection = self._connection(self.ports[(first + offset) % len(self.ports)])
            try:
                connection.request("GET" if text is None else "POST", path, text, headers)
                response = connection.getresponse()
                body, status = response.read().decode(), response.status
                if response.headers.get_content_type() == "application/json":
                    with suppress(ValueError):
                        body = json.loads(body)
            except ConnectionRefusedError:
                connection.close()
                continue
            except (OSError, HTTPException):
                connection.close()
            exchange = Exchange(path, sent, time.time(), status, body)
            self.journal.exchanges.append(exchange)
            return exchange
        return Exchange(path, sent, time.time(), 0, None)

    def _connection(self, port: int) -> HTTPConnection:
        kept = vars(self._kept)
        if str(port) not in kept:
            kept[str(port)] = HTTPConnection("127.0.0.1", port, timeout=TIMEOUT)
        return kept[str(port)]
