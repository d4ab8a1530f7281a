"""Reading tool calls and messages from Chat Completions, Responses, Anthropic and LangChain.

The guard needs to read them itself to find its holds, to stay within the API's limits, and to answer in kind.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .answers import Data
from .values import as_json, dumps, loads, with_floats

_RESPONSES_CALLS = ("function_call", "custom_tool_call")
_CALLS = (None, "function", "custom", "tool_use", "tool_call", "invalid_tool_call", *_RESPONSES_CALLS)
_UNSPOKEN = ("thinking", "reasoning", "reasoning_text", "tool_result")
_ROLES = {
    "human": "user",
    "ai": "assistant",
    "AIMessageChunk": "assistant",
    **dict.fromkeys(_RESPONSES_CALLS, "assistant"),
    **{f"{kind}_output": "tool" for kind in _RESPONSES_CALLS},
}


@dataclass(frozen=True)
class ToolCall:
    """A model's tool call. `arguments` is the text that the model wrote, which may not be valid JSON.

    `kind` is its `type`, which tells whose API it came from.
    """

    id: str
    name: str
    arguments: str
    kind: str | None = None
    namespace: str = ""

    @property
    def is_responses_item(self) -> bool:
        return self.kind in _RESPONSES_CALLS

    @property
    def full_name(self) -> str:
        return f"{self.namespace}.{self.name}" if self.namespace else self.name

    @property
    def signature(self) -> str:
        """Equal for two calls that differ only in id, spacing, order or a number's spelling."""
        try:
            given = with_floats(loads(self.arguments or "{}"))
            return dumps([self.full_name, _canonical(given)], sort_keys=True)
        except (ValueError, ArithmeticError, RecursionError):
            return dumps([self.full_name, None, self.arguments])

    def to_json(self) -> Data:
        function = {"name": self.name, "arguments": self.arguments}
        if self.is_responses_item:
            return {"type": "function_call", "call_id": self.id, "namespace": self.namespace, **function}
        return {"id": self.id, "function": function}


@dataclass(frozen=True)
class Message:
    """One message. In a tool's message, `call_id` is the call that it answers.

    `id` is that of a Responses item or of a customer's message.
    """

    role: str
    text: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    id: str = ""


def result_messages(results: list[tuple[ToolCall, str]]) -> list[Data]:
    """What to send the model for these calls' results. Anthropic takes all of them in one message."""
    messages: list[Data] = []
    blocks = []
    for call, content in results:
        if call.kind == "tool_use":
            blocks.append({"type": "tool_result", "tool_use_id": call.id, "content": content})
        elif call.is_responses_item:
            messages.append({"type": f"{call.kind}_output", "call_id": call.id, "output": content})
        else:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
    return [*messages, {"role": "user", "content": blocks}] if blocks else messages


def calls_among(items: Iterable[object]) -> list[ToolCall]:
    """The calls in a model's output, which may also hold text, reasoning and the provider's own tools."""
    return [read_call(item) for item in items if _first_of(item, "type") in _CALLS]


def is_responses_reply(item: object) -> bool:
    """Whether this is a message in the output of the Responses API."""
    return _first_of(item, "type") == "message" and bool(
        _parts(item, "output_text") or _parts(item, "refusal")
    )


def read_call(call: object) -> ToolCall:
    if isinstance(call, ToolCall):
        return call
    function = _first_of(call, "function", "custom") or call
    name, arguments = _first_of(function, "name"), _first_of(function, "arguments", "args", "input")
    call_id = _first_of(call, "call_id", "id")
    if name is None and call_id is None:
        raise TypeError(f"Expected a tool call, not a {type(call).__name__}.")
    text = arguments if isinstance(arguments, str) else "" if arguments is None else dumps(as_json(arguments))
    kind = _first_of(call, "type")
    return ToolCall(
        str(call_id or ""),
        str(name or ""),
        text,
        kind if kind in ("tool_use", *_RESPONSES_CALLS) else None,
        str(_first_of(call, "namespace") or ""),
    )


def read_message(message: object) -> Iterator[Message]:
    """The message or, for Anthropic's results, one for each: they are not the customer's words."""
    if isinstance(message, Message):
        yield message
        return
    if isinstance(message, tuple) and len(message) == 2:
        message = {"role": message[0], "content": message[1]}
    kind = _first_of(message, "role", "type")
    if kind is None:
        raise TypeError(f"Expected a message with a role, not a {type(message).__name__}.")
    results, text = _parts(message, "tool_result"), _text(_first_of(message, "content", "output"))
    for block in results:
        yield Message("tool", _text(_first_of(block, "content")), (), str(_first_of(block, "tool_use_id")))
    if results and not text.strip():
        return
    call_id = str(_first_of(message, "tool_call_id", "call_id") or "")
    if kind in _RESPONSES_CALLS:
        yield Message("assistant", "", (read_call(message),), id=call_id)
    else:
        calls = _first_of(message, "tool_calls") or _parts(message, "tool_use")
        role = _ROLES.get(kind, kind)
        item_id = str(_first_of(message, "id") or "") if role == "user" or is_responses_reply(message) else ""
        yield Message(role, text, tuple(map(read_call, calls)), call_id, item_id)


def _parts(message: object, kind: str) -> list[object]:
    parts = _first_of(message, "content")
    return [one for one in parts if _first_of(one, "type") == kind] if isinstance(parts, list | tuple) else []


def _first_of(whole: object, *names: str) -> Any:
    found = (whole.get(name) if isinstance(whole, Mapping) else getattr(whole, name, None) for name in names)
    return next((value for value in found if value is not None), None)


def _text(content: object) -> str:
    parts = content if isinstance(content, list | tuple) else [content]
    spoken = (part for part in parts if _first_of(part, "type") not in _UNSPOKEN)
    texts = (part if isinstance(part, str) else _first_of(part, "text") for part in spoken)
    return "\n".join(text for text in texts if isinstance(text, str))


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _canonical(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_canonical(inner) for inner in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
