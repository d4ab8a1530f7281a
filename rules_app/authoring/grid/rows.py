"""A rule as a row of the grid."""

from dataclasses import dataclass, field
from typing import Any

from rules_app import engine

from .columns import Column

AnyRow = engine.Rule | engine.ValueRow[Any]


@dataclass
class Cell:
    """One cell of the grid. `text` is edited, `label` is shown, and `was` is the label before a change.

    `locked` says why it cannot be edited.
    """

    column: Column
    text: str
    label: str
    locked: str = ""
    note: str = ""
    mark: str = ""
    was: str | None = None

    @property
    def classes(self) -> str:
        states = {"edited": self.was is not None, "locked": self.locked}
        return " ".join([self.column.classes, self.mark, *(name for name, holds in states.items() if holds)])

    @property
    def is_long(self) -> bool:
        return len(self.label) > 40


@dataclass
class Row:
    """One row of the grid. `state` is its result in a trace, or how it changed in a comparison.

    `entry_id` identifies it in an edit, `details` is the entry whose form it links to, and `table` is its
    value table.
    """

    rule: AnyRow
    number: int
    cells: list[Cell]
    level: engine.Level | None
    state: str = ""
    elsewhere: bool = False
    entry_id: int | None = None
    token: str = ""
    notes: list[str] = field(default_factory=list)
    section: str = "rules"
    table: str = ""
    details: int | None = None

    @property
    def title(self) -> str:
        return self.cells[0].label if self.table and self.details else self.rule.id

    @property
    def intents(self) -> str:
        return engine.format_cell(self.rule.cells.get("intent"))

    @property
    def badge(self) -> str:
        if self.state in ("", "missed", "not_reached"):
            return "disabled" * self.rule.spec.disabled
        return self.state.replace("_", " ")


@dataclass
class Grid:
    columns: list[Column]
    rows: list[Row]


@dataclass(kw_only=True)
class Group(Grid):
    """A part of a page with columns of its own: the rules for some intents, a table, or the constants.

    `unused` are the columns that could be added, and `settings` is a table's entry. The rows of a fixed group
    cannot be added, moved or deleted.
    """

    title: str
    key: str = ""
    about: str = ""
    unused: list[Column] = field(default_factory=list)
    settings: int | None = None
    is_fixed: bool = False


def condition_cell(row: AnyRow, column: Column) -> Cell:
    text = engine.format_cell(row.cells.get(column.field_name))
    return Cell(column, text, text)


def make_row(rule: engine.Rule, number: int, columns: list[Column]) -> Row:
    cells = [make_cell(rule, column) for column in columns]
    return Row(rule, number, cells, engine.level_of(rule.instruction.action), notes=notes_on(rule))


def make_cell(rule: engine.Rule, column: Column) -> Cell:
    action = rule.instruction.action
    if column.kind == "when":
        return condition_cell(rule, column)
    if column.kind == "action":
        return Cell(column, column.texts.get(action.name, action.name), _label(action))
    if column.kind == "flag":
        requirement = "confirmation" if column.key == "confirm" else "approval"
        by_level = requirement in action.requires
        text = "yes" * getattr(rule.spec, column.key)
        label = "always" if by_level else "yes" * (requirement in rule.instruction.requires)
        label += " ×2" * (requirement == "approval" and rule.instruction.approvers > 1)
        only_replies = "This action only replies, so it needs no confirmation or approval."
        locked = "The action's level always requires this." if by_level else only_replies * action.built_in
        return Cell(column, text, label, locked)
    content = rule.instruction.constants.get("content", "")
    value = content if column.kind == "content" else getattr(rule.spec, column.key)
    return Cell(column, engine.show_value(value), engine.show_value(value))


def _label(action: engine.Action) -> str:
    return action.spec.name or engine.readable(action.name)


def notes_on(rule: engine.Rule) -> list[str]:
    """Describe the parts of a rule that have no cell."""
    spec, constants = rule.spec, rule.instruction.constants
    notes = [f"{key} = {engine.show_value(value)}" for key, value in constants.items() if key != "content"]
    notes += [f"sets the stage {spec.stage}"] * bool(spec.stage)
    notes += ["needs two approvers"] * (rule.instruction.approvers > 1)
    if rule.asks:
        notes.append(f"may ask for {engine.readable(rule.asks).lower()}")
    elif rule.otherwise:
        notes.append(f"if a value is missing: {_label(rule.otherwise.action)}")
    return notes
