"""Flattens one level of a JSON Schema, by following its references and merging its combinations."""

from decimal import Decimal
from functools import reduce
from typing import Any
from urllib.parse import unquote

from rules_app.engine import InvalidValue, Unquoted, check_plain, quote

from .tool import Data

MAX_REFERENCES = 32
MAX_PARTS_IN_TOOL = 10_000
MAX_PARTS_IN_FILE = 150_000

# The key under which a flattened schema keeps its notes. It is not a string, so no real key can equal it.
NOTES: Any = ("notes",)
# The key under which a schema with several types keeps the schema for each.
BY_TYPE: Any = ("by type",)

_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


class TooLarge(ValueError):
    """Refuses the whole file, whereas an `InvalidValue` rules out only one tool."""


class Budget:
    """Counts the schema parts that have been expanded, so that references cannot multiply without limit."""

    def __init__(self) -> None:
        self.in_file = self.in_tool = 0

    def spend(self, parts: int) -> None:
        self.in_file, self.in_tool = self.in_file + parts, self.in_tool + parts
        if self.in_file > MAX_PARTS_IN_FILE:
            raise TooLarge(f"its schemas expand to more than {MAX_PARTS_IN_FILE:,} parts; split it")
        if self.in_tool > MAX_PARTS_IN_TOOL:
            raise InvalidValue(f"its schemas expand to more than {MAX_PARTS_IN_TOOL:,} parts")


def natural(value: object) -> Any:
    """Converts an unquoted YAML scalar such as `true` or `5`, which the parser leaves as text."""
    return check_plain(value) if isinstance(value, Unquoted) else value


def member(owner: object, key: str, kind: type) -> Any:
    """Returns a map or a list by key, empty if it is absent. Raises `InvalidValue` for another type."""
    value = owner.get(key) if isinstance(owner, dict) else None
    if value is not None and not isinstance(value, kind):
        raise InvalidValue(
            f"{quote(key)} must be {'a map' if kind is dict else 'a list'}, not {quote(value)}"
        )
    return value or kind()


