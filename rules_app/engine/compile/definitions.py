"""Building the catalog: checking and compiling everything in a rulebook that its rules refer to."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from ..cel.expressions import Expression
from ..parse.document import (
    OTHER_ARGUMENTS,
    ActionSpec,
    FieldSpec,
    IntentSpec,
    LevelSpec,
    LookupSpec,
    Settings,
    TableSpec,
)
from ..parse.entries import keys_of, parse_section, parse_spec
from ..parse.values import check_type
from ..problems import InvalidValue, Problems, quote, unknown
from ..vocabulary import phrase_faults
from .actions import BUILT_IN_ACTIONS, check_level, compile_action
from .catalog import Catalog
from .lookups import Lookup, compile_lookup
from .scope import AMBIENT, Scope
from .sequences import with_steps
from .value_tables import compile_table, field_of, value_type

T = TypeVar("T")


def compile_catalog(document: dict[str, Any], problems: Problems) -> Catalog:
    settings = _settings(document, problems)
    intents = parse_section(IntentSpec, "intents", document, problems)
    levels = parse_section(LevelSpec, "levels", document, problems)
    lookup_specs = parse_section(LookupSpec, "lookups", document, problems)
    action_specs = parse_section(ActionSpec, "actions", document, problems)
    declared = parse_section(FieldSpec, "fields", document, problems)
    table_specs = parse_section(TableSpec, "tables", document, problems)
    typed = _typed_fields(declared, list(intents), problems)
    given = _fields_of_tables(table_specs, (*typed, *lookup_specs, *AMBIENT), problems)
    scope = Scope(typed | given, tuple(lookup_specs), settings.timezone)
    fields = _well_formed(scope.fields)
    owners = _check_former_names("fields", _well_formed(declared), scope.fields, problems)
    _check_former_names("tables", _well_formed(given), scope.fields, problems, owners)
    _check_former_names("actions", _well_formed(action_specs), (*action_specs, *BUILT_IN_ACTIONS), problems)

    for name, level in _well_formed(levels).items():
        check_level(name, level, problems)

    expressions = _expressions(_well_formed(declared), scope, problems)
    tables = {
        name: compile_table(name, spec, scope, problems)
        for name, spec in _well_formed(table_specs).items()
        if given.get(name)
    }
    lookups = {
        name: compile_lookup(name, spec, scope, problems) for name, spec in _well_formed(lookup_specs).items()
    }
    actions = {
        name: compile_action(name, spec, levels, scope, problems)
        for name, spec in _well_formed(action_specs).items()
    }
    fallback = scope.text("")
    with problems.at("fallback", "content"):
        fallback = scope.text(settings.fallback.content)
    subject = _subject(fields, problems)
    reads = _dependencies(scope, expressions, lookups, subject)
    reads |= {name: table.columns for name, table in tables.items()}
    catalog = Catalog(
        settings=settings,
        scope=scope,
        intents=_well_formed(intents),
        aliases=_aliases(intents, problems),
        fields=fields,
        expressions=expressions,
        tables=tables,
        labels=_wordings("labels", fields, scope, problems),
        implied=_wordings("implied", fields, scope, problems),
        lookups=lookups,
        levels=_well_formed(levels),
        actions=actions | BUILT_IN_ACTIONS,
        action_names=(*action_specs, *BUILT_IN_ACTIONS),
        fallback=fallback,
        reads=reads,
        order=_order(reads, scope, tables, problems),
        subject=subject,
    )
    joined = with_steps(actions, action_specs, catalog.inputs_of, problems)
    return replace(catalog, actions=joined | BUILT_IN_ACTIONS)


def _well_formed(entries: Mapping[str, T | None]) -> dict[str, T]:
    return {name: entry for name, entry in entries.items() if entry is not None}


def _settings(document: dict[str, Any], problems: Problems) -> Settings:
    data = {key: value for key, value in document.items() if key in keys_of(Settings)}
    settings = parse_spec(Settings, data, (), problems) or Settings()
    for key, fault in phrase_faults(settings.yes_phrases, settings.no_phrases):
        problems.add((key,), fault)
    try:
        ZoneInfo(settings.timezone)
    except (KeyError, ValueError, OSError):
        problems.add(("timezone",), unknown("time zone", settings.timezone, sorted(available_timezones())))
        return settings.model_copy(update={"timezone": "UTC"})
    return settings


def _typed_fields(
    declared: dict[str, FieldSpec | None], intents: list[str], problems: Problems
) -> dict[str, FieldSpec | None]:
    """The declared fields, after the implicit `intent`. If no intent is declared, that accepts any text."""
    intent = {"type": "enum", "values": intents} if intents else {"type": "string"}
    fields: dict[str, FieldSpec | None] = {
        "intent": FieldSpec.model_validate(intent | {"from": "user", "ask": "What can I help you with?"})
    }
    for name, spec in declared.items():
        if name in ("intent", *AMBIENT):
            problems.add(("fields", name), f"{quote(name)} is built in and cannot be declared; rename it")
        elif spec and spec.nullable and not spec.optional:
            problems.add(("fields", name, "nullable"), "only an `optional` field can be null")
            fields[name] = None
        elif spec and spec.argument == OTHER_ARGUMENTS and spec.type != "object":
            problems.add(("fields", name, "argument"), "only an `object` can hold other arguments")
            fields[name] = None
        else:
            fields[name] = spec if spec and check_type(spec, ("fields", name), problems) else None
    return fields


def _fields_of_tables(
    specs: dict[str, TableSpec | None], taken: Collection[str], problems: Problems
) -> dict[str, FieldSpec | None]:
    fields: dict[str, FieldSpec | None] = {}
    for name, spec in specs.items():
        if name in taken:
            fault = f"a table gives the field of its name, and {quote(name)} is already in use; keep one"
            problems.add(("tables", name), fault)
        else:
            is_sound = spec and check_type(value_type(spec), ("tables", name), problems)
            fields[name] = field_of(spec) if spec and is_sound else None
    return fields


def _expressions(fields: dict[str, FieldSpec], scope: Scope, problems: Problems) -> dict[str, Expression]:
    compiled = {}
    for name, spec in fields.items():
        with problems.at("fields", name, "expr"):
            if spec.expr and spec.source != "state":
                raise InvalidValue(f"only a `state` field has an `expr`; this one is from `{spec.source}`")
            if spec.expr:
                compiled[name] = scope.expression(spec.expr)
    return compiled


def _wordings(
    key: str, fields: dict[str, FieldSpec], scope: Scope, problems: Problems
) -> dict[str, Expression]:
    """The fields' `labels` or `implied` expressions. No field reads them, so they cannot form a cycle."""
    compiled = {}
    for name, spec in fields.items():
        with problems.at("fields", name, key):
            if source := getattr(spec, key):
                compiled[name] = scope.expression(source)
    return compiled


