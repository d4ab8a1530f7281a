"""The tool calls of a conversation, each with its own result."""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rules_app import engine
from rules_app.gate.outcomes import judge
from rules_app.gate.screen import from_tool_call
from rules_app.integrations.connections.results import error_in_read, is_refusal
from rules_app.integrations.connections.tool_results import value_of_tool
from rules_app.language.messages import tool_name
from rules_app.statuses import Status

Data = dict[str, Any]

# The statuses in a guard's note under which the tool was started.
_STARTED = ("succeeded", "failed", "unknown", "running")
# What agent frameworks answer when a model calls a tool that they do not have.
_NO_SUCH_TOOL = re.compile(
    r"\W*(?:error\W*)?(?:(?:unknown|no such|invalid) (?:tool|action|function)|\S+ is not a valid tool)",
    re.IGNORECASE,
)


@dataclass
class RecordedCall:
    """A call in the message at `position`. Its `arguments` are an object or text, as the model gave them.

    `result` is the text of the message at `result_position`. Both are None if no result was recorded.
    If Interlock's guard stood in front of the tool, `result` is the tool's own, and `ran` may be false.
    """

    position: int
    id: str | None
    tool: str
    arguments: Any
    result_position: int | None = None
    result: str | None = None
    is_error: bool = False
    ran: bool = True

    @property
    def argument_values(self) -> Data | None:
        """The arguments as an object, or None if they cannot be read."""
        proposal = from_tool_call(self.tool, self.arguments, {})
        return None if proposal.refusal else proposal.entities

    @property
    def value(self) -> Any:
        """The result as data, if it is that, and otherwise its text."""
        value = value_of_tool(engine.ToolCall(self.tool, "{}", is_text=True), self.result)
        return _parsed(self.result or "") if isinstance(value, engine.Unavailable) else value

    def outcome(self, action: engine.Action | None) -> str:
        """`failed` if the tool turned the call down, and `unknown` if the result leaves that open."""
        if self.result is None:
            return Status.UNKNOWN
        if _NO_SUCH_TOOL.match(self.result):
            return Status.FAILED
        value = self.value
        if not self.is_error:
            status, _ = judge(action, self.argument_values or {}, value, by_http=False)
            if status != Status.UNKNOWN:
                return status
        if self.is_error or error_in_read(value):
            return Status.FAILED if is_refusal(self.result) else Status.UNKNOWN
        return Status.UNKNOWN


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
                _take_result(call, position, message)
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


def _take_result(call: RecordedCall, position: int, message: Data) -> None:
    call.result_position, call.result, call.is_error = position, message["content"], "is_error" in message
    note = _parsed(message["content"]) if '"interlock"' in message["content"] else None
    if isinstance(note, dict) and "interlock" in note and isinstance(status := note.get("status"), str):
        result = note.get("result", "")
        call.ran, call.is_error = status in _STARTED, status == "failed"
        text = result if isinstance(result, str) else engine.dump_json(result)
        call.result = text if status in ("succeeded", "failed") else None


def _parsed(text: str) -> Any:
    with suppress(engine.InvalidValue):
        return engine.parse_json(text)
    return text


def _id(given: object) -> str | None:
    return None if given in (None, "") else engine.show_value(given)


def _answered(batches: list[list[RecordedCall]], call_id: str | None) -> RecordedCall | None:
    def waiting(among: Iterable[list[RecordedCall]]) -> Iterator[RecordedCall]:
        return (call for batch in among for call in batch if call.result_position is None)

    named = (call for call in waiting(reversed(batches) if call_id else ()) if call.id == call_id)
    unnamed = (call for call in waiting(batches[-1:]) if not (call_id and call.id))
    return next(named, None) or next(unnamed, None)
