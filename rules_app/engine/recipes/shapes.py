"""What is known of a value before there is one: from a field's declared type, or from a lookup's sample."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from ..cel.syntax import Call, Literal, Macro, Name, Node
from ..compile.catalog import Catalog
from ..parse.document import TypeSpec
from .operands import ELEMENT, Constant, Operand

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*")
_ID = re.compile(r"\d{3}|^id_\d+$|^\d+$")
_SAME_AS_FIRST = (".reverse", ".distinct", ".slice", ".sort", ".value", "dyn", "optional.of", "?")
_STEPS = (".", ".?", "[]", "[?]", "has")


@dataclass(frozen=True)
class Shape:
    """`type` is a field's type, `time` for a timestamp, `map` for an object keyed by ids, or "" if unknown.

    `inside` is the shape of the entries of a list or a map. `values` are the texts that it is known to take.
    An `enum` takes no others. If `source` names a lookup, a field or a built-in name, it has no other `keys`.
    """

    type: str = ""
    keys: Mapping[str, "Shape"] = field(default_factory=dict)
    inside: "Shape | None" = None
    values: tuple[str, ...] = ()
    source: str = ""

    def at(self, step: object) -> "Shape":
        """The shape under a key. Any step but text stands for an entry that is not known yet."""
        if self.inside:
            return self.inside
        return self.keys.get(step, UNKNOWN) if isinstance(step, str) else either(self.keys.values())

    @property
    def element(self) -> "Shape":
        """What a macro's variable holds: an element of a list, or a key."""
        return Shape("string") if self.type in ("object", "map") else self.inside or UNKNOWN


UNKNOWN = Shape()


@dataclass(frozen=True)
class UnknownKey:
    """A key that is read from `holder`, which lacks it. With `is_tested`, its absence is allowed for."""

    key: str
    holder: Shape
    is_tested: bool


@dataclass(frozen=True)
class UnknownValue:
    """A text that is compared with an enum, whose `values` lack it."""

    text: str
    values: tuple[str, ...]


Unknowns = list[UnknownKey | UnknownValue]


def is_keyed_by_ids(value: Mapping[str, Any]) -> bool:
    """Whether each key looks like an id, or stands as a value in its own entry."""
    return bool(value) and all(
        _ID.search(key) or (isinstance(entry, dict) and key in entry.values()) for key, entry in value.items()
    )


def shape_of_sample(value: Any, source: str = "") -> Shape:
    if isinstance(value, list) or (isinstance(value, dict) and is_keyed_by_ids(value)):
        entries = value if isinstance(value, list) else value.values()
        inside = either(shape_of_sample(entry, source) for entry in entries)
        return Shape("list" if isinstance(value, list) else "map", inside=inside)
    if isinstance(value, dict):
        keys = {key: shape_of_sample(part, source) for key, part in value.items()}
        return Shape("object", keys, source=source if keys else "")
    if isinstance(value, str):
        kind = "date" if _DAY.fullmatch(value) else "time" if _TIME.fullmatch(value) else "string"
        return Shape(kind, values=(value,))
    # One whole amount does not show that every amount is whole.
    return UNKNOWN if value is None else Shape("boolean" if isinstance(value, bool) else "number")


def either(shapes: Iterable[Shape]) -> Shape:
    """The shape of a value that has one of these. An unknown one adds nothing."""

    def both(one: Shape, other: Shape) -> Shape:
        keys = {key: either([one.at(key), other.at(key)]) for key in (*one.keys, *other.keys)}
        insides = [shape.inside for shape in (one, other) if shape.inside]
        values = tuple(dict.fromkeys(one.values + other.values))
        kind = one.type if one.type == other.type else "any"
        return Shape(kind, keys, either(insides) if insides else None, values, one.source or other.source)

    return reduce(both, [shape for shape in shapes if shape.type] or [UNKNOWN])


def _declared(spec: TypeSpec, name: str) -> Shape:
    keys = {key: _declared(part, name) for key, part in (spec.properties or {}).items()}
    inside = _declared(spec.items, name) if spec.items else None
    return Shape(spec.type, keys, inside, tuple(spec.values), name if keys and not spec.open else "")


