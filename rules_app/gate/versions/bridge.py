"""Translating the names of fields, lookups and actions between two versions, in either direction."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from rules_app import engine

Data = dict[str, Any]

_NAME = re.compile(r"""(?<![\w."'/])[^\W\d]\w*""")


class Bridge:
    """Translates from version `then` to version `now`. `fields` and `actions` map the names that differ."""

    def __init__(self, then: engine.Catalog, now: engine.Catalog) -> None:
        self.then, self.now = then, now
        self.fields = _renames(
            *({name: spec.formerly for name, spec in catalog.fields.items()} for catalog in (then, now))
        )
        self.actions = _renames(
            *({name: act.spec.formerly for name, act in catalog.actions.items()} for catalog in (then, now))
        )

    def of_fields(self, values: Mapping[str, Any]) -> Data:
        return {self.fields.get(name, name): value for name, value in values.items()}

    def of_past_action(self, entry: Data) -> Data:
        return entry | {
            "action": self.actions.get(entry["action"], entry["action"]),
            "params": self.of_fields(entry["params"]),
            "facts": self.of_fields(entry["facts"]),
        }

    def of_situation(self, situation: engine.Situation) -> engine.Situation:
        """The situation in `now`'s names. A lookup's result is kept only if `now` makes the same calls."""
        return replace(
            situation,
            entities=self.of_fields(situation.entities),
            context=self.of_fields(situation.context),
            dropped=self.of_fields(situation.dropped),
            state={
                new: situation.state[old]
                for new, old in self.twins.items()
                if new in self.now.lookups and old in situation.state
            },
            history=situation.history and [self.of_past_action(entry) for entry in situation.history],
            run=dict(situation.run)
            | {key: list(map(self.of_past_action, situation.run[key])) for key in ("done", "read")},
        )

    def lacking_from(self, situation: engine.Situation) -> set[str]:
        """The inputs of `now` that `then` never asked for, so that their absence means nothing."""
        given = {"user": situation.entities, "context": situation.context}
        return {
            name
            for name, spec in self.now.fields.items()
            if spec.source != "state" and name not in self.twins and name not in given[spec.source]
        }

    @cached_property
    def twins(self) -> dict[str, str]:
        """A map from names in `now` to the names in `then` that get their value in exactly the same way."""
        if self.then is self.now:
            return {name: name for name in self.now.order}
        found: dict[str, str] = {}
        for name in self.now.order:
            if name in self.now.fields and self.now.fields[name].source != "state":
                old = next((old for old, new in self.fields.items() if new == name), name)
                same = (
                    old in self.then.fields and self.then.fields[old].source == self.now.fields[name].source
                )
                found |= {name: old} if same else {}
            elif all(used in found for used in self.now.reads[name]):
                made = _definition(self.now, name, found)
                olds = sorted(self.then.order, key=lambda old: old != name)
                twin = next((old for old in olds if _definition(self.then, old, {}) == made), None)
                found |= {name: twin} if twin else {}
        return found


@lru_cache(maxsize=256)
def bridge(then: engine.Rulebook, now: engine.Rulebook) -> Bridge:
    return Bridge(then.catalog, now.catalog)


def _definition(catalog: engine.Catalog, name: str, renamed: Mapping[str, str]) -> tuple[object, ...]:
    """How a name gets its value, in a form to compare, with the names that it reads `renamed`."""

    def translated(text: str) -> str:
        return _NAME.sub(lambda word: renamed.get(word[0], word[0]), text)

    def in_placeholders(text: str) -> str:
        return re.sub(r'\{[^{}"]*\}', lambda placeholder: translated(placeholder[0]), text)

    zone = catalog.settings.timezone
    if name in catalog.lookups:
        lookup = catalog.lookups[name].spec
        if lookup.tool and not lookup.connection:
            arguments = in_placeholders(engine.dump_json(lookup.arguments, sort_keys=True))
            return "tool", lookup.tool, arguments, lookup.not_found, translated(lookup.each)
        if body := catalog.lookups[name].body:
            query = lookup.body["query"] if body.is_graphql else ""
            rest = engine.dump_json(lookup.body | ({"query": ""} if query else {}), sort_keys=True)
            request = in_placeholders(lookup.post), query, in_placeholders(rest)
            return "post", lookup.connection, request, lookup.not_found, translated(lookup.each)
        return "lookup", lookup.connection, in_placeholders(lookup.get) or name, translated(lookup.each)
    if table := catalog.tables.get(name):
        cells = [{renamed.get(key, key): cell for key, cell in row.cells.items()} for row in table.enabled]
        return "table", table.combine, table.spec.optional, cells, [row.value for row in table.enabled]
    if name in catalog.fields:
        spec = catalog.fields[name]
        return (
            spec.source,
            spec.type,
            translated(spec.expr) or name,
            zone if spec.type == "date" or "local_time" in spec.expr else "",
        )
    if name == "history":
        return name, renamed.get(catalog.subject or "", catalog.subject)
    return (name,)


def _renames(then: dict[str, list[str]], now: dict[str, list[str]]) -> dict[str, str]:
    removed, added = then.keys() - now.keys(), now.keys() - then.keys()
    return {
        old: new for old in sorted(removed) for new in sorted(added) if {old, *then[old]} & {new, *now[new]}
    }
