"""Makes a lookup of a tool that only reads, with a field for each plain value in its result."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from rules_app import engine
from rules_app.engine import quote
from rules_app.names import name_words

from .fields import free_name, identifier, is_reserved, names_in, sent_by
from .shapes import is_secret
from .tool import Data, Tool

MAX_FIELDS = 30

_VERBS = ("get", "fetch", "read", "find", "look", "lookup", "up", "retrieve", "load", "show", "list", "the")
_FILLERS = ("details", "detail", "info", "information", "data")
_TYPES = {bool: "boolean", int: "number", Decimal: "number", str: "string"}


def lookup_for(tool: Tool, document: Data) -> str | None:
    lookups = document.get("lookups", {})
    return next((name for name, lookup in lookups.items() if lookup.get("tool") == tool.name), None)


def add_lookup(tool: Tool, action: Data, document: Data, example: Any = None) -> list[str]:
    """Adds the lookup for a tool's `action`, and its fields. Returns notes for the preview.

    The fields are those of an `example` of its result, or else of its output schema. No value of the example
    is kept.
    """
    sent, required = sent_by(action, document), [one for one in tool.arguments if one.required]
    if unsent := [one.name for one in required if one.name not in sent]:
        return [f"No lookup was added, since no field holds {quote(unsent[0])}. Add one under Lookups."]
    name = lookup_for(tool, document) or _free(_noun(tool.name), document)
    arguments = {one.name: None if one.shape.nullable else f"{{{sent[one.name]}}}" for one in required}
    lookup = {"tool": tool.name, "arguments": arguments, "description": tool.description}
    run = action.get("run", {})
    if "get" in run and all(f"{{{sent[one.name]}}}" in run["get"] for one in required):
        lookup |= {"connection": run["connection"], "get": run["get"]}
    document.setdefault("lookups", {}).setdefault(name, lookup)

    parts = dict(_in_example(example) if example is not None else _in_schema(tool.returns))
    wanted: dict[tuple[str, ...], Data] = {(): {"type": "boolean"}} if () not in parts else {}
    wanted |= dict([*parts.items()][:MAX_FIELDS])
    added = []
    for keys, spec in wanted.items():
        is_found = not keys and () not in parts
        expr = f"{name} != null" if is_found else name + "".join(map(_step, keys))
        if all(field.get("expr") != expr for field in document["fields"].values()):
            words = ["found"] if is_found else keys or ["value"]
            added.append(_add_field("_".join([name, *words]), spec | {"expr": expr}, keys, document))
    notes = [f"It is the lookup {quote(name)}."]
    notes += [f"Rules can test {', '.join(map(quote, added))}."] * bool(added)
    notes += [f"Only the first {MAX_FIELDS} values of its result are fields."] * (len(parts) > MAX_FIELDS)
    if not parts:
        notes.append("To test what it returns, import it again with an example of its result.")
    return notes


def _add_field(wanted: str, spec: Data, keys: tuple[str, ...], document: Data) -> str:
    name = _free(identifier(wanted), document, otherwise="read_{}")
    document["fields"][name] = spec | {"from": "state", "sensitive": any(map(is_secret, keys))}
    return name


def _free(name: str, document: Data, otherwise: str = "{}_record") -> str:
    taken = names_in(document["fields"]) | document.get("lookups", {}).keys()
    if is_reserved(name):
        name = f"read_{name}"
    return free_name(otherwise.format(name) if name in taken else name, taken)


def _noun(tool: str) -> str:
    """What a tool reads: `order` for `get_order_details` or `findOrderById`."""
    words = name_words(tool.rpartition(".")[2])
    words = words[: words.index("by")] if "by" in words else words
    return identifier("_".join(word for word in words if word not in (*_VERBS, *_FILLERS))) or "record"


def _step(key: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) and not is_reserved(key)
    return f".{key}" if is_plain else f"[{engine.dump_json(key)}]"


def _in_example(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Data]]:
    """The plain values in the top two levels of a result. Inner keys that look like ids are left out."""
    if isinstance(value, dict) and len(keys) < 2:
        for key in sorted(value, key=lambda key: isinstance(value[key], dict)):
            if not keys or not re.search(r"\d\d|@", key):
                yield from _in_example(value[key], (*keys, key))
    elif kind := _TYPES.get(type(value)):
        is_date = kind == "string" and re.fullmatch(r"\d{4}-\d\d-\d\d", value)
        yield keys, {"type": "date" if is_date else kind}


def _in_schema(spec: Data, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Data]]:
    parts = spec.get("properties") or {}
    if not keys and parts.keys() == {"result"}:
        # The MCP SDKs put a value that is not an object under `result`, and the gate takes it out. A text
        # there is often JSON, so only an example can tell.
        inner = parts["result"]
        yield from _in_schema(inner) if inner.get("type") != "string" else ()
    elif parts and len(keys) < 2:
        for key in sorted(parts, key=lambda key: parts[key]["type"] == "object"):
            yield from _in_schema(parts[key], (*keys, key))
    elif spec.get("type") in ("string", "enum", "boolean", "integer", "number", "date"):
        yield keys, {key: spec[key] for key in ("type", "values", "description", "optional") if key in spec}
