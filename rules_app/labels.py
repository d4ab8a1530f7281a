"""A request's values as people read them: under their fields' labels, with amounts in one format."""

from collections.abc import Mapping
from typing import Any

from audit_app.display.filters import amount, flattened
from rules_app import engine
from rules_app.names import MINOR_WORDS, MONEY_WORDS, name_words, names_an_id

_ANSWERS = {"true": "yes", "false": "no"}


def labelled(values: Mapping[str, Any] | None, catalog: engine.Catalog) -> list[tuple[str, str]]:
    """Pairs of a label and a text. Each part of an object or of a list of objects has its own pair."""
    return [
        (catalog.label_of(name) + path.removeprefix(name).replace(".", " › "), _text(name, text, catalog))
        for name, value in (values or {}).items()
        for path, text in flattened({name: value})
    ]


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
    """An id or a count of cents must not gain separators and decimals."""
    words = set(name_words(name))
    return bool(words & MONEY_WORDS) and not words & MINOR_WORDS and not names_an_id(name)
