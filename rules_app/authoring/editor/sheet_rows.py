"""Recognising rows that were copied, without their header, from the rules sheet of a downloaded workbook.

That sheet's columns differ from the grid's, and depend on the rulebook at the time of the download. So the
rows are tried against each layout of columns that the sheet may have had.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from rules_app import engine, formats
from rules_app.authoring.grid.columns import WHEN
from rules_app.errors import Refused
from rules_app.formats.sheets.clipboard import Block
from rules_app.formats.sheets.headers import FIXED
from rules_app.formats.sheets.sheet import Page
from rules_app.formats.sheets.writer import Writer
from rules_app.models import Version
from rules_app.store.versions import Data, rulebook_of

from .history import EditHistory, entry_keys

_EARLIER_STATES = 20
_ADVICE = "Copy the sheet's header row too."


def sheet_rules(
    version: Version, base: engine.Rulebook, block: Block, columns: Sequence[str], selected: Sequence[str]
) -> list[Data] | None:
    """The rules that the rows describe, or None if the block should fill the grid cell by cell.

    `columns` and the rule ids in `selected` run from the selected cell onwards. Parts of a rule that the
    copied columns do not cover stay unchanged.
    """
    rows = [row for row in block.rows if any(row)]
    width = max(map(len, rows or block.rows))
    if width < 2:
        return None
    action_columns = {
        n for n in range(1, width) if rows and all(_is_action(row, n, base.catalog) for row in rows)
    }
    fits_grid = "action" in columns and columns.index("action") in action_columns
    is_plainly_grid = fits_grid and len(action_columns) == 1 and width <= len(columns)
    if is_plainly_grid and not _has_fallback(rows, len(columns) - 1, base.catalog):
        return None
    first = columns[0] if columns else "id"
    current = _sheet(rulebook_of(version).document, {*selected, *(row[0] for row in rows)})
    stored = {row[0]: dict(zip(current.headers, row, strict=True)) for row in current.rows}
    layouts = [
        headers[start:]
        for headers in dict.fromkeys(map(tuple, [current.headers, *_earlier_headers(version)]))
        for start, header in enumerate(headers)
        if start == 0 or _in_grid(header, base.catalog) == first
        if not any(any(row[len(headers) - start :]) for row in rows)
    ]
    if action_columns:
        layouts = [
            candidate
            for candidate in layouts
            if "action" in candidate and candidate.index("action") in action_columns
        ]
    else:
        parts = [candidate[:width] for candidate in layouts]
        layouts = _best_layouts(rows, parts, columns[:width], current, base.catalog)
        if not layouts and _erases_a_message(block, parts, columns, [stored[name] for name in selected]):
            raise Refused(
                "Nothing was pasted: the empty last column would erase a message. "
                "A download has its fallbacks in that column. "
                "Leave that column out. To erase a message, select it and press Delete."
            )
    readings, errors = {}, []
    for layout in [candidate for candidate in layouts if len(candidate) == width] or layouts:
        try:
            rules = _read(block.rows, layout, stored, selected).rules(base)
            readings[engine.dump_json(rules, sort_keys=True)] = rules
        except (engine.InvalidRulebook, formats.Unclear) as error:
            errors.append(error)
    if len(readings) == 1:
        return readings.popitem()[1]
    if readings:
        raise Refused(f"Nothing was pasted: these rows fit more than one download of the rules. {_ADVICE}")
    if fits_grid and not any(any(row[len(columns) :]) for row in rows):
        return None
    if errors:
        raise errors[0]
    if action_columns and (first == "id" or rows[0][0] in stored):
        raise Refused(f"Nothing was pasted: the actions would not land in the Action column. {_ADVICE}")
    return None


def _best_layouts(
    rows: list[list[str]],
    layouts: list[tuple[str, ...]],
    columns: Sequence[str],
    current: Page,
    catalog: engine.Catalog,
) -> list[tuple[str, ...]]:
    """For rows with no action, the sheet layouts that fit the most cells, if they beat the grid's layout.

    Rows that start with a rule's id or name probably came from a sheet, so for those a tie goes to the sheet.
    """
    known = {
        _in_grid(header, catalog): {*current.choices.get(number, ()), *(row[number] for row in current.rows)}
        for number, header in enumerate(current.headers)
    }
    known["action"] |= set(map(catalog.action_label, catalog.actions))

    def suited(keys: Sequence[str]) -> int:
        cells = (pair for row in rows for pair in zip(keys, row, strict=False))
        return sum(
            cell in known.get(key, ()) or _is_typed_for(key, cell, catalog) for key, cell in cells if cell
        )

    keys = {layout: [_in_grid(header, catalog) for header in layout] for layout in layouts}
    counts = {layout: suited(keys[layout]) for layout in keys}
    most = max(counts.values(), default=0)
    best = [layout for layout in counts if counts[layout] == most]
    first = columns[0] if columns else "id"
    if first in ("id", "name") and rows and all(row[0] and row[0] in known[first] for row in rows):
        is_sheet = most >= suited(columns) and any(
            keys[candidate] != list(columns) or "id" in candidate for candidate in best
        )
    else:
        is_sheet = most > suited(columns)
    return best if is_sheet else []


def _erases_a_message(
    block: Block, layouts: list[tuple[str, ...]], columns: Sequence[str], rules: list[dict[str, str]]
) -> bool:
    """Whether the block's empty last column may be a sheet's fallbacks, and would erase a rule's message."""
    last = len(columns) - 1
    is_blank = all(row[last:] == [""] for row in block.rows)
    is_fallback = any(layout[last:] == ("fallback",) for layout in layouts)
    return is_blank and is_fallback and any(rule["params.content"] for rule in rules[: len(block.rows)])


