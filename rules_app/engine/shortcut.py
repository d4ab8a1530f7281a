"""The quick way to a decision, where the facts that were given settle it by themselves.

It gives up at anything else (a rule in doubt, state to derive, a precheck, a wrong value), and
`deciding` then starts afresh. So it may be incomplete, but it must never disagree.
"""

from collections.abc import Mapping
from typing import Any

from .catalog import Catalog
from .deciding import fallback_instruction, fired
from .decision import Decision
from .problems import InvalidValue
from .rules import Instruction, Rule
from .table import Table
from .values import checker

_ABSENT = object()


class _Answer:
    """A rule's decision, made in advance but for the values of fields."""

    __slots__ = ("content", "decision", "needs", "not_null")

    def __init__(self, rule: Rule | None, instruction: Instruction) -> None:
        self.decision = fired(rule, instruction, {})
        self.needs = [(name, name in instruction.action.spec.params) for name in instruction.needs]
        self.not_null = instruction.action.not_null
        self.content = instruction.content if instruction.content and instruction.content.fields else None


class Shortcut:
    def __init__(self, catalog: Catalog, table: Table, *, open_ended: bool) -> None:
        self._fields = catalog.fields
        self._checks = {name: checker(spec) for name, spec in catalog.fields.items()}
        self._open_ended = open_ended
        self._enabled = table.enabled
        self._columns = [(name, c.listed_type, c.listed, c) for name, c in table.columns.items()]
        self._untested = {name: check for name, check in self._checks.items() if name not in table.columns}
        self._null_if_absent = {
            name for name, spec in catalog.fields.items() if spec.optional and name not in catalog.expressions
        }
        # Indexed by the winner's bit length.
        self._answers = [
            _answer(None, fallback_instruction(catalog)),
            *(_answer(rule, rule.instruction) for rule in reversed(table.rules)),
        ]

    def decide(self, facts: Mapping[str, Any]) -> Decision | None:
        rules, in_doubt, given = self._enabled, 0, len(self._columns)
        try:
            for name, listed_type, listed, column in self._columns:
                value = facts.get(name, _ABSENT)
                if type(value) is listed_type and value in listed:
                    rules &= listed[value]
                elif value is not None and value is not _ABSENT:
                    rules &= column.check_and_accept(value)
                else:
                    given -= value is _ABSENT
                    if self._is_null(name, facts):
                        rules &= column.null
                    else:
                        in_doubt |= column.tested
            rank = rules.bit_length()
            answer = self._answers[rank]
            if answer is None or (in_doubt and rank and in_doubt >> (rank - 1) & 1):
                return None
            values = self._check_untested(facts, len(facts) - given) if len(facts) > given else {}
            made = answer.decision
            params = self._params(answer, facts, values) if answer.needs else made.params.copy()
        except InvalidValue:
            return None
        return Decision(
            made.rule,
            made.outcome,
            made.action,
            params,
            made.requires.copy(),
            made.reason,
            [],
            None,
            made.approvers,
        )

    def _is_null(self, name: str, facts: Mapping[str, Any]) -> bool:
        """Whether a field that was given no value is null, rather than missing or to be derived."""
        return name in self._null_if_absent or (name in facts and self._fields[name].optional)

    def _check_untested(self, facts: Mapping[str, Any], count: int) -> dict[str, Any]:
        """The checked values of the `count` facts that no column takes."""
        values = {}
        for name, check in self._untested.items():
            if name in facts:
                count -= 1
                if (value := facts[name]) is not None:
                    values[name] = check(value)
        if count and not self._open_ended:
            raise InvalidValue("a fact is not a field")
        return values

    def _params(self, answer: _Answer, facts: Mapping[str, Any], values: dict[str, Any]) -> dict[str, Any]:
        params = {}
        for name, is_sent in answer.needs:
            if (value := facts.get(name)) is not None:
                if name not in values:
                    values[name] = self._checks[name](value)
                if is_sent:
                    params[name] = values[name]
            elif name in answer.not_null or not self._is_null(name, facts):
                raise InvalidValue(f"{name} has no value")
        params |= answer.decision.params
        if answer.content:
            params["content"] = answer.content.render(values)
        return params


def _answer(rule: Rule | None, instruction: Instruction) -> _Answer | None:
    """A nested constant would be shared between decisions, so it takes the general way too."""
    nested = any(isinstance(value, list | dict) for value in instruction.constants.values())
    return None if nested or instruction.action.prechecks else _Answer(rule, instruction)
