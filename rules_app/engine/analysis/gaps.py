"""Gaps: the inputs that reach the fallback, as maximal regions."""

from .bits import below
from .budget import Budget
from .findings import SIMPLIFY, Finding
from .layout import FirstMatch, Layout
from .phrases import with_case
from .search import Search, essential
from .space import Box, with_mask

MAX_GAPS = 30
_MAX_SOUGHT = 2 * MAX_GAPS


def gap_findings(layout: Layout, live: int, budget: Budget) -> tuple[list[Finding], int]:
    """Returns findings for the widest gaps, and a lower bound on how many more there are."""
    regions, settled, more = widest_gaps(layout, live, budget)
    regions = _by_intent(layout, regions)
    findings = [_finding(layout, region) for region in regions[:MAX_GAPS]]
    if not settled:
        question = "other inputs reach" if regions else "any input reaches"
        message = f"The analysis ran out of budget before it could tell whether {question} the fallback."
        findings.append(Finding("undecided", "warning", message, SIMPLIFY))
    return findings, len(regions[MAX_GAPS:]) + more


def widest_gaps(layout: FirstMatch, live: int, budget: Budget) -> tuple[list[Box], bool, bool]:
    """The regions that no row matches, whether the budget lasted, and whether there are more than these."""
    regions: list[Box] = []
    settled = more = False
    with budget.part(1) as allowance:
        more = _gather(layout, live, regions, allowance)
        settled = True
    return essential(layout.space, regions, budget), settled, more


def _gather(layout: FirstMatch, live: int, regions: list[Box], budget: Budget) -> bool:
    """Add regions until they cover every gap or there are enough. Returns True if a gap is left."""
    space, index = layout.space, layout.searched
    rows = index.all if space.may_lack else live
    while True:
        listed = below(len(regions)) << len(index.boxes)
        rest = Search(index.plus(regions), budget).first(space.everything, rows | listed)
        if rest is None or len(regions) == _MAX_SOUGHT:
            return rest is not None
        regions.append(Search(index, budget).widen(space.point(rest), space.everything, rows))


def _by_intent(layout: Layout, regions: list[Box]) -> list[Box]:
    """Remove from the other gaps the intents that no rule matches, which form one gap of their own."""
    everything, place = layout.space.everything, layout.space.places.get("intent")
    if place is None:
        return regions
    idle = next((box[place] for box in regions if with_mask(box, place, everything[place]) == everything), 0)
    return [
        box if box[place] == everything[place] else with_mask(box, place, box[place] & ~idle or box[place])
        for box in regions
    ]


def _finding(layout: Layout, region: Box) -> Finding:
    case = layout.space.case(region)
    return Finding(
        "gap",
        "warning",
        with_case("No rule matches, so the fallback replies.", case),
        "Add a rule for this, unless the fallback is the right answer.",
        example=layout.example(region, None),
        case=case,
        when=layout.space.when(region),
    )
