"""Merging lists of rows: the rules, the clauses, and the rows of the scoring table or of a value table."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from itertools import count
from typing import Any

from ...parse.document import MAX_NAME_LENGTH
from ..renames import Data
from .lists import Likeness, both_orders, content, keyed, numbered, pair, pair_by_content, within
from .values import ABSENT, Difference, Merged, Merger, Path, completed, same

ORDER = "order"
_SIDES = ("mine", "theirs")
# A row whose id was changed, as when a sheet is numbered afresh, is still the same row.
_ROW_LIKENESSES: list[Likeness] = [
    id,  # Sides may share a row's very object, and then it need not be read.
    content,
    lambda row: row.get("name") and (row["id"], row["name"]),
    lambda row: content(row, without="id"),
    lambda row: row.get("name") or row.get("text"),
    lambda row: row["id"],
]

Entries = dict[str, Data]


class RowMerge:
    """Merges the `base`, `mine` and `theirs` of one list. `sides` has each as a map, with one key a row."""

    def __init__(self, merger: Merger, path: Path, lists: Mapping[str, list[Data]], *, has_ids: bool) -> None:
        self._merger, self._path, self._has_ids = merger, path, has_ids
        # The old and new id of each row that had to give up its id.
        self.renumbered: list[tuple[str, str]] = []
        base = lists["base"]
        self.sides: dict[str, Entries] = {
            "base": {row["id"]: row for row in base} if has_ids else numbered(base)
        }
        for side in _SIDES:
            pairs = (
                pair(base, lists[side], _ROW_LIKENESSES) if has_ids else pair_by_content(base, lists[side])
            )
            self.sides[side] = keyed(lists[side], pairs, list(self.sides["base"]), _name)
        self.sides["mine"] = self._with_additions_aligned()

    def merged(self, order_path: Path = ()) -> Entries:
        """The merged rows. If their order matters, conflicting moves are a clash at `order_path`."""
        base, mine, theirs = self.sides.values()
        if self._has_ids:
            # A row that both sides added takes its id from `theirs`.
            mine = mine | {k: mine[k] | {"id": theirs[k]["id"]} for k in (mine.keys() & theirs) - {*base}}
        merged = self._merger.items(base, mine, theirs, self._path)
        if order_path:
            merged = {key: merged[key] for key in self._order(merged, order_path)}
        if self._has_ids:
            self.make_ids_unique(merged)
        return merged

    def _with_additions_aligned(self) -> Entries:
        """My entries, keyed so that an entry that both sides added has the same key as theirs."""
        sides = self.sides
        base, theirs, mine = sides["base"], sides["theirs"], {}
        my_keys, their_keys = ([key for key in sides[side] if key not in base] for side in _SIDES)
        additions = [theirs[key] for key in their_keys], [sides["mine"][key] for key in my_keys]
        twins = pair(*additions, [content, lambda entry: content(entry, without="id")])
        matched = {my_keys[index]: their_keys[twin] for index, twin in twins.items()}
        taken = set(matched.values())
        for key, entry in sides["mine"].items():
            if key in matched:
                mine[matched[key]] = entry
            elif key in base or key not in theirs:
                mine[key] = entry
            else:
                clash = Difference((*self._path, key), ABSENT, entry, theirs[key], can_keep_both=True)
                is_another = key in taken or _plainly_differ(entry, theirs[key])
                chosen = "both" if is_another else self._merger.choose(clash)
                if chosen == "both":
                    mine[f"{key}\nmine"] = entry
                else:
                    mine[key] = theirs[key] = entry if chosen == "mine" else theirs[key]
        return mine

    def _order(self, merged: Entries, path: Path) -> list[str]:
        common = {key for key in merged if all(key in side for side in self.sides.values())}
        base, mine, theirs = (within(side, common) for side in self.sides.values())
        if mine == theirs:
            return list(merged)
        if (both := both_orders(base, mine, theirs)) not in (None, mine):
            base, theirs = mine, both or []
        elif both == mine:
            base = theirs
        differing = [index for index, key in enumerate(mine) if not base[index] == key == theirs[index]]
        shown = [order[differing[0] : differing[-1] + 1] for order in (base, mine, theirs)]
        chosen = self._merger.choose(Difference(path, shown[0], shown[1], shown[2]))
        order = mine if chosen == "mine" else theirs
        return completed(order, within(self.sides["mine"], merged), within(self.sides["theirs"], merged))

    def make_ids_unique(self, rows: Entries) -> None:
        """Give a new id to a row whose id another row also has. The row from `theirs` keeps the id."""
        sides = self.sides
        owners = {row["id"]: key for key, row in rows.items()}
        owners |= {
            row["id"]: key for key, row in sides["theirs"].items() if rows.get(key, {}).get("id") == row["id"]
        }
        used = {row["id"] for side in sides.values() for row in side.values()}
        for key, row in rows.items():
            if owners[row["id"]] != key:
                stem = re.sub(r"[0-9]+\Z", "", row["id"])[: MAX_NAME_LENGTH - 10]
                start = int(row["id"][len(stem) :]) if row["id"][len(stem) :].isdecimal() else 2
                free = next(candidate for n in count(start) if (candidate := f"{stem}{n}") not in used)
                used.add(free)
                rows[key] = row | {"id": free}
                self.renumbered.append((row["id"], free))


class EntryMerger(Merger):
    """A merger for rulebook entries. It merges a value table row by row."""

    def items(self, base: Data, mine: Data, theirs: Data, path: Path) -> Data:
        if path[:1] != ("tables",) or len(path) != self.depth:
            return super().items(base, mine, theirs, path)
        tables = {"base": base, "mine": mine, "theirs": theirs}
        lists = {side: table.get("rows", []) for side, table in tables.items()}
        settings = (
            {key: value for key, value in table.items() if key != "rows"} for table in tables.values()
        )
        base, mine, theirs = settings
        merged = super().items(base, mine, theirs, path)
        is_ordered = merged.get("combine", "first") in ("first", "list")
        rows = RowMerge(self, (*path, "rows"), lists, has_ids=True).merged(
            (*path, ORDER) if is_ordered else ()
        )
        return merged | {"rows": list(rows.values())}


def merge_entry(
    section: str, base: Any, mine: Any, theirs: Any, choices: Mapping[str, Any] | None = None
) -> Merged:
    """Merge one entry of a rulebook, cell by cell and input by input. Each path starts with the section."""
    merger = EntryMerger.of_entries(choices or {}, depth=1)
    merger.result.value = merger.value(base, mine, theirs, (section,))
    return merger.result


def _name(entry: Data) -> str:
    return str(entry.get("id") or entry.get("name") or content(entry))


def _plainly_differ(mine: Data, theirs: Data) -> bool:
    """Whether two added rows share an id by chance, as when two people each take the next free id."""
    if "text" in mine:
        return SequenceMatcher(None, mine["text"].split(), theirs["text"].split()).ratio() < 0.6
    if "value" in mine:
        return not same(mine.get("when"), theirs.get("when"))
    named = mine.get("name") and theirs.get("name")
    return bool(named) and not any(same(mine.get(key), theirs.get(key)) for key in ("name", "when"))
