"""What a conversation remembers from one turn to the next."""

from dataclasses import dataclass, field
from typing import Any

from rules_app import engine, language

MAX_MESSAGES = 60
MAX_SHOWN = 10
MAX_SHOWN_LENGTH = 50_000


@dataclass
class Memory:
    """`intent` waits, for the field `asked` or for an answer to the request `hold`, with `known` values.

    `acted` is the request that the last turn ran or settled, and `unsent` one that can still be called
    off. `about` is the label of their action, which an answer may repeat. `spent` gives, for each intent
    that had an effect, how many of the customer's messages have come since. `customer` is the subject.
    `led` are their messages since they took up the latest intent. `referred` are the requests that went
    to staff, until their results are in. `inferred` are the `known` values that only a model has read.
    `withdrawing` is a request that the last reply offered to withdraw. `begun` is the request of a turn
    that has not ended. `spoke_at` only tells one reply from the next, since the clock may step back.
    """

    id: str = ""
    messages: list[list[str]] = field(default_factory=list)
    shown: list[Any] = field(default_factory=list)
    intent: str | None = None
    asked: str | None = None
    known: dict[str, Any] = field(default_factory=dict)
    led: list[str] = field(default_factory=list)
    hold: str | None = None
    about: str = ""
    acted: str | None = None
    unsent: str | None = None
    spent: dict[str, int] = field(default_factory=dict)
    customer: Any = None
    sensitive: list[Any] = field(default_factory=list)
    spoke_at: str = ""
    referred: list[str] = field(default_factory=list)
    inferred: list[str] = field(default_factory=list)
    withdrawing: str | None = None
    begun: str | None = None

    def dialogue(self, rulebook: engine.Rulebook, today: str) -> language.Dialogue:
        """Whatever a newer version no longer has is forgotten."""
        catalog = rulebook.catalog
        intent = self.intent if not catalog.intents or self.intent in catalog.intents else None
        asked = self.asked if intent and self.asked in catalog.fields else None
        known = {name: value for name, value in self.known.items() if intent and name in catalog.fields}
        return language.Dialogue(
            [(role, text) for role, text in self.messages], self.shown, intent, asked, known, today
        )

    def note(self, message: str, reply: str) -> None:
        self.messages = [*self.messages, ["user", message], *[["assistant", reply]] * bool(reply)][
            -MAX_MESSAGES:
        ]

    def hear_result(self, result: dict[str, Any]) -> None:
        """Of a request that ended between turns."""
        self.messages = [*self.messages, ["assistant", result["reply"]]][-MAX_MESSAGES:]
        if result["status"] == "succeeded":
            self.show(result["executions"][-1]["result"])

    @property
    def said(self) -> list[str]:
        return [text for role, text in self.messages if role == "user"]

    @property
    def last_reply(self) -> str:
        return next((text for role, text in reversed(self.messages) if role == "assistant"), "")

    def said_since_effect(self, intent: str) -> list[str]:
        said = self.said
        return said[max(0, len(said) - self.spent.get(intent, len(said))) :]

    def show(self, result: Any) -> None:
        if result is not None and len(engine.dump_json(result)) <= MAX_SHOWN_LENGTH:
            self.shown = [*self.shown, result][-MAX_SHOWN:]

    def wait_for_nothing(self) -> None:
        self.intent, self.asked, self.known, self.hold = None, None, {}, None
        self.inferred = []
