"""Phrases for findings and diffs: cases, rules, values and lists in plain words, with labels."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..compile.actions import Action
from ..compile.catalog import Catalog
from ..compile.conditions import cell_words, condition_words, joined
from ..compile.display import readable
from ..compile.rules import Rule
from ..compile.value_tables import ValueRow
from ..parse.cells import Cell
from ..parse.values import show_value

_MAX_LISTED = 6
_MAX_TEXT = 70


class Condition(NamedTuple):
    """One condition of a case: a field, its `label`, the `words` that follow the label, and both together."""

    field: str
    label: str
    words: str
    text: str


def case_of(cells: Mapping[str, Cell], *catalogs: Catalog) -> list[Condition]:
    """Cells as conditions, each in the words of the last of `catalogs` that has its field."""
    case = []
    for name, cell in cells.items():
        catalog = next(catalog for catalog in reversed(catalogs) if name in catalog.fields)
        words, text = (phrase(catalog, name, cell, _MAX_LISTED) for phrase in (cell_words, condition_words))
        case.append(Condition(name, catalog.label_of(name), words, text))
    return case


def when(case: Iterable[Condition]) -> str:
    """A case as the end of a sentence, such as "when Status is delivered and Total is over 500"."""
    texts = [condition.text for condition in case]
    return f"when {joined(texts)}" if texts else "in every case"


def with_case(headline: str, case: list[Condition], *details: str, lead: str = "This happens") -> str:
    """A finding's message: a line each for the headline, the case and the details."""
    return "\n".join([headline, f"{lead} {when(case)}.", *details])


def listing(items: Iterable[str], joiner: str = "and") -> str:
    words = list(items)
    if len(words) > _MAX_LISTED + 1:
        words[_MAX_LISTED:] = [f"{len(words) - _MAX_LISTED:,} more"]
    return joined(words, joiner)


def title(rule: Rule | ValueRow[Any]) -> str:
    return f"{rule.id} ({shorten(rule.spec.name)})" if rule.spec.name else rule.id


def action_title(action: Action) -> str:
    return f"“{action.spec.name or readable(action.name)}”"


def field_title(catalog: Catalog, name: str) -> str:
    return f"“{catalog.label_of(name)}”"


def heading(noun: str, name: str, *catalogs: Catalog) -> str:
    """An entry at the start of a sentence, with its label in the first of `catalogs` that has it."""
    if noun == "action":
        action = next(catalog.actions[name] for catalog in catalogs if name in catalog.actions)
        return f"The action {action_title(action)}"
    if noun == "field":
        return f"The {'table' if name in catalogs[0].tables else 'field'} {field_title(catalogs[0], name)}"
    label = catalogs[0].intent_label(name) if noun == "intent" else name
    return f"The {noun} “{label}”" if name else f"The {noun}"


def shorten(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _MAX_TEXT else f"{text[: _MAX_TEXT - 1]}…"


def show(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return show_value(value) or "“”"
