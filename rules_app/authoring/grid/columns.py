"""The grid's columns, and the suggestions that each offers while typing."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from rules_app import engine

WHEN = "when:"

SOURCES = {"user": "the customer", "context": "the caller", "state": "live state"}


@dataclass
class Column:
    """One column of the grid.

    In a trace, `value` is the request's value for it, and `elsewhere` says that only rules for other intents
    test it.
    """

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


def testable_fields(catalog: engine.Catalog) -> dict[str, engine.FieldSpec]:
    """The fields that a rule's cell can test."""
    return {name: spec for name, spec in catalog.fields.items() if spec.is_scalar}


def field_column(name: str, spec: engine.FieldSpec, rules: Iterable[engine.Rule]) -> Column:
    kind = f"{spec.type}{', optional' * spec.optional}, from {SOURCES[spec.source]}"
    about = f"{spec.description} ({kind})" if spec.description else kind
    return Column(WHEN + name, name, "when", about, _suggestions(name, spec, rules))


def grid_columns(catalog: engine.Catalog, fields: list[Column]) -> list[Column]:
    """All the grid's columns: the rule's id and name, then `fields`, then what the rule does."""
    actions = [(name, action.label) for name, action in catalog.actions.items()]
    return [
        Column("id", "Rule", "id"),
        Column("name", "Name", "name"),
        *fields,
        Column("action", "Action", "action", suggestions=actions),
        Column("confirm", "Confirm", "flag", "The customer must confirm it."),
        Column("approval", "Approve", "flag", "Staff must approve it."),
        Column(
            "content",
            "Message",
            "content",
            "What the customer is told. {field} inserts a value, and [zh] starts a language.",
        ),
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
        cells = (rule.cells[name] for rule in rules if name in rule.cells)
        used = (term for cell in cells for term in cell.terms if term is not None)
        offered = [(engine.format_list([value]), "") for value in spec.values or dict.fromkeys(used)]
    return offered + [("null", "no value")] * spec.optional
