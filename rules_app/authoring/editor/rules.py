"""The edits that the grid makes to a draft's rules, scoring rows and rows of value tables."""

from typing import Any

from rules_app import engine
from rules_app.authoring.grid.columns import WHEN
from rules_app.authoring.grid.groups import share_an_intent
from rules_app.errors import Refused
from rules_app.models import Entry, Version
from rules_app.store.versions import Data

from .edits import CHANGED, DELETED, StaleEdit, editing
from .grid_page import single_row
from .stored_rows import EntryRows, StoredRow, editing_rows, find_row
from .typed_cells import renamed_columns


def set_cell(
    *,
    version: Version,
    user: Any,
    entry_id: int,
    token: str,
    column: str,
    text: str,
    section: str = "rules",
    was: str | None = None,
) -> StoredRow:
    """Set one cell to `text`. Raises `engine.InvalidValue` if the text is not valid there.

    `was` is the cell's text as the user saw it. If that is unchanged, other people's edits to the rest of the
    row do not block this one.
    """
    with editing_rows(version, user, section) as rows:
        row = rows.get(entry_id)
        column = renamed_columns(rows.catalog).get(column, column)
        if token != row.token:
            texts = {cell.column.key: cell.text for cell in single_row(version, row).cells}
            if was is None or texts.get(column) not in (was, text):
                raise StaleEdit(CHANGED)
        data = rows.with_cell(row.data, column, engine.check_text(text), rows.group_of(row))
        rows.put(row, data)
        if column == "disabled":
            rows.editor.summary = f"{'Disabled' if data['disabled'] else 'Enabled'} {row.label}"
        elif column != "id":
            rows.editor.summary = f"Changed {column.removeprefix(WHEN)} in {row.label}"
    if (saved := find_row(version, section, entry_id)) is None:
        raise StaleEdit(DELETED)
    return saved


def add_rule(
    *,
    version: Version,
    user: Any,
    after: int | None = None,
    when: Data | None = None,
    section: str = "rules",
    group: str = "",
) -> StoredRow:
    """Add a blank row to a group of the grid. See `EntryRows`."""
    with editing_rows(version, user, section) as rows:
        above = rows.get(after) if after else None
        group = (above and rows.group_of(above)) or group
        data = rows.blank(group) | ({"when": when} if when else {})
        row: StoredRow = rows.insert(data, group, above.position + 1 if above else None)
        rows.editor.summary = f"Added {row.label}"
    return row


def copy_rule(*, version: Version, user: Any, entry_id: int, section: str = "rules") -> StoredRow:
    with editing_rows(version, user, section) as rows:
        source = rows.get(entry_id)
        data = {key: value for key, value in source.data.items() if key != "overrides"}
        row: StoredRow = rows.insert(data, rows.group_of(source), source.position + 1)
        rows.editor.summary = f"Copied {source.label} as {row.name}"
    return row


def move_rule(
    *, version: Version, user: Any, entry_id: int, beside: int | None, down: bool, section: str = "rules"
) -> StoredRow:
    """Move a row to just below or above the row `beside`, or else past the next one that it competes with."""
    with editing_rows(version, user, section) as rows:
        row: StoredRow = rows.get(entry_id)
        if beside:
            other = rows.get(beside)
            if rows.group_of(other) != rows.group_of(row):
                raise Refused("A row cannot move to another table.")
            position = other.position + down - (row.position < other.position + down)
        else:
            position = (
                _next_rival(rows, row, down) if section == "rules" else row.position + (1 if down else -1)
            )
        rows.move(row, position)
        rows.editor.summary = f"Moved {row.label} to row {row.position + 1}"
    return row


def delete_rule(*, version: Version, user: Any, entry_id: int, token: str, section: str = "rules") -> str:
    with editing_rows(version, user, section) as rows:
        row = rows.get(entry_id)
        if token != row.token:
            raise StaleEdit(CHANGED)
        rows.remove(row)
    return rows.editor.summary


def _next_rival(rows: EntryRows, rule: StoredRow, down: bool) -> int:
    """The position of the nearest rule that shares an intent. Moving past any other would change nothing."""

    def intents(row: StoredRow) -> engine.Cell | None:
        cell = row.data.get("when", {}).get("intent")
        return None if cell is None else engine.cell_from_data(rows.catalog.fields["intent"], cell)

    rules, own = rows.editor.version.entries.filter(section="rules"), intents(rule)
    side = (
        rules.filter(position__gt=rule.position)
        if down
        else rules.filter(position__lt=rule.position).reverse()
    )
    rivals = (
        other.position for other in side.iterator(chunk_size=100) if share_an_intent(own, intents(other))
    )
    return next(rivals, rule.position)


def mark_overlap(*, version: Version, user: Any, rule: str, later: str, stamp: str, reason: str) -> Entry:
    """Record why `rule` is meant to win over `later`. An empty reason removes the mark."""
    with editing(version, user) as editor:
        entry = version.entries.filter(section="rules", name=rule).first()
        if entry is None:
            raise Refused(f"There is no longer a rule {rule}.")
        marks = [mark for mark in entry.data.get("overrides", []) if mark["rule"] != later]
        marks += [{"rule": later, "reason": reason, "stamp": stamp}] if reason else []
        editor.put(entry, rule, engine.dump_json(entry.data | {"overrides": marks}))
        verb = "Marked" if reason else "Unmarked"
        editor.summary = f"{verb} the overlap of {rule} with {later} as intended"
    return entry
