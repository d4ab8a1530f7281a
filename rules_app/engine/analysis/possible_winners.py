"""Which rules could still win a decision that lacked values, whatever those values are."""

from contextlib import suppress

from ..compile.rules import Rule
from ..evaluate.facts import Facts
from ..evaluate.traces import Reading, trace_rules
from ..parse.cells import Cell
from ..rulebook import Rulebook
from .bits import below
from .budget import Budget, OutOfSteps
from .derived import DerivedSpace
from .index import Index
from .search import Search
from .space import Space

_STEPS = 200_000


def possible_winners(rulebook: Rulebook, facts: Facts) -> list[Rule]:
    """The rules that win for some values of the fields that have none, from the top.

    Expressions are taken as independent. So no rule is left out that could win, but one may be listed that
    cannot.
    """
    traces = trace_rules(rulebook.rules, Reading(facts.values, facts.gaps, {}))
    rules = [trace.rule for trace in traces if trace.verdict in ("in_doubt", "matched")]
    open_cells = [
        {name: cell for name, cell in rule.cells.items() if name not in facts.values} for rule in rules
    ]
    catalog, budget, known = rulebook.catalog, Budget(_STEPS), {}
    tables = [name for cells in open_cells for name in cells if name in catalog.tables]
    # A table that is given as a fact need not agree with its columns.
    if tables and catalog.tables.keys().isdisjoint(facts.situation.facts):
        read = (table for name in catalog.closure(tables) if (table := catalog.tables.get(name)))
        columns = {name for table in read for name in table.columns if name in facts.values}
        known = {name: Cell((facts.values[name],)) for name in columns}
        space: Space = DerivedSpace([catalog], [*open_cells, known], budget)
    else:
        space = Space([catalog], open_cells)
    boxes = [space.box(known | cells) for cells in open_cells]
    search, covered = Search(Index(space, boxes), budget), set()
    with suppress(OutOfSteps):
        for number, box in enumerate(boxes):
            if space.axes and search.first(box, below(number)) is None:
                covered.add(number)
    return [rule for number, rule in enumerate(rules) if number not in covered]
