"""Changes to the catalog: settings, intents, fields, lookups, levels and actions.

Comparing the tables cannot show their consequences, so each changed setting is listed. An entry that is only
added or removed is not listed: it changes nothing until a rule uses it, and then the tables differ.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from ..cel.normal_form import Source
from ..compile.actions import REQUIREMENTS, Action
from ..compile.catalog import Catalog
from ..compile.rules import Rule
from ..parse.document import FieldSpec, LevelSpec, LookupSpec, TypeSpec
from ..parse.plain import dump_json
from ..rulebook import Rulebook
from .changes import Change
from .dependence import Dependence, reads_time_zone
from .phrases import action_title, field_title, heading, listing, show

_Settings = dict[str, Any]

_TRUST = {"user": 0, "context": 1, "state": 1}
_EVIDENCE = ("none", "derived", "shown", "user")


def _fewer(before: Any, after: Any) -> bool:
    return not set(before) <= set(after)


def _more(before: Any, after: Any) -> bool:
    return not set(after) <= set(before)


def _switched_on(before: Any, after: Any) -> bool:
    return bool(after)


def _switched_off(before: Any, after: Any) -> bool:
    return not after


def _needs_less(before: Any, after: Any) -> bool:
    return _EVIDENCE.index(after) < _EVIDENCE.index(before)


_LOOSENS: dict[str, Callable[[Any, Any], bool]] = {
    "source": lambda before, after: _TRUST[after] < _TRUST[before],
    "evidence": _needs_less,
    "unit": lambda before, after: True,
    "sent as null on request": _switched_on,
    "open to other properties": _switched_on,
    "free to read without evidence": _switched_on,
    "type": lambda before, after: (
        after == "any" or (before, after) in (("integer", "number"), ("enum", "string"), ("date", "string"))
    ),
    "pattern": lambda before, after: bool(before),
    "list of steps": _switched_on,
    "optional": _switched_on,
    "idempotent": _switched_on,
    "handing off to staff": _switched_off,
    "sensitive": _switched_off,
    "subject field": _switched_off,
    "effect": _switched_off,
    "requirements": _fewer,
    "number of approvers": lambda before, after: after < before,
    "prechecks": _fewer,
    "shown fields": _fewer,
    "needed fields": _fewer,
    "exclusive fields": _fewer,
    "aliases": _more,
    "phrases that mean yes": _more,
    "phrases that mean no": _fewer,
    "suggestible": _switched_on,
    "reworded": _switched_on,
    "own question": _switched_on,
    "test of being implied": lambda before, after: after != Source(""),
    "way of identifying the customer": lambda before, after: after != Source(""),
    "confidence threshold": lambda before, after: after < before,
}


def catalog_changes(old: Rulebook, new: Rulebook, effects: Sequence[Dependence]) -> Iterator[Change]:
    dependents, earlier, later = DependentRules(old, new), _entries(old.catalog), _entries(new.catalog)
    for (noun, name), before in earlier.items():
        namesake = {"field": "lookup", "lookup": "field"}.get(noun, noun)
        after = later.get((noun, name)) or later.get((namesake, name), before)
        for key in before:
            if key in after and _unordered(before[key]) != _unordered(after[key]):
                was, now = before[key], after[key]
                setting = key.partition(" for ")[0]
                loosens = _LOOSENS[setting](was, now) if setting in _LOOSENS else False
                if key == "level":
                    loosens = _lowered(old.catalog.actions[name], new.catalog.actions[name])
                elif key == "target":
                    loosens = _writes(new.catalog.actions[name]) and not _writes(old.catalog.actions[name])
                words = _contrast(key, was, now, old.catalog, new.catalog)
                if not loosens and any(side.may_be_loosened_by(name, key, was, now) for side in effects):
                    loosens, words = True, f"{words}; an effect depends on it, so this may loosen"
                message = f"{heading(noun, name, new.catalog)}: {words}."
                rules = dependents.of(noun, name, key, was, now)
                was, now, subject = {key: _plain(was)}, {key: _plain(now)}, f"{noun} {name}".strip()
                yield Change("catalog", message, loosens, rules, was, now, subject=subject)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, Source) else value


def _entries(catalog: Catalog) -> dict[tuple[str, str], _Settings]:
    settings = catalog.settings
    rulebook = {
        "intents": list(catalog.intents),
        "time zone": settings.timezone,
        "subject field": catalog.subject or "",
        "days of history": "all" if catalog.history_days == catalog.ALL_DAYS else catalog.history_days,
        "confidence threshold": settings.confidence_threshold,
        "own question": settings.own_question_counts,
        "phrases that mean yes": settings.yes_phrases,
        "phrases that mean no": settings.no_phrases,
        "clarifying fallback": settings.fallback.clarify,
    }
    return {
        ("rulebook", ""): rulebook,
        **{("intent", name): {"aliases": spec.aliases} for name, spec in catalog.intents.items()},
        **{("field", name): _field(spec) for name, spec in catalog.declared_fields.items()},
        **{("field", name): _table(catalog.fields[name]) for name in catalog.tables},
        **{("lookup", name): _lookup(lookup.spec) for name, lookup in catalog.lookups.items()},
        **{("level", name): _level(spec) for name, spec in catalog.levels.items()},
        **{("action", name): _action(action) for name, action in catalog.declared_actions.items()},
    }


def _level(spec: LevelSpec) -> _Settings:
    requirements = [name for name in REQUIREMENTS if name in spec.requires]
    return {"effect": spec.effect, "requirements": requirements, "number of approvers": spec.approvers}


def _lookup(spec: LookupSpec) -> _Settings:
    return {
        "kind": "lookup",
        "connection": spec.connection,
        "path": spec.get or spec.post,
        "method": "POST" if spec.post else "GET" if spec.get else "",
        "body": dump_json(spec.body, sort_keys=True) if spec.body else "",
        "each": Source(spec.each),
        "read tool": spec.tool,
        "list of arguments": dump_json(spec.arguments, sort_keys=True) if spec.arguments else "",
        "wording of “not found”": spec.not_found,
    }


def _field(spec: FieldSpec) -> _Settings:
    same_name = {key: getattr(spec, key) for key in ("type", "pattern", "optional", "source", "sensitive")}
    settings = same_name | {"kind": "field", "expression": Source(spec.expr.strip())}
    settings |= {"argument name": spec.argument, "sent when null": spec.sends_null}
    settings["expression for labels"] = Source(spec.labels.strip())
    settings["test of being implied"] = Source(spec.implied.strip())
    if spec.source == "user":
        settings["sent as null on request"] = spec.nullable
    settings |= _checks(spec, spec.evidence if spec.source == "user" else "", bool(spec.argument), ())
    if spec.type == "enum":
        settings["values"] = spec.values
    return settings if spec.is_scalar else settings | {"shape": _shape(spec)}


def _table(spec: FieldSpec) -> _Settings:
    """The rows of two tables are compared by the values that they give."""
    return {"kind": "value table", "type": spec.type, "source": spec.source, "sensitive": spec.sensitive}


def _checks(spec: TypeSpec, evidence: str, is_argument: bool, path: tuple[str, ...]) -> _Settings:
    """How a field and each of its parts are checked, under keys such as "evidence for item.price"."""
    if is_argument and evidence == "shown" and spec.is_choice:
        evidence = "none"
    checks: _Settings = {"open to other properties": spec.open}
    if evidence:
        checks |= {"evidence": spec.evidence or evidence, "unit": spec.unit}
    found = {f"{key} for {'.'.join(path)}" if path else key: value for key, value in checks.items()}
    for name, part in spec.parts.items():
        found |= _checks(part, checks.get("evidence", ""), is_argument, (*path, name))
    return found


def _shape(spec: TypeSpec) -> _Settings:
    shape = {key: value for key in ("type", "values", "pattern", "optional") if (value := getattr(spec, key))}
    if spec.items:
        shape["items"] = _shape(spec.items)
    if spec.properties is not None:
        shape["properties"] = {name: _shape(inner) for name, inner in spec.properties.items()}
    if spec.alternatives:
        shape["alternatives"] = {name: _shape(inner) for name, inner in spec.alternatives.items()}
    return shape


def _action(action: Action) -> _Settings:
    spec, run = action.spec, action.spec.run
    paths = [f"{verb.upper()} {path} on {run.connection}" for verb, path in run.paths.items()] if run else []
    implied = {*spec.params, *action.shows, *spec.exclusive}
    return {
        "level": spec.level,
        "target": f"the handler {run.python}" if run and run.python else " ".join(paths),
        "tool": spec.tool,
        "list of steps": ", then ".join(spec.steps),
        "prechecks": [Source(precheck.expr.strip()) for precheck in spec.prechecks],
        "parameters": spec.params,
        "shown fields": list(action.shows),
        "needed fields": [name for name in action.needs if name in spec.needs or name not in implied],
        "exclusive fields": spec.exclusive,
        "idempotent": spec.idempotent,
        "handing off to staff": spec.hands_off,
        "free to read without evidence": spec.free_reads,
        "suggestible": bool(spec.suggestible and action.effect),
        "test of success": Source(spec.success.strip()),
        "way of identifying the customer": Source(spec.identifies.strip()),
        "reworded": spec.reword,
        "changes to state": ["anything"]
        if spec.changes is None
        else [f"{target}: {' '.join(value.split())}" for target, value in spec.changes.items()],
    }


def _writes(action: Action) -> bool:
    """Whether the action's HTTP method is other than GET, whatever its level says."""
    return bool(action.spec.run and action.spec.run.paths.keys() - {"get"})


