"""What a rulebook's effects depend on.

We cannot tell whether a changed expression or lookup is safer, so the diff counts it as a loosening if an
effect depends on it.
"""

from functools import cached_property
from typing import Any, NamedTuple

from ..cel.expressions import Expression
from ..compile.catalog import Catalog
from ..compile.lookback import days_read
from ..compile.rules import Rule
from ..rulebook import Rulebook
from .bits import below, members
from .layout import Layout
from .lints import may_send

# The settings that give a field or a lookup its value, or that declare the shape of that value.
_DEFINING = (
    *("kind", "expression", "connection", "path", "each", "shape", "expression for labels"),
    *("method", "body", "read tool", "list of arguments", "wording of “not found”"),
)


class _Dependencies(NamedTuple):
    """What effects depend on. `names` are fields, lookups and built-in names such as `history`."""

    names: set[str]
    expressions: list[Expression]
    actions: set[str]


class Dependence:
    """What one rulebook's effects depend on.

    An effect depends on all that its rule reads, and on the cells of earlier rules that overlap its rule. If
    those read the stage or past actions, it also depends in the same way on the rules that set a stage or run
    those actions.
    """

    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook, self._catalog = rulebook, rulebook.catalog

    @property
    def on_stage(self) -> bool:
        return _read_stage(self._dependencies.expressions)

    @property
    def on_history(self) -> bool:
        return not self.names.isdisjoint(("history", "run"))

    @property
    def names(self) -> set[str]:
        return self._dependencies.names

    @property
    def actions(self) -> set[str]:
        return self._dependencies.actions

    def may_be_loosened_by(self, name: str, key: str, before: Any, after: Any) -> bool:
        """Whether an effect depends on a changed setting that is neither clearly stricter nor looser."""
        names, expressions, actions = self._dependencies
        match key:
            case "time zone":
                return reads_time_zone(self._catalog, names, expressions)
            case "subject field":
                return "history" in names
            case "days of history":
                is_shorter = after != "all" and (before == "all" or after < before)
                # A longer reach matters only to an expression that sets no limit of its own.
                readers = [expression for expression in expressions if "history" in expression.reads]
                return any(is_shorter or days_read(expression) is None for expression in readers)
            case "parameters":
                gained, lost = set(after) - set(before), set(before) - set(after)
                return name in actions and any(lost or field in self._catalog.computed for field in gained)
            case "test of success" | "target" | "tool":
                return name in actions
            case "type" if name in self._catalog.tables:
                # An integer and a number divide differently.
                return name in names
            case "values":
                # For a column, the table shows what a new value leads to.
                is_untested = name not in self._rulebook.columns_for(None)
                return name in names and is_untested and not set(after) <= set(before)
        return key in _DEFINING and name in names

    @cached_property
    def _dependencies(self) -> _Dependencies:
        rules, catalog = self._rulebook.enabled_rules, self._catalog
        relevant = {number for number, rule in enumerate(rules) if rule.instruction.action.effect}
        while True:
            names = set(catalog.closure(self._read_by(relevant))) if relevant else set()
            actions = {action.name: action for number in relevant for action in rules[number].actions}
            expressions = catalog.wordings(name for one in actions.values() for name in one.spec.params)
            names.update(catalog.closure(name for wording in expressions for name in wording.reads))
            expressions += [check.expression for action in actions.values() for check in action.prechecks]
            expressions += [expression for name, expression in catalog.expressions.items() if name in names]
            lookups = [lookup for name, lookup in catalog.lookups.items() if name in names]
            expressions += [lookup.each for lookup in lookups if lookup.each]
            recalled, staged = self._recalled(expressions), _read_stage(expressions)
            more = {n for n, rule in enumerate(rules) if _affects_later_decisions(rule, recalled, staged)}
            if more <= relevant:
                return _Dependencies(names, expressions, set(actions))
            relevant |= more

    def _read_by(self, relevant: set[int]) -> set[str]:
        layout, earlier = self._layout, 0
        names = set(self._rulebook.scoring.columns if may_send(self._rulebook) else ())
        for number in relevant:
            names.update(layout.rules[number].reads)
            earlier |= layout.index.meeting(layout.boxes[number]) & below(number)
        return names.union(*(layout.rules[number].cells for number in members(earlier)))

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._rulebook)

    def _recalled(self, expressions: list[Expression]) -> set[str]:
        """The actions that expressions look for in the past: those that they name, or else all of them."""
        sources = " ".join(expression.source for expression in expressions)
        if all({"history", "run"}.isdisjoint(expression.reads) for expression in expressions):
            return set()
        declared = set(self._catalog.declared_actions)
        return {name for name in declared if f'"{name}"' in sources or f"'{name}'" in sources} or declared


def reads_time_zone(catalog: Catalog, names: set[str], expressions: list[Expression]) -> bool:
    dates = {name for name, spec in catalog.fields.items() if spec.type == "date"}
    return not dates.isdisjoint(names & catalog.expressions.keys()) or any(
        "local_time" in expression.source or not dates.isdisjoint(expression.reads)
        for expression in expressions
    )


def _read_stage(expressions: list[Expression]) -> bool:
    return any("conversation" in reader.reads and "stage" in reader.source for reader in expressions)


def _affects_later_decisions(rule: Rule, recalled: set[str], staged: bool) -> bool:
    return bool(staged and rule.spec.stage) or any(action.name in recalled for action in rule.actions)
