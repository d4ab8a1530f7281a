"""Answering lookups from a conversation's own tool results, as its earlier writes left them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import Any

from rules_app import engine
from rules_app.integrations.connections.tool_results import value_of_tool

from .calls import RecordedCall

_Key = tuple[str, str]

NEVER_READ = "the agent never read"


@dataclass(frozen=True)
class _Write:
    """`leaves` gives a lookup call's answer after the write, from its answer before."""

    call: RecordedCall
    leaves: Callable[[engine.ToolCall, Any], Any]


class RecordedState:
    """What the agent had read at each point. It is told of each write once that has been judged."""

    def __init__(self, catalog: engine.Catalog, calls: Sequence[RecordedCall]) -> None:
        self._catalog = catalog
        self._writes: list[_Write] = []
        self._reads: dict[_Key, list[RecordedCall]] = {}
        for call in sorted((call for call in calls if call.ran and call.result is not None), key=_end):
            if (arguments := call.argument_values) is not None:
                self._reads.setdefault(self._key(call.tool, arguments), []).append(call)

    def fetch(self, calls: Sequence[engine.Call], *, seen: int, ahead: int = 0) -> list[Any]:
        """The answers, from the latest results before the message at `seen`.

        Where there is none, the first result before the message at `ahead` will do.
        """
        return [self._answer(call.tool, seen, ahead) for call in calls]

    def changed_by(self, call: RecordedCall, changes: Sequence[engine.Changed]) -> None:
        """Take in a write whose action says what it changes."""

        def leaves(tool: engine.ToolCall, value: Any) -> Any:
            for change in changes:
                if self._is_reached(tool, change):
                    value = change.applied_to(value)
            return value

        self._writes.append(_Write(call, leaves))

    def may_be_changed_by(self, call: RecordedCall, *, only_what_it_names: bool = False) -> None:
        """Take in a call that may have changed anything, or any record whose id is among its arguments."""
        named = set(_scalars(call.argument_values))

        def leaves(tool: engine.ToolCall, value: Any) -> Any:
            is_spared = only_what_it_names and named.isdisjoint(_scalars(tool.arguments))
            return value if is_spared else engine.Unavailable()

        self._writes.append(_Write(call, leaves))

    def _answer(self, tool: engine.ToolCall | None, seen: int, ahead: int) -> Any:
        if tool is None:
            return engine.Unread("this lookup names no `tool`, so no recorded result can answer it")
        reads = self._reads.get(self._key(tool.name, tool.arguments), [])
        earlier = [read for read in reads[::-1] if _end(read) < seen]
        later = [read for read in reads if seen <= _end(read) < ahead]
        # A read that failed says nothing, so the next best is tried. The latest says why none would do.
        answers = (
            self._after_writes(tool, read) for read in ([*earlier, *later] if earlier else [None, *later])
        )
        latest = next(answers)
        return next((one for one in chain([latest], answers) if not isinstance(one, engine.Unread)), latest)

    def _after_writes(self, tool: engine.ToolCall, read: RecordedCall | None) -> Any:
        value: Any = engine.Unread(f"{NEVER_READ} {_shown(tool)} before this call")
        if read and isinstance(value := value_of_tool(tool, read.result, is_error=read.is_error), Exception):
            value = engine.Unread(f"{_shown(tool)} gave no usable result: {value}")
        # A read that was made before a write had answered may be from before that write.
        for write in (write for write in self._writes if not read or _end(write.call) >= read.position):
            after = write.leaves(tool, value)
            if after is not value and not isinstance(after, engine.Unavailable):
                after = value_of_tool(tool, after)
            if not isinstance(after, engine.Unavailable):
                value = after
            elif not isinstance(value, engine.Unread):
                value = engine.Unread(
                    f"{write.call.tool} may have changed {_shown(tool)}, and the agent did not read it again"
                )
        return value

    def _is_reached(self, tool: engine.ToolCall, change: engine.Changed) -> bool:
        if change.calls is None:
            return self._name(tool.name) == self._name(self._catalog.lookups[change.lookup].spec.tool)
        key = self._key(tool.name, tool.arguments)
        return any(self._key(one.tool.name, one.tool.arguments) == key for one in change.calls if one.tool)

    def _name(self, tool: str) -> str:
        return self._catalog.aliases.get(tool, tool)

    def _key(self, tool: str, arguments: dict[str, Any]) -> _Key:
        return self._name(tool), engine.dump_json(_plain(arguments), sort_keys=True)


def _end(call: RecordedCall) -> int:
    return call.position if call.result_position is None else call.result_position


def _plain(value: Any) -> Any:
    """A form in which 7, 7.0 and "7" are the same argument, and a null is the same as none."""
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return list(map(_plain, value))
    return engine.folded(value) if isinstance(value, int | Decimal) else value


def _scalars(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _scalars(inner)
    elif value is not None and not isinstance(value, bool):
        yield engine.folded(value)


def _shown(tool: engine.ToolCall) -> str:
    arguments = ", ".join(f"{name}={engine.dump_json(value)}" for name, value in tool.arguments.items())
    return f"{tool.name}({arguments})"