def _lowered(before: Action, after: Action) -> bool:
    undoable = "irreversible" in before.spec.level.lower() and "irreversible" not in after.spec.level.lower()
    weaker = (before.effect and not after.effect) or _fewer(before.requires, after.requires)
    weaker = weaker or after.approvers < before.approvers
    return weaker or (undoable and not _more(before.requires, after.requires))


def _unordered(value: Any) -> Any:
    return set(value) if isinstance(value, list) else value


def _item_words(key: str, item: Any, catalog: Catalog) -> str:
    if key == "parameters" or key.endswith((" fields", " field")):
        return field_title(catalog, item)
    if key == "list of steps":
        return ", then ".join(action_title(catalog.actions[step]) for step in item.split(", then "))
    return f"“{catalog.intent_label(item)}”" if key == "intents" else f"`{show(item)}`"


def _contrast(key: str, before: Any, after: Any, old: Catalog, new: Catalog) -> str:
    if key == "kind":
        return f"it was a {before}, now it is a {after}"
    if isinstance(before, list):
        lost = listing(_item_words(key, item, old) for item in before if item not in after)
        gained = listing(_item_words(key, item, new) for item in after if item not in before)
        parts = [lost and f"no longer include {lost}", gained and f"now include {gained}"]
        return f"its {key} {' and '.join(filter(None, parts))}"
    if isinstance(before, bool):
        label = {
            "effect": "counted as an effect",
            "reworded": "open to a model's wording of its result",
            "own question": "set to take a yes to the agent's own question as confirmation",
            "clarifying fallback": "set to clarify in its fallback",
        }.get(key, key)
        return f"it is {'now' if after else 'no longer'} {label}"
    sides = ((_plain(before), old), (_plain(after), new))
    was, now = (_item_words(key, value, catalog) if value != "" else "not set" for value, catalog in sides)
    return f"its {key} was {was}, now it is {now}"


