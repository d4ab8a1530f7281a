"""The grid's columns, and what each offers for completion."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from rules_app import engine

WHEN = "when:"

SOURCES = {"user": "the customer", "context": "the caller", "state": "live state"}


@dataclass
class Column:
    """`value` is what a traced request had here. `elsewhere`: only rules for other intents test it."""

    key: str
    title: str
    kind: str
    about: str = ""
    suggestions: list[tuple[str, str]] = field(default_factory=list)
    value: str | None = None
    elsewhere: bool = False

    @property
    def suggestions_json(self) -> str:
        return engine.dump_json(self.suggestions)


def testable(catalog: engine.Catalog) -> dict[str, engine.FieldSpec]:
    return {name: spec for name, spec in catalog.fields.items() if spec.is_scalar}


def field_column(name: str, spec: engine.FieldSpec, rules: Iterable[engine.Rule]) -> Column:
    kind = f"{spec.type}{', optional' * spec.optional}, from {SOURCES[spec.source]}"
    about = f"{spec.description} ({kind})" if spec.description else kind
    return Column(WHEN + name, name, "when", about, _suggestions(name, spec, rules))


def around(catalog: engine.Catalog, fields: list[Column]) -> list[Column]:
    actions = [(name, action.label) for name, action in catalog.actions.items()]
    return [
        Column("id", "Rule", "id"),
        Column("name", "Name", "name"),
        *fields,
        Column("action", "Action", "action", suggestions=actions),
        Column("confirm", "Confirm", "flag", "The customer must confirm it."),
        Column("approval", "Approve", "flag", "Staff must approve it."),
        Column("content", "Message", "content", "What the customer is told. {field} inserts a value."),
    ]


def _suggestions(name: str, spec: engine.FieldSpec, rules: Iterable[engine.Rule]) -> list[tuple[str, str]]:
    offered: list[tuple[str, str]]
    if spec.type == "boolean":
        offered = [("true", ""), ("false", "")]
    elif spec.is_ordered:
        low, high = ("2026-01-01", "2026-12-31") if spec.type == "date" else ("100", "500")
        offered = [
            (f"> {low}", "above"),
            (f"<= {high}", "up to and including"),
            (f"between {low} and {high}", "with both ends"),
            (f">= {low} and < {high}", "without the upper end"),
        ]
    else:
        used = (
            term
            for rule in rules
            if name in rule.cells
            for term in rule.cells[name].terms
            if term is not None
        )
        offered = [(engine.format_list([value]), "") for value in spec.values or dict.fromkeys(used)]
    return offered + [("null", "no value")] * spec.optional