class Shapes:
    """The shapes of a catalog's names, and of the expressions over them."""

    def __init__(self, catalog: Catalog, **built_in: Shape) -> None:
        self.names: dict[str, Shape] = {"now": Shape("time"), **built_in}
        for name in catalog.order:
            if lookup := catalog.lookups.get(name):
                shape = shape_of_sample(lookup.spec.sample, name)
                if lookup.each:
                    of_objects = self.of(lookup.each.tree).element.type == "object"
                    shape = Shape("list" if of_objects or lookup.is_of_objects else "map", inside=shape)
                self.names[name] = shape
            elif spec := catalog.fields.get(name):
                expression = None if spec.is_scalar or spec.parts else catalog.expressions.get(name)
                computed = self.of(expression.tree) if expression else UNKNOWN
                self.names[name] = computed if computed.type else _declared(spec, name)

    def of_operand(self, operand: Operand, element: Shape = UNKNOWN) -> Shape:
        if isinstance(operand, Constant):
            return Shape("list") if isinstance(operand.value, tuple) else shape_of_sample(operand.value)
        start = element if operand.name == ELEMENT else self.names.get(operand.name, UNKNOWN)
        return Shape("integer") if operand.counted else reduce(Shape.at, operand.steps, start)

    def of(self, tree: Node) -> Shape:
        return _walk(tree, self.names, [])

    def unknowns(self, tree: Node) -> Unknowns:
        found: Unknowns = []
        _walk(tree, self.names, found)
        return found


def _texts(node: Node) -> list[str]:
    """The text that a node is, or those that it lists."""
    items = node.operands if isinstance(node, Call) and node.function == "[,]" else (node,)
    return [item.value for item in items if isinstance(item, Literal) and isinstance(item.value, str)]


def _walk(node: Node, names: Mapping[str, Shape], unknown: Unknowns) -> Shape:
    """The node's shape. Each key or value that it names in vain is added to `unknown`."""
    if isinstance(node, Name):
        return names.get(node.name, UNKNOWN)
    if isinstance(node, Literal):
        return UNKNOWN
    if isinstance(node, Macro):
        target = _walk(node.target, names, unknown)
        is_loop = node.name not in ("bind", "optMap", "optFlatMap")
        inner = {**names, node.variable: target.element if is_loop else target}
        last = [_walk(part, inner, unknown) for part in node.body][-1]
        if node.name in ("filter", "sortBy", "map"):
            return Shape("list", inside=last if node.name == "map" else target.element)
        return UNKNOWN if is_loop else last
    shapes = [_walk(operand, names, unknown) for operand in node.operands]
    match node:
        case Call(function, (_, step)) if function in _STEPS:
            holder, key = shapes[0], step.value if isinstance(step, Literal) else None
            if isinstance(key, str) and holder.source and not holder.inside and key not in holder.keys:
                unknown.append(UnknownKey(key, holder, function not in (".", "[]")))
            return UNKNOWN if function == "has" else holder.at(key)
        case Call("==" | "!=" | "in" as operator, (left, right)):
            sides = (shapes[0], right), (shapes[1].element if operator == "in" else shapes[1], left)
            for shape, other in (side for side in sides if side[0].type == "enum"):
                unknown += (
                    UnknownValue(text, shape.values) for text in _texts(other) if text not in shape.values
                )
        case Call(".first" | ".last"):
            return shapes[0].element
        case Call(function) if function in _SAME_AS_FIRST:
            return shapes[0]
        case Call("?:" | ".or" | ".orValue" | "+"):
            choices = shapes[-2:]
            known = either(choices)
            if known.type == "enum" and not all(shape.type for shape in choices):
                known = replace(known, type="string")
            # An alternative of unknown shape may have keys that the other lacks.
            is_known = all(
                shape.type or isinstance(operand, Literal)
                for shape, operand in zip(choices, node.operands[-2:], strict=False)
            )
            return known if is_known else replace(UNKNOWN, type=known.type)
    return UNKNOWN
