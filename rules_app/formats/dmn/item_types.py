"""Resolves a DMN model's `typeRef`s and item definitions to types."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

from rules_app.engine import InvalidValue, quote

from .elements import name_of, text_of

MAX_DEPTH = 8
MAX_PARTS = 10_000

_BUILT_IN = {
    **{name: name for name in ("string", "boolean", "number", "date", "integer", "list")},
    **dict.fromkeys(("long", "int"), "integer"),
    **dict.fromkeys(("double", "decimal", "float"), "number"),
    "context": "object",
    "any": "",
    "<undefined>": "",
    "": "",
}


@dataclass(frozen=True)
class ItemType:
    """A declared type.

    `kind` is a field type, or empty for any type, or DMN's name for a type that rulebooks lack. A value must
    pass all the unary tests in `allowed`.
    """

    kind: str = ""
    allowed: tuple[str, ...] = ()
    components: dict[str, Element] = field(default_factory=dict)


class ItemTypes:
    def __init__(self, root: Element) -> None:
        self._definitions = {name_of(item): item for item in root.findall("itemDefinition")}
        self._parts = 0

    def named(self, reference: str | None, seen: tuple[str, ...] = ()) -> ItemType:
        """Resolves a `typeRef`. In DMN 1.1 it has a prefix, as in `feel:string`."""
        name = " ".join((reference or "").split())
        if name not in self._definitions:
            name = name.rpartition("}")[2].rpartition(":")[2].removeprefix("feel.")
        if name not in self._definitions:
            return ItemType(_BUILT_IN.get(name.lower(), name))
        if name in seen or len(seen) > 50:
            if name.lower() in _BUILT_IN:
                return ItemType(_BUILT_IN[name.lower()])
            raise InvalidValue(f"the type {quote(name)} is defined by itself")
        return self.defined(self._definitions[name], (*seen, name))

    def defined(self, item: Element, seen: tuple[str, ...] = ()) -> ItemType:
        if item.get("isCollection") in ("true", "1"):
            return ItemType("list")
        if components := item.findall("itemComponent"):
            return ItemType("object", components={name_of(component): component for component in components})
        base = self.named(text_of(item, "typeRef") or item.get("typeRef"), seen)
        own = (text_of(item.find(tag)) for tag in ("allowedValues", "typeConstraint"))
        return replace(base, allowed=(*filter(None, own), *base.allowed))

    def paths(
        self, name: str, item: ItemType, inside: tuple[Element, ...] = ()
    ) -> Iterator[tuple[str, ItemType]]:
        """Yields a value and all its parts by dotted path. A recursive type is followed once."""
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise InvalidValue(f"its inputs have more than {MAX_PARTS:,} parts")
        yield name, item
        for key, part in item.components.items():
            if part not in inside and len(inside) < MAX_DEPTH:
                yield from self.paths(f"{name}.{key}", self.defined(part), (*inside, part))
