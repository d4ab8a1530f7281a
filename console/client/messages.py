"""Reading tool calls and messages from Chat Completions, the Responses API and LangChain."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .answers import Data
from .values import as_json, dumps, loads, with_floats

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "AIMessageChunk": "assistant",
    "function_call": "assistant",
    "function_call_output": "tool",
}


@dataclass(frozen=True)
class ToolCall:
    """A model's tool call. `arguments` is the text that the model wrote, which may not be valid JSON."""

    id: str
    name: str
    arguments: str
    is_responses_item: bool = False

    @property
    def signature(self) -> str:
        """Equal for two calls that differ only in id, spacing, order, nulls or a number's spelling."""
        try:
            given = with_floats(loads(self.arguments or "{}"))
            return dumps([self.name, _canonical(given)], sort_keys=True)
        except (ValueError, ArithmeticError, RecursionError):
            return dumps([self.name, None, self.arguments])

    def to_json(self) -> Data:
        return {"id": self.id, "function": {"name": self.name, "arguments": self.arguments}}

    def result_message(self, content: str) -> Data:
        if self.is_responses_item:
            return {"type": "function_call_output", "call_id": self.id, "output": content}
        return {"role": "tool", "tool_call_id": self.id, "content": content}


@dataclass(frozen=True)
class Message:
    """One message. In a tool's message, `call_id` is the call that it answers."""

    role: str
    text: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""


def read_call(call: object) -> ToolCall:
    if isinstance(call, ToolCall):
        return call
    function = _first_of(call, "function", "custom") or call
    name, arguments = _first_of(function, "name"), _first_of(function, "arguments", "args", "input")
    call_id = _first_of(call, "call_id", "id")
    if name is None and call_id is None:
        raise TypeError(f"Expected a tool call, not a {type(call).__name__}.")
    text = arguments if isinstance(arguments, str) else "" if arguments is None else dumps(as_json(arguments))
    return ToolCall(str(call_id or ""), str(name or ""), text, _first_of(call, "type") == "function_call")


def read_message(message: object) -> Message:
    if isinstance(message, Message):
        return message
    if isinstance(message, tuple) and len(message) == 2:
        message = {"role": message[0], "content": message[1]}
    kind = _first_of(message, "role", "type")
    if kind is None:
        raise TypeError(f"Expected a message with a role, not a {type(message).__name__}.")
    calls = [message] if kind == "function_call" else _first_of(message, "tool_calls") or ()
    return Message(
        _ROLES.get(kind, kind),
        _text(_first_of(message, "content", "output")),
        tuple(map(read_call, calls)),
        str(_first_of(message, "tool_call_id", "call_id") or ""),
    )


def _first_of(whole: object, *names: str) -> Any:
    found = (whole.get(name) if isinstance(whole, Mapping) else getattr(whole, name, None) for name in names)
    return next((value for value in found if value is not None), None)


def _text(content: object) -> str:
    parts = content if isinstance(content, list | tuple) else [content]
    texts = (part if isinstance(part, str) else _first_of(part, "text") for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _canonical(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return [_canonical(inner) for inner in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
