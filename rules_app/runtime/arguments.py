"""A tool's own names for its arguments. Inside the gate and on the record, values go by field names."""

from typing import Any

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
