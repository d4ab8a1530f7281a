"""What a run read, and what it did not."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rules_app import engine
from rules_app.gate.states import Status
from rules_app.integrations.connections.built_in import without_page
from rules_app.language import FINISH, intents_of

from .journal import Action, Data


@dataclass(frozen=True)
class Reading:
    """Each is a tool's `name` and `arguments`. One that was not read also has `why`."""

    read: list[Data]
    unread: list[Data]


def reading_of(rulebook: engine.Rulebook, actions: list[Action]) -> Reading:
    """Unread is what was tried in vain, and what a result listed by the name of a tool's one argument."""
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
    for name, fields in readers.items():
        for value in (
            _listed([without_page(one.result) for one in done.values()], fields[0])
            if len(fields) == 1
            else ()
        ):
            if (fields[0], value) not in seen:
                candidate = Action(name, {fields[0]: value})
                unread.setdefault(candidate.key, _entry(candidate) | {"why": "listed, but never asked for"})
    read = {one.key: _entry(one) for one in map(_as_read, done.values()) if one}
    return Reading(list(read.values()), list(unread.values()))


def _as_read(action: Action) -> Action | None:
    """What a browser reads is the page that an action leaves it on, and not the element that it used."""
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
