from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

Data = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Decision:
    """`params` hold fractions as `Decimal`. `step` is the step of a sequence that is granted."""

    rule: str | None
    outcome: str
    action: str | None
    tool: str | None
    params: Data = field(repr=False)
    requires: list[str]
    reason: str
    missing: list[str]
    step: int | None = None
    trace: Data | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Answer:
    """`replayed`: it repeats the answer to an earlier call under the `idempotency_key` that you gave."""

    request_id: str
    status: str
    decision: Decision
    reply: str = field(repr=False)
    executions: list[Data] = field(repr=False)
    expires_at: datetime | None = None
    detail: str = field(default="", repr=False)
    steps: list[Data] = field(default_factory=list)
    updates: list["Answer"] = field(default_factory=list, repr=False)
    verdicts: list[Data] = field(default_factory=list, repr=False)
    replayed: bool = False

    @property
    def granted(self) -> bool:
        """Whether to run the decision's `tool` now. A replayed grant may already have been used."""
        return self.status == "granted" and not self.replayed


def read_answer(data: Data, *, replayed: bool = False) -> Answer:
    """Keys that a later console adds are ignored."""
    read: Data = {
        "decision": Decision(**_known(Decision, data["decision"])),
        "expires_at": datetime.fromisoformat(data["expires_at"]) if data.get("expires_at") else None,
        "updates": [read_answer(update) for update in data.get("updates", ())],
        "replayed": replayed,
    }
    return Answer(**_known(Answer, data) | read)


def _known(shape: type[Answer | Decision], data: Data) -> Data:
    return {one.name: data[one.name] for one in fields(shape) if one.name in data}
