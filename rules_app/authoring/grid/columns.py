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
    test it. `texts` has what is typed for each action, and `words` what is shown for a value.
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
    words: dict[Any, str] = field(default_factory=dict)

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


def words_for_values(spec: engine.TypeSpec, catalog: engine.Catalog | None = None) -> dict[Any, str]:
    """What is shown for a flag's or a choice's values. With `catalog`, they are intents.

    A value keeps its own spelling where its words could mean another too.
    """
    if spec.type == "boolean":
        return {True: "yes", False: "no"}
    plain = (value for value in spec.values if catalog or value.replace("_", "").isalnum())
    words = {value: catalog.intent_label(value) if catalog else value.replace("_", " ") for value in plain}
    uses = Counter(
        text for value in spec.values for text in {value.casefold(), words.get(value, value).casefold()}
    )
    return {value: text for value, text in words.items() if uses[text.casefold()] == 1 and text.strip()}


def field_column(
    name: str, spec: engine.FieldSpec, rules: Iterable[engine.Rule | engine.ValueRow[Any]]
) -> Column:
    kind = f"{spec.type}{', optional' * spec.optional}, from {SOURCES[spec.source]}"
    about = f"{spec.description} ({kind})" if spec.description else kind
    title, suggestions = spec.label or engine.readable(name), _suggestions(name, spec, rules)
    return Column(WHEN + name, title, "when", about, suggestions, words=words_for_values(spec))


def action_texts(catalog: engine.Catalog) -> dict[str, str]:
    """What stands for each action in a cell: its label or, if that could mean another too, its id."""
    labels = {name: catalog.action_label(name) for name in catalog.actions}
    uses = Counter(text.casefold() for pair in labels.items() for text in set(map(str.casefold, pair)))
    return {name: label if uses[label.casefold()] == 1 else name for name, label in labels.items()}


def value_suggestions(spec: engine.FieldSpec) -> list[tuple[str, str]]:
    return [(value, "") for value in (("yes", "no") if spec.type == "boolean" else spec.values)]


def grid_columns(catalog: engine.Catalog, fields: list[Column]) -> list[Column]:
    """All the grid's columns: the rule's id and name, then `fields`, then what the rule does."""
    for column in fields:
        if column.field_name == "intent":
            column.words = words_for_values(catalog.fields["intent"], catalog)
            labels = {engine.format_list([name]): label for name, label in column.words.items()}
            column.suggestions = [(text, labels.get(text, hint)) for text, hint in column.suggestions]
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
            "What the customer is told. {A field's label} inserts its value, and [zh] starts a language.",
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
