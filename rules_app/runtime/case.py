"""What a request keeps, encrypted: the call, and the instruction that was decided for it."""

from dataclasses import asdict, dataclass, field
from typing import Any

from audit_app.masking import Mask
from rules_app.models import Request
from rules_app.models.encryption import decrypt, encrypt


@dataclass
class Case:
    """`decision`, `tool` and `shown` are the stored instruction, and never change once it is held."""

    intent: str | None
    entities: dict[str, Any]
    context: dict[str, Any]
    conversation: dict[str, Any]
    decision: dict[str, Any]
    reply: str
    tool: str | None = None
    run: dict[str, Any] | None = None
    shown: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    effect: bool = False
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
    def mask(self) -> Mask:
        return Mask(self.sensitive_names, self.sensitive_values)

    def also_mask(self, mask: Mask) -> None:
        merged = Mask([*self.sensitive_names, *mask.names], [*self.sensitive_values, *mask.values])
        self.sensitive_names, self.sensitive_values = merged.names, merged.values
