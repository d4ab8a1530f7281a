"""A decision, and the part of it that can be prepared when the rulebook is compiled."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from ..compile.actions import demands
from ..compile.catalog import Catalog
from ..compile.rules import Instruction, Rule
from ..parse.document import Outcome, Reason

_new = object.__new__


@dataclass(slots=True)
class Decision:
    """What the rulebook answered. `action` is None unless a rule, or a rule's fallback, fired.

    `approvers` is how many different people must approve. `to_data` leaves it out when it is 1.
    """

    rule: str | None
    outcome: Outcome
    action: str | None
    params: dict[str, Any]
    requires: list[str]
    reason: Reason
    missing: list[str]
    trace: dict[str, Any] | None = field(default=None, compare=False, repr=False)
    approvers: int = 1

    @property
    def demands(self) -> list[str]:
        return demands(self.requires, self.approvers)

    @property
    def lacks_value(self) -> bool:
        return self.reason in ("missing_value", "state_unavailable")

    def to_data(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "rule": self.rule,
            "outcome": self.outcome,
            "action": self.action,
            "params": self.params,
            "requires": self.requires,
            "reason": self.reason,
            "missing": self.missing,
        }
        if self.approvers > 1:
            data["approvers"] = self.approvers
        return data if self.trace is None else data | {"trace": self.trace}


class PreparedDecision:
    """A rule's decision, ready but for the fields' values. With no `rule`, the rulebook's fallback."""

    def __init__(self, catalog: Catalog, rule: Rule | None, instruction: Instruction) -> None:
        action, content, needs = instruction.action, instruction.content, instruction.needs
        self.rule = rule
        self.rule_id = rule.id if rule else None
        self.instruction = instruction
        self.has_prechecks = bool(action.prechecks)
        self.needs = catalog.with_checks(needs)
        self.null_if_absent = catalog.null_if_absent.intersection(needs).difference(action.not_null)
        self.nullable = [
            name
            for name in action.spec.params
            if catalog.fields[name].nullable and catalog.fields[name].source == "user"
        ]
        self._unsent = tuple(set(needs).difference(action.spec.params, instruction.constants))
        self._content = content if content and content.reads else None
        self._constants = {
            **instruction.constants,
            **({"content": content.render({})} if content else {}),
        }
        self._sends_only_needs = not self._unsent and not self._constants
        self._is_nested = any(isinstance(value, list | dict) for value in self._constants.values())
        self._action = action.name if rule else None
        self._outcome = instruction.outcome
        self._reason: Reason = (action.replies_with or "matched") if rule else "no_match"
        self._requires = instruction.requires
        self._approvers = instruction.approvers

    def pick(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values that `complete` takes: those that the rule needs, less any that are null."""
        return {name: values[name] for name, _ in self.needs if values.get(name) is not None}

    def complete(self, needed: dict[str, Any]) -> Decision:
        """Make the decision from the checked values that the rule needs. It may keep `needed` as `params`."""
        params = needed
        if not self._sends_only_needs:
            params = needed | (deepcopy(self._constants) if self._is_nested else self._constants)
            for name in self._unsent:
                params.pop(name, None)
            if self._content:
                params["content"] = self._content.render(needed)
        decision = _new(Decision)  # Setting the attributes here is faster than calling `Decision()`.
        decision.rule = self.rule_id
        decision.outcome = self._outcome
        decision.action = self._action
        decision.params = params
        decision.requires = [*self._requires]
        decision.reason = self._reason
        decision.missing = []
        decision.trace = None
        decision.approvers = self._approvers
        return decision
