"""Rows that were copied, without their header, from the rules' sheet of a file that we wrote.

That sheet has other columns than the grid, and which ones depends on the rulebook on the day of the download.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from rules_app import engine, formats
from rules_app.errors import Refused
from rules_app.formats.sheets.clipboard import Block
from rules_app.formats.sheets.sheet import Page
from rules_app.formats.sheets.writing import Writer
from rules_app.grid.columns import WHEN
from rules_app.models import Version
from rules_app.storage import Data, rulebook_of

from .past import Past, keys_of

_EARLIER_STATES = 20
_ADVICE = "Copy the sheet's header row too."


def sheet_rules(
    version: Version, base: engine.Rulebook, block: Block, columns: Sequence[str], selected: Sequence[str]
) -> list[Data] | None:
    """The rules that such rows make, or None for a block that is to fill the grid cell by cell.

    They are known by where their actions stand. `columns`, and the ids in `selected`, run from the selected
    cell onwards. What the copied columns do not hold stays as it is.
    """
    rows = [row for row in block.rows if any(row)]
    width = max(map(len, rows), default=0)
    at = {n for n in range(1, width) if all(_is_action(row, n, base.catalog) for row in rows)}
    if not at:
        return None
    fits_grid = "action" in columns and columns.index("action") in at
    is_plainly_grid = fits_grid and len(at) == 1 and width <= len(columns)
    if is_plainly_grid and not _has_fallback(rows, len(columns) - 1, base.catalog):
        return None
    first = columns[0].removeprefix(WHEN) if columns else "id"
    today = _sheet(rulebook_of(version).document, {*selected, *(row[0] for row in rows)})
    stored = {row[0]: dict(zip(today.headers, row, strict=True)) for row in today.rows}
    layouts = [
        headers[start:]
        for headers in dict.fromkeys(map(tuple, [today.headers, *_earlier_headers(version)]))
        for start, header in enumerate(headers)
        if (start == 0 or header.removeprefix("when.") == first) and headers.index("action") - start in at
        if not any(any(row[len(headers) - start :]) for row in rows)
    ]
    readings, errors = {}, []
    for layout in [one for one in layouts if len(one) == width] or layouts:
        try:
            rules = _read(rows, layout, stored, selected).rules(base)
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
    if first == "id" or rows[0][0] in stored:
        raise Refused(f"Nothing was pasted: the actions would not land in the Action column. {_ADVICE}")
    return None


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
    copied = [dict(zip(layout, row, strict=False)) for row in rows]
    if "id" not in layout:
        if len(rows) > len(selected):
            raise Refused("Nothing was pasted: to add rules, copy the rows from their `id` column on.")
        copied = [cells | {"id": name} for cells, name in zip(copied, selected, strict=False)]
    whole = [stored.get(cells["id"], {}) | cells for cells in copied]
    headers = list(dict.fromkeys([*layout, *(header for cells in whole for header in cells)]))
    return Block.under(headers, [[cells.get(header, "") for header in headers] for cells in whole])
