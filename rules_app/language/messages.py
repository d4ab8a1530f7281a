"""Reading the calls and messages of Chat Completions, Responses and Anthropic, into Chat Completions' shape.

Everything that judges a conversation works on that one shape.
"""

from collections.abc import Container, Iterable, Iterator
from typing import Any

from rules_app.engine import dump_json

Data = dict[str, Any]

_RESPONSES_CALLS = ("function_call", "custom_tool_call")
_RESPONSES_RESULTS = ("function_call_output", "custom_tool_call_output")
FLAT_CALLS = (*_RESPONSES_CALLS, "tool_use")
_UNSPOKEN = ("thinking", "reasoning", "reasoning_text", "tool_result")


def read_call(call: Data) -> Data:
    """A tool call as `{id, function: {name, arguments}}`. Its `arguments` stay an object or text, as given.

    A function in a Responses namespace also has `namespace`.
    """
    # A call of any other type has no name, since its arguments may be under a key that would be missed.
    flat = call if call.get("type") in FLAT_CALLS else {}
    inner = next((call[key] for key in ("function", "custom") if isinstance(call.get(key), dict)), flat)
    function = {"name": inner.get("name"), "arguments": inner.get("arguments", inner.get("input"))}
    function |= {"namespace": inner["namespace"]} if inner.get("namespace") else {}
    return {"id": call.get("call_id") or call.get("id"), "type": "function", "function": function}


def tool_name(function: Data, known: Container[str]) -> str:
    """The tool that a call's `function` names: `NAMESPACE.NAME`, unless only the bare name is `known`."""
    name = str(function["name"])
    whole = f"{function['namespace']}.{name}" if "namespace" in function else name
    return name if whole not in known and name in known else whole


def read_messages(items: Iterable[Data]) -> list[Data]:
    """The messages, each with a `role` and text as `content`, and with `tool_calls` or `tool_call_id`.

    A message keeps any `id`. An item that is no message, call or result, such as reasoning, is left out.
    A result has its call's `arguments` as text, so that what it only repeats of them is no evidence.
    One that is marked as an error has `is_error`.
    """
    messages, arguments = [message for item in items for message in _read_item(item)], {}
    for message in messages:
        for call in message.get("tool_calls", ()):
            arguments[str(call["id"])] = call["function"]["arguments"]
        if message["role"] == "tool" and (given := arguments.get(str(message.get("tool_call_id")))):
            message["arguments"] = given if isinstance(given, str) else dump_json(given)
    return messages


def is_responses_item(item: Data) -> bool:
    """Whether this is a call or a result in the Responses API's shape."""
    return item.get("type") in (*_RESPONSES_CALLS, *_RESPONSES_RESULTS)


def _read_item(item: Data) -> Iterator[Data]:
    kind, role, content = item.get("type"), item.get("role"), item.get("content")
    if kind in _RESPONSES_CALLS:
        yield {"role": "assistant", "content": "", "tool_calls": [read_call(item)]}
    elif kind in _RESPONSES_RESULTS:
        yield _result(item.get("call_id"), item.get("output"), item)
    elif role == "tool":
        given = {"arguments": item["arguments"]} if isinstance(item.get("arguments"), str) else {}
        yield _result(item.get("tool_call_id"), content, item) | given
    elif isinstance(role, str):
        # Anthropic sends results in a `user` message, but they are not the customer's words.
        results, text = _objects(content, "tool_result"), _text(content)
        yield from (_result(block.get("tool_use_id"), block.get("content"), block) for block in results)
        if text.strip() or not results:
            calls = _objects(item.get("tool_calls")) or _objects(content, "tool_use")
            more = {"id": item.get("id"), "tool_calls": [read_call(call) for call in calls]}
            yield {"role": role, "content": text} | {key: value for key, value in more.items() if value}


def _result(call_id: object, content: object, item: Data) -> Data:
    more = {
        "tool_call_id": call_id,
        "is_error": item.get("is_error") is True or item.get("status") == "error",
    }
    return {"role": "tool", "content": _text(content)} | {key: value for key, value in more.items() if value}


def _objects(parts: object, kind: str | None = None) -> list[Data]:
    if not isinstance(parts, list):
        return []
    return [part for part in parts if isinstance(part, dict) and kind in (None, part.get("type"))]


def _text(content: object) -> str:
    if isinstance(content, str):
        return content
    texts = (
        part.get("text") if isinstance(part, dict) and part.get("type") not in _UNSPOKEN else part
        for part in (content if isinstance(content, list) else [content])
    )
    return "\n".join(text for text in texts if isinstance(text, str))
