"""The inputs of one decision, and the interface through which the engine reads live state."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, NamedTuple

from .cel.expressions import HISTORY_KEYS
from .cel.functions import local_time
from .parse.plain import check_plain, check_scrubbed, dump_json, parse_json, scrub
from .problems import InvalidValue, quote, unknown

NEW_CONVERSATION = {"id": "", "turns": 0, "last_intent": None, "stage": None}
NO_RUN = {"id": "", "step": 0, "done": [], "read": []}
RUN_ENTRY_KEYS = ("action", "params", "facts", "status", "result", "step")
# How a past action stands in `history` and `run`.
PAST_STATUSES = ("running", "succeeded", "failed", "unknown", "expired")


class InvalidInput(InvalidValue):
    """The input to a decision cannot be used. `field` names the part at fault."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(f"{field}: {message}")
        self.field = field
        self.message = message


class Unavailable(Exception):
    """Live state could not be read."""


class Unread(Unavailable):
    """A recording lacks this answer. The other answers of a lookup with `each` can still be used."""


class ToolCall(NamedTuple):
    """A call of one of the agent's own read tools. `written` is its arguments as JSON, with sorted keys.

    The rest says how to read its result: `not_found` is the words of the error that means null, and `is_text`
    is whether the rulebook can use a result that is neither a record nor a list.
    """

    name: str
    written: str
    not_found: str = ""
    is_text: bool = False

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(parse_json(self.written))

    def __str__(self) -> str:
        return f"{self.name}: {self.written}"


class Post(NamedTuple):
    """The body of a read by POST, as JSON. `not_found` is the words of a 404 that means null."""

    written: str
    is_graphql: bool = False
    not_found: str = ""

    def __str__(self) -> str:
        """A GraphQL query is in the rulebook, so only its variables are shown."""
        return dump_json(parse_json(self.written).get("variables") or {}) if self.is_graphql else self.written


class Call(NamedTuple):
    """One read that a lookup needs: a request on a connection, a call of a `tool`, or either of the two.

    The request is a GET, unless it has a `post`. The path is already percent-encoded. With no connection, it
    is empty too.
    """

    connection: str
    path: str
    tool: ToolCall | None = None
    post: Post | None = None

    def __str__(self) -> str:
        if self.post:
            return f"{self.connection}: POST {self.path} {self.post}"
        return f"{self.connection}: GET {self.path}" if self.connection else f"tool {self.tool}"


class World(NamedTuple):
    """The functions through which the engine reads live state, so that it needs no network or database
    itself.

    `fetch` takes calls that may run in parallel. For each it returns the JSON, None for "not found",
    or an `Unavailable`. `history` takes the value of the subject field, or None if there is no such field,
    and returns past actions. It may raise `Unavailable`.

    What `fetch` returns goes through `plain_answer`, unless it `is_plain` already and can be read in place.
    """

    fetch: Callable[[Sequence[Call]], Sequence[Any]] | None = None
    history: Callable[[Any], list[dict[str, Any]]] | None = None
    is_plain: bool = False


def plain_answer(answer: Any) -> Any:
    """A lookup's answer as plain data, or an `Unavailable` that says why it cannot be."""
    try:
        return answer if isinstance(answer, Unavailable) else check_scrubbed(answer)
    except InvalidValue as error:
        return Unavailable(str(error))


@dataclass(slots=True)
class Situation:
    """Everything that one decision is made from: a line of `interlock decide`, or a scenario's `given`.

    `dropped` says, by field, why a value from the user was not accepted. Those fields count as missing.

    With `confirm_effects`, every effect needs confirmation, even if the table asks for none. With `inferred`,
    only an effect that would otherwise need neither confirmation nor approval does. With `assume_prechecks`,
    which only simulations use, a precheck passes if the state that it reads is missing.
    """

    intent: Any = None
    entities: Mapping[str, Any] = field(default_factory=dict)
    context: Mapping[str, Any] = field(default_factory=dict)
    state: Mapping[str, Any] = field(default_factory=dict)
    facts: Mapping[str, Any] = field(default_factory=dict)
    now: datetime | None = None
    history: list[dict[str, Any]] | None = None
    conversation: Mapping[str, Any] = field(default_factory=NEW_CONVERSATION.copy)
    run: Mapping[str, Any] = field(default_factory=NO_RUN.copy)
    dropped: Mapping[str, str] = field(default_factory=dict)
    confirm_effects: bool = False
    inferred: bool = False
    assume_prechecks: bool = False
    language: str = ""  # The customer's. It chooses the reply's text, and never changes the decision.


_KEYS = dict.fromkeys(part.name for part in fields(Situation))


def read_situation(data: object, timezone: str, *, is_plain: bool = False) -> Situation:
    """Check the shape of a situation's data. Its fields' values are checked when it is decided.

    If the data `is_plain` already, its state is taken as it is.
    """
    if not isinstance(data, dict):
        raise InvalidInput("input", f"expected a map with keys such as `intent`, not {quote(data)}")
    parts = {}
    for key, value in data.items():
        if key not in _KEYS:
            raise InvalidInput("input", unknown("key", key, _KEYS))
        try:
            if value is not None:
                parts[key] = _part(key, value, timezone, is_plain)
        except InvalidValue as error:
            raise InvalidInput(key, str(error)) from None
    return Situation(**parts)


def _part(key: str, value: Any, timezone: str, is_plain: bool) -> Any:
    match key:
        case "intent":
            return value
        case "entities" | "context" | "facts":
            return _map(value)
        case "state":
            return _map(value) if is_plain else check_scrubbed(_map(value))
        case "dropped":
            return {name: scrub(str(why)) for name, why in _map(value).items()}
        case "now":
            return _time(value, timezone)
        case "history":
            return _history(value, timezone)
        case "conversation":
            return NEW_CONVERSATION | _record(value, tuple(NEW_CONVERSATION))
        case "run":
            return _run(value)
        case "language":
            return scrub(str(value))
    return check_plain(value) is True


def _map(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidValue(f"expected a map of names to values, not {quote(value)}")
    return value


def _record(value: object, keys: tuple[str, ...]) -> dict[str, Any]:
    for key in _map(value).keys() - set(keys):
        raise InvalidValue(unknown("key", key, keys))
    return dict(check_scrubbed(value))


def _time(value: object, timezone: str) -> datetime:
    if not isinstance(value, str | datetime):
        raise InvalidValue(f"expected a time such as `2026-03-31T14:30:00Z`, not {quote(value)}")
    return local_time(value, timezone)


def _history(value: object, timezone: str) -> list[dict[str, Any]]:
    if not isinstance(value, list):
        raise InvalidValue(f"expected a list of past actions, not {quote(value)}")
    blank: dict[str, Any] = dict.fromkeys(HISTORY_KEYS) | {"params": {}, "facts": {}}
    entries = [blank | _record(entry, HISTORY_KEYS) for entry in value]
    return [
        entry if entry["at"] is None else entry | {"at": _time(entry["at"], timezone).isoformat()}
        for entry in entries
    ]


def _run(value: object) -> dict[str, Any]:
    run = NO_RUN | _record(value, tuple(NO_RUN))
    blank: dict[str, Any] = dict.fromkeys(RUN_ENTRY_KEYS) | {"params": {}, "facts": {}}
    for key in ("done", "read"):
        if not isinstance(entries := run[key], list):
            raise InvalidValue(f"expected `{key}` to be a list of actions, not {quote(entries)}")
        run[key] = [blank | _record(entry, RUN_ENTRY_KEYS) for entry in entries]
    return run
