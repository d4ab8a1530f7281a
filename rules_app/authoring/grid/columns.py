"""The grid's columns, and the suggestions that each offers while typing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rules_app import engine

WHEN = "when:"

SOURCES = {"user": "the customer", "context": "the caller", "state": "live state"}


@dataclass
class Column:
    """One column of the grid.

    In a trace, `value` is the request's value for it, and `elsewhere` says that only rules for other intents
    test it. `texts` has what is typed for each action.
    """

    key: str
    title: str
    kind: str
    about: str = ""
    suggestions: list[tuple[str, str]] = field(default_factory=list)
    value: str | None = None
    elsewhere: bool = False
    is_figure: bool = False
    texts: dict[str, str] = field(default_factory=dict)

    @property
    def field_name(self) -> str:
        return self.key.removeprefix(WHEN)

    @property
    def classes(self) -> str:
        return self.kind + " elsewhere" * self.elsewhere + " figure" * self.is_figure

    @cached_property
    def suggestions_json(self) -> str:
        return engine.dump_json(self.suggestions)


def testable_fields(catalog: engine.Catalog) -> dict[str, engine.FieldSpec]:
    """The fields that a rule's cell can test."""
    return {name: spec for name, spec in catalog.fields.items() if spec.is_scalar}


def field_column(
    name: str, spec: engine.FieldSpec, rules: Iterable[engine.Rule | engine.ValueRow[Any]]
) -> Column:
    kind = f"{spec.type}{', optional' * spec.optional}, from {SOURCES[spec.source]}"
    about = f"{spec.description} ({kind})" if spec.description else kind
    return Column(
        WHEN + name, spec.label or engine.readable(name), "when", about, _suggestions(name, spec, rules)
    )


def action_texts(catalog: engine.Catalog) -> dict[str, str]:
    """What stands for each action in a cell: its label or, if that could mean another too, its id."""
    labels = {name: catalog.action_label(name) for name in catalog.actions}
    uses = Counter(text.casefold() for pair in labels.items() for text in set(map(str.casefold, pair)))
    return {name: label if uses[label.casefold()] == 1 else name for name, label in labels.items()}


def value_suggestions(spec: engine.FieldSpec) -> list[tuple[str, str]]:
    return [(value, "") for value in (("true", "false") if spec.type == "boolean" else spec.values)]


def grid_columns(catalog: engine.Catalog, fields: list[Column]) -> list[Column]:
    """All the grid's columns: the rule's id and name, then `fields`, then what the rule does."""
    texts = action_texts(catalog)
    actions = [(text, catalog.action_label(name) * (text == name)) for name, text in texts.items()]
    return [
        Column("id", "Rule", "id"),
        Column("name", "Name", "name"),
        *fields,
        Column("action", "Action", "action", suggestions=actions, texts=texts),
        Column("confirm", "Confirm", "flag", "The customer must confirm it."),
        Column("approval", "Approve", "flag", "Staff must approve it."),
        Column(
            "content",
            "Message",
            "content",
            "What the customer is told. {field} inserts a value, and [zh] starts a language.",
        ),
    ]


def _suggestions(
    name: str, spec: engine.FieldSpec, rules: Iterable[engine.Rule | engine.ValueRow[Any]]
) -> list[tuple[str, str]]:
    offered: list[tuple[str, str]]
    if spec.type == "boolean":
        offered = value_suggestions(spec)
    elif spec.is_ordered:
        low, high = ("2026-01-01", "2026-12-31") if spec.type == "date" else ("100", "500")
        offered = [
            (f"> {low}", "above"),
            (f"<= {high}", "up to and including"),
            (f"between {low} and {high}", "with both ends"),
            (f">= {low} and < {high}", "without the upper end"),
        ]
    else:
        cells = (rule.cells[name] for rule in rules if name in rule.cells)
        used = (term for cell in cells for term in cell.terms if term is not None)
        offered = [(engine.format_list([value]), "") for value in spec.values or dict.fromkeys(used)]
    return offered + [("null", "no value")] * spec.optional
