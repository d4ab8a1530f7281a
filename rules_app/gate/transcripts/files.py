"""Reading recorded conversations from JSON Lines, one line at a time."""

import ast
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import IO, Any

from rules_app import engine
from rules_app.language.messages import read_messages

Data = dict[str, Any]

MAX_LINE_LENGTH = 20_000_000
MAX_ID_LENGTH = 200
_ROLES = ("user", "assistant", "tool", "function", "system", "developer")
_BLOCKS = ("text", "input_text", "output_text", "image", "input_image", "image_url", "input_file", "document")
# As seconds, this would be in the year 5138.
_MILLISECONDS_FROM = 10**11
_LONGEST_PRINTED = 1_000_000
_OPENINGS = ("[", "{", "[{")
_SHAPE = 'one conversation on each line, as `{"id": …, "messages": […]}`'


@dataclass(frozen=True)
class Transcript:
    """One recorded conversation. Its `messages` are as `language.messages.read_messages` gives them.

    `now` is when it took place, in ISO 8601, if that is known. `line` is its line in its file.
    """

    id: str
    messages: list[Data]
    context: Data = field(default_factory=dict)
    now: str | None = None
    line: int = 0

    def to_data(self) -> Data:
        """Plain data, from which `transcript_from` makes the same transcript. Write it with `dump_json`."""
        return {"id": self.id, "messages": self.messages, "context": self.context, "now": self.now}


@dataclass(frozen=True)
class BadLine:
    """A line that holds no conversation that can be replayed."""

    line: int
    why: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.why}"


def read_transcripts(file: IO[bytes], encoding: str = "") -> Iterator[Transcript | BadLine]:
    """Each conversation of a file, or why its line cannot be read. Only one line is in memory at a time.

    With no `encoding`, the file is UTF-8, UTF-16 or UTF-32, as JSON is.
    """
    stream = io.BufferedReader(file)  # type: ignore[type-var]
    encoding = encoding or json.detect_encoding(stream.peek(4))
    errors = "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    text = io.TextIOWrapper(stream, encoding, errors)
    is_first = True
    try:
        for number, line in enumerate(iter(lambda: _next_line(text), ""), 1):
            if line is None:
                yield BadLine(number, f"it has more than {MAX_LINE_LENGTH:,} characters")
            elif line := line.lstrip("\ufeff").strip():
                yield _read_line(line, number, encoding)
                if is_first and line in _OPENINGS:
                    return
                is_first = False
    finally:
        # Left attached, the wrappers would close the caller's file.
        if not file.closed:
            text.detach().detach()


def transcript_from(data: object, line: int = 0) -> Transcript:
    """Checks one conversation. Keys other than its four are ignored. Raises `engine.InvalidValue`."""
    if not isinstance(data, dict):
        raise engine.InvalidValue(f"it is not a JSON object; put {_SHAPE}")
    if not isinstance(items := data.get("messages"), list):
        raise engine.InvalidValue(f"it has no list of `messages`; put {_SHAPE}")
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict) or not isinstance(item.get("role") or item.get("type"), str):
            raise engine.InvalidValue(f"message {number} is not an object with a `role` or a `type`")
        if item.get("role") not in (None, *_ROLES):
            raise engine.InvalidValue(
                f"message {number}: {engine.unknown('role', str(item['role']), _ROLES)}"
            )
    context = {} if data.get("context") is None else data["context"]
    if not isinstance(context, dict):
        raise engine.InvalidValue(f"`context` must be an object, not {engine.quote(context)}")
    messages = engine.scrub(read_messages(_as_sent_today(one) for item in items for one in _apart(item)))
    if items and not messages:
        raise engine.InvalidValue("its messages are not those of Chat Completions, Responses or Anthropic")
    for message in messages:
        if message["role"] == "tool":
            message["content"] = _as_json(message["content"])
    return Transcript(
        _id(data.get("id"), line), messages, engine.scrub(context), _time(data.get("now")), line
    )


def _next_line(text: IO[str]) -> str | None:
    """The next line, "" at the end, or None for a line that is too long, which is skipped."""
    line = text.readline(MAX_LINE_LENGTH + 1)
    if len(line) <= MAX_LINE_LENGTH:
        return line
    while line and not line.endswith("\n"):
        line = text.readline(MAX_LINE_LENGTH)
    return None


