"""What a function returned. The gate judges it; only what cannot reach the gate is read here."""

from contextlib import suppress
from typing import Any

from .values import as_json, dumps, loads

OUR_CALL = "interlock"
UNSENDABLE = "[The result could not be sent: it was too large, or the API could not read it.]"
_OUTLINE_KEYS = 50
_OUTLINE_LENGTH = 200


def plain_result(result: Any) -> Any:
    """JSON data, out of any LangChain tool message that it stands in. An error takes MCP's form."""
    if not isinstance(result, dict) or result.get("type") != "tool" or "tool_call_id" not in result:
        return result
    content = result.get("content")
    if result.get("status") == "error":
        return {"isError": True, "content": content}
    if result["tool_call_id"] != OUR_CALL:
        return result
    with suppress(ValueError, RecursionError):
        if isinstance(content, str) and content.startswith(("{", "[")):
            return as_json(loads(content))
    return content


def outline_of(result: Any) -> Any:
    """In place of a result that cannot be sent: enough of its top for the gate to see an error in."""
    if isinstance(result, str):
        return f"{result[:_OUTLINE_LENGTH]} {UNSENDABLE}"
    if not isinstance(result, dict):
        return UNSENDABLE
    return {key[:_OUTLINE_LENGTH]: _short(result[key]) for key in list(result)[:_OUTLINE_KEYS]}


def says_it_failed(result: Any) -> bool:
    """For a result whose report never arrived. The gate will count that one as unknown."""
    return isinstance(result, dict) and (
        result.get("ok") is False
        or result.get("success") is False
        or any(result.get(key) for key in ("error", "errors", "isError", "is_error"))
        or result.get("status") in ("error", "failed")
    )


def _short(value: Any) -> Any:
    is_short = not value or (not isinstance(value, dict | list) and len(dumps(value)) <= _OUTLINE_LENGTH)
    return value if is_short else UNSENDABLE