class DependentRules:
    """Finds the rules, in either version, that depend on an entry of the catalog."""

    def __init__(self, old: Rulebook, new: Rulebook) -> None:
        self._rules = [(rulebook.catalog, rule) for rulebook in (new, old) for rule in rulebook.enabled_rules]
        self._closure = cache(lambda is_new, names: set((new if is_new else old).catalog.closure(names)))
        self._new = new.catalog

    def of(self, noun: str, name: str, key: str, before: Any, after: Any) -> list[str]:
        intents = set(before) ^ set(after) if key == "intents" else {name}

        def depends(catalog: Catalog, rule: Rule) -> bool:
            match key if noun == "rulebook" else noun:
                case "field" | "lookup":
                    return name in self._reads(catalog, rule)
                case "action":
                    return any(action.name == name for action in rule.actions)
                case "level":
                    return any(
                        not act.built_in and (act.written or act.spec).level == name for act in rule.actions
                    )
                case "intent" | "intents":
                    return "intent" not in rule.cells or any(map(rule.applies_to, intents))
                case "own question":
                    return "confirmation" in rule.instruction.requires
                case "time zone":
                    return self._reads_time(catalog, rule)
                case "days of history" | "subject field":
                    return "history" in self._reads(catalog, rule)
            return False

        return list(dict.fromkeys(rule.id for catalog, rule in self._rules if depends(catalog, rule)))

    def _reads(self, catalog: Catalog, rule: Rule) -> set[str]:
        return self._closure(catalog is self._new, rule.reads)

    def _reads_time(self, catalog: Catalog, rule: Rule) -> bool:
        names = self._reads(catalog, rule)
        expressions = [catalog.expressions[name] for name in names if name in catalog.expressions]
        expressions += [check.expression for action in rule.actions for check in action.prechecks]
        return "now" in names or reads_time_zone(catalog, names, expressions)
