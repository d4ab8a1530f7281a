"""Reading a model's answer: lenient about its wrapping, strict about its meaning."""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from rules_app.engine import (
    InvalidValue,
    Rulebook,
    TypeSpec,
    check_name,
    dump_json,
    parse_json,
    scrub,
)

from ..intents import resolve_intent, squash
from .patterns import respell

MAX_ANSWER = 32_000
MAX_STRAY_ENTITIES = 20
MAX_NAME = 100

_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    """Well formed, but with its entities not yet checked."""

    intent: str | None
    entities: dict[str, Any]
    quotes: dict[str, str]
    suggestion: str | None
    confidence: float


def read_json(text: str) -> Any:
    """The parser's own errors quote the text, so none is passed on."""
    fenced = _FENCE.fullmatch(text)
    try:
        return scrub(parse_json(fenced[1] if fenced else text))
    except InvalidValue:
        raise InvalidValue("it is not valid JSON, with each key once and plain numbers") from None


def read_object(text: str) -> dict[str, Any]:
    if len(text) > MAX_ANSWER:
        raise InvalidValue(f"it is longer than {MAX_ANSWER:,} characters")
    if not isinstance(data := read_json(text), dict):
        raise InvalidValue("it is not a JSON object")
    return data


def read_answer(rulebook: Rulebook, text: str) -> Answer:
    """Raises `InvalidValue` if it is malformed."""
    if "intent" not in (data := read_object(text)):
        raise InvalidValue("it is not a JSON object with an `intent`")
    return Answer(
        intent=_intent(rulebook, data["intent"]),
        entities=read_entities(rulebook, _map(data, "entities")),
        quotes={name: _quote(words) for name, words in _map(data, "quotes").items()},
        suggestion=_suggestion(rulebook, data.get("suggestion_action")),
        confidence=_confidence(data.get("confidence")),
    )


def may_suggest(rulebook: Rulebook, name: str) -> bool:
    if action := rulebook.catalog.actions.get(name):
        return action.suggestible
    return name in {f"ASK_{field.upper()}" for field in ("intent", *rulebook.catalog.user_fields)}


def _intent(rulebook: Rulebook, name: object) -> str | None:
    if isinstance(name, str) and (intent := resolve_intent(rulebook, name)):
        return intent
    if _is_nothing(name):
        return None
    if isinstance(name, str) and not rulebook.catalog.intents:
        with suppress(InvalidValue):
            return check_name(name.strip())
    raise InvalidValue("its `intent` is not one of the intents")


def _is_nothing(name: object) -> bool:
    return name is None or (isinstance(name, str) and squash(name) in ("", "none", "null"))


def _map(data: dict[str, Any], key: str) -> dict[str, Any]:
    part = data.get(key) or {}
    if not isinstance(part, dict):
        raise InvalidValue(f"`{key}` is not an object")
    return part


def read_entities(rulebook: Rulebook, given: dict[str, Any]) -> dict[str, Any]:
    """Models write an empty text or list where they mean null."""
    fields = rulebook.catalog.fields
    meant = {name: value for name, value in given.items() if value not in (None, "", [], {})}
    strays = [name for name in meant if name not in fields][:MAX_STRAY_ENTITIES]
    known = {name: _tidy(fields[name], value) for name, value in meant.items() if name in fields}
    return {name[:MAX_NAME]: meant[name] for name in strays} | known


def _tidy(spec: TypeSpec | None, value: Any) -> Any:
    """Mend the case and width of ids and enum values. No value changes its type but an open object."""
    if spec is None:
        return value
    if isinstance(value, list):
        return [_tidy(spec.items, item) for item in value]
    if isinstance(value, dict):
        return {key: _tidy((spec.properties or {}).get(key), item) for key, item in value.items()}
    if isinstance(value, str) and spec.type == "object":
        with suppress(InvalidValue):
            return scrub(parse_json(value))
    return (respell(spec, value) or value) if isinstance(value, str) else value


def _quote(words: object) -> str:
    if isinstance(words, list):
        return " … ".join(map(_quote, words))
    return words if isinstance(words, str) else "" if words is None else dump_json(words)


def _suggestion(rulebook: Rulebook, name: object) -> str | None:
    if _is_nothing(name):
        return None
    text = (name if isinstance(name, str) else dump_json(name))[:MAX_NAME]
    actions = rulebook.catalog.actions
    return (
        text if text in actions else next((known for known in actions if squash(known) == squash(text)), text)
    )


def _confidence(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | Decimal) or not 0 <= value <= 1:
        raise InvalidValue("its `confidence` is not a number from 0 to 1")
    return float(value)
