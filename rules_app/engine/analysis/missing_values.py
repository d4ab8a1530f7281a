"""Searching for inputs with missing values, on which a rule's own `fallback` may run.

The evaluator decides whose fallback is used when several rules wait, so each candidate input is run through
it.
"""

from collections.abc import Collection, Iterator
from itertools import combinations, islice, product

from ..compile.catalog import Catalog
from ..parse.cells import Cell
from .bits import below, members
from .budget import Budget
from .examples import Example, simulate, table_values
from .layout import Layout
from .search import Search
from .space import Box, meet

STEPS_PER_DECISION = 400


def can_wait(layout: Layout, number: int, box: Box, known: Collection[str], budget: Budget) -> bool:
    """Whether the rule might wait for a value on an input of `box` that has the `known` fields."""
    rule = layout.rules[number]
    unknown = [name for name in layout.catalog.fields if name not in known]
    certain = not rule.instruction.action.prechecks and layout.firing(number) == layout.boxes[number]
    if certain and set(known) >= {*rule.cells, *rule.instruction.needs}:
        return False
    return next(_open_boxes(layout, number, box, unknown, known, budget), None) is not None


def fallback_example(
    layout: Layout, number: int, box: Box, known: Collection[str], budget: Budget, *, thorough: bool
) -> Example | None:
    """Facts from `box`, with the `known` fields among them, on which the rule's fallback action runs."""
    rule = layout.rules[number]
    assert rule.otherwise
    for facts in waiting_inputs(layout, number, box, known, budget, thorough=thorough):
        for assume in (True, False) if rule.instruction.action.prechecks else (True,):
            budget.spend(STEPS_PER_DECISION + len(facts))
            decision, _ = simulate(layout.rulebook, facts, assume=assume) or (None, "")
            waited = decision and decision.lacks_value
            fell = decision and waited and (decision.rule, decision.action) == (rule.id, rule.spec.fallback)
            if fell and _tables_agree(layout, facts, box, known):
                return facts
    return None


def _tables_agree(layout: Layout, facts: Example, box: Box, known: Collection[str]) -> bool:
    """Whether the `known` tables still have values from `box`, with some of their columns left out."""
    space = layout.space
    tables = [name for name in known if name in space.derived]
    cells = {name: Cell((value,)) for name, value in table_values(layout.rulebook, facts, tables).items()}
    return len(cells) == len(tables) and all(meet(box, space.box(cells)))


def search_is_complete(layout: Layout, number: int) -> bool:
    """Whether plain facts can show every way for the rule to wait, so a thorough search is a proof."""
    rule, fields = layout.rules[number], layout.catalog.fields
    fallbacks = [earlier.otherwise for earlier in layout.rules[: number + 1]]
    if any(instruction and instruction.action.prechecks for instruction in (rule.instruction, *fallbacks)):
        return False
    return not any(
        name in layout.catalog.computed or (fields[name].optional and fields[name].source != "context")
        for name in _relevant(layout, number)
    )


def waiting_inputs(
    layout: Layout, number: int, box: Box, known: Collection[str], budget: Budget, *, thorough: bool
) -> Iterator[Example]:
    """Inputs on which the rule may be left waiting: a few likely ones, or with `thorough` all."""
    rule = layout.rules[number]
    optional = [name for name in _relevant(layout, number) if name not in known]
    asked = set(_asked(layout, number))
    for size in range(len(optional) + 1 if thorough else 3):
        for missing in combinations(optional, size):
            budget.spend(len(optional) + 1)
            boxes = _open_boxes(layout, number, box, missing, known, budget)
            for piece in boxes if thorough else islice(boxes, 3):
                for point in _points(layout, piece, missing) if thorough else [piece]:
                    budget.spend(len(point))
                    if (facts := layout.examples.complete(point, rule.instructions, asked)) is not None:
                        yield from _blanked(layout.catalog, facts, missing, known)


def _relevant(layout: Layout, number: int) -> list[str]:
    """The fields whose absence can matter, the rule's own first. A table is missing through its columns."""
    rule = layout.rules[number]
    own = [*reversed(list(rule.cells)), *rule.instruction.needs]
    fallback_needs = rule.otherwise.needs if rule.otherwise else ()
    names = dict.fromkeys([*own, *layout.space.places, *fallback_needs, *_asked(layout, number)])
    return [name for name in names if name not in layout.space.derived]


def _asked(layout: Layout, number: int) -> list[str]:
    """The fields that earlier rules ask for. Their questions come first, unless the field has a value."""
    return [rule.asks for rule in layout.rules[:number] if rule.asks]


def _open_boxes(
    layout: Layout, number: int, box: Box, missing: Collection[str], known: Collection[str], budget: Budget
) -> Iterator[Box]:
    """The parts of `box` where, without `missing`, the rule may match and no earlier rule surely does."""
    space, masks, sure = layout.space, list(meet(box, layout.boxes[number])), below(number)
    for name in (*missing, *_tables_in_doubt(layout, missing, known)):
        if (place := space.places.get(name)) is not None:
            masks[place] = space.everything[place]
            sure &= ~layout.testing[name]
    return Search(layout.index, budget).uncovered(tuple(masks), sure)


def _tables_in_doubt(layout: Layout, missing: Collection[str], known: Collection[str]) -> Iterator[str]:
    """The value tables that may have no value: for want of a column, or of a matching row."""
    space = layout.space
    for name in (name for name in space.derived if name not in known):
        if space.axes[space.places[name]].lacking or not set(missing).isdisjoint(
            layout.catalog.closure([name])
        ):
            yield name


def _points(layout: Layout, box: Box, missing: Collection[str]) -> Iterator[Box]:
    pairs = zip(layout.space.axes, box, strict=True)
    whole = {*missing, *layout.space.derived}
    return product(
        *([mask] if axis.name in whole else [1 << n for n in members(mask)] for axis, mask in pairs)
    )


def _blanked(
    catalog: Catalog, facts: Example, missing: Collection[str], known: Collection[str]
) -> Iterator[Example]:
    """Variations of `facts` without the `missing` values.

    A computed field can be missing in three ways: its inputs are missing, it came out empty, or it failed.
    """
    computed = [name for name in missing if name in catalog.computed]
    if computed:
        asked = {"intent", *catalog.user_fields}.intersection(catalog.closure(computed))
        lost = {name for name in facts if name not in known and not asked.isdisjoint(catalog.closure([name]))}
        yield {name: value for name, value in facts.items() if name not in lost and name not in missing}
    rest = {name: value for name, value in facts.items() if name not in missing}
    if computed:
        yield rest | dict.fromkeys(computed)
    yield rest
