"""Invariants and scenarios that a new version removes or weakens."""

from collections.abc import Iterator

from ..compile.rules import Invariant
from ..compile.scenarios import Scenario
from ..parse.document import CaseSpec, TurnSpec
from ..parse.values import comparable
from ..rulebook import Rulebook
from .axes import share_values
from .budget import Budget
from .changes import Weakening
from .index import Index
from .phrases import action_title, case_of, listing, when
from .search import Search
from .space import Space


def weakenings(old: Rulebook, new: Rulebook, budget: Budget) -> Iterator[Weakening]:
    labels = {invariant.label: invariant for invariant in new.invariants if invariant.spec.name}
    for invariant in old.invariants:
        implied = False
        with budget.part(4) as allowance:
            implied = _implied(invariant, old, new, allowance)
        if not implied:
            successor = labels.get(invariant.label)
            fate = f"is removed: it said {_says(invariant, old)}"
            if successor:
                fate = f"is weakened: it said {_says(invariant, old)}; now {_says(successor, new)}"
            yield Weakening("invariant", invariant.label, f"The invariant “{invariant.label}” {fate}.")
    names = {scenario.spec.name for scenario in new.scenarios} - {""}
    expected: dict[object, set[object]] = {}
    for scenario in new.scenarios:
        for inputs, expectations in _checks(scenario):
            expected.setdefault(inputs, set()).update(expectations)
    for scenario in old.scenarios:
        if not all(wanted <= expected.get(inputs, set()) for inputs, wanted in _checks(scenario)):
            fate = "no longer checks what it did" if scenario.label in names else "is removed"
            yield Weakening("scenario", scenario.label, f"The scenario “{scenario.label}” {fate}.")


def _implied(invariant: Invariant, old: Rulebook, new: Rulebook, budget: Budget) -> bool:
    """Whether the new invariants together, whatever their names, demand all that this old one did."""
    if any(
        other.cells == invariant.cells and _demands(other) >= _demands(invariant) for other in new.invariants
    ):
        return True
    before, after = old.catalog.fields, new.catalog.fields
    retyped = {
        name
        for name in before.keys() & after.keys()
        if not share_values([before[name], after[name]]) or before[name].optional != after[name].optional
    }
    if not retyped.isdisjoint(invariant.cells):
        return False
    successors = [other for other in new.invariants if retyped.isdisjoint(other.cells)]
    space = Space([old.catalog, new.catalog], [other.cells for other in (invariant, *successors)])
    search = Search(Index(space, [space.box(other.cells) for other in successors]), budget)
    for action, requirement in _demands(invariant):
        enough = {(action, requirement), (action, None)}
        rules = sum(1 << number for number, other in enumerate(successors) if enough & _demands(other))
        if search.first(space.box(invariant.cells), rules) is not None:
            return False
    return True


def _demands(invariant: Invariant) -> set[tuple[str, str | None]]:
    """What an invariant demands: each action with a requirement, or with None if it must never run."""
    spec = invariant.spec
    return {(name, None) for name in spec.never} | {(spec.action, need) for need in spec.requires}


def _says(invariant: Invariant, rulebook: Rulebook) -> str:
    spec, actions = invariant.spec, rulebook.catalog.actions
    inputs = when(case_of(invariant.cells, rulebook.catalog))
    if spec.never:
        return f"never {listing((action_title(actions[name]) for name in spec.never), 'or')} {inputs}"
    return f"{action_title(actions[spec.action])} needs {listing(spec.requires)} {inputs}"


def _checks(scenario: Scenario) -> Iterator[tuple[object, set[object]]]:
    """For each turn, the inputs up to that turn and what it expects. A message's wording is left out."""
    inputs: tuple[object, ...] = ()
    for case in (step.spec for step in scenario.steps):
        inputs += (comparable(case.given), case.confidence if isinstance(case, TurnSpec) else 1)
        yield inputs, _expectations(case)
        inputs += (case.confirmed, case.identified) if isinstance(case, TurnSpec) else (False, "")


def _expectations(case: CaseSpec) -> set[object]:
    expect = case.expect.to_data()
    params = expect.pop("params", None) or {}
    return {
        *((key, comparable(value)) for key, value in expect.items()),
        *(("params", key, comparable(value)) for key, value in params.items()),
    }
