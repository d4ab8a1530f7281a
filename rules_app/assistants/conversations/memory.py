"""What a conversation remembers from one turn to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rules_app import engine
from rules_app.language import Dialogue
from rules_app.language.languages import language_after

MAX_MESSAGES = 60
MAX_SHOWN = 10
MAX_RECENT = 3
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
    carried: list[str] = field(
        default_factory=list
    )  # The names in `known` that were carried over or guessed.
    already_used: bool = False  # Whether the evidence for `known` has already led to an effect.
    question: str = ""  # The question for `asked`, as it was shown.
    asked_in: str = ""  # The language in which the waiting question was shown.
    language: str = ""  # The customer's language.
    queue: list[dict[str, Any]] = field(default_factory=list)  # The requests that wait their turn, in order.
    options: list[dict[str, Any]] = field(default_factory=list)  # Those that the last reply asked between.
    recent: dict[str, list[str]] = field(default_factory=dict)  # By field: the latest ids, oldest first.
    previous: dict[str, Any] = field(default_factory=dict)  # The last request's `intent` and `entities`.
    answered: str | None = None  # The request that the last reply ended with.
    unsettled: dict[str, str] = field(
        default_factory=dict
    )  # Effects with no outcome yet, and their statuses.

    def __post_init__(self) -> None:
        if not self.language and self.messages:
            self.language = language_after(self.said)

    def dialogue(self, rulebook: engine.Rulebook, today: str) -> Dialogue:
        """The conversation so far, without any intent or field that this version no longer has."""
        catalog = rulebook.catalog
        intent = self.intent if not catalog.intents or self.intent in catalog.intents else None
        asked = self.asked if intent and self.asked in catalog.fields else None
        known = {name: value for name, value in self.known.items() if intent and name in catalog.fields}
        messages = [(role, text) for role, text in self.messages]
        return Dialogue(messages, self.shown, intent, asked, known, today, takes_several=True)

    @property
    def holds(self) -> list[str]:
        """The hold that waits for a yes, and those of interrupted requests."""
        return [hold for hold in (self.hold, *(one["hold"] for one in self.queue)) if hold]

    def end_turn(self, message: str, answer: Mapping[str, Any]) -> None:
        self.spent = {intent: since + 1 for intent, since in self.spent.items()}
        self.answered = answer["request_id"]
        self.add_turn(message, answer["reply"])

    def forget_requests(self) -> None:
        """Forgets the values of requests other than the one in progress, whose records may have gone."""
        self.recent, self.previous, self.options, self.answered = {}, {}, [], None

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
        self.inferred, self.carried, self.already_used = [], [], False


def with_recent(
    recent: Mapping[str, Sequence[str]], ids: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """`recent`, with `ids` as the newest of their fields."""
    newest = {
        name: [*(one for one in recent.get(name, ()) if one not in ids[name]), *ids[name]] for name in ids
    }
    return {name: list(values[-MAX_RECENT:]) for name, values in {**recent, **newest}.items()}
