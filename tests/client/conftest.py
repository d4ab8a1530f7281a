import asyncio
import inspect
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from console.client import AsyncClient, AsyncGuard, Client, Guard, transport


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_PAUSE_SECONDS", 0.001)


class Awaited:
    """An async client or guard, called as a blocking one is."""

    def __init__(self, inner, runner):
        self.inner, self.runner = inner, runner

    def __getattr__(self, name):
        method = getattr(self.inner, name)
        assert inspect.iscoroutinefunction(method)
        return lambda *args, **kwargs: self.runner.run(method(*args, **kwargs))


@pytest.fixture(params=["blocking", "async"])
def flavour(request):
    return request.param


@pytest.fixture
def connect(flavour):
    """Makes a client, or with `functions` a guard."""
    clients = []
    with asyncio.Runner() as runner:

        def make(url, key, functions=None, wait=0, **options):
            if flavour == "blocking":
                clients.append(Client(url, "desk", key, **options))
                return clients[-1] if functions is None else Guard(clients[-1], functions, wait=wait)
            client = AsyncClient(url, "desk", key, **options)
            clients.append(Awaited(client, runner))
            return (
                clients[-1]
                if functions is None
                else Awaited(AsyncGuard(client, functions, wait=wait), runner)
            )

        yield make
        for client in clients:
            client.close()


class Relay(BaseHTTPRequestHandler):
    """Passes calls on to the console. `server.faults` lists what befalls the next calls of each route."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route = self.path.rpartition("/")[2]
        self.server.seen.append((route, self.headers.get("Idempotency-Key"), body))
        fault = (self.server.faults.get(route) or [None]).pop(0)
        if isinstance(fault, tuple):
            self.answer(*fault)
        elif fault == "hang":
            self.server.closing.wait()
        elif fault != "never arrives":
            url, headers = self.server.console + self.path, dict(self.headers)
            real = httpx2.request(
                self.command, url, content=body, headers=headers, trust_env=False, timeout=60
            )
            if fault != "answer lost":
                replayed = {"Idempotent-Replayed": real.headers.get("Idempotent-Replayed", "")}
                self.answer(real.status_code, real.text, replayed)

    do_GET = do_POST

    def answer(self, status, text="", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(text.encode()), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def dead_end():
    """A relay with no console behind it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.url, server.closing = f"http://127.0.0.1:{server.server_port}", threading.Event()
        server.faults, server.seen = {}, []
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def relay(live_server, dead_end):
    dead_end.console = live_server.url
    return dead_end
