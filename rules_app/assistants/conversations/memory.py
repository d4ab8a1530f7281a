"""What a conversation remembers from one turn to the next."""

from dataclasses import dataclass, field
from typing import Any

from rules_app import engine, language

MAX_MESSAGES = 60
MAX_SHOWN = 10
MAX_SHOWN_LENGTH = 50_000


@dataclass
class Memory:
    """A conversation's state. It is stored encrypted under these field names, so they cannot be renamed."""

    id: str = ""
    messages: list[list[str]] = field(default_factory=list)
    shown: list[Any] = field(default_factory=list)  # The results that the customer has seen.
    intent: str | None = None  # The request in progress.
    asked: str | None = None  # The field that it is waiting for.
    known: dict[str, Any] = field(default_factory=dict)  # Its values so far.
    led: list[str] = field(default_factory=list)  # The customer's messages since the latest intent began.
    hold: str | None = None  # The request that is waiting for confirmation.
    about: str = ""  # The label of the latest effect or hold, which the customer's answer may repeat.
    acted: str | None = None  # The request that the last turn ran or settled.
    unsent: str | None = None  # A request that can still be withdrawn.
    spent: dict[str, int] = field(default_factory=dict)  # By intent: customer messages since its effect.
    customer: Any = None  # The value of the subject field.
    sensitive: list[Any] = field(default_factory=list)
    spoke_at: str = ""  # Identifies the last reply. Never compared as a time, since the clock may step back.
    referred: list[str] = field(default_factory=list)  # Requests that went to staff and have not ended.
    inferred: list[str] = field(default_factory=list)  # The names in `known` that a model only inferred.
    withdrawing: str | None = None  # The request that the last reply offered to withdraw.
    begun: str | None = None  # The request of a turn that has not finished.

    def dialogue(self, rulebook: engine.Rulebook, today: str) -> language.Dialogue:
        """The conversation so far, without any intent or field that this version no longer has."""
        catalog = rulebook.catalog
        intent = self.intent if not catalog.intents or self.intent in catalog.intents else None
        asked = self.asked if intent and self.asked in catalog.fields else None
        known = {name: value for name, value in self.known.items() if intent and name in catalog.fields}
        return language.Dialogue(
            [(role, text) for role, text in self.messages], self.shown, intent, asked, known, today
        )

    def add_turn(self, message: str, reply: str) -> None:
        replies = [["assistant", reply]] if reply else []
        self.messages = [*self.messages, ["user", message], *replies][-MAX_MESSAGES:]

    def add_result(self, result: dict[str, Any]) -> None:
        """Adds the reply and the result of a request that ended between turns."""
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

    def clear_waiting(self) -> None:
        self.intent, self.asked, self.known, self.hold = None, None, {}, None
        self.inferred = []
