"""What a conversation's messages show: evidence, requests that are still open, and answers to them."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby, takewhile

from .answers import Data
from .notes import read_note
from .shapes import Message, ToolCall, read_message
from .values import dumps

# The API takes bodies of 1,000,000 bytes, and a customer's message of 20,000 characters.
EVIDENCE_BYTES = {"user": 300_000, "tool": 500_000, "assistant": 100_000}
MAX_MESSAGE_LENGTH = 20_000
_UNDER_WAY = ("awaiting_approval", "ready", "running")
WAITING = ("awaiting_confirmation", *_UNDER_WAY)


@dataclass(frozen=True)
class Open:
    """An earlier call's request. `said` are the customer's turns since the model last heard of it.

    `in_doubt`: the model was told to ask whether the customer has called it off.
    """

    request_id: str
    status: str
    said: list[str]
    in_doubt: bool = False

    @property
    def is_answered(self) -> bool:
        """Only their very next turn can confirm. Once they have, their latest can still call it off."""
        if not self.said:
            return self.in_doubt
        if self.status == "awaiting_confirmation" and len(self.said) > 1:
            return False
        return 0 < len(self.said[-1].strip()) <= MAX_MESSAGE_LENGTH


@dataclass(frozen=True)
class Transcript:
    messages: list[Message]

    @classmethod
    def of(cls, messages: Iterable[object]) -> "Transcript":
        return cls([read_message(message) for message in messages])

    def before(self, call: ToolCall) -> "Transcript":
        """Without the message that makes this call and any results after it, if they are there already."""
        latest = list(takewhile(lambda one: one.role != "user", reversed(self.messages)))
        for back, message in enumerate(latest, 1):
            if call in message.calls:
                return Transcript(self.messages[:-back])
            if message.role == "assistant" and not call.item:
                break
        return self

    def fingerprint(self, call: ToolCall, *scope: object) -> str:
        """The same whenever this call is run from this point. Some models use one id for all their calls."""
        heard = [one.text for one in self.messages if one.role in ("user", "tool")]
        return sha256(dumps([scope, call.id, call.meaning, heard]).encode()).hexdigest()

    def evidence(self) -> list[Data]:
        """The newest that fit. No customer's message is skipped, or an older one could seem their latest."""
        room, kept = dict(EVIDENCE_BYTES), []
        for message in (one for one in reversed(self.messages) if one.role in room):
            one = {"role": message.role, "content": _shown(message)}
            if (size := len(dumps(one)) + 2) <= room[message.role]:
                room[message.role] -= size
                kept.append(one)
            elif message.role == "user":
                break
        return kept[::-1]

    def open_request(self, call: ToolCall) -> Open | None:
        """An unknown outcome stays open until the customer speaks, so that the model cannot retry blindly.

        So does a request that waited for staff or for its turn, and has just ended.
        """
        meaning, calls, latest, waited = call.meaning, dict[str, ToolCall](), None, set[str]()
        for place, message in enumerate(self.messages):
            calls |= {one.id: one for one in message.calls}
            made = calls.get(message.answers) if message.role == "tool" else None
            if made and made.name == call.name and made.meaning == meaning:
                told = read_note(message.text)
                latest = (place, told) if told and told["interlock"] else latest
                waited |= {told["interlock"]} if told and told["status"] in _UNDER_WAY else set()
        if latest is None:
            return None
        place, told = latest
        in_doubt = told["status"] in ("awaiting_approval", "ready") and "detail" in told
        found = Open(told["interlock"], told["status"], _turns(self.messages[place + 1 :]), in_doubt)
        has_just_ended = not found.said and (found.status == "unknown" or found.request_id in waited)
        return found if found.status in WAITING or has_just_ended else None


def _shown(message: Message) -> str:
    """Of a note only the result counts, as the rest may repeat the model's words."""
    told = read_note(message.text) if message.role == "tool" else None
    if told is None:
        return message.text
    return "\n".join(_leaves(told.get("result")))


def _leaves(value: object) -> Iterable[str]:
    """Text as it is, since JSON would escape its quotes and line breaks."""
    if isinstance(value, dict):
        value = [part for pair in value.items() for part in pair]
    if isinstance(value, list):
        for inner in value:
            yield from _leaves(inner)
    elif value is not None:
        yield value if isinstance(value, str) else dumps(value)


def _turns(messages: list[Message]) -> list[str]:
    """Messages that the customer sent in a row are one turn, and are judged together."""
    spoken = (one for one in messages if one.role in ("user", "assistant"))
    runs = groupby(spoken, lambda one: one.role)
    return ["\n".join(one.text for one in run) for role, run in runs if role == "user"]
