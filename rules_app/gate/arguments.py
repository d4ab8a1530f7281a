"""Translating between fields and a tool's arguments. The gate and the record use the fields' names."""

from typing import Any

from rules_app import engine

Data = dict[str, Any]


def naming_of(action: engine.Action, catalog: engine.Catalog) -> Data:
    """The argument name and the handling of null, for each of an action's fields that sets either."""
    fields = {name: catalog.fields[name] for name in action.spec.params}
    return {
        name: {"as": spec.argument or name, "if_null": spec.sends_null}
        for name, spec in fields.items()
        if spec.argument or spec.sends_null
    }


def as_arguments(params: Data, naming: Data) -> Data:
    nulls = {name: None for name, how in naming.items() if how["if_null"] and name not in params}
    named = {
        naming[name]["as"] if name in naming else name: value for name, value in (params | nulls).items()
    }
    if isinstance(others := named.get(engine.OTHER_ARGUMENTS), dict):
        del named[engine.OTHER_ARGUMENTS]
        return named | {name: value for name, value in others.items() if name not in named}
    return named


def with_others_gathered(given: Data, fields: dict[str, str], catalog: engine.Catalog) -> Data:
    """Gathers the arguments that a tool does not list into one, if it takes such arguments.

    An argument that has a field's name is never gathered: the rules on that field would not see it.
    """
    if engine.OTHER_ARGUMENTS not in fields:
        return given
    listed = (fields.keys() | catalog.fields.keys()) - {
        engine.OTHER_ARGUMENTS,
        fields[engine.OTHER_ARGUMENTS],
    }
    others = {name: value for name, value in given.items() if name not in listed}
    own = {name: value for name, value in given.items() if name in listed}
    return own | {engine.OTHER_ARGUMENTS: others} if others else own


def fields_by_argument(tool: str, catalog: engine.Catalog) -> dict[str, str]:
    """A map from a tool's argument names to their fields, where the field sets its own naming."""
    names = (tool, catalog.aliases.get(tool, tool))
    return {
        how["as"]: name
        for action in catalog.actions.values()
        if action.spec.tool and action.spec.tool in names
        for name, how in naming_of(action, catalog).items()
    }


def arguments_of(rulebook: engine.Rulebook, intent: str) -> list[str]:
    """The arguments that a tool takes, under the tool's names for them."""
    read = rulebook.reads_for(intent).names
    return [spec.argument or name for name, spec in rulebook.catalog.user_fields.items() if name in read]


def of_other_tools(rulebook: engine.Rulebook, intent: str, given: Data) -> set[str]:
    """The given arguments that only another tool takes. None count for an intent that only replies."""
    own, catalog = rulebook.reads_for(intent), rulebook.catalog

    def is_an_argument(name: str) -> bool:
        source = catalog.fields[name].source if name in catalog.fields else "user"
        sent = source == "state" and any(name in action.spec.params for action in catalog.actions.values())
        return (source == "user" or sent) and name != "intent" and name in rulebook.reads_for(None).names

    unread = given.keys() - own.names if own.acts else ()
    return {name for name in unread if given[name] is not None and is_an_argument(name)}
