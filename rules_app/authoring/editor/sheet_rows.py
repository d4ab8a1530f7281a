"""Rows that were copied, without their header, from the rules' sheet of a file that we wrote.

That sheet has other columns than the grid, and which ones depends on the rulebook on the day of the download.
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

from .history import Past, keys_of

_EARLIER_STATES = 20
_ADVICE = "Copy the sheet's header row too."


def sheet_rules(
    version: Version, base: engine.Rulebook, block: Block, columns: Sequence[str], selected: Sequence[str]
) -> list[Data] | None:
    """The rules that such rows make, or None for a block that is to fill the grid cell by cell.

    `columns`, and the ids in `selected`, run from the selected cell onwards. What the copied columns do not
    hold stays as it is.
    """
    rows = [row for row in block.rows if any(row)]
    width = max(map(len, rows or block.rows))
    if width < 2:
        return None
    at = {n for n in range(1, width) if rows and all(_is_action(row, n, base.catalog) for row in rows)}
    fits_grid = "action" in columns and columns.index("action") in at
    is_plainly_grid = fits_grid and len(at) == 1 and width <= len(columns)
    if is_plainly_grid and not _has_fallback(rows, len(columns) - 1, base.catalog):
        return None
    first = columns[0] if columns else "id"
    today = _sheet(rulebook_of(version).document, {*selected, *(row[0] for row in rows)})
    stored = {row[0]: dict(zip(today.headers, row, strict=True)) for row in today.rows}
    layouts = [
        headers[start:]
        for headers in dict.fromkeys(map(tuple, [today.headers, *_earlier_headers(version)]))
        for start, header in enumerate(headers)
        if start == 0 or _in_grid(header, base.catalog) == first
        if not any(any(row[len(headers) - start :]) for row in rows)
    ]
    if at:
        layouts = [one for one in layouts if "action" in one and one.index("action") in at]
    else:
        parts = [one[:width] for one in layouts]
        layouts = _likeliest(rows, parts, columns[:width], today, base.catalog)
        if not layouts and _erases_a_message(block, parts, columns, [stored[name] for name in selected]):
            raise Refused(
                "Nothing was pasted: an empty cell would erase a message, where a download has its fallback. "
                "Leave that column out. To erase a message, select it and press Delete."
            )
    readings, errors = {}, []
    for layout in [one for one in layouts if len(one) == width] or layouts:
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
    if at and (first == "id" or rows[0][0] in stored):
        raise Refused(f"Nothing was pasted: the actions would not land in the Action column. {_ADVICE}")
    return None


def _likeliest(
    rows: list[list[str]],
    layouts: list[tuple[str, ...]],
    columns: Sequence[str],
    today: Page,
    catalog: engine.Catalog,
) -> list[tuple[str, ...]]:
    """For rows with no action: the layouts that suit most of their cells, unless the grid's suits as many.

    Rows that start with a rule's id or name came from a sheet, so there the grid's must suit more.
    """
    known = {
        _in_grid(header, catalog): {*today.choices.get(number, ()), *(row[number] for row in today.rows)}
        for number, header in enumerate(today.headers)
    }
    known["action"] |= {action.label for action in catalog.actions.values()}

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
        is_sheet = most >= suited(columns) and any(keys[one] != list(columns) or "id" in one for one in best)
    else:
        is_sheet = most > suited(columns)
    return best if is_sheet else []


def _erases_a_message(
    block: Block, layouts: list[tuple[str, ...]], columns: Sequence[str], rules: list[dict[str, str]]
) -> bool:
    """A block that ends in a column of empty cells may have a sheet's fallbacks there."""
    last = len(columns) - 1
    is_blank = all(row[last:] == [""] for row in block.rows)
    is_fallback = any(layout[last:] == ("fallback",) for layout in layouts)
    return is_blank and is_fallback and any(rule["params.content"] for rule in rules[: len(block.rows)])


def _in_grid(header: str, catalog: engine.Catalog) -> str:
    """The grid's name for a column of the sheet."""
    if header.startswith("when.") or (header in catalog.fields and header not in FIXED):
        return WHEN + header.removeprefix("when.")
    return "content" if header == "params.content" else header


def _is_typed_for(column: str, cell: str, catalog: engine.Catalog) -> bool:
    """A column of free text takes anything, which says nothing of where a cell belongs."""
    spec = catalog.fields.get(column.removeprefix(WHEN)) if column.startswith(WHEN) else None
    if spec and (spec.is_ordered or spec.values or spec.type == "boolean"):
        with suppress(engine.InvalidValue):
            return engine.parse_cell(spec, cell) is not None
    return False


def _is_action(row: list[str], index: int, catalog: engine.Catalog) -> bool:
    return index < len(row) and row[index] in catalog.actions


def _has_fallback(rows: list[list[str]], index: int, catalog: engine.Catalog) -> bool:
    """The sheet has its fallbacks where the grid has its messages."""
    cells = [cell for row in rows for cell in row[index : index + 1]]
    return any(cell in catalog.actions or cell.startswith("ASK_") for cell in cells)


def _sheet(document: Data, wanted: Collection[str]) -> Page:
    """With all its columns, but of a long table only the `wanted` rules and those that bring a column."""
    firsts = {keys_of(rule): rule["id"] for rule in reversed(document["rules"])}
    kept = {*wanted, *firsts.values()}
    return Writer(document | {"rules": [rule for rule in document["rules"] if rule["id"] in kept]}).rules()


def _earlier_headers(version: Version) -> Iterator[list[str]]:
    published = {one for one in (version.base, version.agent.live) if one}
    documents = [rulebook_of(one).document for one in published]
    for document in (*islice(Past(version).documents(), _EARLIER_STATES), *documents):
        # Edits that were undone, or made by a merge, may leave an earlier state that never was.
        with suppress(engine.InvalidRulebook, engine.InvalidValue, KeyError):
            yield _sheet(document, ()).headers


def _read(
    rows: list[list[str]], layout: Sequence[str], stored: dict[str, dict[str, str]], selected: Sequence[str]
) -> Block:
    is_whole = "id" in layout or "action" in layout  # Otherwise a blank row is some rule's empty cells.
    copied = [dict(zip(layout, row, strict=False)) for row in rows if any(row) or not is_whole]
    if "id" not in layout:
        if len(copied) > len(selected):
            raise Refused("Nothing was pasted: to add rules, copy the rows from their `id` column on.")
        copied = [cells | {"id": name} for cells, name in zip(copied, selected, strict=False)]
    whole = [stored.get(cells["id"], {}) | cells for cells in copied]
    headers = list(dict.fromkeys([*layout, *(header for cells in whole for header in cells)]))
    return Block.under(headers, [[cells.get(header, "") for header in headers] for cells in whole])
