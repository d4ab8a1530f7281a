"""Arguments that rules need and tools do not take: shown to the model, and never passed to a tool."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any, TypeVar, cast

from .answers import Data

Definition = TypeVar("Definition")

# Where Chat Completions and Responses, Anthropic, and MCP keep a tool's schema.
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
_COMBINERS = ("allOf", "anyOf", "oneOf")
_MAX_DEPTH = 8


class AddedArguments:
    """Extends tool definitions, and remembers which arguments are the tools' own."""

    def __init__(self) -> None:
        self._own: dict[str, set[str]] = {}
        self._added: dict[str, Data] = {}

    def extend(self, definitions: Iterable[Definition], added: Mapping[str, Data]) -> list[Definition]:
        """The definitions with the `added` arguments, which are schemas by tool and name.

        Each keeps its shape, as a dict or an SDK's Pydantic model. The originals are not changed.
        """
        if isinstance(definitions, Mapping | str):
            raise TypeError("Give a list of tool definitions.")
        return [self._extended(definition, added) for definition in definitions]

    def strip(self, tool: str, params: Data, added: Iterable[str] = ()) -> Data:
        """`params` without what was added to the tool. `added` are the names that the gate's decision has."""
        unwanted = {*added, *self._added.get(tool, ())} - self._own.get(tool, set())
        return {name: value for name, value in params.items() if name not in unwanted}

    def _extended(self, definition: Definition, added: Mapping[str, Data]) -> Definition:
        data = _as_data(definition)
        tool = data["function"] if isinstance(data.get("function"), dict) else data
        key = next((key for key in _SCHEMA_KEYS if key in tool), "")
        name, is_function = tool.get("name"), key or data.get("type", "function") == "function"
        if not (isinstance(name, str) and is_function):
            return definition
        schema = tool.get(key) or {"type": "object"}
        is_strict, placed = _is_strict(data, tool, schema), self._added.setdefault(name, {})
        # A definition may be one that this has extended before.
        ours = {
            argument
            for argument, one in (schema.get("properties") or {}).items()
            if one == placed.get(argument)
        }
        own = self._own[name] = _declared(schema, schema) - ours
        # OpenAI's strict mode has no optional property but one that may be null, and no open object.
        must_list = is_strict and key != "input_schema"
        new = {
            argument: _or_null(one) if must_list else one
            for argument, one in deepcopy(added.get(name, {})).items()
            if argument not in own and not (is_strict and _is_open_object(one))
        }
        if not new:
            return definition
        placed |= deepcopy(new)
        schema = tool[key or "parameters"] = _with_properties(schema, new, schema)
        if must_list:
            required = list(dict.fromkeys([*(schema.get("required") or ()), *new]))
            schema |= {"required": required, "additionalProperties": False}
        return cast(
            Definition,
            data if isinstance(definition, Mapping) else cast(Any, definition).model_validate(data),
        )


def _as_data(definition: Any) -> Data:
    if isinstance(definition, Mapping):
        return deepcopy(dict(definition))
    if hasattr(definition, "model_dump") and not hasattr(definition, "invoke"):
        return dict(definition.model_dump(by_alias=True, exclude_unset=True))
    raise TypeError(
        f"A {type(definition).__name__} is not a tool definition. Give the dict that you send to the model."
    )


def _target(schema: Data, root: Data) -> Data:
    """What a `$ref` within the document points to, or else an empty schema."""
    reference, found = schema.get("$ref"), cast(Any, root)
    if not (isinstance(reference, str) and reference.startswith("#/")):
        return {}
    for step in reference.split("/")[1:]:
        found = found.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else {}


def _branches(schema: Data) -> list[Data]:
    listed = (one for key in _COMBINERS for one in schema.get(key) or ())
    return [one for one in listed if isinstance(one, dict)]


def _declared(schema: Data, root: Data, depth: int = _MAX_DEPTH) -> set[str]:
    """The names of a schema's own properties, wherever it declares them."""
    parts = [*_branches(schema), _target(schema, root)] if depth and schema else []
    return set(schema.get("properties") or ()).union(*(_declared(one, root, depth - 1) for one in parts))


def _with_properties(schema: Data, new: Data, root: Data, depth: int = _MAX_DEPTH) -> Data:
    """Any part of a schema may forbid properties that it does not list, so each part gets the new ones."""
    if depth and (target := _target(schema, root)):
        schema = target | {key: value for key, value in schema.items() if key != "$ref"}
    schema = schema | {"properties": (schema.get("properties") or {}) | new}
    for key in schema.keys() & _COMBINERS if depth else ():
        schema[key] = [
            _with_properties(one, new, root, depth - 1) if isinstance(one, dict) else one
            for one in schema[key]
        ]
    return schema


def _is_strict(definition: Data, tool: Data, schema: Data) -> bool:
    """Responses takes a closed schema as strict unless it is told otherwise."""
    is_responses = tool is definition and tool.get("type") == "function"
    if is_responses and tool.get("strict") is None:
        is_whole = set(schema.get("properties") or ()) <= set(schema.get("required") or ())
        return is_whole and schema.get("additionalProperties") is False
    return bool(tool.get("strict"))


def _or_null(schema: Data) -> Data:
    value = {key: part for key, part in schema.items() if key != "description"}
    described = {key: part for key, part in schema.items() if key == "description"}
    return {"anyOf": [*value.get("anyOf", [value]), {"type": "null"}], **described}


def _is_open_object(schema: Data) -> bool:
    return schema.get("type") == "object" and "properties" not in schema
