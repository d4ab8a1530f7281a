"""Joining a conversation's new messages to its earlier ones, for callers that send only what is new."""

from collections.abc import Callable
from itertools import takewhile

from .messages import Data

# The most messages, and characters, that are kept of each role.
MAX_KEPT = {"user": (200, 300_000), "assistant": (400, 100_000), "tool": (400, 500_000)}

# Given the customer's messages so far, whether the call at hand shows that their last is being handled again.
IsReplay = Callable[[list[str]], bool]


def joined(earlier: list[Data], sent: list[Data], is_replay: IsReplay | None = None) -> list[Data]:
    """The whole conversation. `sent` may be all of it, only what is new, or overlap `earlier`.

    Where a message could be a repeat or a new turn with the same words, it counts as a repeat. Nothing is
    then confirmed or run a second time.
    """
    had, has = _said(earlier), _said(sent)
    if len(has) > 1 and any(has[start : start + len(had)] == had for start in range(len(has))):
        return sent
    latest = _until_customer(earlier[::-1])
    overlap = next((size for size in range(min(len(had), len(has)), 0, -1) if had[-size:] == has[:size]), 0)
    if overlap == 1 and _is_said_again(earlier, sent, latest, is_replay):
        overlap = 0
    if overlap:
        places = [place for place, message in enumerate(sent) if message["role"] == "user"]
        sent = sent[places[overlap - 1] + 1 :]
    rest_of_turn = _until_customer(sent)
    new = [message for message in rest_of_turn if not _is_among(message, latest)]
    return [*earlier, *new, *sent[len(rest_of_turn) :]]


def newest(messages: list[Data]) -> list[Data]:
    """The messages that fit `MAX_KEPT`.

    None is kept from before a customer's or assistant's message that does not fit, since an answer could
    then seem to follow another question. Results make room for one another, and leave only their place.
    """
    room, kept = dict(MAX_KEPT), []
    for message in (one for one in reversed(messages) if one["role"] in room):
        count, size = room[message["role"]]
        if message["role"] == "tool" and _size(message) > size:
            message = {key: value for key, value in message.items() if key != "arguments"} | {"content": ""}
        if not count or _size(message) > size:
            break
        room[message["role"]] = count - 1, size - _size(message)
        kept.append(message)
    return kept[::-1]


def with_call(messages: list[Data], call: Data | None) -> list[Data]:
    """The messages, ending with the call if they leave it out, so that its id marks the turn."""
    last = messages[-1] if messages else {"role": "user"}
    if not call or not call.get("id") or (last["role"] == "assistant" and not last["content"]):
        return messages
    return [*messages, {"role": "assistant", "content": "", "tool_calls": [call]}]


def for_keeping(message: Data) -> Data:
    """A message without its calls' arguments. The first call's id identifies it."""
    if calls := message.get("tool_calls"):
        return {"role": message["role"], "content": message["content"], "id": calls[0]["id"]}
    return message


def _size(message: Data) -> int:
    return len(message["content"]) + len(message.get("arguments", ""))


def _is_said_again(
    earlier: list[Data], sent: list[Data], latest: list[Data], is_replay: IsReplay | None
) -> bool:
    """Whether `sent` begins a new turn, though with the same words as the last one, as a second yes does.

    `latest` is what followed those words before, newest first.
    """
    lead = _until_customer(sent)
    first, second = earlier[-len(latest) - 1].get("id"), sent[len(lead)].get("id")
    if first and second:
        return bool(first != second)
    if any(_is_among(message, latest) for message in _until_customer(sent[len(lead) + 1 :])):
        return False
    before = earlier[: -len(latest) - 1][-1:]
    if lead and before and lead[-1]["role"] == "assistant":
        return not _is_among(lead[-1], before)
    was_answered = bool(latest) and latest[0]["role"] == "assistant" and bool(latest[0]["content"].strip())
    return was_answered and not (is_replay and is_replay(_said(earlier)))


def _said(messages: list[Data]) -> list[str]:
    return [message["content"] for message in messages if message["role"] == "user"]


def _until_customer(messages: list[Data]) -> list[Data]:
    return list(takewhile(lambda message: message["role"] != "user", messages))


def _is_among(message: Data, others: list[Data]) -> bool:
    """Ids are compared where both messages have one."""
    return any(all(message[key] == other[key] for key in message.keys() & other.keys()) for other in others)
