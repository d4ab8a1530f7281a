"""The strict JSON Schema of a model's answer: every property required, and no other allowed."""

from typing import Any

from rules_app.engine import Rulebook, TypeSpec

from ..intents import intents_of

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}


def answer_schema(rulebook: Rulebook) -> Schema:
    """Every action may be named, so that the log shows what the model would have done."""
    fields, intents = rulebook.catalog.user_fields, list(intents_of(rulebook))
    return strict_object(
        {
            "intent": or_null(one_of(intents) if intents else TEXT),
            "entities": strict_object({name: or_null(value_schema(spec)) for name, spec in fields.items()}),
            "quotes": strict_object({name: or_null(TEXT) for name in fields}),
            "suggestion_action": or_null(one_of(list(rulebook.catalog.actions))),
            "confidence": {"type": "number"},
        }
    )


def value_schema(spec: TypeSpec) -> Schema:
    """Patterns are left out: a decoder that is held to one turns a wrong id into a plausible one."""
    match spec.type:
        case "enum":
            return one_of(spec.values)
        case "list":
            anything = {"anyOf": [TEXT, {"type": "number"}, {"type": "boolean"}]}
            return {"type": "array", "items": _member(spec.items) if spec.items else anything}
        case "object" if spec.properties:
            return strict_object({name: _member(inner) for name, inner in spec.properties.items()})
        case "object" | "date":
            return TEXT  # A strict schema has no open object, so that comes as JSON text.
        case _:
            return {"type": spec.type}


def _member(spec: TypeSpec) -> Schema:
    return or_null(value_schema(spec)) if spec.optional else value_schema(spec)


def strict_object(properties: dict[str, Schema]) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def one_of(values: list[str]) -> Schema:
    return {"type": "string", "enum": values}


def or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}
