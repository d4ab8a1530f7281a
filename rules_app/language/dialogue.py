"""What came before a message, and what was understood of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal


@dataclass(frozen=True)
class Dialogue:
    """`waiting_intent` waits for the field `asked` or, with none asked, for a confirmation.

    `today` is an ISO date, by which "tomorrow" is read.
    """

    messages: Sequence[tuple[str, str]] = ()
    shown: Sequence[Any] = ()
    waiting_intent: str | None = None
    asked: str | None = None
    known: Mapping[str, Any] = field(default_factory=dict)
    today: str = ""

    @property
    def said(self) -> list[str]:
        return [text for role, text in self.messages if role == "user"]


@dataclass(frozen=True)
class Understanding:
    """`entities` are those of this message; they are not merged with what was known."""

    intent: str | None = None
    entities: dict[str, Any] = field(default_factory=dict)
    quotes: dict[str, str] = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)
    rejected: dict[str, Any] = field(default_factory=dict)
    confidence: float = 0.0
    suggestion_action: str | None = None
    suggestion_flagged: bool = False
    source: Literal["model", "built-in"] = "built-in"
    malformed: int = 0
    failure: str = ""

    def to_data(self) -> dict[str, Any]:
        """All but `rejected`, which is for masking and not for the record."""
        return {part.name: getattr(self, part.name) for part in fields(self) if part.name != "rejected"}
