"""Building strict JSON Schemas for a model's answer: every property is required, and no other allowed."""

from typing import Any

from rules_app.engine import TypeSpec

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}


def value_schema(spec: TypeSpec) -> Schema:
    """The schema of a field's value.

    It leaves out patterns, because a model that is forced to match one turns a wrong id into a plausible
    id.
    """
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
