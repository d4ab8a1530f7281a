"""What a run read, and what it did not."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rules_app import engine
from rules_app.gate.states import Status
from rules_app.integrations.connections.built_in import without_page
from rules_app.language import intents_of
from rules_app.language.planner import FINISH

from .journal import Action, Data


@dataclass(frozen=True)
class Coverage:
    """Each entry has a tool's `name` and `arguments`. An unread entry also has `why`."""

    read: list[Data]
    unread: list[Data]


def coverage_of(rulebook: engine.Rulebook, actions: list[Action]) -> Coverage:
    """The reads that succeeded, and those that are missing.

    A read is missing if it was tried and did not succeed. For a tool with one argument, so is each value
    that a result listed under that argument's name and that was never read.
    """
    readers = {
        name: intent.fields
        for name, intent in intents_of(rulebook).items()
        if intent.acts and not intent.has_effect and name != FINISH
    }
    done = {one.key: one for one in actions if one.status == Status.SUCCEEDED and not one.effect}
    unread = {
        one.key: _entry(one) | {"why": "refused" if one.status == Status.REPLIED else one.status}
        for one in actions
        if one.name in readers and one.status and not one.is_open and not one.worked and one.key not in done
    }
    seen = [(name, value) for one in done.values() for name, value in one.arguments.items()]
    results = [without_page(one.result) for one in done.values()]
    for name, fields in readers.items():
        for value in _listed(results, fields[0]) if len(fields) == 1 else ():
            if (fields[0], value) not in seen:
                candidate = Action(name, {fields[0]: value})
                unread.setdefault(candidate.key, _entry(candidate) | {"why": "listed, but never asked for"})
    read = {one.key: _entry(one) for one in map(_as_read, done.values()) if one}
    return Coverage(list(read.values()), list(unread.values()))


def _as_read(action: Action) -> Action | None:
    """The action as a read. For a browser action, that is the page that it ended on."""
    if not isinstance(action.result, dict) or (brief := without_page(action.result)) is action.result:
        return action
    return Action("page", {"url": brief["page"]}) if brief["page"] else None


def _entry(action: Action) -> Data:
    return {"name": action.name, "arguments": action.arguments}


def _listed(result: Any, key: str) -> Iterator[Any]:
    if isinstance(result, dict) and isinstance(result.get(key), str | int):
        yield result[key]
    for inner in result.values() if isinstance(result, dict) else result if isinstance(result, list) else ():
        yield from _listed(inner, key)
