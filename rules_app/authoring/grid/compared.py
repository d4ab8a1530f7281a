"""The grid with the edits between two versions marked on it."""

from collections.abc import Collection
from dataclasses import dataclass

from rules_app import engine

from .columns import field_column, grid_columns, testable_fields
from .rows import Grid, make_cell, make_row, notes_on, notes_on_change

MAX_ROWS = 300


@dataclass
class ComparedGrid(Grid):
    left_out: int


def compared_grid(old: engine.Rulebook, new: engine.Rulebook, moved: Collection[str]) -> ComparedGrid:
    """A grid of only the rules that were added, changed, moved or removed."""
    before = {rule.id: (number, rule) for number, rule in enumerate(old.rules, 1)}
    kept = {rule.id for rule in new.rules}
    edited = [
        (number, rule)
        for number, rule in enumerate(new.rules, 1)
        if rule.id not in before or rule.id in moved or before[rule.id][1].to_data() != rule.to_data()
    ]
    removed = [pair for name, pair in before.items() if name not in kept]
    listed = sorted([*edited, *removed], key=lambda pair: pair[0])
    shown = [rule for _, rule in listed[:MAX_ROWS]]
    tested = {
        name for rule in shown for side in (rule, before.get(rule.id, (0, rule))[1]) for name in side.cells
    }
    specs = testable_fields(old.catalog) | testable_fields(new.catalog)
    fields = [field_column(name, spec, ()) for name, spec in specs.items() if name in tested]
    columns = grid_columns(new.catalog, fields)
    rows = []
    for number, rule in listed[:MAX_ROWS]:
        row = make_row(rule, number, columns)
        row.state = "removed" if rule.id not in kept else "changed" if rule.id in before else "added"
        if row.state == "changed":
            old_number, old_rule = before[rule.id]
            for cell in row.cells:
                if (was := make_cell(old_rule, cell.column)).text != cell.text:
                    cell.was = was.label
            row.notes += _other_edits(old_rule, rule)
            if rule.id in moved:
                row.state = "moved" if old_rule.to_data() == rule.to_data() else "changed"
                row.notes.append(f"moved from row {old_number}")
        rows.append(row)
    return ComparedGrid(columns, rows, len(listed) - len(rows))


def _other_edits(old: engine.Rule, new: engine.Rule) -> list[str]:
    """Describe the changes to a rule that no cell shows."""
    notes = [f"no longer: {note}" for note in notes_on(old) if note not in notes_on(new)]
    notes += notes_on_change(old, new)
    added = [mark for mark in new.spec.overrides if mark not in old.spec.overrides]
    notes += [f"meant to win over {mark.rule}: {mark.reason}" for mark in added]
    gone = {mark.rule for mark in old.spec.overrides} - {mark.rule for mark in new.spec.overrides}
    return notes + [f"no longer marked as meant to win over {name}" for name in sorted(gone)]
