"""The inputs for which a value table gives another value, each as a `Change`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..compile.catalog import Catalog
from ..compile.conditions import value_words
from ..parse.values import comparable
from ..rulebook import Rulebook
from .axes import NO_VALUE, ValueAxis
from .bits import below, lowest, members
from .budget import Budget
from .catalog_changes import DependentRules
from .changes import Change
from .consequences import Consequences
from .dependence import Dependence
from .derived import changed_tables
from .directions import Move, move_between
from .index import Index
from .phrases import field_title
from .search import Search, essential
from .space import Box, Space, meet, with_mask

MAX_REGIONS_OF_TABLE = 50


@dataclass
class _Region:
    """A box in which a table gave one value and now gives another. `risk` says how that may loosen."""

    name: str
    box: Box
    before: Any
    after: Any
    risk: str = ""


def value_changes(
    old: Rulebook, new: Rulebook, space: Space, loosened: Sequence[Box], effects: Dependence, budget: Budget
) -> Iterator[Change]:
    """The changes of each table. `loosened` are the regions of `space` in which the rules are now looser."""
    if not (names := changed_tables(old.catalog, new.catalog)):
        return
    catalog, found = new.catalog, {name: list[_Region]() for name in names}
    with budget.part(2) as part:
        derived = [name for name in names if name in space.derived]
        complete, _ = part.share(
            derived, lambda name, allowance: _gather(space, name, found[name], allowance)
        )
    consequences, dependents = Consequences(new, effects, budget), DependentRules(old, new)
    unlisted = {
        name: consequences.risk(name, Move.ANY, compared=False) for name in names if not complete.get(name)
    }
    tested = {name for book in (old, new) for rule in book.enabled_rules for name in rule.cells}
    for name in reversed(names):
        readers = [other for other in names if name in catalog.tables[other].columns]
        found[name] = _tidy(space, found[name], budget)
        for region in found[name]:
            risks = [(box, "The rules are looser as a result.") for box in loosened if name in tested]
            risks += [(later.box, later.risk) for reader in readers for later in found[reader] if later.risk]
            region.risk = next(
                (risk for box, risk in risks if _overlap(space, box, region.box, budget)), ""
            ) or consequences.risk(name, _move(catalog, region), compared=True)
    for name in names:
        rules, label = dependents.of("field", name, "", None, None), field_title(catalog, name)
        change = Change("table", "", False, rules, None, None, subject=f"table {name}")
        for region in found[name]:
            was, now = _words(old.catalog, name, region.before), _words(catalog, name, region.after)
            case = space.case(region.box)
            yield replace(
                change.worded(f"{label} was {was} and is now {now}", case, region.risk),
                loosens=bool(region.risk),
                before=None if region.before is NO_VALUE else {"value": region.before},
                after=None if region.after is NO_VALUE else {"value": region.after},
                when=space.when(region.box),
            )
        if name in unlisted:
            summary = f"{label} may have other values in more cases than can be listed"
            yield replace(change.worded(summary, [], unlisted[name]), loosens=bool(unlisted[name]))


def _gather(space: Space, name: str, regions: list[_Region], budget: Budget) -> bool:
    """Add regions until they cover all that changed. Returns False if there are too many."""
    places = [space.places_in(side)[name] for side in (0, 1)]
    old, new = (space.axes[place] for place in places)
    assert isinstance(old, ValueAxis) and isinstance(new, ValueAxis)
    blank = Index(space, [])
    for atom in members(old.full if old is not new else 0):
        before = old.value(atom)
        gave = with_mask(space.everything, places[0], 1 << atom)
        differs = with_mask(gave, places[1], new.full & ~new.mask_of(before))
        while True:
            listed = [region.box for region in regions if comparable(region.before) == comparable(before)]
            if (rest := Search(blank.plus(listed), budget).first(differs, below(len(listed)))) is None:
                break
            if len(regions) == MAX_REGIONS_OF_TABLE:
                return False
            point = space.point(rest)
            both = with_mask(gave, places[1], point[places[1]])
            box = _widest(Search(blank.plus([both]), budget), space.expressible(both, point))
            regions.append(_Region(name, box, before, new.value(lowest(point[places[1]]))))
    return True


def _widest(search: Search, box: Box) -> Box:
    """Grow a box while its possible inputs stay inside the search's one box. Whole conditions go first."""
    axes = search.index.space.axes
    for only_whole in (True, False):
        for place in reversed(range(len(axes))):
            more = axes[place].full ^ box[place]
            while more and (outside := search.first(with_mask(box, place, more), 1)) is not None:
                more = 0 if only_whole else more & ~outside[place]
            box = with_mask(box, place, axes[place].writable(box[place] | more, box[place]))
    return box


def _tidy(space: Space, regions: list[_Region], budget: Budget) -> list[_Region]:
    """The regions that the others do not cover."""
    kept = set(essential(space, [region.box for region in regions], budget))
    return [region for region in regions if region.box in kept]


def _overlap(space: Space, first: Box, second: Box, budget: Budget) -> bool:
    """Whether two boxes share a possible input. True if the budget cannot tell."""
    if not all(shared := meet(first, second)):
        return False
    with budget.part(8) as allowance:
        return next(space.possible(shared, allowance), None) is not None
    return True


def _move(catalog: Catalog, region: _Region) -> Move:
    """Nothing runs on a value that is missing, so to lose a value is no move."""
    if region.after is NO_VALUE:
        return Move.NONE
    if region.before is NO_VALUE or isinstance(region.before, str) != isinstance(region.after, str):
        return Move.ANY
    if isinstance(region.before, list) or isinstance(region.before, bool) != isinstance(region.after, bool):
        return Move.ANY
    return move_between(catalog.fields[region.name], region.before, region.after)


def _words(catalog: Catalog, name: str, value: Any) -> str:
    if value is NO_VALUE:
        return "without a value"
    if isinstance(value, list):
        return f"“{value_words(catalog, name, value)}”" if value else "empty"
    return value_words(catalog, name, value)
