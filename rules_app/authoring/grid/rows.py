"""A rule as a row of the grid."""

from dataclasses import dataclass, field

from rules_app import engine

from .columns import WHEN, Column


@dataclass
class Cell:
    """One cell of the grid. `text` is edited, `label` is shown, and `was` is the label before a change."""

    column: Column
    text: str
    label: str
    locked: bool = False
    mark: str = ""
    was: str | None = None

    @property
    def classes(self) -> str:
        states = {"edited": self.was is not None, "locked": self.locked, "elsewhere": self.column.elsewhere}
        return " ".join([self.column.kind, self.mark, *(name for name, holds in states.items() if holds)])

    @property
    def is_long(self) -> bool:
        return len(self.label) > 40


@dataclass
class Row:
    """One row of the grid. `state` is its result in a trace, or how it changed in a comparison."""

    rule: engine.Rule | engine.ScoreRow
    number: int
    cells: list[Cell]
    level: engine.Level | None
    state: str = ""
    elsewhere: bool = False
    entry_id: int | None = None
    token: str = ""
    notes: list[str] = field(default_factory=list)
    section: str = "rules"

    @property
    def badge(self) -> str:
        if self.state in ("", "missed", "not_reached"):
            return "disabled" * self.rule.spec.disabled
        return self.state.replace("_", " ")


@dataclass
class Grid:
    columns: list[Column]
    rows: list[Row]


def make_row(rule: engine.Rule, number: int, columns: list[Column]) -> Row:
    cells = [make_cell(rule, column) for column in columns]
    return Row(rule, number, cells, engine.level_of(rule.instruction.action), notes=notes_on(rule))


def make_cell(rule: engine.Rule, column: Column) -> Cell:
    action = rule.instruction.action
    if column.kind == "when":
        text = engine.format_cell(rule.cells.get(column.key.removeprefix(WHEN)))
        return Cell(column, text, text)
    if column.kind == "action":
        return Cell(column, action.name, action.label)
    if column.kind == "flag":
        requirement = "confirmation" if column.key == "confirm" else "approval"
        by_level = requirement in action.requires
        text = "yes" * getattr(rule.spec, column.key)
        label = "always" if by_level else "yes" * (requirement in rule.instruction.requires)
        label += " ×2" * (requirement == "approval" and rule.instruction.approvers > 1)
        return Cell(column, text, label, locked=by_level or action.built_in)
    content = rule.instruction.constants.get("content", "")
    value = content if column.kind == "content" else getattr(rule.spec, column.key)
    return Cell(column, engine.show_value(value), engine.show_value(value))


def notes_on(rule: engine.Rule) -> list[str]:
    """Describe the parts of a rule that have no cell."""
    spec, constants = rule.spec, rule.instruction.constants
    notes = [f"{key} = {engine.show_value(value)}" for key, value in constants.items() if key != "content"]
    notes += [f"sets the stage {spec.stage}"] * bool(spec.stage)
    notes += ["needs two approvers"] * (rule.instruction.approvers > 1)
    if rule.asks:
        notes.append(f"may ask for {rule.asks}")
    elif rule.otherwise:
        notes.append(f"if a value is missing: {rule.otherwise.action.label}")
    return notes


def notes_on_change(old: engine.Rule | engine.ScoreRow, new: engine.Rule | engine.ScoreRow) -> list[str]:
    notes = []
    if old.spec.disabled != new.spec.disabled:
        notes.append("now disabled" if new.spec.disabled else "now enabled")
    if old.spec.description != new.spec.description:
        notes.append(f"description: {new.spec.description or 'removed'}")
    return notes
