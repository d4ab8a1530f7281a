"""Converts a JSON Schema to a field's type.

A constraint that a type cannot hold becomes a limit or a note.
"""

import re
from decimal import Decimal
from typing import Any

from audit_app.recording.personal import names_a_secret
from rules_app import engine
from rules_app.engine import OTHER_ARGUMENTS, InvalidValue, check_name, dump_json, quote

from .schemas import NOTES, Schemas, is_open, kinds_of, narrowed, natural, takes_null
from .tool import VALUE, Argument, Data, Limit, Shape

MAX_DEPTH = 12
MAX_DESCRIPTION = 1000

_TYPES = {"array": "list"} | {kind: kind for kind in ("string", "boolean", "integer", "number", "object")}
_NUMBER_LIMITS = {
    "minimum": (f"{VALUE} >=", "be at least {}"),
    "maximum": (f"{VALUE} <=", "be at most {}"),
    "exclusiveMinimum": (f"{VALUE} >", "be more than {}"),
    "exclusiveMaximum": (f"{VALUE} <", "be less than {}"),
}
_LIMITS = {
    "integer": _NUMBER_LIMITS,
    "number": _NUMBER_LIMITS,
    "string": {
        "minLength": (f"size({VALUE}) >=", "have a length of at least {}"),
        "maxLength": (f"size({VALUE}) <=", "have a length of at most {}"),
    },
    "list": {
        "minItems": (f"size({VALUE}) >=", "list at least {}"),
        "maxItems": (f"size({VALUE}) <=", "list at most {}"),
    },
}
_UNCHECKED = (
    *("multipleOf", "uniqueItems", "not", "if", "contains", "prefixItems", "patternProperties"),
    *("propertyNames", "minProperties", "maxProperties", "dependentRequired", "dependentSchemas"),
    *("dependencies", "$dynamicRef", "contentEncoding"),
)
_UUID = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_SECRET = re.compile(
    r"pass(word|code|phrase)|secret(?!ar)|api.?key|(access|auth).?token|card.?number|cvv", re.I
)


def words_of(value: object) -> str:
    return value.strip()[:MAX_DESCRIPTION] if isinstance(value, str) else ""


def arguments_of(schemas: Schemas, node: object, notes: list[str]) -> list[Argument]:
    """Returns a tool's arguments: the properties of its input schema."""
    schema = schemas.flat(node)
    if "object" in schema.get("type", ()):
        schema = narrowed(schema, "object") | {NOTES: schema.get(NOTES, ())}
    if schema.get("type", ["object"]) != ["object"]:
        raise InvalidValue(
            f"its input must be of type `object`, not {quote(', '.join(schema['type']) or None)}"
        )
    remarks = [*schema.get(NOTES, ()), *_unchecked(schema)]
    others = [Argument(OTHER_ARGUMENTS, Shape({"type": "object"}), required=False)] * is_open(schema)
    remarks += ["it takes arguments that it does not list, whose types are not checked"] * bool(others)
    notes += (f"Its input: {remark}." for remark in remarks)
    return _properties(schemas, schema, "", ()) + others


def argument_of(schemas: Schemas, name: str, node: object, *, required: bool) -> Argument:
    return _argument(schemas, name, node, required, "", ())


def _properties(schemas: Schemas, schema: Data, path: str, inside: tuple[object, ...]) -> list[Argument]:
    """Returns an object's properties, except read-only ones, which appear only in responses."""
    required = schema.get("required", [])
    listed = schema.get("properties", {})
    nodes = listed | {name: {} for name in required if name not in listed}
    return [
        _argument(schemas, name, node, name in required or _is_set(node, "required"), path, inside)
        for name, node in nodes.items()
        if natural(node) is not False and not _is_set(schemas.flat(node), "readOnly")
    ]


def _argument(
    schemas: Schemas, name: str, node: object, required: bool, path: str, inside: tuple[object, ...]
) -> Argument:
    place = f"{path}.{name}" if path else name
    shape = _shape(schemas, node, place, inside)
    shape.secret |= is_secret(name) and shape.spec["type"] != "boolean"
    return Argument(check_name(name), shape, required)