def _read_line(line: str, number: int, encoding: str) -> Transcript | BadLine:
    if engine.scrub(line) != line:
        return BadLine(number, f"it is not {encoding.upper().removesuffix('-SIG')} text; save it as UTF-8")
    if line in _OPENINGS:
        convert = f"`jq -c '{'.' if line == '{' else '.[]'}'` does that"
        return BadLine(number, f"it begins JSON that goes on over several lines; put {_SHAPE} ({convert})")
    try:
        return transcript_from(engine.parse_json(line), number)
    except engine.InvalidValue as error:
        return BadLine(number, str(error).replace("(line 1, column", "(column"))


def _apart(item: Data) -> Iterator[Data]:
    """A call that the provider made to an MCP server comes with its result. It is judged as any other."""
    if item.get("type") == "mcp_call":
        yield item | {"type": "function_call"}
        result = {"content": item.get("error") or item.get("output"), "is_error": bool(item.get("error"))}
        yield {"role": "tool", "tool_call_id": item.get("id")} | result
        return
    blocks = item["content"] if isinstance(item.get("content"), list) else []
    kinds = [block.get("type") if isinstance(block, dict) else None for block in blocks]
    if "mcp_tool_use" not in kinds:
        yield item
        return
    for block, kind in zip(blocks, kinds, strict=True):
        plain = block | {"type": kind[4:]} if kind in ("mcp_tool_use", "mcp_tool_result") else block
        yield {"role": "user" if kind == "mcp_tool_result" else "assistant", "content": [plain]}


def _as_sent_today(item: Data) -> Data:
    """Logs may have a result as data where an API takes its JSON text, or a call in an older or flat form."""
    if isinstance(item.get("function_call"), dict) and not item.get("tool_calls"):
        return item | {"tool_calls": [{"function": item["function_call"]}]}
    if isinstance(calls := item.get("tool_calls"), list):
        item = item | {"tool_calls": list(map(_nested, calls))}
    if item.get("role") in ("tool", "function"):
        return item | {"role": "tool", "content": _as_text(item.get("content"))}
    if "output" in item:
        return item | {"output": _as_text(item["output"])}
    if isinstance(blocks := item.get("content"), list):
        results = [isinstance(block, dict) and block.get("type") == "tool_result" for block in blocks]
        return item | {
            "content": [
                block | {"content": _as_text(block.get("content"))} if is_result else block
                for block, is_result in zip(blocks, results, strict=True)
            ]
        }
    return item


def _nested(call: object) -> object:
    """Frameworks log a call as `{id, name, arguments}`, or with `args`."""
    if not isinstance(call, dict) or "name" not in call or not call.keys() & {"arguments", "args"}:
        return call
    return {"function": call | {"arguments": call.get("arguments", call.get("args"))}} | call


def _as_json(result: str) -> str:
    """A result as JSON if it is a dict or list as Python prints it, which is what some frameworks send."""
    if result.startswith(("{'", "[{'", "['")) and len(result) <= _LONGEST_PRINTED:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return str(engine.scrub(json.dumps(ast.literal_eval(result), ensure_ascii=False)))
    return result


def _as_text(result: object) -> object:
    are_blocks = (
        isinstance(result, list)
        and bool(result)
        and all(isinstance(block, dict) and block.get("type") in _BLOCKS for block in result)
    )
    return result if are_blocks or result is None or isinstance(result, str) else engine.dump_json(result)


def _id(given: object, line: int) -> str:
    if given is None or given == "":
        return f"line {line}"
    if isinstance(given, bool) or not isinstance(given, str | int) or len(str(given)) > MAX_ID_LENGTH:
        raise engine.InvalidValue(f"`id` must be a number, or text of at most {MAX_ID_LENGTH} characters")
    return str(engine.scrub(str(given)))


def _time(given: object) -> str | None:
    """A time with no zone is left so, since it is in the zone of whichever rulebook replays it."""
    try:
        if given is None:
            return None
        is_number = isinstance(given, int | Decimal) and not isinstance(given, bool)
        if is_number or re.fullmatch(r"\d{10,13}(?:\.\d+)?", str(given)):
            stamp = float(str(given))
            return datetime.fromtimestamp(
                stamp / (1000 if stamp >= _MILLISECONDS_FROM else 1), UTC
            ).isoformat()
        return datetime.fromisoformat(str(given)).isoformat()
    except (ValueError, OverflowError, OSError):
        raise engine.InvalidValue(
            f"`now` must be a time such as `2026-03-31T14:30:00Z`, or Unix seconds, not {engine.quote(given)}"
        ) from None