def _aliases(intents: dict[str, IntentSpec | None], problems: Problems) -> dict[str, str]:
    meanings = {name: name for name in intents}
    for name, spec in _well_formed(intents).items():
        for alias in spec.aliases:
            if meanings.setdefault(alias, name) != name:
                message = f"{quote(alias)} already means the intent {quote(meanings[alias])}; remove one"
                problems.add(("intents", name, "aliases"), message)
    return meanings


def _check_former_names(
    section: str,
    specs: Mapping[str, FieldSpec | ActionSpec],
    in_use: Collection[str],
    problems: Problems,
    earlier: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """Check that every name, present or former, belongs to only one entry. Returns each former name's."""
    owners = dict(earlier or {})
    for name, spec in specs.items():
        for former in spec.formerly:
            place = (section, name, "formerly")
            if former in in_use:
                problems.add(place, f"the name {quote(former)} is in use; remove it from this list")
            elif (owner := owners.setdefault(former, name)) != name:
                problems.add(place, f"{quote(former)} is also a former name of {quote(owner)}; remove one")
    return owners


def _subject(fields: dict[str, FieldSpec], problems: Problems) -> str | None:
    subjects = [name for name, spec in fields.items() if spec.subject]
    for name in subjects[1:]:
        problems.add(("fields", name, "subject"), f"{quote(subjects[0])} already identifies the customer")
    return subjects[0] if subjects else None


def _dependencies(
    scope: Scope, expressions: dict[str, Expression], lookups: dict[str, Lookup], subject: str | None
) -> dict[str, tuple[str, ...]]:
    reads: dict[str, tuple[str, ...]] = dict.fromkeys((*scope.fields, *AMBIENT), ())
    reads |= {name: expression.reads for name, expression in expressions.items()}
    reads["history"] = (subject,) if subject else ()
    for name, lookup in lookups.items():
        reads[name] = (*lookup.inserts, *(lookup.each.reads if lookup.each else ()))
    return reads


def _order(
    reads: dict[str, tuple[str, ...]], scope: Scope, tables: Collection[str], problems: Problems
) -> tuple[str, ...]:
    try:
        return tuple(TopologicalSorter(reads).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
    name = next(name for name in cycle if name != "history")
    place = ("tables" if name in tables else "fields" if name in scope.fields else "lookups", name)
    problems.add(place, f"it depends on itself ({' reads '.join(map(quote, cycle))}); break the cycle")
    return ()
