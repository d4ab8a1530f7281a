"""A request's values as people read them: under their fields' labels, with amounts in one format."""

from collections.abc import Mapping
from typing import Any

from audit_app.display.filters import amount, flattened
from rules_app import engine
from rules_app.names import COUNT_WORDS, MINOR_WORDS, MONEY_WORDS, name_words, names_an_id

_ANSWERS = {"true": "yes", "false": "no"}


def labelled(values: Mapping[str, Any] | None, catalog: engine.Catalog) -> list[tuple[str, str]]:
    """Pairs of a label and a text. Each part of an object or of a list of objects has its own pair."""
    return [
        _part(catalog.label_of(name), path.removeprefix(name).split(".")[1:], text)
        if path != name
        else (catalog.label_of(name), _text(name, text, catalog))
        for name, value in (values or {}).items()
        for path, text in flattened({name: value})
    ]


def _part(label: str, keys: list[str], text: str) -> tuple[str, str]:
    """A part has no label or type of its own, so its key says how to show it."""
    words = " › ".join([label, *(key.replace("_", " ") for key in keys)])
    return words, amount(text) if is_money(keys[-1]) else text


def _text(name: str, text: str, catalog: engine.Catalog) -> str:
    if name == "intent":
        return catalog.intent_label(text) if text in catalog.intents else text
    kind = spec.type if (spec := catalog.fields.get(name)) else ""
    if kind == "boolean":
        return _ANSWERS.get(text, text)
    if kind == "enum":
        return text.replace("_", " ")
    return amount(text) if kind == "number" and is_money(name) else text


def is_money(name: str) -> bool:
    """An id, a count or a number of cents must not gain separators and decimals."""
    words = set(name_words(name))
    return bool(words & MONEY_WORDS) and not words & (MINOR_WORDS | COUNT_WORDS) and not names_an_id(name)
