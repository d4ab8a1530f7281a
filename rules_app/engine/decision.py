"""What the table answers."""

from dataclasses import dataclass, field
from typing import Any

from .document import Outcome, Reason


@dataclass(slots=True)
class Decision:
    """`action` and `params` are empty unless a rule, or its fallback, fired."""

    rule: str | None
    outcome: Outcome
    action: str | None
    params: dict[str, Any]
    requires: list[str]
    reason: Reason
    missing: list[str]
    trace: dict[str, Any] | None = field(default=None, compare=False, repr=False)

    def to_data(self) -> dict[str, Any]:
        data = {
            "rule": self.rule,
            "outcome": self.outcome,
            "action": self.action,
            "params": self.params,
            "requires": self.requires,
            "reason": self.reason,
            "missing": self.missing,
        }
        return data if self.trace is None else data | {"trace": self.trace}
