"""What the table answers."""

from dataclasses import dataclass, field
from typing import Any

from ..compile.actions import demands
from ..parse.document import Outcome, Reason


@dataclass(slots=True)
class Decision:
    """`action` and `params` are empty unless a rule, or its fallback, fired.

    `approvers` is how many different people an approval takes. As data, it is left out unless above 1.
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
