"""Pasting a block of cells into the grid, as one edit."""

from collections.abc import Sequence
from typing import Any

from audit_app.wording import counted
from rules_app import engine, formats
from rules_app.errors import Refused
from rules_app.formats.sheets.clipboard import Block
from rules_app.grid.columns import WHEN
from rules_app.models import Entry, Version
from rules_app.storage import Data, excerpt

from .editor import Editor, Stale, editing
from .entries import replace
from .rules import next_rule_id, with_cell


def paste_block(
    *, version: Version, user: Any, text: str, columns: Sequence[str], rows: dict[int, str], extend: bool
) -> str:
    """Says what it did. `columns`, and `rows` with their tokens, run from the selected cell onwards.

    With `extend`, the rows are the table's last, and what is left over becomes new rules.
    """
    try:
        block = Block(engine.check_text(text))
        with editing(version, user) as editor:
            if block.has_header:
                summary = _paste_rules(editor, block)
            else:
                summary = _paste_cells(editor, block, columns, rows, extend)
            editor.summary = summary
    except formats.Unclear as unclear:
        hint = "Write numbers like 1500.5 and dates like 2026-03-31, or import the file to be asked."
        raise Refused(f"Nothing was pasted. In {unclear.problems[0]} {hint}") from None
    except engine.InvalidRulebook as error:
        raise Refused(f"Nothing was pasted. In {'. In '.join(map(str, error.problems[:3]))}") from None
    return summary


def _paste_rules(editor: Editor, block: Block) -> str:
    """A rule replaces the one with its id, or else goes to the end."""
    rules = block.rules(excerpt(editor.version))
    stored = editor.version.entries.filter(section="rules", name__in=[rule["id"] for rule in rules])
    existing = {entry.name: entry for entry in stored}
    for rule in rules:
        if rule["id"] in existing:
            editor.put(existing[rule["id"]], rule["id"], engine.dump_json(rule))
        else:
            _append(editor, rule)
    return f"Pasted whole rules: {len(existing)} replaced, {len(rules) - len(existing)} added"


def _paste_cells(
    editor: Editor, block: Block, columns: Sequence[str], rows: dict[int, str], extend: bool
) -> str:
    if not columns:
        raise Refused("Select the cell to paste at, or copy the header row with `id` and `action` too.")
    if len(block.rows) > len(rows) and not extend:
        raise Refused(
            f"Nothing was pasted: the block has {len(block.rows)} rows, and {len(rows)} are in view below. "
            "Clear the filter, or copy the header row with `id` and `action` too."
        )
    catalog = excerpt(editor.version).catalog
    typed = block.typed([_holds(column, catalog) for column in columns])
    targets = [editor.get(pk, "rules", rows[pk]) for pk in list(rows)[: len(typed)]]
    added = 0
    for number, texts in enumerate(typed, 1):
        entry = targets[number - 1] if number <= len(targets) else None
        if entry:
            entry.refresh_from_db()  # Renaming a rule above may have changed this one's marks.
        elif not any(texts):
            continue
        data: Data = entry.data if entry else {"action": "ACT_REFUSE"}
        for index, (column, text) in enumerate(zip(columns, texts, strict=False), 1):
            try:
                data = with_cell(data, column, text, catalog) if entry or text else data
            except engine.InvalidValue as error:
                raise formats.refusal(block.sheet.where(number, index), str(error)) from None
        if entry:
            replace(editor, entry, data["id"], data)
        else:
            _append(editor, data)
            added += 1
    cells = sum(map(len, typed))
    return f"Pasted {counted(cells, 'cell')}" + (f", with {counted(added, 'new rule')}" if added else "")


def _holds(column: str, catalog: engine.Catalog) -> engine.TypeSpec | type:
    if not column.startswith(WHEN):
        return bool if column in ("confirm", "approval") else str
    if column.removeprefix(WHEN) not in catalog.fields:
        raise Stale("Someone has renamed or deleted a field. Reload the page.")
    return catalog.fields[column.removeprefix(WHEN)]


def _append(editor: Editor, data: Data) -> None:
    name = data.get("id") or next_rule_id(editor.version)
    editor.insert(Entry(section="rules", name=name, body=engine.dump_json(data | {"id": name})))
