"""Pasting a block of cells into the grid, as one edit."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from typing import Any

from audit_app.display.plurals import counted
from rules_app import engine, formats
from rules_app.authoring.grid.clashes import ClashRow, clash_row
from rules_app.authoring.grid.columns import WHEN
from rules_app.errors import Refused
from rules_app.formats.sheets.clipboard import Block
from rules_app.formats.sheets.sheet import some
from rules_app.models import Entry, Version
from rules_app.store.versions import Data, excerpt

from .edits import Editor, StaleEdit, editing
from .entries import replace_entry
from .history import EditHistory
from .rules import insert_row, renamed_columns, with_cell
from .sheet_rows import sheet_rules


class PasteClash(StaleEdit):
    def __init__(self, clashes: list[ClashRow]) -> None:
        super().__init__(
            "Someone else has changed some of the same cells, so nothing was pasted. Choose what to keep."
        )
        self.clashes = clashes


class _Paste:
    """Merges pasted rules into stored ones, keeping colleagues' changes.

    `seen` has the token of each rule that the page showed, and `choices` settles clashes.
    """

    def __init__(self, editor: Editor, user: Any, seen: dict[int, str], choices: Mapping[str, Any]) -> None:
        self.editor, self.user, self.seen, self.choices = editor, user, seen, choices
        self.history = EditHistory(editor.version)
        self.clashes: list[ClashRow] = []
        self.is_settled = True
        self.kept: list[str] = []

    def over(
        self, entry: Entry, base: Data, pasted: Data, also_ask: Collection[engine.Difference] = ()
    ) -> Data:
        """Merge `pasted` into the entry, and return the result.

        `also_ask` lists differences to treat as clashes even though only the pasted block makes them.
        """
        prefix = f"{entry.pk}-"
        choices = {
            key.removeprefix(prefix): self.choices[key] for key in self.choices if key.startswith(prefix)
        }
        merged = engine.merge_entry("rules", base, pasted, entry.data, choices)
        asked = {change.id: change for change in (*merged.clashes, *also_ask)}
        for change in merged.differences:
            label = f"{change.path[-1]} in {entry.label}"
            if change.id in asked:
                self.clashes.append(
                    dataclasses.replace(
                        clash_row(asked[change.id], label, choices), id=prefix + change.id, base=""
                    )
                )
                self.is_settled &= choices.get(change.id) in ("mine", "theirs")
            elif change.changed_by == "theirs":
                self.kept.append(label)
        return dict(merged.value)

    def whole_rule(self, entry: Entry, pasted: Data) -> Data:
        """Merge a whole pasted rule into the entry.

        The spreadsheet may be older than the page, so reverting a colleague's change counts as a clash.
        """
        earlier = self.history.without_others(entry, self.user)
        seen = self.history.as_seen(entry, self.seen[entry.pk]) if entry.pk in self.seen else None
        if seen is None:
            return self.over(entry, earlier, pasted)
        was_seen = engine.merge_entry("rules", earlier, pasted, seen).differences
        return self.over(
            entry, seen, pasted, [change for change in was_seen if change.changed_by == "theirs"]
        )


def paste_block(
    *,
    version: Version,
    user: Any,
    text: str,
    columns: Sequence[str],
    rows: dict[int, str],
    extend: bool,
    above: dict[int, str],
    choices: Mapping[str, Any],
) -> str:
    """Paste `text` into the grid, and return a summary for the user.

    `columns` and `rows` (ids with their tokens) run from the selected cell onwards. `above` has the page's
    other rows. With `extend`, `rows` reaches the end of the table, and extra pasted rows become new rules.
    Raises `PasteClash` until `choices` settles every cell that a colleague has also changed.
    """
    try:
        block = Block(engine.check_text(text))
        with editing(version, user) as editor:
            paste, base = _Paste(editor, user, above | rows, choices), excerpt(version)
            names = dict(version.entries.filter(pk__in=rows).values_list("pk", "name"))
            selected = [names[pk] for pk in takewhile(names.__contains__, rows)]
            columns = [renamed_columns(base.catalog).get(column, column) for column in columns]
            rules = (
                block.rules(base)
                if block.has_header
                else sheet_rules(version, base, block, columns, selected)
            )
            if rules is None:
                summary = _paste_cells(paste, base.catalog, block, columns, rows, extend)
            else:
                summary = _paste_rules(paste, rules)
            if not paste.is_settled:
                raise PasteClash(paste.clashes)
            editor.summary = summary
    except formats.Unclear as unclear:
        hint = (
            "Write numbers like 1500.5 and dates like 2026-03-31, or upload the file to choose its formats."
        )
        first = unclear.questions[0]
        problem = f"{first.problem}." if first.key.startswith("cell:") else f"{first.problem} {hint}"
        raise Refused(f"Nothing was pasted. In {problem}") from None
    except engine.InvalidRulebook as error:
        raise Refused(f"Nothing was pasted. In {'. In '.join(map(str, error.problems[:3]))}") from None
    return summary + (f", keeping someone else's change to {some(paste.kept)}" if paste.kept else "")


def _paste_rules(paste: _Paste, rules: list[Data]) -> str:
    """Paste whole rules. Each replaces the rule with its id, or is added at the end."""
    editor = paste.editor
    stored = editor.version.entries.filter(section="rules", name__in=[rule["id"] for rule in rules])
    existing = {entry.name: entry for entry in stored}
    for rule in rules:
        if entry := existing.get(rule["id"]):
            editor.put(entry, entry.name, engine.dump_json(paste.whole_rule(entry, rule)))
        else:
            insert_row(editor, "rules", rule, name=rule["id"])
    return f"Pasted whole rules: {len(existing)} replaced, {len(rules) - len(existing)} added"


def _paste_cells(
    paste: _Paste,
    catalog: engine.Catalog,
    block: Block,
    columns: Sequence[str],
    rows: dict[int, str],
    extend: bool,
) -> str:
    editor = paste.editor
    if not columns:
        raise Refused("Select the cell to paste at, or copy the header row with `id` and `action` too.")
    if len(block.rows) > len(rows) and not extend:
        raise Refused(
            f"Nothing was pasted: the block has {len(block.rows)} rows, and {len(rows)} are in view below. "
            "Clear the filter, or copy the header row with `id` and `action` too."
        )
    typed = block.typed([_type_of(column, catalog) for column in columns])
    targets = [editor.get(pk, "rules") for pk in list(rows)[: len(typed)]]
    seen = {
        target.pk: paste.history.as_seen(target, rows[target.pk])
        for target in targets
        if rows[target.pk] != target.token
    }
    if None in seen.values():
        raise StaleEdit("Someone changed this while you were editing it. Look at the rows, and paste again.")
    added = 0
    for number, texts in enumerate(typed, 1):
        entry = targets[number - 1] if number <= len(targets) else None
        if entry:
            entry.refresh_from_db()  # Renaming a rule above may have changed this rule's `overrides`.
        elif not any(texts):
            continue
        base: Data = (seen.get(entry.pk) or entry.data) if entry else {"action": "ACT_REFUSE"}
        data = base
        for index, (column, text) in enumerate(zip(columns, texts, strict=False), 1):
            try:
                data = with_cell(data, column, text, catalog) if entry or text else data
            except engine.InvalidValue as error:
                raise formats.refusal(block.sheet.where(number, index), str(error)) from None
        if entry:
            data = paste.over(
                entry, base, {key: value for key, value in data.items() if value not in ("", False)}
            )
            replace_entry(editor, entry, data["id"], data)
        else:
            insert_row(editor, "rules", data, name=data.get("id", ""))
            added += 1
    cells = sum(map(len, typed))
    return f"Pasted {counted(cells, 'cell')}" + (f", with {counted(added, 'new rule')}" if added else "")


def _type_of(column: str, catalog: engine.Catalog) -> engine.TypeSpec | type:
    if not column.startswith(WHEN):
        return bool if column in ("confirm", "approval") else str
    if column.removeprefix(WHEN) not in catalog.fields:
        raise StaleEdit("Someone has renamed or deleted a field. Reload the page.")
    return catalog.fields[column.removeprefix(WHEN)]
