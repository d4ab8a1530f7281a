"""A scriptable OpenAI-compatible server on loopback.

    with ModelServer(understood("refund", order_id="A1001"), words("Done.")) as server:
        model = Model([server.endpoint()], seconds=5)

Replies are used in order, and the last one repeats. `phrasing` is a script of its own for requests
that ask for plain words. A reply may also be a function from the request's body to a reply.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

from rules_app.language import Endpoint
from rules_app.language.llm.endpoints import Options


@dataclass(frozen=True)
class Reply:
    body: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    manner: str = "at once"


@dataclass(frozen=True)
class Request:
    body: dict
    headers: dict
    port: int
    path: str = ""

    @property
    def format(self):
        return self.body.get("response_format", {}).get("type")

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.body["messages"])


def words(content, *, finish="stop", usage=None, **message):
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": content, **message},
    }
    usage = usage or {"prompt_tokens": 100, "completion_tokens": 20}
    return Reply(json.dumps({"id": "c", "object": "chat.completion", "choices": [choice], "usage": usage}))


def understood(intent, *, quotes=None, suggestion=None, confidence=0.95, **entities):
    """Unless `quotes` is given, each entity is its own quote."""
    answer = {
        "intent": intent,
        "entities": entities,
        "quotes": {name: str(value) for name, value in entities.items()} if quotes is None else quotes,
        "suggestion_action": suggestion,
        "confidence": confidence,
    }
    return words(json.dumps(answer))


def broken_json():
    return words('{"intent": "refund", "entities": {')


def refusal():
    return words(None, refusal="I can't help with that.")


def truncated(content='{"intent": "ref'):
    return words(content, finish="length")


def error(status=500, message="Something broke.", headers=None, **details):
    return Reply(json.dumps({"error": {"message": message, **details}}), status, headers or {})


def rate_limited(retry_after):
    return error(429, "Slow down.", {"Retry-After": str(retry_after)})


def hang():
    return Reply(manner="hang")


def drip():
    """A byte every few milliseconds, for ever."""
    return Reply(manner="drip")


def disconnect():
    return Reply(manner="disconnect")


class ModelServer:
    """With `schemas=False` it rejects `json_schema`, and uses up no reply in doing so."""

    def __init__(self, *replies, phrasing=(), schemas=True):
        self.requests = []
        self.schemas = schemas
        self.closing = threading.Event()
        self._replies, self._phrasing = list(replies), list(phrasing)
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        # Ports are reused, and what was learnt about one server must not apply to the next.
        self.url = f"http://127.0.0.1:{self._server.server_port}/{uuid4().hex[:8]}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def endpoint(self, name="main", api_key="sk-loopback-key", model="scripted", **options):
        return Endpoint(name, self.url, api_key, model, Options(**options))

    def script(self, *replies, phrasing=None):
        """Replace what is left of the script."""
        with self._lock:
            self._replies = list(replies)
            self._phrasing = self._phrasing if phrasing is None else list(phrasing)

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            if request.format == "json_schema" and not self.schemas:
                return error(400, "response_format of type json_schema is not supported")
            script = self._phrasing if self._phrasing and not request.format else self._replies
            reply = script.pop(0) if len(script) > 1 else script[0] if script else error(404, "No script.")
        return reply(request.body) if callable(reply) else reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        owner = self.server.owner
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = owner.answer(Request(body, headers, self.client_address[1], self.path))
        self.close_connection = reply.manner != "at once"
        if reply.manner == "hang":
            owner.closing.wait()
        elif reply.manner == "drip":
            self._start(reply, 100_000)
            while not owner.closing.wait(0.02):
                self.wfile.write(b" ")
        elif reply.manner == "at once":
            self._start(reply, len(reply.body.encode()))
            self.wfile.write(reply.body.encode())

    def _start(self, reply, length):
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": length,
            **reply.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
