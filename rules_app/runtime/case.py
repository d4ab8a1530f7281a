"""What a request keeps, encrypted: the call, and the instruction that was decided for it."""

from dataclasses import asdict, dataclass, field
from typing import Any

from audit_app.masking import Mask
from rules_app.models import Request
from rules_app.models.encryption import decrypt, encrypt

RETRY_SECONDS = (1, 5)


@dataclass
class Case:
    """`decision`, `tool`, `run` and `shown` are the stored instruction, and never change once it is held.

    `message` is the customer's words that led to it, a line or more each. `confirmation` is their yes:
    empty on the caller's word, and None until there is one. `question` is what they said yes to.
    `requesters` are those for whom the call said that it was made. `referred`: it has been before staff.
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
    dropped: dict[str, str] = field(default_factory=dict)
    locks: dict[str, bool] = field(default_factory=dict)
    executions: list[dict[str, Any]] = field(default_factory=list)
    sensitive_names: list[str] = field(default_factory=list)
    sensitive_values: list[Any] = field(default_factory=list)

    @classmethod
    def of(cls, request: Request) -> "Case":
        return cls(**decrypt(request.sealed))

    def seal(self) -> str:
        return encrypt(asdict(self))

    @property
    def retry_in(self) -> float | None:
        """After an unknown outcome, the seconds until the console tries again, if it may."""
        may = self.by_console and self.idempotent and 0 < self.attempts <= len(RETRY_SECONDS)
        return RETRY_SECONDS[self.attempts - 1] if may else None

    @property
    def mask(self) -> Mask:
        return Mask(self.sensitive_names, self.sensitive_values)

    def also_mask(self, mask: Mask) -> None:
        merged = Mask([*self.sensitive_names, *mask.names], [*self.sensitive_values, *mask.values])
        self.sensitive_names, self.sensitive_values = merged.names, merged.values
