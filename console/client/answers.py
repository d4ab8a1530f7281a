"""The gate's responses, as Python objects."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

Data = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Decision:
    """What the rulebook decided. Fractions in `params` are `Decimal`. `step` is a sequence's granted step."""

    rule: str | None
    outcome: str
    action: str | None
    tool: str | None
    params: Data = field(repr=False)
    requires: list[str]
    reason: str
    missing: list[str]
    step: int | None = None
    added: list[str] = field(default_factory=list)
    trace: Data | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Observed:
    """What enforcing would have answered, while the agent only observes."""

    status: str
    decision: Decision
    reply: str = field(default="", repr=False)
    detail: str = field(default="", repr=False)


@dataclass(frozen=True, kw_only=True)
class Lookup:
    """A call of one of the agent's own read tools, whose result the gate needs under `id`.

    It is `declared` if the rulebook has it as the tool of an action with no effect.
    """

    id: str
    tool: str
    arguments: Data = field(repr=False)
    not_found: list[str] = field(default_factory=list)
    declared: bool = False


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The state of a request.

    `replayed` is true if this repeats the response to an earlier call with the same `idempotency_key`.
    If the action `identifies` the customer, its result may be `withheld`: the model must then not see it.
    """

    request_id: str
    status: str
    decision: Decision
    reply: str = field(repr=False)
    executions: list[Data] = field(repr=False)
    expires_at: datetime | None = None
    version: int | None = None
    detail: str = field(default="", repr=False)
    steps: list[Data] = field(default_factory=list)
    updates: list["Answer"] = field(default_factory=list, repr=False)
    verdicts: list[Data] = field(default_factory=list, repr=False)
    replayed: bool = False
    identifies: bool = False
    withheld: bool = False
    effect: bool = True
    observed: Observed | None = None
    lookups: list[Lookup] = field(default_factory=list)
    check: str = field(default="", repr=False)

    @property
    def let_through(self) -> bool:
        """Whether the call was granted as proposed because the agent observes, and not by its rules."""
        return self.decision.reason == "observed"

    @property
    def granted(self) -> bool:
        """Whether to run the decision's `tool` now. False for a replayed grant, which may already be used."""
        return self.status == "granted" and not self.replayed


def read_answer(data: Data, *, replayed: bool = False) -> Answer:
    """Builds an `Answer` from a response. Unknown keys are ignored, so that a newer server still works."""
    read: Data = {
        "decision": Decision(**_known(Decision, data["decision"])),
        "expires_at": datetime.fromisoformat(data["expires_at"]) if data.get("expires_at") else None,
        "updates": [read_answer(update) for update in data.get("updates", ())],
        "replayed": replayed,
        "request_id": data["request_id"] or "",
        "lookups": [Lookup(**_known(Lookup, one)) for one in data.get("lookups", ())],
    }
    if observed := data.get("observed"):
        decided: Data = {"decision": Decision(**_known(Decision, observed["decision"]))}
        read["observed"] = Observed(**_known(Observed, observed) | decided)
    return Answer(**_known(Answer, data) | read)


def _known(shape: type[Answer | Decision | Lookup | Observed], data: Data) -> Data:
    return {one.name: data[one.name] for one in fields(shape) if one.name in data}
