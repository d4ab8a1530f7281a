"""What a rulebook's effects depend on. Nothing can tell whether a change to that is the safer one."""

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

# What gives a field or a lookup its value, or says what it may hold inside.
_DEFINING = ("kind", "expression", "connection", "path", "each", "shape")


class _Found(NamedTuple):
    """`names` are fields, lookups, `history` and the like. `actions` are those of the rules that count."""

    names: set[str]
    expressions: list[Expression]
    actions: set[str]


class Dependence:
    """An effect depends on all that its rule reads, and on the cells of earlier rules that can come first.

    Where it reads the stage or past actions, the rules that leave those behind count as its own rule does.
    """

    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook, self._catalog = rulebook, rulebook.catalog

    @property
    def on_stage(self) -> bool:
        return _read_stage(self._found.expressions)

    def may_be_loosened_by(self, name: str, key: str, before: Any, after: Any) -> bool:
        """Of a changed setting of the catalog, whose direction cannot be told."""
        names, expressions, actions = self._found
        match key:
            case "time zone":
                return reads_time_zone(self._catalog, names, expressions)
            case "subject field":
                return "history" in names
            case "days of history":
                is_shorter = after != "all" and (before == "all" or after < before)
                # A longer one matters only to an expression that sets no limit of its own.
                readers = [one for one in expressions if "history" in one.reads]
                return any(is_shorter or days_read(one) is None for one in readers)
            case "parameters":
                gained, lost = set(after) - set(before), set(before) - set(after)
                return name in actions and any(lost or one in self._catalog.expressions for one in gained)
            case "test of success" | "target" | "tool":
                return name in actions
            case "values":
                # For a column, the table shows what a new value leads to.
                is_untested = name not in self._rulebook.columns_for(None)
                return name in names and is_untested and not set(after) <= set(before)
        return key in _DEFINING and name in names

    @cached_property
    def _found(self) -> _Found:
        rules = self._rulebook.enabled_rules
        leading = {number for number, rule in enumerate(rules) if rule.instruction.action.effect}
        while True:
            names = set(self._catalog.closure(self._read_by(leading))) if leading else set()
            actions = {action.name: action for number in leading for action in rules[number].actions}
            expressions = [check.expression for action in actions.values() for check in action.prechecks]
            expressions += [one for name, one in self._catalog.expressions.items() if name in names]
            expressions += [
                one.each for name, one in self._catalog.lookups.items() if name in names and one.each
            ]
            recalled, staged = self._recalled(expressions), _read_stage(expressions)
            more = {number for number, rule in enumerate(rules) if _leaves_behind(rule, recalled, staged)}
            if more <= leading:
                return _Found(names, expressions, set(actions))
            leading |= more

    def _read_by(self, leading: set[int]) -> set[str]:
        layout, earlier = self._layout, 0
        names = set(self._rulebook.scoring.signals if may_send(self._rulebook) else ())
        for number in leading:
            names.update(layout.rules[number].reads)
            earlier |= layout.index.meeting(layout.boxes[number]) & below(number)
        return names.union(*(layout.rules[number].cells for number in members(earlier)))

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._rulebook)

    def _recalled(self, expressions: list[Expression]) -> set[str]:
        """The actions that are looked for in the past: those that are named, or else all."""
        sources = " ".join(one.source for one in expressions)
        if all({"history", "run"}.isdisjoint(one.reads) for one in expressions):
            return set()
        declared = {name for name, action in self._catalog.actions.items() if not action.built_in}
        return {name for name in declared if f'"{name}"' in sources or f"'{name}'" in sources} or declared


def reads_time_zone(catalog: Catalog, names: set[str], expressions: list[Expression]) -> bool:
    dates = {name for name, spec in catalog.fields.items() if spec.type == "date"}
    return not dates.isdisjoint(names & catalog.expressions.keys()) or any(
        "local_time" in one.source or not dates.isdisjoint(one.reads) for one in expressions
    )


def _read_stage(expressions: list[Expression]) -> bool:
    return any("conversation" in one.reads and "stage" in one.source for one in expressions)


def _leaves_behind(rule: Rule, recalled: set[str], staged: bool) -> bool:
    return bool(staged and rule.spec.stage) or any(action.name in recalled for action in rule.actions)
