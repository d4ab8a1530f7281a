"""Reading a conversation's messages for evidence, open requests and the customer's answers to them."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby, takewhile

from .answers import Data
from .messages import Message, ToolCall, read_message
from .notes import read_note
from .values import dumps

# The API takes bodies of 1,000,000 bytes, and a customer's message of 20,000 characters.
EVIDENCE_BYTES = {"user": 300_000, "tool": 500_000, "assistant": 100_000}
MAX_MESSAGE_LENGTH = 20_000
_UNDER_WAY = ("awaiting_approval", "ready", "running")
WAITING = ("awaiting_confirmation", *_UNDER_WAY)


@dataclass(frozen=True)
class OpenRequest:
    """The request of an earlier, equal call. `said` has the customer's turns since its latest note.

    `may_be_withdrawn` is true if the model was told to ask whether the customer has withdrawn it.
    """

    request_id: str
    status: str
    said: list[str]
    may_be_withdrawn: bool = False

    @property
    def is_answered(self) -> bool:
        """Whether there is an answer for the gate to judge.

        Only the customer's very next turn can confirm. After that, their latest turn can still withdraw.
        """
        if not self.said:
            return self.may_be_withdrawn
        if self.status == "awaiting_confirmation" and len(self.said) > 1:
            return False
        return 0 < len(self.said[-1].strip()) <= MAX_MESSAGE_LENGTH


@dataclass(frozen=True)
class Transcript:
    messages: list[Message]

    @classmethod
    def of(cls, messages: Iterable[object]) -> "Transcript":
        return cls([one for message in messages for one in read_message(message)])

    def before(self, call: ToolCall) -> "Transcript":
        """The transcript without the message that makes this call, and without any results that follow it."""
        latest = list(takewhile(lambda one: one.role != "user", reversed(self.messages)))
        for back, message in enumerate(latest, 1):
            if call in message.calls:
                return Transcript(self.messages[:-back])
            if message.role == "assistant" and not call.is_responses_item:
                break
        return self

    def fingerprint(self, call: ToolCall, *scope: object) -> str:
        """A hash of this call at this point in the conversation, since some models reuse call ids."""
        inputs = [one.text for one in self.messages if one.role in ("user", "tool")]
        return sha256(dumps([scope, call.id, call.signature, inputs]).encode()).hexdigest()

    def evidence(self) -> list[Data]:
        """The newest messages that fit the API's limits.

        A customer's message is never skipped, since an older one could then seem to be their latest.
        """
        room, kept = dict(EVIDENCE_BYTES), []
        for message, arguments in reversed([pair for pair in self._with_arguments() if pair[0].role in room]):
            one = {"role": message.role, "content": _evidence_text(message)}
            # By these the gate tells which messages it has already kept.
            ids = {"id": message.id, "tool_call_id": message.call_id}
            one |= {key: value for key, value in ids.items() if value}
            one |= {"arguments": arguments} if arguments else {}
            if (size := len(dumps(one)) + 2) <= room[message.role]:
                room[message.role] -= size
                kept.append(one)
            elif message.role == "user":
                break
        return kept[::-1]

    def _with_arguments(self) -> Iterable[tuple[Message, str]]:
        """Each message and, for a result, its call's arguments. What it repeats of them is no evidence."""
        arguments: dict[str, str] = {}
        for message in self.messages:
            arguments |= {call.id: call.arguments for call in message.calls}
            yield message, arguments.get(message.call_id, "") if message.role == "tool" else ""

    def open_request(self, call: ToolCall) -> OpenRequest | None:
        """The request of an earlier, equal call, if that request is still open.

        An unknown outcome stays open until the customer writes again, so that the model cannot retry
        blindly. So does a request that waited for staff or for a lock, and has just ended.
        """
        signature, calls, latest, waited = call.signature, dict[str, ToolCall](), None, set[str]()
        for place, message in enumerate(self.messages):
            calls |= {one.id: one for one in message.calls}
            made = calls.get(message.call_id) if message.role == "tool" else None
            if made and made.name == call.name and made.signature == signature:
                note = read_note(message.text)
                latest = (place, note) if note and note["interlock"] else latest
                waited |= {note["interlock"]} if note and note["status"] in _UNDER_WAY else set()
        if latest is None:
            return None
        place, note = latest
        may_be_withdrawn = note["status"] in ("awaiting_approval", "ready") and "detail" in note
        found = OpenRequest(
            note["interlock"], note["status"], _turns(self.messages[place + 1 :]), may_be_withdrawn
        )
        has_just_ended = not found.said and (found.status == "unknown" or found.request_id in waited)
        return found if found.status in WAITING or has_just_ended else None


def _evidence_text(message: Message) -> str:
    """A message's text. In a note only the result is evidence: the rest may repeat the model's words."""
    note = read_note(message.text) if message.role == "tool" else None
    if note is None:
        return message.text
    result = note.get("result")
    return "" if result is None else result if isinstance(result, str) else dumps(result, ensure_ascii=False)


def _turns(messages: list[Message]) -> list[str]:
    """Messages that the customer sent in a row are one turn, and are judged together."""
    spoken = (one for one in messages if one.role in ("user", "assistant"))
    runs = groupby(spoken, lambda one: one.role)
    return ["\n".join(one.text for one in run) for role, run in runs if role == "user"]
