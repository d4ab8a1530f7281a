"""What the API's bodies are made of, and how each part is checked."""

from functools import cached_property
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from rules_app import engine
from rules_app.language.messages import FLAT_CALLS, read_call, read_messages

MAX_ID_LENGTH = 200
MAX_MESSAGE_LENGTH = 20_000
MAX_MESSAGES = 10_000


class Strict(serializers.Serializer[Any]):
    """Rejects unknown keys, so that a misspelt `dry_run` cannot lead to a real grant."""

    @cached_property
    def _by_name(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        return dict(self.fields)

    def to_internal_value(self, data: Any) -> Any:
        """Unlike DRF's own, it passes over the keys that were left out, which most are."""
        if not isinstance(data, dict):
            return super().to_internal_value(data)
        if unknown := data.keys() - self._by_name.keys():
            raise serializers.ValidationError(
                {"non_field_errors": [engine.unknown("key", min(unknown), self._by_name)]}
            )
        values, errors = {}, {}
        for name, field in self._by_name.items():
            try:
                if name in data or field.required:
                    values[name] = field.run_validation(data.get(name, serializers.empty))
                elif field.default is not serializers.empty:
                    values[name] = field.get_default()
            except serializers.ValidationError as error:
                errors[name] = error.detail
        if errors:
            raise serializers.ValidationError(errors)
        return values


@extend_schema_field({})
class Anything(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> Any:
        return data


@extend_schema_field({"type": "object", "additionalProperties": {}})
class Values(Anything):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Expected an object of field names and values.")
        return data


@extend_schema_field({"type": "string"})
class ModelText(Anything):
    """Text from a model. It may contain any character, even ones that `CharField` rejects."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str):
            raise serializers.ValidationError("Expected text.")
        return data


@extend_schema_field({"type": "string", "minLength": 1, "maxLength": MAX_MESSAGE_LENGTH})
class CustomerText(ModelText):
    def to_internal_value(self, data: Any) -> Any:
        if not 0 < len(super().to_internal_value(data).strip()) <= MAX_MESSAGE_LENGTH:
            raise serializers.ValidationError(f"Expected 1 to {MAX_MESSAGE_LENGTH:,} characters.")
        return engine.scrub(data)


def conversation_id_field(*, required: bool) -> serializers.CharField:
    return serializers.CharField(max_length=MAX_ID_LENGTH, trim_whitespace=False, required=required)


def _object_with(key: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "required": [key], "properties": {key: schema}}


_TEXT = {"type": "string"}
_NAMED = _object_with("name", _TEXT)
_FLAT = {"allOf": [_NAMED, _object_with("type", {"enum": list(FLAT_CALLS)})]}


@extend_schema_field({"anyOf": [_object_with("function", _NAMED), _object_with("custom", _NAMED), _FLAT]})
class ToolCall(Anything):
    """A tool call in any shape that `read_call` reads, and in that function's shape once validated."""

    def to_internal_value(self, data: Any) -> Any:
        call = read_call(data) if isinstance(data, dict) else None
        if call is None or not isinstance(call["function"]["name"], str):
            raise serializers.ValidationError(
                "Expected a tool call of Chat Completions, Responses or Anthropic."
            )
        return call


@extend_schema_field(
    {
        "type": "array",
        "maxItems": MAX_MESSAGES,
        "items": {"anyOf": [_object_with("role", _TEXT), _object_with("type", _TEXT)]},
    }
)
class Messages(Anything):
    """Messages in any shape that `read_messages` reads, and in Chat Completions' once validated."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, list) or len(data) > MAX_MESSAGES:
            raise serializers.ValidationError(f"Expected a list of up to {MAX_MESSAGES:,} messages.")
        for number, item in enumerate(data, 1):
            if not isinstance(item, dict) or str not in (type(item.get("role")), type(item.get("type"))):
                raise serializers.ValidationError(f"Message {number} has no `role` or `type`.")
        return read_messages(data)


@extend_schema_field(
    {
        "type": "object",
        "additionalProperties": {"oneOf": [_object_with("result", {}), _object_with("error", _TEXT)]},
    }
)
class LookupResults(Anything):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Expected an object with an entry for each lookup's `id`.")
        for key, one in data.items():
            keys = list(one) if isinstance(one, dict) else []
            if keys != ["result"] and not (keys == ["error"] and isinstance(one["error"], str)):
                raise serializers.ValidationError(
                    f"Expected {engine.quote(key)} to have either a `result`, or an `error` that is text."
                )
        return data