class Schemas:
    """Resolves references within `root`, the document that `#` refers to. Nothing outside it is fetched."""

    def __init__(self, root: object, budget: Budget) -> None:
        self.root, self.budget = root, budget

    def target(self, reference: object) -> Any:
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            raise InvalidValue(f"{quote(reference)} is outside this file, and is never fetched; bundle it in")
        found = self.root
        for part in unquote(reference).split("/")[1:]:
            key = part.replace("~1", "/").replace("~0", "~")
            if isinstance(found, list) and key.isdecimal() and len(key) < 9 and int(key) < len(found):
                found = found[int(key)]
            elif isinstance(found, dict) and key in found:
                found = found[key]
            else:
                raise InvalidValue(f"{quote(reference)} refers to nothing")
        return found

    def follow(self, node: object) -> Data:
        """Returns an OpenAPI object, following `$ref` if it is a reference."""
        for _ in range(MAX_REFERENCES):
            self.budget.spend(1)
            if not isinstance(node, dict):
                raise InvalidValue(f"expected a map, not {quote(node)}")
            if "$ref" not in node:
                return node
            node = self.target(node["$ref"])
        raise InvalidValue(f"a `$ref` leads through more than {MAX_REFERENCES} others")

    def flat(self, node: object, inside: tuple[int, ...] = ()) -> Data:
        """Returns a schema without `$ref`, `allOf`, `anyOf` or `oneOf` at its top level.

        `type` becomes a list without null, and `const` becomes an `enum`. Properties are not flattened.
        """
        if node is None or natural(node) is True or id(node) in inside:
            return {}
        if not isinstance(node, dict):
            raise InvalidValue(f"expected a schema, not {quote(node)}")
        if len(inside) > MAX_REFERENCES:
            raise InvalidValue(f"a schema leads through more than {MAX_REFERENCES} others")
        self.budget.spend(1 + len(node) // 20)
        inside = (*inside, id(node))
        parts = [*([self.target(node["$ref"])] if "$ref" in node else []), *member(node, "allOf", list)]
        schemas = [_normalized(node), *(self.flat(part, inside) for part in parts)]
        for key in ("anyOf", "oneOf"):
            if branches := member(node, key, list):
                schemas.append(_any_of([self.flat(branch, inside) for branch in branches]))
        self.budget.spend(
            sum(len(schema.get(key, ())) for schema in schemas for key in ("enum", "properties")) // 10
        )
        return reduce(_all_of, schemas)


def _normalized(node: Data) -> Data:
    schema = {key: value for key, value in node.items() if key not in ("$ref", "allOf", "anyOf", "oneOf")}
    if "const" in node:
        schema["enum"] = [schema.pop("const")]
    declared = schema.pop("type", [])
    types = [
        "null" if kind is None else str(kind).lower()  # Gemini writes `STRING`.
        for kind in (declared if isinstance(declared, list) else [declared])
    ]
    values = member(schema, "enum", list)
    is_marked = any(natural(node.get(key)) is True for key in ("nullable", "x-nullable"))
    schema["nullable"] = is_marked or "null" in types or None in values
    if types:
        schema["type"] = [kind for kind in types if kind != "null"]
    if "enum" in schema:
        schema["enum"] = [value for value in values if value is not None]
    if "properties" in schema:
        schema["properties"] = member(node, "properties", dict)
    # Some generators put `required: true` on the property itself. `shapes` reads that form.
    listed = node.get("required")
    schema["required"] = [str(name) for name in listed] if isinstance(listed, list) else []
    for strict, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(flag := natural(schema.get(strict)), bool):  # As OpenAPI 3.0 has it.
            schema[strict] = schema.pop(bound, None) if flag else None
    for key in schema.keys() & {*_LOWER, *_UPPER}:
        if (number := _number(key, schema.pop(key))) is not None:
            schema[key] = number
    return schema


def _number(key: str, value: object) -> Any:
    number = natural(value)
    if isinstance(number, bool | str | list | dict):
        raise InvalidValue(f"{quote(key)} must be a number, not {quote(value)}")
    return int(number) if number is not None and number == int(number) else number


def _all_of(first: Data, second: Data) -> Data:
    """Merges two schemas that must both hold. Of two descriptions, the first is kept."""
    merged, notes = second | first, [*first.get(NOTES, ()), *second.get(NOTES, ())]
    for key in first.keys() & second.keys():
        left, right = first[key], second[key]
        if key == "properties":
            merged[key] = (
                left | right | {n: {"allOf": [left[n], right[n]]} for n in left.keys() & right.keys()}
            )
        elif key == "additionalProperties":
            merged[key] = False if natural(left) is False or natural(right) is False else left
        elif key == "items":
            merged[key] = {"allOf": [left, right]}
        elif key == "type":
            merged[key] = [
                kind for kind in dict.fromkeys(left + right) if _within(kind, left) and _within(kind, right)
            ]
        elif key == "enum":
            allowed = set(map(str, right))
            merged[key] = [value for value in left if str(value) in allowed]
        elif key in ("required", "nullable"):
            merged[key] = list(dict.fromkeys(left + right)) if key == "required" else left or right
        elif key in (*_LOWER, *_UPPER):
            merged[key] = max(left, right) if key in _LOWER else min(left, right)
        elif key in ("pattern", "format") and left != right:
            notes.append(f"its second {key}, {quote(right)}, is not checked")
    return merged | {NOTES: notes}


def kinds_of(schema: Data) -> list[str]:
    """The types that a flattened schema declares, or else implies. With none, it takes any value."""
    kinds = schema.get("type")
    if kinds is None:
        names = {bool: "boolean", int: "integer", Decimal: "number", list: "array", dict: "object"}
        of_values = [names.get(type(natural(value)), "string") for value in schema.get("enum", ())]
        implied = {"properties": "object", "additionalProperties": "object", "items": "array"}
        kinds = of_values or [implied[key] for key in implied if key in schema][:1]
    return [kind for kind in dict.fromkeys(kinds) if kind != "integer" or "number" not in kinds]


def takes_null(schema: Data) -> bool:
    return bool(schema.get("nullable")) or not (kinds_of(schema) or "enum" in schema)


def narrowed(schema: Data, kind: str) -> Data:
    """What a schema says of values of one type."""
    own = {key: value for key, value in schema.items() if key not in (BY_TYPE, NOTES)} | {"type": [kind]}
    if "enum" in schema:
        own["enum"] = [value for value in schema["enum"] if _within(kinds_of({"enum": [value]})[0], [kind])]
    return _all_of(own, schema[BY_TYPE][kind]) if kind in schema.get(BY_TYPE, ()) else own


def is_open(schema: Data) -> bool:
    """Whether an object says that it takes properties which it does not list."""
    keys = ("additionalProperties", "unevaluatedProperties", "patternProperties")
    return any(natural(schema.get(key, False)) is not False for key in keys)


def _within(kind: str, kinds: list[str]) -> bool:
    return kind in kinds or (kind == "integer" and "number" in kinds)


def _any_of(branches: list[Data]) -> Data:
    """Merges alternatives into one schema, with a note on what is then no longer checked."""
    real = [branch for branch in branches if branch.get("type") != [] and branch.get("enum") != []]
    nullable = {"nullable": any(branch.get("nullable") for branch in branches)}
    if len(real) <= 1:
        return (real[0] if real else {"type": []}) | nullable
    unchecked = {NOTES: ["which of its alternatives it fits is not checked"]}
    if not all(map(kinds_of, real)):
        return unchecked | {"nullable": any(takes_null(branch) for branch in branches)}
    kinds = kinds_of({"type": [kind for branch in real for kind in kinds_of(branch)]})
    by_type = {}
    for kind in kinds:
        own = [narrowed(one, its) for one in real for its in kinds_of(one) if _within(its, [kind])]
        by_type[kind] = _of_one_type(own, kind, unchecked) | {"type": [kind], "nullable": False}
    return (by_type[kinds[0]] if len(kinds) == 1 else {"type": kinds, BY_TYPE: by_type}) | nullable


def _of_one_type(branches: list[Data], kind: str, unchecked: Data) -> Data:
    """One schema that allows whatever any of the branches does."""
    if len(branches) == 1:
        return branches[0]
    if all("enum" in branch for branch in branches):
        return {"enum": [value for branch in branches for value in branch["enum"]]}
    if kind == "object":
        return _any_object(branches) | unchecked
    if kind == "array" and all(_has_one_item_type(branch) for branch in branches):
        return {"items": {"anyOf": [branch["items"] for branch in branches]}} | unchecked
    is_plain = any(branch.keys() <= {"type", "nullable", "required", "description"} for branch in branches)
    return {} if is_plain else unchecked


def _has_one_item_type(schema: Data) -> bool:
    return isinstance(schema.get("items"), dict) and "prefixItems" not in schema


def _any_object(branches: list[Data]) -> Data:
    """Merges alternative objects. A property is required only if all of them require it."""
    choices: dict[str, list[Any]] = {}
    for branch in branches:
        for name, schema in branch.get("properties", {}).items():
            choices.setdefault(name, []).append(schema)
    free = [
        branch
        for branch in branches
        if is_open(branch) or not (branch.get("properties") or "additionalProperties" in branch)
    ]
    for branch in branches:
        unlisted = (list(choices) if branch in free else []) + branch.get("required", [])
        for name in (name for name in unlisted if name not in branch.get("properties", {})):
            choices.setdefault(name, []).append({})
    required = set.intersection(*(set(branch.get("required", ())) for branch in branches))
    properties = {name: {"anyOf": found} if found[1:] else found[0] for name, found in choices.items()}
    return {
        "properties": properties,
        "required": sorted(required),
        **({"additionalProperties": True} if free else {}),
    }
