"""The input and the output of understanding: the conversation so far, and what a message means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from .text import clip

MAX_EARLIER_LENGTH = 1000


@dataclass(frozen=True)
class Dialogue:
    """The conversation before the newest message.

    `shown` has the results that the customer has seen. `waiting_intent` is the request in progress, and
    `known` has its values so far. It waits for the field `asked` or, if that is None, for a confirmation.
    `today` is an ISO date, used to read words such as "tomorrow". With `takes_several`, a message may be
    read as several requests.
    """

    messages: Sequence[tuple[str, str]] = ()
    shown: Sequence[Any] = ()
    waiting_intent: str | None = None
    asked: str | None = None
    known: Mapping[str, Any] = field(default_factory=dict)
    today: str = ""
    takes_several: bool = False

    @property
    def said(self) -> list[str]:
        return [text for role, text in self.messages if role == "user"]

    def latest(self, count: int) -> list[dict[str, str]]:
        """The last `count` messages, shortened for a prompt."""
        return [
            {"role": role, "text": clip(text, MAX_EARLIER_LENGTH)} for role, text in self.messages[-count:]
        ]


@dataclass(frozen=True)
class Understanding:
    """The intent and the values found in one message.

    `entities` has only this message's values, without those that were already known. For each value that
    failed its checks, `dropped` has the reason and `rejected` has the value.
    """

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
    # No model gave a usable answer, so the message has not been read at all.
    model_unavailable: bool = False
    # The part of the message that this request was read from, if it was not all of it.
    text: str = ""
    # The message's further requests, in order.
    more: tuple["Understanding", ...] = ()
    # The intents between which the message is torn, if the confidence is low for that reason.
    options: tuple[str, ...] = ()
    # The intent was guessed: from a misspelt word, say, or from the request before.
    guessed: bool = False

    def to_data(self) -> dict[str, Any]:
        """The fields for the audit trail. `rejected` is left out, since it is only used for masking."""
        # The decision's `reason` records the second. The rest only steer the conversation.
        left_out = ("rejected", "model_unavailable", "text", "more", "options", "guessed")
        return {part.name: getattr(self, part.name) for part in fields(self) if part.name not in left_out}