def is_secret(name: str) -> bool:
    return bool(_SECRET.search(name) or names_a_secret(name))


def _shape(schemas: Schemas, node: object, path: str, inside: tuple[object, ...]) -> Shape:
    if len(inside) > 2 * MAX_DEPTH:
        raise InvalidValue(f"{quote(path)} is nested more than {MAX_DEPTH} levels deep")
    schema = schemas.flat(node)
    remarks = list(schema.get(NOTES, ()))
    for kind in (kinds := kinds_of(schema)):
        if kind not in _TYPES:
            raise InvalidValue(f"{quote(path)}: {engine.unknown('type', kind, _TYPES)}")
    by_type = [narrowed(schema, kind) for kind in kinds]
    # An `enum` may rule out some of the types that are declared beside it.
    by_type = [one for one in by_type if one.get("enum") != []] or by_type
    shapes = [_typed_shape(schemas, one, node, path, inside, remarks) for one in by_type]
    shape = shapes[0] if len(shapes) == 1 else _either(shapes, remarks)
    shape.nullable = takes_null(schema)
    shape.secret |= schema.get("format") == "password" or _is_set(schema, "writeOnly")
    about = [words_of(schema.get("description"))]
    if schema.get("default") is not None:
        default = dump_json(natural(schema["default"]))[:100]
        about.append(f"Left out, the tool takes {default}.")
        remarks += [f"left out, rules see null and not the default, {default}"] * (not inside)
    if any(about):
        shape.spec["description"] = " ".join(filter(None, about))
    shape.notes[:0] = (f"{quote(path)}: {remark}." for remark in dict.fromkeys(remarks))
    return shape


def _typed_shape(
    schemas: Schemas, schema: Data, node: object, path: str, inside: tuple[object, ...], remarks: list[str]
) -> Shape:
    """Converts a schema that has one type."""
    kind = _TYPES[schema["type"][0]]
    shape = Shape({"type": kind})
    remarks += [*schema.get(NOTES, ()), *_unchecked(schema)]
    # A schema is recursive if the same node, or the same properties, come up again inside it.
    identities = (id(node), tuple(map(id, schema.get("properties", {}).values())) or object())
    if kind in ("list", "object") and any(mark in inside for mark in identities):
        remarks.append("it holds itself, so what is inside it is not checked")
    elif kind == "object":
        _fill_object(schemas, schema, shape, path, (*inside, *identities), remarks)
    elif kind == "list":
        _fill_list(schemas, schema, shape, path, (*inside, *identities), remarks)
    elif kind == "string":
        shape.spec = _text(schema, remarks)
    shape.limits += _limits(schema, shape.spec["type"], path, remarks)
    return shape


def _either(shapes: list[Shape], remarks: list[str]) -> Shape:
    """A value of any of several types, each named after its type. With none, it may be anything."""
    if not shapes:
        remarks.append("it has no type, so any value is accepted")
        return Shape({"type": "any"})
    remarks += (f"it is not checked that {limit.words}" for shape in shapes for limit in shape.limits)
    return Shape(
        {"type": "any", "alternatives": {shape.spec["type"]: shape.spec for shape in shapes}},
        secret=any(shape.secret for shape in shapes),
        notes=[note for shape in shapes for note in shape.notes],
    )


def _fill_object(
    schemas: Schemas, schema: Data, shape: Shape, path: str, inside: tuple[object, ...], remarks: list[str]
) -> None:
    if not schema.get("properties") and natural(schema.get("additionalProperties")) is not False:
        remarks.append("it is a free-form object, so what is inside it is not checked")
        return
    if is_open(schema):
        shape.spec["open"] = True
        remarks.append("properties that it does not list are not checked")
    shape.spec["properties"] = {}
    for part in _properties(schemas, schema, path, inside):
        spec, key = (
            {k: v for k, v in part.spec.items() if k not in ("sends_null", "nullable")},
            dump_json(part.name),
        )
        shape.spec["properties"][part.name] = spec
        value = f"{VALUE}[{key}]"
        absent = f"!({key} in {VALUE}) || {value} == null || " if spec.get("optional") else ""
        _add_part(shape, part.shape, value, absent, "")


