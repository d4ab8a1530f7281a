"""The tool calls of a conversation, each with its own result."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from rules_app import engine
from rules_app.language.messages import tool_name

Data = dict[str, Any]


@dataclass
class RecordedCall:
    """A call in the message at `position`. Its `arguments` are an object or text, as the model gave them.

    `result` is the text of the message at `result_position`. Both are None if no result was recorded.
    """

    position: int
    id: str | None
    tool: str
    arguments: Any
    result_position: int | None = None
    result: str | None = None
    is_error: bool = False


def calls_in(messages: list[Data], tools: Container[str]) -> list[RecordedCall]:
    """The calls, in order. `tools` are the names that the rulebook knows.

    Some providers give no ids, or the same in every turn. So a result answers the first unanswered call that
    could have its id, in the latest batch of calls that has one.
    """
    batches: list[list[RecordedCall]] = []
    follows_calls = False
    for position, message in enumerate(messages):
        if message["role"] == "tool":
            if call := _answered(batches, _id(message.get("tool_call_id"))):
                call.result_position, call.result = position, message["content"]
                call.is_error = bool(message.get("is_error"))
        elif made := [_call(position, one, tools) for one in message.get("tool_calls", ())]:
            # Responses has an item for each of the calls that are made at once.
            batches += [] if follows_calls else [[]]
            batches[-1] += made
        follows_calls = message["role"] == "assistant" and (follows_calls or "tool_calls" in message)
    return [call for batch in batches for call in batch]


def _call(position: int, call: Data, tools: Container[str]) -> RecordedCall:
    function = call["function"]
    tool = tool_name(function, tools) if function["name"] else ""
    arguments = "" if function["arguments"] is None else function["arguments"]
    return RecordedCall(position, _id(call["id"]), tool, arguments)


def _id(given: object) -> str | None:
    return None if given in (None, "") else engine.show_value(given)


def _answered(batches: list[list[RecordedCall]], call_id: str | None) -> RecordedCall | None:
    waiting = [[call for call in batch if call.result is None] for batch in reversed(batches)]
    named = (call for batch in waiting for call in batch if call_id and call.id == call_id)
    unnamed = (call for batch in waiting[:1] for call in batch if not (call_id and call.id))
    return next(named, None) or next(unnamed, None)
