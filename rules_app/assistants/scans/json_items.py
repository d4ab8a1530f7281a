"""Reads a scan's items from JSON. An error names the item and the message that it is in."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from rules_app import engine
from rules_app.dates import full_year
from rules_app.engine import InvalidValue, quote

from .items import Batch, Item, Label, Message
from .quotes import locate

_YEARS = range(1900, 9000)
# A phone that is set to the Thai calendar writes its year into ISO times too.
_BUDDHIST_YEAR = re.compile(r"^2[56][0-9]{2}")


def read_batch(data: object, timezone: str) -> Batch:
    """Reads a list of items, or a map with `items` and optionally `me` and `now`."""
    given = _map({"items": data} if isinstance(data, list) else data, "items", "me", "now", "description")
    given = engine.scrub(given)
    batch = Batch()
    with _at("me"):
        me = given.get("me") or []
        batch.me = [_text(name) for name in (me if isinstance(me, list) else [me])]
    with _at("now"):
        batch.now = read_time(given.get("now"), timezone)
    with _at("items"):
        listed = _list(given.get("items"))
    for number, entry in enumerate(listed, 1):
        with _at(f"item {number}"):
            batch.items.append(_item(entry, timezone))
    return batch


def read_time(value: object, timezone: str) -> datetime | None:
    if value is None or value == "":
        return None
    try:
        moment = datetime.fromisoformat(_BUDDHIST_YEAR.sub(_common_year, _text(value).strip()))
    except ValueError:
        raise InvalidValue(f"{quote(value)} is not a time written like `2026-03-31T14:30:00Z`") from None
    if moment.year not in _YEARS:
        raise InvalidValue(f"{quote(value)} is too far from today")
    return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(timezone))


def _common_year(year: re.Match[str]) -> str:
    return str(full_year(int(year[0])))


def _item(data: object, timezone: str) -> Item:
    given = _map(data, "id", "title", "messages", "context", "labels")
    with _at("id"):
        name = engine.check_name(given.get("id"))
    with _at("title"):
        title = _text(given.get("title") or name)
    with _at("context"):
        context = engine.check_plain(_map(given.get("context") or {}))
        for reserved in context.keys() & {"messages", "title"}:
            raise InvalidValue(f"{quote(reserved)} comes from the item itself; remove it")
    with _at("messages"):
        if not (listed := _list(given.get("messages"))):
            raise InvalidValue("there is none; add a message, or leave the item out")
    messages = []
    for number, entry in enumerate(listed, 1):
        with _at(f"message {number}"):
            messages.append(_message(entry, timezone))
    if all(message.at for message in messages):
        messages.sort(key=lambda message: datetime.fromisoformat(message.at or ""))
    with _at("labels"):
        labels = given.get("labels")
        labels = None if labels is None else tuple(_label(entry, messages) for entry in _list(labels))
    return Item(name, title, tuple(messages), context, labels)


def _message(data: object, timezone: str) -> Message:
    given = _map(data, "author", "text", "at", "mine", "quoted")
    if not isinstance(mine := given.get("mine", False), bool):
        raise InvalidValue(f"mine: expected `true` or `false`, not {quote(mine)}")
    with _at("author"):
        if not (author := " ".join(_text(given.get("author") or "me" * mine).split())):
            raise InvalidValue("say who wrote it")
    with _at("at"):
        at = read_time(given.get("at"), timezone)
    with _at("text"):
        text = _text(given.get("text"))
    with _at("quoted"):
        return Message(author, text, at.isoformat() if at else None, mine, _text(given.get("quoted") or ""))


def _label(data: object, messages: list[Message]) -> Label:
    given = _map(data, "kind", "quote")
    label = Label(_text(given.get("kind")), _text(given.get("quote") or ""))
    if label.quote and not locate(label.quote, messages):
        raise InvalidValue(f"no message of this item says {quote(label.quote)}")
    return label


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidValue as error:
        raise InvalidValue(f"{place}: {error}") from None


def _map(value: object, *keys: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidValue(f"expected a map, not {quote(value)}")
    if keys and (unknown_keys := sorted(value.keys() - set(keys))):
        raise InvalidValue(engine.unknown("key", unknown_keys[0], keys))
    return value


def _list(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise InvalidValue(f"expected a list, not {quote(value)}")
    return value


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise InvalidValue(f"expected text, not {quote(value)}")
    return value
