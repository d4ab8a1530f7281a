"""The quick way to a decision, where the facts that were given settle it by themselves.

It gives up at anything else (a rule in doubt, state to derive, a precheck, a wrong value), and
`deciding` then starts afresh. So it may be incomplete, but it must never disagree.
"""

from collections.abc import Callable, Mapping
from typing import Any

from ..compile.catalog import Catalog
from ..compile.rules import Instruction, Rule
from ..compile.table import Table
from ..parse.values import checker
from ..problems import InvalidValue
from .decision import Decision
from .evaluator import fallback_instruction, fired

_Checks = Mapping[str, Callable[[object], Any]]

_new = object.__new__


class _Answer:
    """A rule's decision, made in advance but for the values of fields.

    `sent` has each field that becomes a parameter, its check, and whether it is not a column.
    `unsent` names the other fields that it needs.
    """

    __slots__ = ("content", "decision", "not_null", "sent", "unsent")

    def __init__(self, rule: Rule | None, instruction: Instruction, checks: _Checks, table: Table) -> None:
        self.decision = fired(rule, instruction, {})
        needs, params = dict.fromkeys(instruction.needs), instruction.action.spec.params
        self.sent = [(name, checks[name], name not in table.columns) for name in needs if name in params]
        self.unsent = [name for name in needs if name not in params]
        self.not_null = instruction.action.not_null
        self.content = instruction.content if instruction.content and instruction.content.fields else None


class Shortcut:
    def __init__(self, catalog: Catalog, table: Table, *, open_ended: bool) -> None:
        self._fields = catalog.fields
        self._checks = {name: checker(spec) for name, spec in catalog.fields.items()}
        self._open_ended = open_ended
        self._enabled = table.enabled
        self._columns = [(name, c.listed_type, c.listed, c) for name, c in table.columns.items()]
        self._width = len(table.columns)
        self._untested = [(name, check) for name, check in self._checks.items() if name not in table.columns]
        self._null_if_absent = {
            name for name, spec in catalog.fields.items() if spec.optional and name not in catalog.expressions
        }
        winners = [(rule, rule.instruction) for rule in reversed(table.rules)]
        # Indexed by the winner's bit length.
        self._answers = [
            _Answer(rule, instruction, self._checks, table) if _is_settled(instruction) else None
            for rule, instruction in [(None, fallback_instruction(catalog)), *winners]
        ]

    def decide(self, facts: Mapping[str, Any]) -> Decision | None:
        """One long function, because a call costs as much as a column. So does `Decision.__init__`."""
        rules, in_doubt = self._enabled, 0
        unchecked = len(facts) - self._width  # How many facts no column takes.
        try:
            for name, listed_type, listed, column in self._columns:
                value = facts.get(name)
                if type(value) is listed_type and value in listed:
                    rules &= listed[value]
                elif value is not None:
                    rules &= column.check_and_accept(value)
                else:
                    unchecked += name not in facts
                    if self._is_null(name, facts):
                        rules &= column.null
                    else:
                        in_doubt |= column.tested
            rank = rules.bit_length()
            answer = self._answers[rank]
            if answer is None or (in_doubt and rank and in_doubt >> (rank - 1) & 1):
                return None
            params = {}
            for name, check, is_untested in answer.sent:
                if (value := facts.get(name)) is not None:
                    params[name] = check(value)
                    unchecked -= is_untested
                else:
                    self._allow_null(name, answer, facts)
            if unchecked:
                self._check_untested(facts, unchecked, params)
            made = answer.decision
            if answer.unsent or answer.content:
                self._complete(answer, facts, params)
            elif made.params:
                params |= made.params
        except InvalidValue:
            return None
        decision = _new(Decision)
        decision.rule = made.rule
        decision.outcome = made.outcome
        decision.action = made.action
        decision.params = params
        decision.requires = made.requires.copy()
        decision.reason = made.reason
        decision.missing = []
        decision.trace = None
        decision.approvers = made.approvers
        return decision

    def _is_null(self, name: str, facts: Mapping[str, Any]) -> bool:
        """Whether a field that was given no value is null, rather than missing or to be derived."""
        return name in self._null_if_absent or (name in facts and self._fields[name].optional)

    def _allow_null(self, name: str, answer: _Answer, facts: Mapping[str, Any]) -> None:
        if name in answer.not_null or not self._is_null(name, facts):
            raise InvalidValue(f"{name} has no value")

    def _check_untested(self, facts: Mapping[str, Any], count: int, params: Mapping[str, Any]) -> None:
        """Check the `count` facts that neither a column nor `params` has taken."""
        for name, check in self._untested:
            if name in facts and name not in params:
                count -= 1
                if (value := facts[name]) is not None:
                    check(value)
        if count and not self._open_ended:
            raise InvalidValue("a fact is not a field")

    def _complete(self, answer: _Answer, facts: Mapping[str, Any], params: dict[str, Any]) -> None:
        """Add the rule's constants and words to `params`."""
        values = params.copy()
        for name in answer.unsent:
            if (value := facts.get(name)) is not None:
                values[name] = self._checks[name](value)
            else:
                self._allow_null(name, answer, facts)
        params |= answer.decision.params
        if answer.content:
            params["content"] = answer.content.render(values)


def _is_settled(instruction: Instruction) -> bool:
    """Prechecks take the general way. So does a nested constant, which decisions would share."""
    nested = any(isinstance(value, list | dict) for value in instruction.constants.values())
    return not nested and not instruction.action.prechecks
