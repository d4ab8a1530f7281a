"""Pasting a block of cells into the grid, as one edit."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from typing import Any

from audit_app.display.plurals import counted
from rules_app import engine, formats
from rules_app.authoring.grid.clashes import ClashRow, clash_row
from rules_app.authoring.grid.columns import WHEN, testable_fields
from rules_app.errors import Refused
from rules_app.formats.sheets.clipboard import Block
from rules_app.formats.sheets.sheet import some
from rules_app.models import Entry, Version
from rules_app.store.versions import Data, excerpt

from .edits import CHANGED, StaleEdit
from .sheet_rows import sheet_rules
from .stored_rows import EntryRows, StoredRow, editing_rows
from .typed_cells import renamed_columns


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

    def __init__(self, rows: EntryRows, user: Any, seen: dict[int, str], choices: Mapping[str, Any]) -> None:
        self.rows, self.user, self.seen, self.choices = rows, user, seen, choices
        self.history = rows.history
        self.clashes: list[ClashRow] = []
        self.is_settled = True
        self.kept: list[str] = []

    def over(
        self, entry: StoredRow, base: Data, pasted: Data, also_ask: Collection[engine.Difference] = ()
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
    section: str = "rules",
    group: str = "",
) -> str:
    """Paste `text` into the grid, and return a summary for the user.

    `columns` and `rows` (ids with their tokens) run from the selected cell onwards. `above` has the page's
    other rows. With `extend`, `rows` reaches the end of `group`, and extra pasted rows are added to it.
    Raises `PasteClash` until `choices` settles every cell that a colleague has also changed.
    """
    try:
        block = Block(engine.check_text(text))
        with editing_rows(version, user, section) as stored:
            paste, rules = _Paste(stored, user, above | rows, choices), None
            columns = [renamed_columns(stored.catalog).get(column, column) for column in columns]
            if section == "rules":
                rules = _whole_rules(version, block, columns, rows)
            elif headed := _named_columns(block.rows[0], stored.catalog):
                columns, block = headed, block.without_header()
            if rules is None:
                summary = _paste_cells(paste, block, columns, rows, group, extend)
            else:
                summary = _paste_rules(paste, rules)
            if not paste.is_settled:
                raise PasteClash(paste.clashes)
            stored.editor.summary = summary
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


def _whole_rules(
    version: Version, block: Block, columns: Sequence[str], rows: dict[int, str]
) -> list[Data] | None:
    """The rules that the block describes, or None if it should fill the grid cell by cell."""
    if block.has_header:
        return block.rules(excerpt(version))
    names = dict(version.entries.filter(pk__in=rows).values_list("pk", "name"))
    selected = [names[pk] for pk in takewhile(names.__contains__, rows)]
    return sheet_rules(version, excerpt(version), block, columns, selected)


def _named_columns(headers: list[str], catalog: engine.Catalog) -> list[str]:
    """The columns that a first row names, by name or label. A header must name the values too."""
    known = {
        text.casefold(): WHEN + name
        for name in testable_fields(catalog)
        for text in (catalog.label_of(name), name)
    }
    known |= {key: key for key in ("id", "name", "value", "points")} | {"row": "id"}
    texts = [header.strip().casefold() for header in headers]
    if len(texts) < 2 or not {"value", "points"} & {*texts}:
        return []
    if unknown := [text for text in texts if text not in known]:
        raise Refused(f"Nothing was pasted. In the header: {engine.unknown('column', unknown[0], known)}")
    return [known[text] for text in texts]


def _paste_rules(paste: _Paste, rules: list[Data]) -> str:
    """Paste whole rules. Each replaces the rule with its id, or is added at the end."""
    editor = paste.rows.editor
    stored = editor.version.entries.filter(section="rules", name__in=[rule["id"] for rule in rules])
    existing = {entry.name: entry for entry in stored}
    for rule in rules:
        if entry := existing.get(rule["id"]):
            editor.put(entry, entry.name, engine.dump_json(paste.whole_rule(entry, rule)))
        else:
            paste.rows.insert(rule, name=rule["id"])
    return f"Pasted whole rules: {len(existing)} replaced, {len(rules) - len(existing)} added"


def _paste_cells(
    paste: _Paste, block: Block, columns: Sequence[str], rows: dict[int, str], group: str, extend: bool
) -> str:
    stored, is_rules = paste.rows, paste.rows.section == "rules"
    or_header = ", or copy the header row with `id` and `action` too" * is_rules
    if not columns:
        raise Refused(f"Select the cell to paste at{or_header}.")
    if len(block.rows) > len(rows) and not extend:
        raise Refused(
            f"Nothing was pasted: the block has {len(block.rows)} rows, and {len(rows)} are in view below. "
            f"Clear the filter or paste fewer rows{or_header}."
        )
    typed = block.typed([_type_of(column, stored.catalog, group) for column in columns])
    keys = list(rows)[: len(typed)]
    targets = (row for row in map(stored.get, keys) if rows[row.pk] != row.token)
    seen = {row.pk: stored.as_seen(row, rows[row.pk]) for row in targets}
    if None in seen.values():
        raise StaleEdit(f"{CHANGED} Look at the rows, and paste again.")
    added, last = 0, None
    for number, texts in enumerate(typed, 1):
        # It is read again, since renaming a rule above may have changed its `overrides`.
        row = stored.get(keys[number - 1]) if number <= len(keys) else None
        if not row and not any(texts):
            continue
        data = base = (seen.get(row.pk) or row.data) if row else stored.blank(group)
        within = stored.group_of(row) if row else group
        for index, (column, text) in enumerate(zip(columns, texts, strict=False), 1):
            try:
                is_needed = row or text or column == "value"
                data = stored.with_cell(data, column, text, within) if is_needed else data
            except engine.InvalidValue as error:
                raise formats.refusal(block.sheet.where(number, index), str(error)) from None
        if row:
            given = {k: v for k, v in data.items() if k in ("value", "points") or v not in ("", False)}
            stored.put(row, paste.over(row, base, given))
        else:
            row = stored.insert(data, group, last.position + 1 if last else None, data.get("id", ""))
            added += 1
        last = row
    cells, new = sum(map(len, typed)), counted(added, "new rule" if is_rules else "new row")
    return f"Pasted {counted(cells, 'cell')}" + f", with {new}" * bool(added)


def _type_of(column: str, catalog: engine.Catalog, group: str) -> engine.TypeSpec | type:
    if (
        column == "value"
        and (table := catalog.tables.get(group))
        and table.spec.type not in ("string", "enum")
    ):
        return engine.value_type(table.spec)
    if not column.startswith(WHEN):
        return bool if column in ("confirm", "approval") else str
    if column.removeprefix(WHEN) not in catalog.fields:
        raise StaleEdit("Someone has renamed or deleted a field. Reload the page.")
    return catalog.fields[column.removeprefix(WHEN)]
