"""Finds the tools in pasted or uploaded definitions."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from rules_app import engine
from rules_app.engine import InvalidValue, quote

from .openapi import fill_operation, operations
from .schemas import Budget, Schemas, TooLarge, member, natural
from .shapes import argument_of, arguments_of, words_of
from .tool import Data, Tool, Toolset

MAX_BYTES = 10_000_000
MAX_TOOLS = 2000

_SCHEMA_KEYS = ("parameters", "inputSchema", "input_schema")
_KINDS = {"inputSchema": "MCP", "input_schema": "Anthropic"}
_FENCE = re.compile(r"\A```\w*\s*\n(.*)\n\s*```\Z", re.DOTALL)
# .NET writes the largest double for "no bound", and it has more digits than a number here may.
_NO_BOUND = re.compile(r"""(m(?:ax|in)imum["']?:\s*)-?1\.79769\d*e\+?308""", re.IGNORECASE)


def read_tools(content: bytes) -> Toolset:
    """Reads the definitions. Raises `engine.InvalidValue` if the file as a whole cannot be read.

    A single tool that cannot be imported is returned with a `fault`.
    """
    if len(content) > MAX_BYTES:
        raise InvalidValue(f"it is larger than {MAX_BYTES // 1_000_000} MB")
    document, budget = engine.scrub(_parse(engine.decode_text(content))), Budget()
    try:
        if isinstance(document, dict) and ("openapi" in document or "swagger" in document):
            return _from_openapi(document, budget)
        return _from_list(document, budget)
    except TooLarge as error:
        raise InvalidValue(str(error)) from None


def _parse(text: str) -> Any:
    text = _NO_BOUND.sub(r"\1null", _FENCE.sub(r"\1", text.strip())).strip()
    return engine.parse_json(text) if re.match(r'\[\s*\{\s*"|\{\s*"', text) else engine.parse_yaml(text)


def _from_openapi(document: Data, budget: Budget) -> Toolset:
    version = str(document.get("openapi", document.get("swagger")))
    if not version.startswith("3" if "openapi" in document else "2"):
        raise InvalidValue(f"it is of version {quote(version)}; convert it to OpenAPI 3 or Swagger 2")
    schemas = Schemas(document, budget)
    tools = _with_arguments(operations(document, schemas), partial(fill_operation, schemas), budget)
    return Toolset("OpenAPI", tools)


def _from_list(document: Any, budget: Budget) -> Toolset:
    if isinstance(document, dict) and "jsonrpc" in document:
        if "error" in document:
            raise InvalidValue("it is a JSON-RPC error, not a result")
        document = document.get("result")
    listed, notes = document, []
    if isinstance(document, dict):
        is_one = "function" in document or any(key in document for key in _SCHEMA_KEYS)
        is_one |= document.get("type") == "namespace"
        listed = (
            [document] if is_one else member(document, "tools", list) + member(document, "functions", list)
        )
        notes += ["The server has more tools. Import its next page too."] * bool(document.get("nextCursor"))
    if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
        listed = []
    listed = [inner for entry in listed for inner in _without_namespace(entry)]

    outputs = Budget()

    def fill(tool: Tool, definition: Data) -> None:
        schema = next((definition[key] for key in _SCHEMA_KEYS if key in definition), None)
        tool.arguments = arguments_of(Schemas(schema, budget), schema, tool.notes)
        if output := definition.get("outputSchema") or definition.get("output_schema"):
            # Only a lookup uses it, so a fault in it does not keep the tool from being imported.
            with suppress(InvalidValue, TooLarge):
                outputs.in_tool = 0
                tool.returns = argument_of(Schemas(output, outputs), "output", output, required=True).spec

    tools = _with_arguments(
        (_function(entry, number) for number, entry in enumerate(listed, 1)), fill, budget
    )
    kinds = (kind for key, kind in _KINDS.items() if any(key in entry for entry in listed))
    return Toolset(next(kinds, "OpenAI"), tools, notes)


def _without_namespace(entry: Data) -> list[Data]:
    """The functions of a Responses `namespace`, named as the gate names their calls: `crm.get_customer`."""
    if entry.get("type") != "namespace":
        return [entry]
    if not (space := words_of(entry.get("name"))):
        raise InvalidValue("a `namespace` has no `name`")
    inside = (inner for inner in member(entry, "tools", list) if isinstance(inner, dict))
    return [
        one | {"name": f"{space}.{name}"} if (name := words_of(one.get("name"))) else one for one in inside
    ]


def _function(entry: Data, number: int) -> tuple[Tool, Data]:
    """Reads one entry of a list of tools. Only Chat Completions wraps its definition in `function`."""
    definition, kind = member(entry, "function", dict) or entry, entry.get("type", "function")
    hints, name = member(definition, "annotations", dict), words_of(definition.get("name"))
    title = words_of(definition.get("title")) or words_of(hints.get("title"))
    tool = Tool(name or f"Entry {number}", title[:100], words_of(definition.get("description")))
    if kind != "function" and not any(key in definition for key in _SCHEMA_KEYS):
        tool.fault = f"it is of type {quote(kind)}, not a function"
    elif not name:
        tool.fault = "it has no name"
    elif misspelt := [key for key in definition if key.lower() in ("params", "arguments", "inputschema")]:
        is_read = any(key in definition for key in _SCHEMA_KEYS)
        tool.fault = "" if is_read else engine.unknown("key", misspelt[0], _SCHEMA_KEYS)
    if natural(hints.get("readOnlyHint")) is True:
        tool.hint = "read-only"
    elif natural(hints.get("destructiveHint")) is True:
        tool.hint = "destructive"
    return tool, definition


def _with_arguments(
    found: Iterable[tuple[Tool, Data]], fill: Callable[[Tool, Data], None], budget: Budget
) -> list[Tool]:
    pairs, names = list(islice(found, MAX_TOOLS + 1)), set()
    if not pairs:
        raise InvalidValue(
            "it holds no tools; give a list of tools, an MCP `tools/list` result or an OpenAPI document"
        )
    if len(pairs) > MAX_TOOLS:
        raise InvalidValue(f"it holds more than {MAX_TOOLS:,} tools; split it")
    for tool, definition in pairs:
        budget.in_tool = 0
        try:
            if tool.name in names:
                raise InvalidValue("an earlier tool has the same name")
            if not tool.fault:
                names.add(engine.check_name(tool.name, engine.MAX_ALIAS_LENGTH))
                fill(tool, definition)
        except InvalidValue as error:
            tool.fault = str(error)
    return [tool for tool, _ in pairs]
