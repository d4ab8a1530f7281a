"""Filling in the sections that a bare table leaves out."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ..parse.plain import Unquoted
from ..parse.translations import MESSAGE_ACTIONS
from ..problems import InvalidValue, Problems, quote
from .actions import BUILT_IN_ACTIONS
from .templates import placeholders

DEFAULT_LEVELS: dict[str, dict[str, Any]] = {
    "none": {"effect": False},
    "reversible": {"effect": True},
    "irreversible": {"effect": True, "requires": ["confirmation"]},
}


def complete(document: dict[str, Any], problems: Problems) -> dict[str, Any]:
    """The document with its absent sections inferred from the rules."""
    rules = _maps(document.get("rules"))
    inferred: dict[str, Any] = {"levels": DEFAULT_LEVELS} | document
    if "fields" not in document:
        others = _maps(document.get("invariants")) + _maps(document.get("scoring"))
        tables = document["tables"] if isinstance(document.get("tables"), dict) else {}
        others += [row for table in _maps(list(tables.values())) for row in _maps(table.get("rows"))]
        fields = _fields(rules + others, problems)
        inferred["fields"] = {name: field for name, field in fields.items() if name not in tables}
    if "actions" not in document:
        names = [rule.get("action") for rule in rules]
        inferred["actions"] = {
            str(name): {"level": "irreversible"}
            for name in names
            if isinstance(name, str) and name not in BUILT_IN_ACTIONS
        }
        if inferred["actions"] and isinstance(inferred["levels"], dict):
            inferred["levels"] = {"irreversible": DEFAULT_LEVELS["irreversible"]} | inferred["levels"]
    return inferred


def _maps(section: object) -> list[dict[str, Any]]:
    return [entry for entry in section if isinstance(entry, dict)] if isinstance(section, list) else []


def _fields(rules: list[dict[str, Any]], problems: Problems) -> dict[str, dict[str, Any]]:
    """Infer fields from the rules. Each comes from the trusted context, unless a rule asks for it."""
    fields: dict[str, dict[str, Any]] = {}
    for rule in rules:
        when = rule.get("when")
        for name, cell in when.items() if isinstance(when, dict) else ():
            if name != "intent":
                place = ("rules", str(rule.get("id")), "when", name)
                with problems.at(*place):
                    _infer_type(fields.setdefault(name, {"from": "context"}), cell)
    for rule in rules:
        params, fallback = rule.get("params"), rule.get("fallback")
        content = params.get("content") if isinstance(params, dict) else None
        is_translated = isinstance(content, dict) and rule.get("action") in MESSAGE_ACTIONS
        texts = content.values() if isinstance(content, dict) and is_translated else [content]
        for name in (name for text in texts if isinstance(text, str) for name in placeholders(text)):
            if name != "intent" and not name.startswith("result."):
                fields.setdefault(name, {"from": "context"})
        if isinstance(fallback, str) and fallback.startswith("ASK_") and fallback != "ASK_INTENT":
            asked = next((name for name in fields if name.upper() == fallback[4:]), fallback[4:].lower())
            fields.setdefault(asked, {})["from"] = "user"
    return {name: {"type": "string"} | field for name, field in fields.items()}


def _infer_type(field: dict[str, Any], cell: object) -> None:
    for value in _literals(cell):
        if value is None:
            field["optional"] = True
            continue
        kind = _kind(value.natural() if isinstance(value, Unquoted) else value)
        if field.setdefault("type", kind) != kind:
            raise InvalidValue(
                f"{quote(value)} is a {kind}, but an earlier cell makes this field a {field['type']}; "
                "correct one of them, or declare the field"
            )


def _literals(cell: object) -> Iterator[object]:
    if isinstance(cell, dict | list):
        for inner in cell.values() if isinstance(cell, dict) else cell:
            yield from _literals(inner)
    else:
        yield cell


def _kind(value: object) -> str:
    if isinstance(value, bool):
        return "boolean"
    return "number" if isinstance(value, int | float | Decimal) else "string"


def inferred_fields(bare_table: dict[str, Any]) -> dict[str, Any]:
    return dict(complete(bare_table, Problems())["fields"])
