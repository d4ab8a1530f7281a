"""Detecting the fields, lookups and actions that a new version renames.

The old rulebook is rewritten with the new names and then compared as usual, so treating two entries as one
never hides a difference between them.
"""

from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from ..cel.normal_form import meaning_of
from ..compile.catalog import Catalog
from ..edit.renames import Data, check_new_name, rename_in_place
from ..loader import build
from ..parse.plain import copied, dump_json
from ..problems import InvalidRulebook, InvalidValue
from ..rulebook import Rulebook
from .changes import Change

_Key = tuple[str, str]  # section, name


@dataclass(frozen=True)
class Renames:
    """The renames between two versions.

    `old` is the old rulebook, rewritten with the new names. `was` has the old name of each renamed entry.
    `guessed` are the renamed fields that were matched by their definition, and not by `formerly`.
    """

    old: Rulebook
    was: Mapping[_Key, str] = field(default_factory=dict)
    guessed: Collection[str] = ()

    def restore(self, change: Change) -> Change:
        """The change with its old side in the old names, so that the old rulebook accepts its example."""
        if not self.was or change.example is None:
            return change
        facts = {self._name("fields", name): value for name, value in (change.example_before or {}).items()}
        return replace(change, example_before=facts, before=change.before and self._outcome(change.before))

    def _name(self, section: str, name: str) -> str:
        return self.was.get((section, name), name)

    def _outcome(self, outcome: dict[str, Any]) -> dict[str, Any]:
        name, actions = outcome["action"], self.old.catalog.actions
        sent = actions[name].spec.params if name in actions else []
        asks = {
            f"ASK_{new.upper()}": f"ASK_{old.upper()}"
            for (section, new), old in self.was.items()
            if section == "fields"
        }
        params = {self._name("fields", k) if k in sent else k: v for k, v in outcome["params"].items()}
        return outcome | {"action": asks.get(name) or self._name("actions", name), "params": params}


def find_renames(old: Rulebook, new: Rulebook) -> Renames:
    """Match names that only the old version has with names that only the new version has."""
    catalog, sections = new.catalog, ("fields", "lookups", "actions")
    if all(getattr(old.catalog, key).keys() <= getattr(catalog, key).keys() for key in sections):
        return Renames(old)
    document, was = copied(old.document), dict[_Key, str]()
    tried: set[tuple[str, str, str]] = set()
    while match := next((match for match in _matches(document, catalog) if match not in tried), None):
        tried.add(match)
        section, before, after = match
        if not _is_taken(document, section, before, after):
            with suppress(InvalidValue):
                _rename(document, section, before, after)
                was[section, after] = before
    claimed = {(section, after) for section, _, after in _matched_by_name(old.document, catalog)}
    guessed = {name for _, name in was.keys() - claimed}
    try:
        return Renames(build(document), was, guessed) if was else Renames(old)
    except InvalidRulebook:
        return Renames(old)


def _matches(document: Data, new: Catalog) -> Iterator[tuple[str, str, str]]:
    yield from _matched_by_name(document, new)
    yield from _matched_by_definition(document, new)


def _entries(document: Data, section: str) -> Data:
    """A section's entries. A value table counts as the field that it gives."""
    entries: Data = document.get(section, {})
    return entries | document.get("tables", {}) if section == "fields" else entries


def former_names(catalog: Catalog, section: str) -> dict[str, list[str]]:
    """Each name of a section, with its former ones."""
    if section == "fields":
        return {name: spec.formerly for name, spec in catalog.fields.items() if name != "intent"}
    return {name: action.spec.formerly for name, action in catalog.declared_actions.items()}


def _matched_by_name(document: Data, new: Catalog) -> Iterator[tuple[str, str, str]]:
    """Removed and added entries that share a present or former name, as after a rename or its rollback."""
    for section in ("fields", "actions"):
        before, after = _entries(document, section), former_names(new, section)
        gone = {name: {name, *spec.get("formerly", ())} for name, spec in before.items() if name not in after}
        for name in (name for name in after if name not in before):
            names = {name, *after[name]}
            yield from ((section, was, name) for was in gone if names & gone[was])


def _matched_by_definition(document: Data, new: Catalog) -> Iterator[tuple[str, str, str]]:
    """Removed and added fields or lookups that have the same definition, which no third entry has."""
    added = {
        "fields": {name: spec.to_data() for name, spec in new.fields.items()},
        "lookups": {name: lookup.spec.to_data() for name, lookup in new.lookups.items()},
    }
    for section, later in added.items():
        earlier = _entries(document, section)
        gone = {
            name: _definition(spec)
            for name, spec in earlier.items()
            if any(map(spec.get, ("expr", "get", "post", "tool"))) and name not in later
        }
        come = {name: _definition(spec) for name, spec in later.items() if name not in earlier}
        twins = [(before, after) for before in gone for after in come if gone[before] == come[after]]
        names = [name for pair in twins for name in pair]
        yield from ((section, a, b) for a, b in twins if names.count(a) == names.count(b) == 1)


def _definition(spec: Data) -> Hashable:
    expression = meaning_of(spec.get("expr") or spec.get("each", ""))
    tool = spec.get("tool"), dump_json(spec.get("arguments"), sort_keys=True), spec.get("not_found")
    request = spec.get("get"), spec.get("post"), dump_json(spec.get("body"), sort_keys=True)
    return spec.get("type"), spec.get("connection"), request, tool, expression


def _is_taken(document: Data, section: str, before: str, after: str) -> bool:
    """Whether the old rulebook uses the new name for a field, a lookup or a constant that would clash."""
    if section == "lookups":
        return after in _entries(document, "fields")
    senders = {name for name, action in document["actions"].items() if before in action.get("params", ())}
    return section == "fields" and (
        after in document.get("lookups", ())
        or any(rule["action"] in senders and after in rule.get("params", ()) for rule in document["rules"])
    )


def _rename(document: Data, section: str, before: str, after: str) -> None:
    check_new_name(document, section, before, after)
    rename_in_place(document, section, before, after)
    if section == "fields" and before not in document[section]:
        section = "tables"
    entries = {after if name == before else name: entry for name, entry in document[section].items()}
    for entry in entries.values() if section != "lookups" else ():
        entry["formerly"] = [name for name in entry.get("formerly", ()) if name != after]
    document[section] = entries
