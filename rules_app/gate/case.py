"""What a request keeps, encrypted: the call, and the instruction that was decided for it."""

from dataclasses import dataclass, field, replace
from typing import Any

from audit_app.recording.masks import Mask
from rules_app.models import Request
from rules_app.models.encryption import decrypt, encrypt

RETRY_SECONDS = (1, 5)


@dataclass(frozen=True)
class SequenceStep:
    action: str
    label: str
    params: dict[str, Any]
    shown: dict[str, Any]
    tool: str | None
    run: dict[str, Any] | None
    effect: bool
    idempotent: bool
    naming: dict[str, Any]


@dataclass
class Case:
    """`decision`, `tool`, `run` and `shown` are the stored instruction, and never change once it is held.

    `message` is the customer's words that led to it, a line or more each. `confirmation` is their yes:
    empty on the caller's word, and None until there is one. `question` is what they said yes to.
    `requesters` are those for whom the call said that it was made. `referred`: it has been before staff.
    `worded_as` is the assistant's own wording of the question. `answered_in` marks the customer's turn
    that last answered it.

    A sequence's instruction also has `steps`. `done` has the words for each of them that has succeeded.
    """

    intent: str | None
    entities: dict[str, Any]
    context: dict[str, Any]
    conversation: dict[str, Any]
    decision: dict[str, Any]
    reply: str
    message: str = ""
    confirmation: str | None = None
    question: str = ""
    requesters: list[str] = field(default_factory=list)
    referred: bool = False
    tool: str | None = None
    run: dict[str, Any] | None = None
    naming: dict[str, Any] = field(default_factory=dict)
    shown: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    effect: bool = False
    idempotent: bool = False
    by_console: bool = False
    attempts: int = 0
    steps: list[dict[str, Any]] = field(default_factory=list)
    done: list[str] = field(default_factory=list)
    run_step: int = 0
    dropped: dict[str, str] = field(default_factory=dict)
    locks: dict[str, bool] = field(default_factory=dict)
    executions: list[dict[str, Any]] = field(default_factory=list)
    sensitive_names: list[str] = field(default_factory=list)
    sensitive_values: list[Any] = field(default_factory=list)
    worded_as: str = ""
    answered_in: str = ""

    @classmethod
    def of(cls, request: Request) -> "Case":
        return cls(**decrypt(request.encrypted))

    def encrypt(self) -> str:
        return encrypt(vars(self))

    @property
    def step(self) -> SequenceStep:
        """What is to run next, or ran last: the whole action, or one step of a sequence."""
        if self.steps:
            step = SequenceStep(**self.steps[self.step_number - 1])
            return replace(step, run=self.run) if self.run else step
        action, params = self.decision["action"], self.decision["params"]
        return SequenceStep(
            action, "", params, self.shown, self.tool, self.run, self.effect, self.idempotent, self.naming
        )

    @property
    def step_number(self) -> int:
        """Counted from 1, and 0 where there are no steps."""
        return min(len(self.done) + 1, len(self.steps))

    def idempotency_key(self, request_id: object) -> str:
        """What the console sends its `step` under."""
        return f"{request_id}-{self.step_number}" if self.steps else str(request_id)

    @property
    def step_named(self) -> dict[str, Any]:
        """For an event that is about one step of a sequence."""
        return {"step": self.step_number, "step_name": self.step.label} if self.steps else {}

    @property
    def retry_in(self) -> float | None:
        """After an unknown outcome, the seconds until the console tries again, if it may."""
        may = self.by_console and self.step.idempotent and 0 < self.attempts <= len(RETRY_SECONDS)
        return RETRY_SECONDS[self.attempts - 1] if may else None

    @property
    def mask(self) -> Mask:
        return Mask(self.sensitive_names, self.sensitive_values)

    def also_mask(self, *masks: Mask) -> None:
        if any(masks):
            merged = Mask.joined(self.mask, *masks)
            self.sensitive_names, self.sensitive_values = merged.names, merged.values
