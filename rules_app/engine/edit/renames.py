"""Renaming an entry everywhere that a document uses it."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..cel.source import (
    IDENTIFIER,
    Span,
    compared_literals,
    references,
    resulting_literals,
    substitute,
    tokenize,
)
from ..compile.bodies import open_texts
from ..compile.changes import UNKNOWN
from ..compile.templates import placeholders, rename_placeholders, texts_in
from ..parse.document import HTTP_METHODS
from ..parse.plain import copied
from ..problems import InvalidValue, quote

Data = dict[str, Any]
# A map, and the key under which it holds some text.
_Location = tuple[Data, str]

# The sections whose entries a cell can test. They share one set of names.
COLUMN_SECTIONS = ("fields", "tables")
# The variables that hold past actions.
_PAST = {"history", "run"}


def rename(document: Data, section: str, old: str, new: str) -> Data:
    """A copy of a checked document in which every use of `old` is `new`. The entry keeps its old key."""
    check_new_name(document, section, old, new)
    document = copied(document)
    rename_in_place(document, section, old, new)
    return document


def rename_value(document: Data, field: str, old: str, new: str) -> Data:
    """A copy of a document in which the value `old` of `field` is `new` wherever it is used."""
    document = copied(document)
    rename_value_in_place(document, field, old, new)
    return document


def check_new_name(document: Data, section: str, old: str, new: str) -> None:
    """Raises `InvalidValue` if an expression or a template that reads `old` could not read `new`."""
    if section not in (*COLUMN_SECTIONS, "lookups"):
        return
    for source in (owner[key] for owner, key in _containing(_expressions(document), old)):
        wanted = [new if found.name == old else found.name for found in references(source)]
        if [found.name for found in references(_with_variable(source, old, new))] != wanted:
            hint = "choose another name" if IDENTIFIER.fullmatch(new) else "use letters, digits and `_`"
            raise InvalidValue(f"the expression {quote(source)} could not read {quote(new)}; {hint}")
    for source in (owner[key] for owner, key in _containing(_templates(document, section), old)):
        if len(placeholders(rename_placeholders(source, old, new))) != len(placeholders(source)):
            raise InvalidValue(f"{quote(new)} could not stand in {quote(source)}; choose a plainer name")


def rename_in_place(document: Data, section: str, old: str, new: str) -> None:
    """As `rename`, for a caller that renames many entries in one copy. Call `check_new_name` first."""
    match section:
        case "fields" | "tables":
            _rename_variable(document, section, old, new)
            _rename_field(document, old, new)
        case "lookups":
            _rename_variable(document, section, old, new)
            for given in _scenario_parts(document, "given"):
                _rename_key(given, "state", old, new)
        case "intents":
            rename_value_in_place(document, "intent", old, new)
        case "actions":
            _rename_action(document, old, new)
        case "levels":
            for action in _each(document, "actions"):
                _replace(action, "level", old, new)
        case "rules":
            for expect in _scenario_parts(document, "expect"):
                _replace(expect, "rule", old, new)
            for rule in _each(document, "rules"):
                for override in rule.get("overrides", []):
                    _replace(override, "rule", old, new)


def rename_value_in_place(document: Data, field: str, old: str, new: str) -> None:
    for entry in with_cells(document):
        _replace(entry.get("when", {}), field, old, new)
    for row in document.get("tables", {}).get(field, {}).get("rows", []):
        _replace(row, "value", old, new)
    for given in _scenario_parts(document, "given"):
        for key in ("entities", "context", "facts"):
            _replace(given.get(key) or {}, field, old, new)
        if field == "intent":
            _replace(given, "intent", old, new)
            _replace(given.get("conversation") or {}, "last_intent", old, new)
    for expect in _scenario_parts(document, "expect"):
        _replace(expect.get("params") or {}, field, old, new)
    for entry in _past_actions(document):
        for key in ("params", "facts"):
            _replace(entry.get(key) or {}, field, old, new)
    for rule in _rules_sending(document, field):
        _replace(rule.get("params", {}), field, old, new)
    paths = [[field], ["_", "facts", field], ["_", "params", field]]
    if field == "intent":
        paths.append(["conversation", "last_intent"])
    _rename_compared(document, paths, old, new)
    for owner, key in _locations([document.get("fields", {}).get(field, {})], "expr"):
        owner[key] = _with_literal(owner[key], resulting_literals(owner[key], old), new)


def obstacles_to_renaming(document: Data, section: str, old: str, field: str = "intent") -> list[str]:
    """The expressions that name an action, an intent or a value of `field` where a rename cannot follow."""
    readers = {"actions": _PAST, "intents": {"intent", "conversation"}, "values": {field, *_PAST}}
    found = []
    for source in (owner[key] for owner, key in _expressions(document)):
        if _reads(source, readers.get(section, set())):
            plain = {*compared_literals(source, old, lambda path: True), *resulting_literals(source, old)}
            named = {token.span() for token in tokenize(source) if token[0] in (f'"{old}"', f"'{old}'")}
            found += [source] * (not named <= plain)
    return found


def with_cells(document: Data) -> list[Data]:
    """Everything in a document that may have a `when`."""
    rows = [row for table in _each(document, "tables") for row in table.get("rows", [])]
    return [*_each(document, "rules", "invariants", "scoring"), *rows]


def _rename_field(document: Data, old: str, new: str) -> None:
    asks = f"ASK_{old.upper()}", f"ASK_{new.upper()}"
    for owner, key in _containing(_expressions(document), old):
        if _reads(owner[key], _PAST):
            owner[key] = re.sub(
                rf"(\.(?:params|facts)\.\??){re.escape(old)}\b", lambda m: m[1] + new, owner[key]
            )
    for rule in _rules_sending(document, old):
        _rename_key(rule, "params", old, new)
    for action in _each(document, "actions"):
        for key in ("params", "shows", "needs", "exclusive"):
            _replace(action, key, old, new)
    for entry in with_cells(document):
        _rename_key(entry, "when", old, new)
        _replace(entry, "fallback", *asks)
    for owner in (*_scenario_parts(document, "given"), *_past_actions(document)):
        for key in ("entities", "context", "facts", "params", "dropped"):
            _rename_key(owner, key, old, new)
    for expect in _scenario_parts(document, "expect"):
        _rename_key(expect, "params", old, new)
        _replace(expect, "missing", old, new)
        _replace(expect, "action", *asks)


def _rename_action(document: Data, old: str, new: str) -> None:
    past = _past_actions(document)
    for entry in (*_each(document, "rules", "invariants"), *_scenario_parts(document, "expect"), *past):
        for key in ("action", "fallback", "never"):
            _replace(entry, key, old, new)
    for action in _each(document, "actions"):
        _replace(action, "steps", old, new)
    _rename_compared(document, [["_", "action"]], old, new)


def _rename_variable(document: Data, section: str, old: str, new: str) -> None:
    for owner, key in _containing(_expressions(document), old):
        owner[key] = _with_variable(owner[key], old, new)
    for action in _each(document, "actions"):
        for target in list(action.get("changes") or ()):
            _rename_key(action, "changes", target, _with_variable(target, old, new))
    for owner, key in _containing(_templates(document, section), old):
        owner[key] = rename_placeholders(owner[key], old, new)


def _with_variable(expression: str, old: str, new: str) -> str:
    return substitute(expression, lambda name: new if name == old else name)


def _rename_compared(document: Data, paths: list[list[str]], old: str, new: str) -> None:
    """Rename the string `old` wherever an expression compares it with one of `paths`.

    That is how expressions name an intent, an action or an enum's value. A path that starts with `_` is read
    from an entry of `history` or `run`.
    """
    for owner, key in _expressions(document):
        wanted = [path for path in paths if path[0] != "_" or _reads(owner[key], _PAST)]
        owner[key] = _with_literal(owner[key], compared_literals(owner[key], old, wanted.__contains__), new)


def _with_literal(expression: str, spans: list[Span], text: str) -> str:
    for start, end in reversed(spans):
        expression = expression[:start] + json.dumps(text, ensure_ascii=False) + expression[end:]
    return expression


def _reads(expression: str, names: set[str]) -> bool:
    return any(found.name in names for found in references(expression))


def _each(document: Data, *sections: str) -> Iterator[Data]:
    for section in sections:
        entries = document.get(section, [])
        yield from entries.values() if isinstance(entries, dict) else entries


def _scenario_parts(document: Data, key: str) -> list[Data]:
    scenarios = _each(document, "scenarios")
    cases = [case for scenario in scenarios for case in scenario.get("turns") or [scenario]]
    return [case[key] for case in cases if key in case]


def _past_actions(document: Data) -> list[Data]:
    return [
        entry
        for given in _scenario_parts(document, "given")
        for entries in (given.get("history"), *map((given.get("run") or {}).get, ("done", "read")))
        for entry in entries or []
    ]


def _rules_sending(document: Data, field: str) -> list[Data]:
    """The rules whose action takes `field`, and in which a constant of that name would replace it."""
    actions = document.get("actions", {})
    return [r for r in _each(document, "rules") if field in actions.get(r["action"], {}).get("params", [])]


def _prechecks(document: Data) -> list[Data]:
    return [check for action in _each(document, "actions") for check in action.get("prechecks", [])]


def _locations(owners: Iterable[Data], *keys: str) -> list[_Location]:
    return [(owner, key) for owner in owners for key in keys if isinstance(owner.get(key), str)]


def _expressions(document: Data) -> list[_Location]:
    owners = [*_each(document, "fields", "lookups"), *_prechecks(document)]
    changes = [action.get("changes") or {} for action in _each(document, "actions")]
    values = [(owner, key) for owner in changes for key in owner if owner[key].strip() != UNKNOWN]
    return [*_locations(owners, "expr", "each", "labels", "implied"), *values]


def _paths(document: Data) -> list[_Location]:
    runs = [action.get("run") or {} for action in _each(document, "actions")]
    arguments = [lookup.get("arguments", {}) for lookup in _each(document, "lookups")]
    posts = [lookup for lookup in _each(document, "lookups") if "body" in lookup]
    bodies = [place for lookup in posts for place in open_texts(lookup.get("post", ""), lookup["body"])]
    return [*_locations([*_each(document, "lookups"), *runs], *HTTP_METHODS), *texts_in(arguments), *bodies]


def _texts(document: Data) -> list[_Location]:
    says = [action.get("say", {}) for action in _each(document, "actions")]
    params = [rule.get("params", {}) for rule in _each(document, "rules") if rule["action"] != "ACT_RETURN"]
    return [
        *_locations(says, "confirm", "done", "failed"),
        *_locations(_prechecks(document), "message"),
        *_locations([*params, document.get("fallback", {})], "content"),
    ]


def _templates(document: Data, section: str) -> list[_Location]:
    """The templates that may read an entry of the section. A text reads only fields."""
    return _paths(document) if section == "lookups" else [*_paths(document), *_texts(document)]


def _containing(locations: list[_Location], text: str) -> list[_Location]:
    return [(owner, key) for owner, key in locations if text in owner[key]]


def _replace(owner: Data, key: str, old: str, new: str) -> None:
    if key in owner:
        owner[key] = _replaced(owner[key], old, new)


def _replaced(value: Any, old: str, new: str) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, old, new) for item in value]
    return new if value == old else value


def _rename_key(owner: Data, key: str, old: str, new: str) -> None:
    if isinstance(named := owner.get(key), dict) and old in named:
        owner[key] = {new if name == old else name: value for name, value in named.items()}
