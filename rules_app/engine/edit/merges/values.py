"""The three-way merge of plain data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, partial
from hashlib import sha256
from typing import Any, Self

from .lists import both_orders, content, keyed, numbered, pair_by_content, with_additions, within

Path = tuple[str, ...]
Test = Callable[[Path], bool]


class _Absent(Enum):
    ABSENT = "absent"

    def __bool__(self) -> bool:
        return False


ABSENT: Any = _Absent.ABSENT

# An entry leaves these keys out when they are empty, so a side that lacks one has emptied it, not deleted it.
_GROUPS = {"when", "params", "say", "given", "expect", "fallback", "workflow"}
_GIVEN_GROUPS = {"entities", "context", "facts", "state"}
# These lists merge item by item. Any other list, such as a sequence's steps, merges as one value.
_LISTS = {
    *("aliases", "examples", "values", "formerly", "requires", "never", "overrides", "turns"),
    *("params", "shows", "needs", "prechecks", "imported", "yes_phrases", "no_phrases"),
}


@dataclass(frozen=True)
class Difference:
    """A place where the two sides differ. `ABSENT` stands for a side that has nothing there."""

    path: Path
    base: Any
    mine: Any
    theirs: Any
    label: str = ""
    can_keep_both: bool = False

    @cached_property
    def id(self) -> str:
        """A hash of the path and both values, so a choice applies only to the values that were shown."""
        return sha256(repr((self.path, self.mine, self.theirs)).encode()).hexdigest()[:12]

    @property
    def changed_by(self) -> str:
        """Which side made the change: `mine`, `theirs` or `both`. If both did, it is a clash."""
        return "theirs" if same(self.base, self.mine) else "mine" if same(self.base, self.theirs) else "both"


@dataclass
class Merged:
    """The result of a merge. `open` are the unsettled clashes, for which `value` follows `mine`."""

    value: Any = None
    differences: list[Difference] = field(default_factory=list)
    open: list[Difference] = field(default_factory=list)

    @property
    def clashes(self) -> list[Difference]:
        return [difference for difference in self.differences if difference.changed_by == "both"]


def _never(_: Path) -> bool:
    return False


def merge(
    base: Any,
    mine: Any,
    theirs: Any,
    choices: Mapping[str, Any] | None = None,
    path: Path = (),
    *,
    whole: Test = _never,
    listed: Test = _never,
) -> Merged:
    """Merge plain data.

    Maps merge by key unless `whole`, lists by item if `listed`, and all else as one value.

    `choices` maps a difference's id to `mine` or `theirs`. Without a choice, the side that made the change
    wins.
    """
    merger = Merger(choices or {}, whole, listed)
    merger.result.value = merger.value(base, mine, theirs, path)
    return merger.result


def same(first: Any, second: Any) -> bool:
    """Equality for which `true` is not 1."""
    if first is second:
        return True
    if first != second:
        return False
    if isinstance(first, dict):
        return all(same(value, second[key]) for key, value in first.items())
    if isinstance(first, list):
        return all(map(same, first, second))
    return isinstance(first, bool) == isinstance(second, bool)


class Merger:
    # How many keys of a path lead to a rulebook's entry.
    depth = 0

    def __init__(self, choices: Mapping[str, Any], whole: Test, listed: Test, grouped: Test = _never) -> None:
        self.result = Merged()
        self._choices, self._whole, self._listed, self._grouped = choices, whole, listed, grouped

    @classmethod
    def of_entries(cls, choices: Mapping[str, Any], depth: int) -> Self:
        """A merger for rulebook entries, where the first `depth` keys of a path lead to an entry."""
        whole, listed, grouped = (partial(_below, depth, test) for test in (_is_cell, _is_list, _is_group))
        merger = cls(choices, whole, listed, grouped)
        merger.depth = depth
        return merger

    def value(self, base: Any, mine: Any, theirs: Any, path: Path) -> Any:
        if same(mine, theirs):
            return mine
        sides = (base, mine, theirs)
        present = [side for side in sides if side is not ABSENT]
        is_map = all(isinstance(side, dict) for side in present) and not self._whole(path)
        if is_map and (len(present) == len(sides) or self._grouped(path)):
            merged: Any = self.items(base or {}, mine or {}, theirs or {}, path)
        elif all(isinstance(side, list) for side in present) and self._listed(path):
            base_items = numbered(base or [])
            my_items, their_items = (
                keyed(side, pair_by_content(base or [], side), list(base_items), content)
                for side in (mine or [], theirs or [])
            )
            merged = list(self.items(base_items, my_items, their_items, path).values())
        else:
            return mine if self.choose(Difference(path, *sides)) == "mine" else theirs
        return ABSENT if not merged and ABSENT in (mine, theirs) else merged

    def items(
        self, base: dict[str, Any], mine: dict[str, Any], theirs: dict[str, Any], path: Path
    ) -> dict[str, Any]:
        merged = {
            key: self.value(
                base.get(key, ABSENT), mine.get(key, ABSENT), theirs.get(key, ABSENT), (*path, key)
            )
            for key in mine | theirs
        }
        kept = {key for key, value in merged.items() if value is not ABSENT}
        common = base.keys() & mine.keys() & theirs.keys() & kept
        order = both_orders(*(within(side, common) for side in (base, mine, theirs))) or within(mine, common)
        return {key: merged[key] for key in completed(order, within(mine, kept), within(theirs, kept))}

    def choose(self, difference: Difference) -> str:
        """Record the difference, and return the side that wins: `mine`, `theirs` or `both`."""
        self.result.differences.append(difference)
        chosen = self._choices.get(difference.id)
        if chosen in ("mine", "theirs") or (chosen == "both" and difference.can_keep_both):
            return str(chosen)
        if difference.changed_by == "both":
            self.result.open.append(difference)
        return "theirs" if difference.changed_by == "theirs" else "mine"


def completed(order: list[str], mine: list[str], theirs: list[str]) -> list[str]:
    """`order`, of the keys common to all three, with the other keys of each side inserted in their places."""
    return with_additions(with_additions(order, theirs, set(theirs)), mine, set(mine))


def _below(depth: int, test: Test, path: Path) -> bool:
    """Test the path from its entry on or, within a row of a value table, from that row on."""
    is_in_row = path[0] == "tables" and path[depth : depth + 1] == ("rows",)
    return test(path[depth + 2 * is_in_row :])


def _is_cell(path: Path) -> bool:
    """Whether the path is that of a cell or a constant, which is one value even if it is written as a map."""
    return path[:-1] in (("when",), ("params",))


def _is_list(path: Path) -> bool:
    is_citation = path == ("cites",) or (len(path) == 3 and path[::2] == ("prechecks", "cites"))
    return is_citation or (len(path) == 1 and path[0] in _LISTS)


def _is_group(path: Path) -> bool:
    if len(path) == 1:
        return path[0] in _GROUPS
    return path == ("expect", "params") or (path[:-1] == ("given",) and path[-1] in _GIVEN_GROUPS)
