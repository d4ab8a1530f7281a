"""A tool's arguments, and its names for them. Inside the gate and on the record, they go by field names."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from rules_app import engine

Data = dict[str, Any]


def naming_of(action: engine.Action, catalog: engine.Catalog) -> Data:
    """How its fields are sent, for those that say so."""
    fields = {name: catalog.fields[name] for name in action.spec.params}
    return {
        name: {"as": spec.argument or name, "if_null": spec.sends_null}
        for name, spec in fields.items()
        if spec.argument or spec.sends_null
    }


def as_arguments(params: Data, naming: Data) -> Data:
    nulls = {name: None for name, how in naming.items() if how["if_null"] and name not in params}
    return {naming[name]["as"] if name in naming else name: value for name, value in (params | nulls).items()}


def fields_by_argument(tool: str, catalog: engine.Catalog) -> dict[str, str]:
    """The fields that a tool's actions send under other names, by those names."""
    names = (tool, catalog.aliases.get(tool, tool))
    return {
        how["as"]: name
        for action in catalog.actions.values()
        if action.spec.tool and action.spec.tool in names
        for name, how in naming_of(action, catalog).items()
    }


@dataclass(frozen=True)
class Arguments:
    """`own` are those that a tool takes, as it calls them. `foreign` belong to other tools alone."""

    own: tuple[str, ...]
    foreign: frozenset[str]


_arguments: WeakKeyDictionary[engine.Rulebook, dict[str, Arguments]] = WeakKeyDictionary()


def arguments_of(rulebook: engine.Rulebook, intent: str) -> Arguments:
    """An intent that only speaks does nothing that a dropped argument could have narrowed."""
    if rulebook not in _arguments:
        # No cell names the empty intent, so it stands for every one that the rulebook does not know.
        used = {name: _used_by(rulebook, name) for name in (*rulebook.intent_names, "")}
        catalog, by_any = rulebook.catalog, set[str]().union(*(names for names, _ in used.values()))
        sent = {name for action in catalog.actions.values() for name in action.spec.params}
        ignored = {name for name, spec in catalog.fields.items() if spec.source != "user"} - {
            name for name in sent if catalog.fields[name].source == "state"
        }
        _arguments[rulebook] = {
            name: Arguments(
                tuple(
                    spec.argument or field for field, spec in catalog.user_fields.items() if field in names
                ),
                frozenset(by_any - names - ignored if acts else ()),
            )
            for name, (names, acts) in used.items()
        }
    return _arguments[rulebook].get(intent) or _arguments[rulebook][""]


def _used_by(rulebook: engine.Rulebook, intent: str) -> tuple[set[str], bool]:
    """The fields and constants that deciding, running or wording it can read, and whether it ever acts."""
    catalog, read, constants = rulebook.catalog, set[str](), set[str]()
    actions = {
        action.name: action
        for action in catalog.actions.values()
        if action.spec.tool and catalog.aliases.get(action.spec.tool, action.spec.tool) == intent
    }
    for rule in rulebook.rules:
        if not rule.spec.disabled and ("intent" not in rule.cells or rule.cells["intent"].matches(intent)):
            read.update(rule.cells, filter(None, [rule.asks]))
            for instruction in filter(None, (rule.instruction, rule.otherwise)):
                read.update(instruction.needs)
                constants.update(instruction.constants)
                actions[instruction.action.name] = instruction.action
    for part in (part for action in actions.values() for part in action.parts):
        read.update(part.needs, *(template.reads for template in part.say.values()))
        for check in part.prechecks:
            read.update(check.expression.reads, check.message.reads)
    read.update(filter(None, [catalog.subject]))
    fields = catalog.fields.keys() & catalog.closure(read)
    return fields | constants, any(not action.built_in for action in actions.values())
