"""Preparing a function's result for the gate, which judges whether it is a success."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from .outlines import outline_of
from .values import as_json, dumps, parsed

GUARD_CALL_ID = "interlock"
# The API refuses a number whose digits and exponent add up to a little more than this.
_MOST_PLACES = 200
_TEXT_KEYS = {"type", "text", "id", "annotations", "cache_control", "_meta"}
_SOURCE_KEYS = {"source", "base64", "mimeType", "mime_type", "image_url", "file_id", "file_data", "file_url"}
_ATTACHMENTS = ("image", "image_url", "audio", "video", "file", "document")


@dataclass(frozen=True)
class Output:
    """What a framework's tool returned. Images and files are `attachments`, which stay out of the record."""

    value: Any
    attachments: list[Any]

    @classmethod
    def of(cls, returned: Any) -> "Output":
        parts = returned if isinstance(returned, list) else [returned]
        blocks = [as_json(part) for part in parts]
        if not blocks or not all(map(_is_block, blocks)):
            return cls(returned, [])
        text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
        return cls(text, [part for part, block in zip(parts, blocks, strict=True) if block["type"] != "text"])

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else dumps(as_json(self.value))

    @property
    def data(self) -> Any:
        return parsed(self.value)

    def beside(self, note: str) -> Any:
        """What the model gets in place of this output."""
        return [{"type": "text", "text": note}, *self.attachments] if self.attachments else note


def _is_block(value: Any) -> bool:
    """Whether it is a content block, and not a record of the tool's own that happens to have a `type`."""
    if not isinstance(value, dict):
        return False
    if value.get("type") == "text":
        return isinstance(value.get("text"), str) and value.keys() <= _TEXT_KEYS
    return value.get("type") in _ATTACHMENTS and not value.keys().isdisjoint(_SOURCE_KEYS)


def plain_result(returned: object) -> Any:
    """The result as JSON data, unwrapped from any LangChain tool message. An error is given MCP's form."""
    if isinstance(returned, Exception):
        raise returned
    result = as_json(returned)
    # `as_json` turns an object of an unknown class into a string, which would lose its error flag.
    if isinstance(result, str) and getattr(returned, "isError", getattr(returned, "is_error", None)) is True:
        return {"isError": True, "content": as_json(getattr(returned, "content", result))}
    for message in _tool_messages(result):
        if message.get("status") == "error":
            return {"isError": True, "content": message.get("content")}
    if not _is_tool_message(result):
        return result
    return parsed(result.get("content")) if result["tool_call_id"] == GUARD_CALL_ID else result


def forms_of(result: Any) -> Iterator[Any]:
    """What to report: the result, and then what to try each time that the API cannot take it."""
    yield result
    if (readable := _with_long_numbers_as_text(result)) != result:
        yield readable
    yield _with_long_numbers_as_text(outline_of(readable))


def _with_long_numbers_as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_long_numbers_as_text(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_long_numbers_as_text(inner) for inner in value]
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return value
    _, digits, exponent = Decimal(text := dumps(value)).as_tuple()
    return text if len(digits) + abs(int(exponent)) > _MOST_PLACES else value


def says_it_failed(result: Any) -> bool:
    """Whether a result looks like an error. Only used if its report could not be delivered to the gate."""
    if isinstance(result, str):
        return result.lstrip().casefold().startswith(("error", "failed", "<!doctype", "<html"))
    return isinstance(result, dict) and (
        result.get("ok") is False
        or result.get("success") is False
        or any(result.get(key) for key in ("error", "errors", "isError", "is_error"))
        or result.get("status") in ("error", "failed")
    )


def _tool_messages(result: Any) -> list[Any]:
    """The tool message in a result: itself, or the last of a LangGraph node's or `Command`'s `messages`."""
    update = result.get("update", result) if isinstance(result, dict) else None
    messages = update.get("messages") if isinstance(update, dict) else None
    return list(filter(_is_tool_message, messages[-1:] if isinstance(messages, list) else [result]))


def _is_tool_message(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") == "tool" and "tool_call_id" in value
