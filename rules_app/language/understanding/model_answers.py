"""The schema of a model's answer about a message, and its parser.

The parser forgives differences of spelling and wrapping, but not a missing or invalid part.
"""

from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from rules_app.engine import InvalidValue, Rulebook, TypeSpec, check_name, parse_json, scrub

from ..intents import intents_of, resolve_intent, squash
from ..llm.json_text import as_text, read_object
from ..llm.schema import TEXT, Schema, one_of, or_null, strict_object, value_schema
from .patterns import respell

MAX_UNKNOWN_FIELDS = 20
MAX_NAME = 100
MAX_LISTED = 50


@dataclass(frozen=True)
class Answer:
    """A well-formed answer, whose values have not yet been checked."""

    intent: str | None
    entities: dict[str, Any]
    quotes: dict[str, str]
    suggestion: str | None
    confidence: float
    further: tuple["Answer", ...] = ()


def answer_schema(rulebook: Rulebook, *, several: bool = False) -> Schema:
    """The answer's schema. It lets the model suggest any action, so the log shows what it would have done.

    With `several`, it has room for further requests. Their values are listed as text, since providers limit
    how many properties of a schema may be null.
    """
    fields, intents = rulebook.catalog.user_fields, list(intents_of(rulebook))
    value = strict_object({"field": TEXT, "value": TEXT, "quote": TEXT})
    request = strict_object(
        {"intent": one_of(intents) if intents else TEXT, "values": {"type": "array", "items": value}}
    )
    return strict_object(
        {
            "intent": or_null(one_of(intents) if intents else TEXT),
            "entities": strict_object({name: or_null(value_schema(spec)) for name, spec in fields.items()}),
            "quotes": strict_object({name: or_null(TEXT) for name in fields}),
            "suggestion_action": or_null(one_of(list(rulebook.catalog.actions))),
            "confidence": {"type": "number"},
        }
        | ({"further_requests": {"type": "array", "items": request}} if several else {})
    )


def read_answer(rulebook: Rulebook, text: str) -> Answer:
    """Raises `InvalidValue` if the answer is malformed."""
    if "intent" not in (data := read_object(text)):
        raise InvalidValue("it is not a JSON object with an `intent`")
    return Answer(
        intent=_intent(rulebook, data["intent"]),
        entities=read_entities(rulebook, _object_at(data, "entities")),
        quotes={name: _quote(words) for name, words in _object_at(data, "quotes").items()},
        suggestion=_suggestion(rulebook, data.get("suggestion_action")),
        confidence=(confidence := _confidence(data.get("confidence"))),
        further=tuple(_further(rulebook, one, confidence) for one in _objects_at(data, "further_requests")),
    )


def _further(rulebook: Rulebook, data: dict[str, Any], confidence: float) -> Answer:
    values = {as_text(one.get("field")): one for one in _objects_at(data, "values")}
    fields = rulebook.catalog.fields
    entities = {name: _parsed(fields.get(name), one.get("value")) for name, one in values.items()}
    quotes = {name: _quote(one.get("quote")) for name, one in values.items()}
    return Answer(
        _intent(rulebook, data.get("intent")), read_entities(rulebook, entities), quotes, None, confidence
    )


def _parsed(spec: TypeSpec | None, value: Any) -> Any:
    """A number, boolean or list that came as JSON text."""
    if spec and spec.type in ("integer", "number", "boolean", "list") and isinstance(value, str):
        with suppress(InvalidValue):
            return scrub(parse_json(value))
    return value


def _objects_at(data: dict[str, Any], key: str) -> list[dict[str, Any]]:
    part = data.get(key) or []
    if not isinstance(part, list) or len(part) > MAX_LISTED or not all(isinstance(one, dict) for one in part):
        raise InvalidValue(f"`{key}` is not a list of at most {MAX_LISTED} objects")
    return part


def may_suggest(rulebook: Rulebook, name: str) -> bool:
    if action := rulebook.catalog.actions.get(name):
        return action.suggestible
    return name in {f"ASK_{field.upper()}" for field in ("intent", *rulebook.catalog.user_fields)}


def _intent(rulebook: Rulebook, name: object) -> str | None:
    if isinstance(name, str) and (intent := resolve_intent(rulebook, name)):
        return intent
    if _means_null(name):
        return None
    if isinstance(name, str) and not rulebook.catalog.intents:
        with suppress(InvalidValue):
            return check_name(name.strip())
    raise InvalidValue("its `intent` is not one of the intents")


def _means_null(name: object) -> bool:
    return name is None or (isinstance(name, str) and squash(name) in ("", "none", "null"))


def _object_at(data: dict[str, Any], key: str) -> dict[str, Any]:
    part = data.get(key) or {}
    if not isinstance(part, dict):
        raise InvalidValue(f"`{key}` is not an object")
    return part


def read_entities(rulebook: Rulebook, given: dict[str, Any]) -> dict[str, Any]:
    """The values that a model gave, tidied. Empty ones are dropped, since models write them to mean null."""
    fields = rulebook.catalog.fields
    filled = {name: value for name, value in given.items() if value not in (None, "", [], {})}
    unknown = [name for name in filled if name not in fields][:MAX_UNKNOWN_FIELDS]
    known = {name: _tidy(fields[name], value) for name, value in filled.items() if name in fields}
    return {name[:MAX_NAME]: filled[name] for name in unknown} | known


def _tidy(spec: TypeSpec | None, value: Any) -> Any:
    """Fixes the case and width of ids and enum values, and parses an object that came as JSON text."""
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
    return as_text(words)


def _suggestion(rulebook: Rulebook, name: object) -> str | None:
    if _means_null(name):
        return None
    text = as_text(name)[:MAX_NAME]
    actions = rulebook.catalog.actions
    return (
        text if text in actions else next((known for known in actions if squash(known) == squash(text)), text)
    )


def _confidence(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | Decimal) or not 0 <= value <= 1:
        raise InvalidValue("its `confidence` is not a number from 0 to 1")
    return float(value)
