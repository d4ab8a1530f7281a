"""Which rules could still win a decision that lacked values, whatever those values are."""

from contextlib import suppress

from ..compile.rules import Rule
from ..evaluate.facts import Facts
from ..evaluate.traces import Reading, trace_rules
from ..rulebook import Rulebook
from .bits import below
from .budget import Budget, OutOfSteps
from .index import Index
from .search import Search
from .space import Space

_STEPS = 200_000


def possible_winners(rulebook: Rulebook, facts: Facts) -> list[Rule]:
    """The rules that win for some values of the fields that have none, from the top.

    The fields are taken as independent. So no rule is left out that could win, but one may be listed that
    cannot.
    """
    traces = trace_rules(rulebook.rules, Reading(facts.values, facts.gaps, {}))
    rules = [trace.rule for trace in traces if trace.verdict in ("in_doubt", "matched")]
    open_cells = [
        {name: cell for name, cell in rule.cells.items() if name not in facts.values} for rule in rules
    ]
    space = Space([rulebook.catalog], open_cells)
    boxes = [space.box(cells) for cells in open_cells]
    search, covered = Search(Index(space, boxes), Budget(_STEPS)), set()
    with suppress(OutOfSteps):
        for number, box in enumerate(boxes):
            if space.axes and search.first(box, below(number)) is None:
                covered.add(number)
    return [rule for number, rule in enumerate(rules) if number not in covered]
