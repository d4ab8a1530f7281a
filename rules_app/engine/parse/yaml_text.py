"""YAML that keeps what was typed: `no`, `on` and `007` are never silently converted."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import yaml

from ..problems import InvalidValue, quote
from .plain import MAX_DEPTH, TOO_DEEP, Unquoted

MAX_ALIASED_NODES = 500_000

_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = {"", "~", "null", "Null", "NULL"}
_TEXT_TAG = "tag:yaml.org,2002:str"
_HINTS = {
    "\t": "indent with spaces, not tabs",
    "```": "remove the Markdown fence",
    "\xa0": "replace the no-break spaces with ordinary ones",
}
_COMMA_HINT = "give it one, or if it belongs to the text before the comma, put that text in quotes"


def parse_yaml(text: str) -> Any:
    try:
        return _Reader(yaml.parse(text, _Parser)).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        hint = _hint(text.splitlines()[max(mark.line - 1, 0) : mark.line + 1]) if mark else ""
        raise InvalidValue(f"it is not valid YAML ({where}{error.problem}){hint}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InvalidValue(f"it is not valid YAML ({str(error).splitlines()[0]})") from None


def _hint(lines: list[str]) -> str:
    return next((f"; {hint}" for line in lines for mark, hint in _HINTS.items() if mark in line), "")


class _Reader:
    """Builds values from the parser's events, so that depth and aliases are limited as they are read."""

    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.nodes = self.aliased = self.deepest = 0

    def document(self) -> Any:
        found = [
            self.node(next(self.events), 0)
            for event in self.events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        documents = [document for document in found if document is not None]
        if len(documents) > 1:
            raise InvalidValue("it holds several YAML documents; keep one")
        return documents[0] if documents else None

    def node(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, depth)
        if depth > MAX_DEPTH:
            raise _error_at(event, TOO_DEEP)
        if event.tag not in (None, _TEXT_TAG):
            raise _error_at(event, f"the tag {quote(event.tag)} is not supported; remove it")
        first, outer = self.nodes, self.deepest
        self.nodes, self.deepest = first + 1, depth
        value = self.content(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.nodes - first, self.deepest - depth)
        self.deepest = max(outer, self.deepest)
        return value

    def content(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.SequenceStartEvent):
            return [self.node(item, depth + 1) for item in self.until(yaml.SequenceEndEvent)]
        if isinstance(event, yaml.MappingStartEvent):
            return self.mapping(depth, braced=bool(event.flow_style))
        if event.style or event.tag:
            return event.value
        return None if event.value in _NULLS else Unquoted.if_ambiguous(event.value)

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise _error_at(event, f"the alias {quote(event.anchor)} has no anchor before it")
        value, size, height = self.anchors[event.anchor]
        self.nodes += size
        self.aliased += size
        self.deepest = max(self.deepest, depth + height)
        if self.aliased > MAX_ALIASED_NODES:
            raise _error_at(event, f"its aliases expand to more than {MAX_ALIASED_NODES:,} values")
        if self.deepest > MAX_DEPTH:
            raise _error_at(event, TOO_DEEP)
        return value

    def mapping(self, depth: int, *, braced: bool) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key in self.until(yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise _error_at(key, "a key must be text; put text that starts with `{` in quotes")
            event = next(self.events)
            if braced and isinstance(event, yaml.ScalarEvent) and not event.value and not event.style:
                raise _error_at(key, f"{quote(key.value)} has no value; {_COMMA_HINT}")
            value = self.node(event, depth + 1)
            if key.value == "<<" and not key.style:
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise _error_at(key, "`<<` merges only maps")
                    merged = source | merged
            elif key.value in own:
                raise _error_at(key, f"the key {quote(key.value)} appears twice in one map; keep one")
            else:
                own[key.value] = value
        return merged | own

    def until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.events), end):
            yield event


def _error_at(event: Any, message: str) -> InvalidValue:
    return InvalidValue(f"line {event.start_mark.line + 1}: {message}")


class _Writer(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def write_decimal(self, number: Decimal) -> yaml.Node:
        return self.represent_scalar("tag:yaml.org,2002:float", format(number, "f"))

    def write_text(self, text: str) -> yaml.Node:
        ambiguous = isinstance(Unquoted.if_ambiguous(text), Unquoted)
        odd_break = re.search("[\x85\u2028\u2029]", text)
        style = '"' if ambiguous or odd_break else "|" if "\n" in text else None
        return self.represent_scalar(_TEXT_TAG, text, style=style)


_Writer.add_representer(Decimal, _Writer.write_decimal)
_Writer.add_representer(str, _Writer.write_text)


def dump_yaml(value: object, *, compact: bool = True, inline: bool = False) -> str:
    flow = inline or (None if compact else False)
    return yaml.dump(
        value, Dumper=_Writer, allow_unicode=True, sort_keys=False, default_flow_style=flow, width=110
    )