def _in_grid(header: str, catalog: engine.Catalog) -> str:
    """The grid's key for a column of the sheet."""
    if header.startswith("when.") or (header in catalog.fields and header not in FIXED):
        return WHEN + header.removeprefix("when.")
    return "content" if header == "params.content" else header


def _is_typed_for(column: str, cell: str, catalog: engine.Catalog) -> bool:
    """Whether the cell is valid for a typed column. Free text accepts anything, so it does not count."""
    spec = catalog.fields.get(column.removeprefix(WHEN)) if column.startswith(WHEN) else None
    if spec and (spec.is_ordered or spec.values or spec.type == "boolean"):
        with suppress(engine.InvalidValue):
            return engine.parse_cell(spec, cell) is not None
    return False


def _is_action(row: list[str], index: int, catalog: engine.Catalog) -> bool:
    return index < len(row) and row[index] in catalog.actions


def _has_fallback(rows: list[list[str]], index: int, catalog: engine.Catalog) -> bool:
    """Whether the column at `index` holds fallbacks. The sheet has them where the grid has its messages."""
    cells = [cell for row in rows for cell in row[index : index + 1]]
    return any(cell in catalog.actions or cell.startswith("ASK_") for cell in cells)


def _sheet(document: Data, wanted: Collection[str]) -> Page:
    """The rules sheet with all its columns, but only the `wanted` rules and those that add a column."""
    firsts = {entry_keys(rule): rule["id"] for rule in reversed(document["rules"])}
    kept = {*wanted, *firsts.values()}
    return Writer(document | {"rules": [rule for rule in document["rules"] if rule["id"] in kept]}).rules()


def _earlier_headers(version: Version) -> Iterator[list[str]]:
    published = {other for other in (version.base, version.agent.live) if other}
    documents = [rulebook_of(other).document for other in published]
    for document in (*islice(EditHistory(version).documents(), _EARLIER_STATES), *documents):
        # Edits that were undone, or made by a merge, can make a rebuilt state invalid.
        with suppress(engine.InvalidRulebook, engine.InvalidValue, KeyError):
            yield _sheet(document, ()).headers


def _read(
    rows: list[list[str]], layout: Sequence[str], stored: dict[str, dict[str, str]], selected: Sequence[str]
) -> Block:
    is_whole = "id" in layout or "action" in layout  # If not, a blank row empties a rule's cells.
    copied = [dict(zip(layout, row, strict=False)) for row in rows if any(row) or not is_whole]
    if "id" not in layout:
        if len(copied) > len(selected):
            raise Refused("Nothing was pasted: to add rules, copy the rows from their `id` column on.")
        copied = [cells | {"id": name} for cells, name in zip(copied, selected, strict=False)]
    whole = [stored.get(cells["id"], {}) | cells for cells in copied]
    headers = list(dict.fromkeys([*layout, *(header for cells in whole for header in cells)]))
    return Block.under(headers, [[cells.get(header, "") for header in headers] for cells in whole])
