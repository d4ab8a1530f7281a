"""Dead rules: those that win on no input."""

from collections.abc import Mapping

from ..parse.cells import Cell
from .bits import below, lowest
from .budget import Budget
from .findings import SIMPLIFY, Finding
from .index import first_match
from .layout import FirstMatch, Layout
from .phrases import case_of, field_title, listing, title
from .space import Box, meet


def dead_rules(layout: FirstMatch, budget: Budget) -> tuple[dict[int, int], list[int]]:
    """Returns each dead rule with the earlier rules that cover it, and the rules left undecided."""
    dead: dict[int, int] = {}
    alive = layout.index.all

    def judge(number: int, allowance: Budget) -> None:
        nonlocal alive
        search = layout.search(allowance)
        if search.first(layout.boxes[number], layout.before(number, alive)) is None:
            dead[number] = layout.rows_of(search.used)
            alive ^= 1 << number

    doubtful = []
    for number, box in enumerate(layout.boxes):
        earlier = alive & below(number)
        if not layout.space.derived and layout.index.escapes(box, earlier):
            continue
        if cover := layout.index.one_containing(box, earlier):
            dead[number] = cover
            alive ^= 1 << number
        else:
            doubtful.append(number)
    _, undecided = budget.share(doubtful, judge)
    return dict(sorted(dead.items())), undecided


def dead_findings(
    layout: Layout, dead: dict[int, int], undecided: list[int], budget: Budget
) -> list[Finding]:
    possible = {number: layout.space.some_possible(layout.boxes[number]) for number in dead}
    covered = {number: box for number, box in possible.items() if box is not None}
    covers = _covered_by_catch_all(layout, covered)
    others = [number for number in covered if number not in covers]
    covers |= budget.share(others, lambda number, allowance: cover_of(layout, number, allowance))[0]
    findings = []
    for number, used in dead.items():
        if number not in covered:
            findings.append(_impossible_finding(layout, number))
        else:
            cover, point = covers.get(number) or _rough_cover(layout, covered[number], used)
            findings.append(_covered_finding(layout, number, cover, point))
    if undecided:
        ids = [layout.rules[number].id for number in undecided]
        message = f"The analysis ran out of budget before it could tell whether {listing(ids)} can ever fire."
        findings.append(Finding("undecided", "warning", message, SIMPLIFY, ids))
    return findings


def _covered_by_catch_all(layout: Layout, covered: dict[int, Box]) -> dict[int, tuple[int, Box]]:
    """The covers that need no search, because a rule with no conditions wins the first input tried."""
    if (catch_all := layout.catch_all) is None:
        return {}
    points = {number: layout.space.point(box) for number, box in covered.items() if number > catch_all}
    cover = 1 << catch_all
    return {n: (cover, point) for n, point in points.items() if first_match(layout.index, point) == catch_all}


def cover_of(layout: FirstMatch, number: int, budget: Budget) -> tuple[int, Box]:
    """A minimal set of earlier rules that win all of a dead rule's inputs, and one such input."""
    search, box = layout.search(budget), layout.boxes[number]
    cover, points = 0, {}
    while (rest := search.first(box, cover)) is not None:
        point = layout.space.point(rest)
        winner = lowest(layout.searched.meeting(point) & layout.before(number))
        cover |= 1 << winner
        points[winner] = point
    for winner in list(points)[:-1]:
        if search.first(meet(box, layout.searched.boxes[winner]), cover ^ 1 << winner) is None:
            cover ^= 1 << winner
    return layout.rows_of(cover), points[lowest(cover)]


def _rough_cover(layout: Layout, box: Box, used: int) -> tuple[int, Box]:
    """A cover that may have spare rules, for when the budget does not allow finding a minimal one."""
    point = layout.space.point(box)
    return used | 1 << first_match(layout.index, point), point


def _covered_finding(layout: Layout, number: int, cover: int, point: Box) -> Finding:
    if cover.bit_length() - 1 == layout.catch_all == lowest(cover):
        return _catch_all_finding(layout, number, lowest(cover), point)
    rule, ids = layout.rules[number], layout.ids(cover)
    covering = (
        f"{title(layout.rules[lowest(cover)])} takes" if len(ids) == 1 else f"{listing(ids)} together take"
    )
    if different := cover & ~layout.alike[number]:
        rival = layout.rules[lowest(different)]
        advice = f"If {rule.id} should win, move it above {rival.id}. If not, delete it."
    else:
        advice = f"Delete {rule.id}: the earlier {'rule does' if len(ids) == 1 else 'rules do'} the same."
    message = f"{title(rule)} can never fire: {covering} every input that it matches."
    example = layout.example(point, first_match(layout.index, point), number)
    return Finding("dead_rule", "error", message, advice, [rule.id, *ids], example)


def _catch_all_finding(layout: Layout, number: int, catch_all: int, point: Box) -> Finding:
    """The finding for a rule below a catch-all. There may be thousands, so all share one search."""
    rule, cover = layout.rules[number], layout.rules[catch_all]
    example = layout.examples.complete(point, [rule.instruction])
    return Finding(
        "dead_rule",
        "error",
        f"{title(rule)} can never fire: {title(cover)} has no conditions, so it takes every input.",
        f"Give {cover.id} conditions, or move it down to the end of the table.",
        [rule.id, cover.id],
        None if example is None else example | layout.catch_all_needs,
        catch_all=cover.id,
    )


def _impossible_finding(layout: Layout, number: int) -> Finding:
    rule = layout.rules[number]
    message = f"{title(rule)} can never fire: {why_impossible(layout, number, rule.cells)}."
    return Finding("dead_rule", "error", message, "Correct its cells, or delete the rule.", [rule.id])


def why_impossible(layout: FirstMatch, number: int, cells: Mapping[str, Cell]) -> str:
    """Why no input matches a row: one of its cells is empty, or a value table contradicts its cells."""
    space, catalog = layout.space, layout.space.catalogs[0]
    if not all(box := layout.boxes[number]):
        name = space.axes[box.index(0)].name
        (condition,) = case_of({name: cells[name]}, catalog)
        source = "that its table gives " if name in space.derived else ""
        return f"no value {source}fits “{condition.text}”"
    tables = listing(field_title(catalog, name) for name in cells if name in space.derived)
    conditions = listing(condition.text for condition in case_of(cells, catalog))
    return f"by the rows of {tables}, it never happens that {conditions}"
