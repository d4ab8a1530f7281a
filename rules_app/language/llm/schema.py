"""Building strict JSON Schemas for a model's answer: every property is required, and no other allowed."""

from contextlib import suppress
from typing import Any

from rules_app.engine import InvalidValue, TypeSpec, parse_json

Schema = dict[str, Any]

# The most union-typed parameters that Anthropic's structured outputs allow.
MAX_UNIONS = 16

TEXT: Schema = {"type": "string"}
_ANYTHING: Schema = {"anyOf": [TEXT, {"type": "number"}, {"type": "boolean"}]}


def value_schema(spec: TypeSpec) -> Schema:
    """The schema of a field's value.

    It leaves out patterns, because a model that is forced to match one turns a wrong id into a plausible
    id.
    """
    match spec.type:
        case "enum":
            return one_of(spec.values)
        case "list":
            return {"type": "array", "items": _member(spec.items) if spec.items else _ANYTHING}
        case "object" if spec.properties:
            return strict_object({name: _member(inner) for name, inner in spec.properties.items()})
        case "any" if spec.parts:
            return {"anyOf": [value_schema(alternative) for alternative in spec.parts.values()]}
        case "any":
            return _ANYTHING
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


class Fitted:
    """A schema with at most `MAX_UNIONS` unions, and the way back from an answer to it.

    A schema that has too many is rewritten. First a text that may be null becomes one that may be empty. If
    that is not enough, each other nested value that may be null becomes a list of one value or none, and
    a value of several possible types becomes text.
    """

    def __init__(self, original: Schema) -> None:
        self._original = self.schema = original
        self._uses_lists = False
        if unions_in(original) > MAX_UNIONS:
            self.schema = self._rewrite(original)
        if unions_in(self.schema) > MAX_UNIONS:
            self._uses_lists = True
            self.schema = self._rewrite(original)

    @property
    def note(self) -> str:
        """What the model must be told, since the instructions speak of null."""
        if self.schema is self._original:
            return ""
        lists = " Where it wants a list in place of one value, write [value], or [] for no value."
        return '\n\nWhere the schema allows no null, write "" for no text.' + lists * self._uses_lists

    def restore(self, answer: Any) -> Any:
        """The answer in the original shape. A part that is in that shape already is left as it is."""
        return answer if self.schema is self._original else self._restore(answer, self._original)

    def _rewrite(self, schema: Schema, depth: int = 0) -> Schema:
        if inner := _unless_null(schema):
            if inner == TEXT:
                return TEXT
            inner = self._rewrite(inner, depth + 1)
            return {"type": "array", "items": inner} if self._is_listed(depth) else or_null(inner)
        if "anyOf" in schema and self._is_text(depth):
            return TEXT
        if "anyOf" in schema:
            return {"anyOf": [self._rewrite(member, depth) for member in schema["anyOf"]]}
        if "items" in schema:
            return schema | {"items": self._rewrite(schema["items"], depth + 1)}
        if "properties" in schema:
            parts = schema["properties"].items()
            return schema | {"properties": {name: self._rewrite(part, depth + 1) for name, part in parts}}
        return schema

    def _restore(self, value: Any, schema: Schema, depth: int = 0) -> Any:
        if inner := _unless_null(schema):
            if self._is_listed(depth) and isinstance(value, list) and _is_wrapping(value, inner):
                value = value[0] if value else None
            return None if inner == TEXT and value in ("", "null") else self._restore(value, inner, depth + 1)
        if "anyOf" in schema and self._is_text(depth):
            return _from_text(value, schema["anyOf"])
        if "anyOf" in schema:
            chosen: Schema = next((one for one in schema["anyOf"] if _is_tagged_as(value, one)), {})
            return self._restore(value, chosen, depth)
        if isinstance(value, list) and "items" in schema:
            return [self._restore(item, schema["items"], depth + 1) for item in value]
        if isinstance(value, dict) and (parts := schema.get("properties")):
            return {name: self._restore(part, parts.get(name, {}), depth + 1) for name, part in value.items()}
        return value

    def _is_listed(self, depth: int) -> bool:
        return self._uses_lists and depth > 1

    def _is_text(self, depth: int) -> bool:
        """Whether a union is given up for text. Those near the top are our own, and are few."""
        return self._uses_lists and depth > 2


def unions_in(schema: Schema) -> int:
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items")]
    return ("anyOf" in schema) + sum(unions_in(part) for part in inner if part)


def _unless_null(schema: Schema) -> Schema | None:
    """The schema that `or_null` was given, if it made this one."""
    members: list[Schema] = schema.get("anyOf", [])
    return members[0] if members[1:] == [{"type": "null"}] else None


def _is_wrapping(value: list[Any], inner: Schema) -> bool:
    """Whether a list holds one value of the `inner` schema or none, and is not itself such a value."""
    if len(value) != 1 or inner.get("type") != "array":
        return len(value) <= 1
    return isinstance(value[0], list) and (inner["items"].get("type") != "array" or _holds_lists(value[0]))


def _holds_lists(value: list[Any]) -> bool:
    return all(isinstance(item, list) for item in value)


def _from_text(value: Any, members: list[Schema]) -> Any:
    """A value of several possible types. Where a text is one of them, "12" stays a text."""
    if isinstance(value, str):
        with suppress(InvalidValue):
            parsed = parse_json(value)
            if isinstance(parsed, dict | list) or TEXT not in members:
                return parsed
    return value


def _is_tagged_as(value: Any, member: Schema) -> bool:
    """Whether an object has the constants, such as a tool's name, that mark one member of a union."""
    parts = member.get("properties", {})
    if not isinstance(value, dict) or value.keys() != parts.keys():
        return False
    return all(value[name] in part["enum"] for name, part in parts.items() if "enum" in part)
