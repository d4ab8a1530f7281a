"""The strict JSON Schema of a model's answer: every property required, and no other allowed."""

from typing import Any

from rules_app.engine import Rulebook, TypeSpec

from .intents import intents_of, user_fields

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}


def answer_schema(rulebook: Rulebook) -> Schema:
    """Every action may be named, so that the log shows what the model would have done."""
    fields, intents = user_fields(rulebook), list(intents_of(rulebook))
    return _object(
        {
            "intent": _or_null(_one_of(intents) if intents else _TEXT),
            "entities": _object({name: _or_null(_value(spec)) for name, spec in fields.items()}),
            "quotes": _object({name: _or_null(_TEXT) for name in fields}),
            "suggestion_action": _or_null(_one_of(list(rulebook.catalog.actions))),
            "confidence": {"type": "number"},
        }
    )


def _value(spec: TypeSpec) -> Schema:
    """Patterns are left out: a decoder that is held to one turns a wrong id into a plausible one."""
    match spec.type:
        case "enum":
            return _one_of(spec.values)
        case "list":
            anything = {"anyOf": [_TEXT, {"type": "number"}, {"type": "boolean"}]}
            return {"type": "array", "items": _member(spec.items) if spec.items else anything}
        case "object" if spec.properties:
            return _object({name: _member(inner) for name, inner in spec.properties.items()})
        case "object" | "date":
            return _TEXT  # A strict schema has no open object, so that comes as JSON text.
        case _:
            return {"type": spec.type}


def _member(spec: TypeSpec) -> Schema:
    return _or_null(_value(spec)) if spec.optional else _value(spec)


def _object(properties: dict[str, Schema]) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def _one_of(values: list[str]) -> Schema:
    return {"type": "string", "enum": values}


def _or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}