def _fill_list(
    schemas: Schemas, schema: Data, shape: Shape, path: str, inside: tuple[object, ...], remarks: list[str]
) -> None:
    items = schema.get("items")
    is_typed = isinstance(items, dict) and "prefixItems" not in schema
    if not is_typed or not kinds_of(schemas.flat(items)):
        remarks.append("its items have no one type, so they are not checked")
        return
    item, each = _shape(schemas, items, f"{path}[]", inside), f"item{len(inside) // 2}"
    shape.spec["items"] = item.spec | ({"optional": True} if item.nullable else {})
    _add_part(shape, item, each, f"{VALUE}.all({each}, " + f"{each} == null || " * item.nullable, ")")


def _add_part(shape: Shape, part: Shape, value: str, before: str, after: str) -> None:
    shape.limits += (
        Limit(before + limit.expr.replace(VALUE, value) + after, limit.words) for limit in part.limits
    )
    shape.notes += part.notes
    shape.secret |= part.secret


def _text(schema: Data, remarks: list[str]) -> Data:
    if values := [str(value) for value in schema.get("enum", ()) if isinstance(value, str)]:
        return {"type": "enum", "values": list(dict.fromkeys(values))}
    if "enum" in schema:
        raise InvalidValue("an `enum` of type string lists no text")
    form, pattern = schema.get("format"), schema.get("pattern")
    if form == "date" and pattern is None:
        return {"type": "date"}
    if form not in (None, "password") and (form != "uuid" or pattern is not None):
        remarks.append(f"its format, {quote(form)}, is not checked")
    if pattern is None:
        return {"type": "string", "pattern": _UUID} if form == "uuid" else {"type": "string"}
    spec = {"type": "string", "pattern": _full_match_pattern(str(pattern))}
    try:
        engine.build({"fields": {"value": spec | {"from": "user"}}, "rules": []})
    except engine.InvalidRulebook:
        remarks.append(f"its pattern, {quote(pattern)}, is not RE2 and is not checked")
        return {"type": "string"}
    return spec


def _full_match_pattern(pattern: str) -> str:
    """Converts a JSON Schema pattern, which may match anywhere, to one that matches in full."""
    pattern = re.sub(r"\\(?:u([0-9a-fA-F]{4})|.)", lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], pattern)
    is_anchored = re.fullmatch(r"\^[^|]*(?<!\\)\$", pattern)
    return pattern if is_anchored else f"(?s:.*)(?:{pattern})(?s:.*)"


def _limits(schema: Data, kind: str, path: str, remarks: list[str]) -> list[Limit]:
    found = [
        Limit(
            f"{test} {_literal(schema[key])}", f"{path} must {words.format(engine.show_value(schema[key]))}"
        )
        for key, (test, words) in _LIMITS.get(kind, {}).items()
        if key in schema
    ]
    if "enum" in schema and kind != "enum":
        values = [natural(value) for value in schema["enum"]]
        if 0 < len(values) <= 100 and all(isinstance(value, int | Decimal) for value in values):
            words = f"{path} must be one of {engine.show_value(values)}"
            return [*found, Limit(f"{VALUE} in [{', '.join(map(_literal, values))}]", words)]
        remarks.append("its `enum` is not checked")
    return found


def _literal(number: Any) -> str:
    """Writes a number in CEL, as a double if it does not fit CEL's 64-bit integers."""
    return dump_json(number if isinstance(number, int) and abs(number) < 2**63 else float(number))


def _unchecked(schema: Data) -> list[str]:
    present = (key for key in _UNCHECKED if natural(schema.get(key, False)) is not False)
    return [f"its `{key}` is not checked" for key in present]


def _is_set(node: object, key: str) -> bool:
    return isinstance(node, dict) and natural(node.get(key)) is True
