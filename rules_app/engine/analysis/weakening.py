"""Invariants and scenarios that a new version no longer holds itself to."""

from collections.abc import Iterator

from ..document import CaseSpec
from ..rulebook import Rulebook
from ..rules import Invariant
from .axes import share_values
from .behaviour import comparable
from .budget import Budget
from .changes import Weakening
from .index import Index
from .search import Search
from .space import Space
from .words import describe, listing


def weakenings(old: Rulebook, new: Rulebook, budget: Budget) -> Iterator[Weakening]:
    labels = {invariant.label: invariant for invariant in new.invariants if invariant.spec.name}
    for invariant in old.invariants:
        implied = False
        with budget.part(4) as allowance:
            implied = _implied(invariant, old, new, allowance)
        if not implied:
            successor = labels.get(invariant.label)
            fate = (
                f"is weakened: it said {_says(invariant)}; now {_says(successor)}"
                if successor
                else f"is removed: it said {_says(invariant)}"
            )
            yield Weakening("invariant", invariant.label, f"The invariant “{invariant.label}” {fate}.")
    names = {scenario.spec.name for scenario in new.scenarios} - {""}
    expected: dict[object, set[object]] = {}
    for case in (step.spec for scenario in new.scenarios for step in scenario.steps):
        expected.setdefault(comparable(case.given), set()).update(_expectations(case))
    for scenario in old.scenarios:
        cases = [step.spec for step in scenario.steps]
        if not all(_expectations(case) <= expected.get(comparable(case.given), set()) for case in cases):
            fate = "no longer checks what it did" if scenario.label in names else "is removed"
            yield Weakening("scenario", scenario.label, f"The scenario “{scenario.label}” {fate}.")


def _implied(invariant: Invariant, old: Rulebook, new: Rulebook, budget: Budget) -> bool:
    """Whether the new invariants, together and under any names, demand all that this one did."""
    if any(one.cells == invariant.cells and _demands(one) >= _demands(invariant) for one in new.invariants):
        return True
    fields = [old.catalog.fields, new.catalog.fields]
    retyped = {
        name
        for name in fields[0].keys() & fields[1].keys()
        if not share_values([side[name] for side in fields])
    }
    nullable = {
        name
        for name in fields[0].keys() & fields[1].keys()
        if fields[0][name].optional != fields[1][name].optional
    }
    if not (retyped | nullable).isdisjoint(invariant.cells):
        return False
    heirs = [one for one in new.invariants if (retyped | nullable).isdisjoint(one.cells)]
    space = Space([old.catalog, new.catalog], [one.cells for one in (invariant, *heirs)])
    search = Search(Index(space, [space.box(one.cells) for one in heirs]), budget)
    for action, requirement in _demands(invariant):
        enough = {(action, requirement), (action, None)}
        rules = sum(1 << number for number, one in enumerate(heirs) if enough & _demands(one))
        if search.first(space.box(invariant.cells), rules) is not None:
            return False
    return True


def _demands(invariant: Invariant) -> set[tuple[str, str | None]]:
    """Each action with a requirement, or with None where it may never run."""
    spec = invariant.spec
    return {*((name, None) for name in spec.never), *((spec.action, one) for one in spec.requires)}


def _says(invariant: Invariant) -> str:
    spec = invariant.spec
    demand = (
        f"never {listing(spec.never, 'or')}"
        if spec.never
        else f"{spec.action} needs {listing(spec.requires)}"
    )
    return f"{demand} for {describe(invariant.cells)}"


def _expectations(case: CaseSpec) -> set[object]:
    expect = case.expect.to_data()
    params = expect.pop("params", None) or {}
    return {
        *((key, comparable(value)) for key, value in expect.items()),
        *(("params", key, comparable(value)) for key, value in params.items()),
    }
