"""The base of the demo shops: routes over data in memory, idempotent writes, and a log for tests."""

import json
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from threading import Lock
from typing import Any
from urllib.parse import parse_qsl, unquote

Data = dict[str, Any]
Answer = tuple[int, Any]
Handler = Callable[..., Any]


class Refusal(Exception):
    """The shop refuses the request. A handler must raise it before changing anything."""

    def __init__(self, message: str, status: int = 409) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Request:
    """A request to a shop. `path` is percent-encoded and includes the query. Header names are lower-case."""

    method: str
    path: str
    body: Any = None
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def idempotency_key(self) -> str | None:
        return self.headers.get("idempotency-key")


@dataclass(frozen=True)
class Effect:
    """A write that was applied. `name` is the handler's name, and `params` come from the path and body."""

    name: str
    params: Data


class Params(Data):
    """A request's values by name, read by type."""

    def text(self, name: str) -> str:
        value = self.get(name)
        if not isinstance(value, str) or not value.strip():
            raise Refusal(f"{name} must be text that is not empty", 400)
        return value

    def texts(self, name: str) -> list[str]:
        values = self.get(name)
        if not isinstance(values, list) or not values or not all(isinstance(v, str) for v in values):
            raise Refusal(f"{name} must be a list of text that is not empty", 400)
        return values

    def objects(self, name: str) -> list["Params"]:
        values = self.get(name)
        if not isinstance(values, list) or not values or not all(isinstance(v, dict) for v in values):
            raise Refusal(f"{name} must be a list of objects that is not empty", 400)
        return [Params(value) for value in values]

    def amount(self, name: str) -> Decimal:
        value = self.get(name)
        if isinstance(value, bool) or not isinstance(value, int | float) or not money(value).is_finite():
            raise Refusal(f"{name} must be a number", 400)
        return money(value)

    def record(self, name: str, records: Mapping[str, Data]) -> Data:
        """The record whose id is the value of `name`."""
        key = self.text(name)
        if key not in records:
            raise Refusal(f"nothing has the {name} {key}", 404)
        return records[key]


def money(number: float) -> Decimal:
    return Decimal(str(number))


def transfer(data: Data, params: Params) -> Data:
    """A real shop would put the customer in its staff's queue."""
    return {"transferred": True}


class Shop:
    """`routes` maps a pattern such as `GET /orders/{order_id}` to a `handler(data, params)`."""

    def __init__(self, routes: Mapping[str, Handler], data: Data) -> None:
        self.data = data
        self.requests: list[Request] = []
        self.effects: list[Effect] = []
        self._routes = routes
        self._answered: dict[str, tuple[Request, Answer]] = {}
        self._lock = Lock()

    def answer(self, request: Request) -> Answer:
        with self._lock:
            self.requests.append(request)
            key = request.idempotency_key
            if request.method == "GET" or not key:
                return self._run(request)
            if key not in self._answered:
                self._answered[key] = request, self._run(request)
            first, answer = self._answered[key]
            if (first.method, first.path, first.body) != (request.method, request.path, request.body):
                return 422, {"error": "this Idempotency-Key was used for another request"}
            return answer

    def _run(self, request: Request) -> Answer:
        try:
            handler, params = self._route(request)
            result = deepcopy(handler(self.data, params))
        except Refusal as refusal:
            return refusal.status, {"error": str(refusal)}
        if request.method != "GET":
            self.effects.append(Effect(handler.__name__, dict(params)))
        return 200, result

    def _route(self, request: Request) -> tuple[Handler, Params]:
        path, _, query = request.path.partition("?")
        body = {} if request.body is None else request.body
        if not isinstance(body, dict):
            raise Refusal("the body must be a JSON object", 400)
        for pattern, handler in self._routes.items():
            if (in_path := _match(pattern, f"{request.method} {path}")) is not None:
                return handler, Params(dict(parse_qsl(query)) | body | in_path)
        raise Refusal(f"there is no route {request.method} {path}", 404)


@dataclass(frozen=True)
class Example:
    """An example rulebook, and the demo shop behind its connection.

    `folder` holds `rulebook.yaml` and `data.json`. `prepare` completes that data when a shop is made.
    """

    slug: str
    connection: str
    folder: Path
    routes: Mapping[str, Handler]
    prepare: Callable[[Data], Data] = lambda data: data

    @property
    def rulebook(self) -> Path:
        return self.folder / "rulebook.yaml"

    def make_shop(self, data: Data | None = None) -> Shop:
        """A shop with fresh demo data, or with `data`, which it changes in place."""
        if data is None:
            data = self.prepare(json.loads((self.folder / "data.json").read_bytes()))
        return Shop(self.routes, data)


def _match(pattern: str, line: str) -> dict[str, str] | None:
    wanted, given = pattern.split("/"), line.split("/")
    if len(wanted) != len(given):
        return None
    values = {}
    for part, segment in zip(wanted, given, strict=True):
        if part.startswith("{"):
            values[part.strip("{}")] = unquote(segment)
        elif part != segment:
            return None
    return values
