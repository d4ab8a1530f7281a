"""Tool calls and messages as OpenAI's two APIs and LangChain have them, as objects or as dicts."""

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
    """`arguments` is the model's text, which may be broken. `item`: it is of the Responses API."""

    id: str
    name: str
    arguments: str
    item: bool = False

    @property
    def meaning(self) -> str:
        """Equal for two calls that differ only in id, spacing, order, nulls or a number's spelling."""
        try:
            given = with_floats(loads(self.arguments or "{}"))
            return dumps([self.name, _essence(given)], sort_keys=True)
        except (ValueError, ArithmeticError, RecursionError):
            return dumps([self.name, None, self.arguments])

    def for_the_gate(self) -> Data:
        return {"id": self.id, "function": {"name": self.name, "arguments": self.arguments}}

    def answered(self, content: str) -> Data:
        if self.item:
            return {"type": "function_call_output", "call_id": self.id, "output": content}
        return {"role": "tool", "tool_call_id": self.id, "content": content}


@dataclass(frozen=True)
class Message:
    """`answers` is the id of the call that a tool's message is for."""

    role: str
    text: str
    calls: tuple[ToolCall, ...] = ()
    answers: str = ""


def read_call(call: object) -> ToolCall:
    if isinstance(call, ToolCall):
        return call
    function = _part(call, "function", "custom") or call
    name, arguments = _part(function, "name"), _part(function, "arguments", "args", "input")
    call_id = _part(call, "call_id", "id")
    if name is None and call_id is None:
        raise TypeError(f"Expected a tool call, not a {type(call).__name__}.")
    text = arguments if isinstance(arguments, str) else "" if arguments is None else dumps(as_json(arguments))
    return ToolCall(str(call_id or ""), str(name or ""), text, _part(call, "type") == "function_call")


def read_message(message: object) -> Message:
    if isinstance(message, Message):
        return message
    if isinstance(message, tuple) and len(message) == 2:
        message = {"role": message[0], "content": message[1]}
    kind = _part(message, "role", "type")
    if kind is None:
        raise TypeError(f"Expected a message with a role, not a {type(message).__name__}.")
    calls = [message] if kind == "function_call" else _part(message, "tool_calls") or ()
    return Message(
        _ROLES.get(kind, kind),
        _text(_part(message, "content", "output")),
        tuple(map(read_call, calls)),
        str(_part(message, "tool_call_id", "call_id") or ""),
    )


def _part(whole: object, *names: str) -> Any:
    found = (whole.get(name) if isinstance(whole, Mapping) else getattr(whole, name, None) for name in names)
    return next((value for value in found if value is not None), None)


def _text(content: object) -> str:
    parts = content if isinstance(content, list | tuple) else [content]
    texts = (part if isinstance(part, str) else _part(part, "text") for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def _essence(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _essence(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return [_essence(inner) for inner in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
