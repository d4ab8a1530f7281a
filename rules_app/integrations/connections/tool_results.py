"""Reading what one of the agent's own tools returned as a lookup's value.

A tool has no status code. So a result is null only if it is null, or if it is an error in the words that the
lookup gives as `not_found`. Any other error, and anything that cannot be read, is unavailable.
"""

import re
from typing import Any

from rules_app import engine

from .results import error_in_lookup, error_in_read, is_page

_MCP_KEYS = {"content", "structuredContent", "structured_content", "isError", "is_error"}
_MCP_EXTRAS = {"_meta", "meta", "resultType", "result_type"}
_BLOCKS = ("text", "input_text", "output_text", "image", "audio", "resource", "resource_link")
_ABOUT_NOTHING = {"message", "msg", "detail", "status", "code", "reason"}
_TROUBLE = re.compile(
    r"\b(?:error|exception|unable to|could ?n[o']t|can ?not|can't|timed? ?out|not[ _]found|no such"
    r"|does ?n[o']t exist|try again|went wrong|(?:access|permission) denied|unauthori[sz]ed|forbidden)\b",
    re.IGNORECASE,
)
_MAX_WRAPPINGS = 4


class _NoValue(Exception):
    """`said` is the tool's own error, if it gave one."""

    def __init__(self, why: str, said: Any = "") -> None:
        super().__init__(why)
        self.said = said if isinstance(said, str) else engine.dump_json(said)


def value_of_tool(call: engine.ToolCall, result: Any, *, is_error: bool = False) -> Any:
    """What `World.fetch` returns for a tool's result: the data, None, or an `Unavailable`.

    `result` is plain data: the value itself, JSON in a string, content blocks or an MCP result. The reason
    for an `Unavailable` never quotes it, as it may hold values that the record would not know to mask.
    """
    try:
        if is_error:
            raise _NoValue("failed", result)
        return _checked(call, _unwrapped(call, result))
    except _NoValue as problem:
        if call.not_found and call.not_found.casefold() in problem.said.casefold():
            return None
        return engine.Unavailable(f"the tool {engine.quote(call.name)} {problem}")


def _unwrapped(call: engine.ToolCall, result: Any) -> Any:
    for _ in range(_MAX_WRAPPINGS):
        if _is_mcp(result):
            result = _inside_mcp(result)
        elif _are_blocks(result):
            result = _inside_blocks(result)
        elif isinstance(result, str) and (parsed := _parsed(result, call.is_text)) is not result:
            result = parsed
        else:
            break
    return result


def _is_mcp(result: Any) -> bool:
    if not isinstance(result, dict) or not result.keys() <= _MCP_KEYS | _MCP_EXTRAS:
        return False
    content = result.get("content")
    return bool(result.keys() & _MCP_KEYS - {"content"}) or content == [] or _are_blocks(content)


def _are_blocks(result: Any) -> bool:
    def is_block(one: Any) -> bool:
        known = {"type", "text", "annotations", "data", "mimeType", "mime_type", "resource", *_MCP_EXTRAS}
        return (
            isinstance(one, dict) and one.get("type") in _BLOCKS and 1 < len(one) == len(one.keys() & known)
        )

    return isinstance(result, list) and bool(result) and all(map(is_block, result))


def _inside_mcp(result: dict[str, Any]) -> Any:
    content: Any = result.get("content")
    if result.get("isError") or result.get("is_error"):
        raise _NoValue("failed", content)
    structured = result.get("structuredContent", result.get("structured_content"))
    if structured is None:
        if not content:
            raise _NoValue("returned nothing")
        return content
    # The official SDKs put a value that is not an object under `result`, and leave it bare in `content`.
    if isinstance(structured, dict) and structured.keys() == {"result"}:
        is_own_key = _are_blocks(content) and _parsed(str(content[0].get("text")), True) == structured
        return structured if is_own_key else structured["result"]
    return structured


def _inside_blocks(blocks: list[dict[str, Any]]) -> Any:
    texts: list[Any] = [block.get("text") for block in blocks]
    if not all(isinstance(text, str) for text in texts):
        raise _NoValue("returned something other than text or data")
    if len(texts) == 1:
        return texts[0]
    # A list comes as one block for each element.
    values = [_parsed(text, True) for text in texts]
    if any(isinstance(value, str) for value in values):
        raise _NoValue("returned several texts, and not one value", "\n".join(texts))
    return values


def _parsed(text: str, is_text: bool) -> Any:
    """The JSON in a text, or else the text itself."""
    bare = text.strip().removeprefix("\ufeff")
    try:
        return engine.parse_json(bare)
    except engine.InvalidValue:
        if bare.startswith(("{", "[")) and not (is_text and _TROUBLE.search(bare)):
            raise _NoValue("returned JSON that cannot be read", text) from None
    return text


def _checked(call: engine.ToolCall, value: Any) -> Any:
    if isinstance(value, str):
        if not value.strip():
            raise _NoValue("returned nothing")
        is_absent = bool(call.not_found) and call.not_found.casefold() in value.casefold()
        if is_absent or is_page(value) or error_in_read(value) or _TROUBLE.search(value[:200]):
            raise _NoValue("answered with an error in place of data", value)
    if not call.is_text and value is not None and not isinstance(value, dict | list):
        raise _NoValue("answered with a text or a number, where the rules read a record or a list", value)
    if isinstance(value, dict):
        only_words = value.keys() <= _ABOUT_NOTHING and _TROUBLE.search(engine.dump_json([*value.values()]))
        if error_in_read(value) or error_in_lookup(value) or only_words:
            raise _NoValue("answered with an error in place of data", value)
    return value
