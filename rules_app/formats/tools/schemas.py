"""Flattens one level of a JSON Schema, by following its references and merging its combinations."""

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
        "null" if kind is None else str(kind)
        for kind in (declared if isinstance(declared, list) else [declared])
    ]
    values = member(schema, "enum", list)
    schema["nullable"] = natural(node.get("nullable")) is True or "null" in types or None in values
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


def _within(kind: str, kinds: list[str]) -> bool:
    return kind in kinds or (kind == "integer" and "number" in kinds)


def _any_of(branches: list[Data]) -> Data:
    """Merges alternatives into one schema, with a note on what is then no longer checked."""
    real = [branch for branch in branches if branch.get("type") != [] and branch.get("enum") != []]
    nullable = {"nullable": any(branch.get("nullable") for branch in branches)}
    if len(real) <= 1:
        return (real[0] if real else {"type": []}) | nullable
    kinds = list(dict.fromkeys(kind for branch in real for kind in branch.get("type", ())))
    if all("enum" in branch for branch in real):
        typed = {"type": kinds} if kinds else {}
        return {"enum": [value for branch in real for value in branch["enum"]], **typed, **nullable}
    unchecked = {NOTES: ["which of its alternatives it fits is not checked"], **nullable}
    if kinds in ([], ["object"]) and any(branch.get("properties") for branch in real):
        return _any_object(real) | unchecked
    if len(kinds) <= 1 or set(kinds) == {"integer", "number"}:
        is_plain = all(branch.keys() <= {"type", "nullable", "required", "description"} for branch in real)
        return ({"type": kinds} if kinds else {}) | (nullable if is_plain and kinds else unchecked)
    first = next(branch for branch in real if branch.get("type"))
    note = f"it may be {' or '.join(kinds)}, but only {first['type'][0]} is accepted"
    return first | nullable | {NOTES: [*first.get(NOTES, ()), note]}


def _any_object(branches: list[Data]) -> Data:
    """Merges alternative objects. A property is required only if all of them require it."""
    choices: dict[str, list[Any]] = {}
    for branch in branches:
        for name, schema in branch.get("properties", {}).items():
            choices.setdefault(name, []).append(schema)
    required = set.intersection(*(set(branch.get("required", ())) for branch in branches))
    properties = {name: {"anyOf": found} if found[1:] else found[0] for name, found in choices.items()}
    return {"type": ["object"], "properties": properties, "required": sorted(required)}
