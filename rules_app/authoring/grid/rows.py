"""A rule as a row of the grid."""

import re
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from django.utils.html import format_html, format_html_join

from rules_app import engine

from .columns import Column

AnyRow = engine.Rule | engine.ValueRow[Any]
_MOST_COLUMNS = 6
_MOST_HEADING_LETTERS = 90


@dataclass
class Cell:
    """One cell of the grid. `text` is edited, `label` is shown, and `was` is the label before a change.

    `locked` says why it cannot be edited. `parts` are the conditions that it lists, in a grid too wide for
    a column each. `pieces` are a message's own text and the labels of the values put into it, in turn.
    """

    column: Column
    text: str
    label: str
    locked: str = ""
    note: str = ""
    mark: str = ""
    was: str | None = None
    parts: list["Cell"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def classes(self) -> str:
        states = {"edited": self.was is not None, "locked": self.locked}
        return " ".join([self.column.classes, self.mark, *(name for name, holds in states.items() if holds)])

    @property
    def shown(self) -> str:
        """The label as HTML, in which a value that is put into a message cannot be taken for typed text."""
        pairs = zip_longest(self.pieces[::2], self.pieces[1::2])
        marked = ((text, format_html("<var>{}</var>", label) if label else "") for text, label in pairs)
        return format_html_join("", "{}{}", marked) if self.pieces else self.label

    @property
    def is_long(self) -> bool:
        return len(self.label) > 40


@dataclass
class Row:
    """One row of the grid. `state` is its result in a trace, or how it changed in a comparison.

    `entry_id` identifies it in an edit, `details` is the entry whose form it links to, and `table` is its
    value table. `above` are the rows of other groups that are tried just before it.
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
    above: list["Row"] = field(default_factory=list)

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

    def fit_to_page(self) -> None:
        """If too many fields are tested to stand side by side, list each row's conditions in one column."""
        tested = [column for column in self.columns if column.kind == "when"]
        titles = [column.title for column in tested if not column.elsewhere]
        if len(titles) <= _MOST_COLUMNS and sum(map(len, titles)) <= _MOST_HEADING_LETTERS:
            return
        start, listed = self.columns.index(tested[0]), Column("conditions", "Conditions", "conditions")
        span = slice(start, start + len(tested))
        self.columns[span] = [listed]
        for row in self.rows:
            row.cells[span] = [
                Cell(listed, "", "", parts=[cell for cell in row.cells[span] if cell.text or cell.was])
            ]


@dataclass(kw_only=True)
class Group(Grid):
    """A part of a page with columns of its own: the rules for some intents, a table, or the constants.

    `unused` are the columns that could be added, and `settings` is a table's entry. The rows of a fixed group
    cannot be added, moved or deleted. `below` are the rows of other groups that are tried after its last.
    """

    title: str
    key: str = ""
    about: str = ""
    unused: list[Column] = field(default_factory=list)
    settings: int | None = None
    is_fixed: bool = False
    below: list[Row] = field(default_factory=list)


def condition_cell(row: AnyRow, column: Column) -> Cell:
    cell = row.cells.get(column.field_name)
    text = engine.format_cell(cell)
    if cell is None or not column.words:
        return Cell(column, text, text)
    listed = ", ".join(column.words.get(term) or engine.format_list([term]) for term in cell.terms)
    return Cell(column, text, f"not({listed})" if cell.negated else listed)


def make_row(rule: engine.Rule, number: int, columns: list[Column], catalog: engine.Catalog) -> Row:
    cells = [make_cell(rule, column, catalog) for column in columns]
    return Row(rule, number, cells, engine.level_of(rule.instruction.action), notes=notes_on(rule))


def make_cell(rule: engine.Rule, column: Column, catalog: engine.Catalog) -> Cell:
    action = rule.instruction.action
    if column.kind == "when":
        return condition_cell(rule, column)
    if column.kind == "action":
        return Cell(column, column.texts.get(action.name, action.name), action.label)
    if column.kind == "flag":
        requirement = "confirmation" if column.key == "confirm" else "approval"
        by_level = requirement in action.requires
        text = "yes" * getattr(rule.spec, column.key)
        label = "always" if by_level else "yes" * (requirement in rule.instruction.requires)
        label += " ×2" * (requirement == "approval" and rule.instruction.approvers > 1)
        only_replies = "This action only replies, so it needs no confirmation or approval."
        locked = "The action's level always requires this." if by_level else only_replies * action.built_in
        return Cell(column, text, label, locked)
    if column.kind == "content":
        text = engine.show_value(rule.instruction.constants.get("content", ""))
        if not action.built_in:
            return Cell(column, text, text)
        marked = engine.labelled_placeholders(text, lambda name: f"\0{catalog.label_of(name)}\0")
        return Cell(column, text, marked.replace("\0", ""), pieces=re.split(r"\[\x00|\x00\]", marked))
    text = getattr(rule.spec, column.key)
    return Cell(column, text, text)


def notes_on(rule: engine.Rule) -> list[str]:
    """Describe the parts of a rule that have no cell."""
    spec, constants = rule.spec, rule.instruction.constants
    notes = [f"{key} = {engine.show_value(value)}" for key, value in constants.items() if key != "content"]
    notes += [f"sets the stage {spec.stage}"] * bool(spec.stage)
    notes += ["needs two approvers"] * (rule.instruction.approvers > 1)
    if rule.asks:
        notes.append(f"may ask for {engine.readable(rule.asks).lower()}")
    elif rule.otherwise:
        notes.append(f"if a value is missing: {rule.otherwise.action.label}")
    return notes
