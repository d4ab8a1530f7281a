"""The kinds of recipe. Each writes itself as an ordinary expression."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from .operands import NOW, Constant, Operand, Path, written_step

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
SECONDS_IN = {"minutes": 60, "hours": 3600, "days": 86_400}
CALENDAR_DAYS = "calendar days"
STEP_FUNCTIONS = {"at least": "math.greatest", "at most": "math.least", "round": "round"}
TEXT_TESTS = {"starts with": "startsWith", "ends with": "endsWith", "contains": "contains"}


@dataclass(frozen=True)
class Condition:
    """`operator` is in `COMPARISONS` or `TEXT_TESTS`, `in` or `not in`, or with no `right`, `yes` or `no`.

    With `as_times`, both sides of a comparison are read as times in the rulebook's zone.
    """

    left: Operand
    operator: str
    right: Operand | None = None
    as_times: bool = False

    def written(self, element: str = "") -> str:
        left = self.left.written(element)
        if self.right is None:
            return left if self.operator == "yes" else f"!{left}"
        right = self.right.written(element)
        if self.as_times:
            left, right = _time(self.left, element), _time(self.right, element)
        if self.operator in TEXT_TESTS:
            return f"{left}.{TEXT_TESTS[self.operator]}({right})"
        return f"!({left} in {right})" if self.operator == "not in" else f"{left} {self.operator} {right}"


@dataclass(frozen=True)
class Copy:
    """A value as it is."""

    value: Operand

    def written(self) -> str:
        return self.value.written()


@dataclass(frozen=True)
class Exists:
    """Whether a path leads to a value. A null or an absent key anywhere on the way means that it does not."""

    path: Path
    negated: bool = False

    def written(self) -> str:
        name, steps = self.path.name, self.path.steps
        if not steps:
            return f"{name} {'==' if self.negated else '!='} null"
        tests = [f"{name} != null"] + [
            f"{Path(name, steps[:at]).written()}{written_step(step, '', '?')}.orValue(null) != null"
            for at, step in enumerate(steps)
        ]
        return f"!({' && '.join(tests)})" if self.negated else " && ".join(tests)


@dataclass(frozen=True)
class Compare:
    """Whether all the conditions hold or, with `either`, any of them."""

    conditions: tuple[Condition, ...]
    either: bool = False

    def written(self) -> str:
        return _joined(self.conditions, self.either, "")


@dataclass(frozen=True)
class Elapsed:
    """The time from `start` to `end`, in a unit of `SECONDS_IN` with its fraction, or in `CALENDAR_DAYS`."""

    start: Operand
    end: Operand
    unit: str

    def written(self) -> str:
        start, end = _time(self.start), _time(self.end)
        if self.unit == CALENDAR_DAYS:
            return f"calendar_days({start}, {end})"
        return f"({end} - {start}).getSeconds() / {SECONDS_IN[self.unit]}.0"


@dataclass(frozen=True)
class OverList:
    """A fact about the elements of a list, or the keys of an object, that meet the conditions.

    `taken` is what `sum` adds up and `list` collects. `any`, `all` and `none` need a condition.
    """

    how: Literal["count", "sum", "list", "any", "all", "none"]
    items: Path
    conditions: tuple[Condition, ...] = ()
    either: bool = False
    taken: Operand | None = None

    def written(self) -> str:
        sides = [side for one in self.conditions for side in (one.left, one.right)]
        each = _unused("item", [*sides, self.taken])
        items, test = self.items.written(), _joined(self.conditions, self.either, each)
        if self.how in ("any", "all", "none"):
            macro = "all" if self.how == "all" else "exists"
            return f"{'!' * (self.how == 'none')}{items}.{macro}({each}, {test})"
        kept = f"{items}.filter({each}, {test})" if test else items
        if self.taken is None:
            return f"size({kept})"
        taken = f"{kept}.map({each}, {self.taken.written(each)})"
        return f"sum({taken})" if self.how == "sum" else taken


@dataclass(frozen=True)
class Arithmetic:
    """A chain that is worked from left to right. An operator is `+`, `-`, `*`, `/` or in `STEP_FUNCTIONS`."""

    first: Operand
    steps: tuple[tuple[str, Operand], ...]

    def written(self) -> str:
        text, is_sum = self.first.written(), False
        for operator, operand in self.steps:
            right = operand.written()
            if operator == "/":  # Two integers would lose the fraction.
                is_number = isinstance(operand, Constant)
                right = right + ".0" * ("." not in right) if is_number else f"double({right})"
            if operator in STEP_FUNCTIONS:
                text = f"{STEP_FUNCTIONS[operator]}({text}, {right})"
            else:
                text = (
                    f"({text}) {operator} {right}"
                    if is_sum and operator in "*/"
                    else f"{text} {operator} {right}"
                )
            is_sum = operator in ("+", "-")
        return text


@dataclass(frozen=True)
class PastActions:
    """How often, how much or whether the customer had one of `actions`. Those that failed do not count.

    `days` is None for no time limit. `summed` is the parameter that `sum` adds up. `same` pairs parameters
    with the values that they must have had, and `same_facts` does so for other fields of that request. `plus`
    is added to the number, so that it can cover this request. With `only_succeeded`, an action that is still
    running, or whose outcome is unknown, does not count either.
    """

    how: Literal["count", "sum", "any", "none"]
    actions: tuple[str, ...]
    days: int | None = None
    summed: str = ""
    same: tuple[tuple[str, Operand], ...] = ()
    plus: Operand | None = None
    same_facts: tuple[tuple[str, Operand], ...] = ()
    only_succeeded: bool = False

    def written(self) -> str:
        past = _unused("past", [value for _, value in self.same + self.same_facts])
        params, facts = Path(past, ("params",)), Path(past, ("facts",))
        one, *more = self.actions
        tests = [
            f"{past}.action in {Constant(self.actions).written()}"
            if more
            else f"{past}.action == {Constant(one).written()}",
            f'{past}.status == "succeeded"' if self.only_succeeded else f'{past}.status != "failed"',
            *([f'now - {past}.at < duration("{self.days * 24}h")'] if self.days else []),
            *(f"{params.then(name).written()} == {value.written()}" for name, value in self.same),
            *(f"{facts.then(name).written()} == {value.written()}" for name, value in self.same_facts),
        ]
        test = " && ".join(tests)
        if self.how in ("any", "none"):
            return f"{'!' * (self.how == 'none')}history.exists({past}, {test})"
        kept, plus = f"history.filter({past}, {test})", f" + {self.plus.written()}" if self.plus else ""
        if self.how == "count":
            return f"size({kept}){plus}"
        return f"sum({kept}.map({past}, {params.then(self.summed).written()})){plus}"


Measure = Elapsed | OverList | Arithmetic | PastActions


@dataclass(frozen=True)
class Limit:
    """Whether a recipe's number compares with `bound` as `operator` says."""

    measure: Measure
    operator: str
    bound: Operand

    def written(self) -> str:
        return f"{self.measure.written()} {self.operator} {self.bound.written()}"


Recipe = Copy | Exists | Compare | Measure | Limit


def gives_number(recipe: Recipe) -> bool:
    if isinstance(recipe, OverList | PastActions):
        return recipe.how in ("count", "sum")
    return isinstance(recipe, Elapsed | Arithmetic)


def _time(operand: Operand, element: str = "") -> str:
    return "now" if operand == NOW else f"local_time({operand.written(element)})"


def _joined(conditions: Iterable[Condition], either: bool, element: str) -> str:
    return (" || " if either else " && ").join(condition.written(element) for condition in conditions)


def _unused(variable: str, operands: Iterable[Operand | None]) -> str:
    """A name for a macro's variable that hides none of the names that the operands read."""
    names = {name for operand in operands if isinstance(operand, Path) for name in operand.names()}
    while variable in names:
        variable += "_"
    return variable
