"""Facts that the rules need from the customer, and that a tool does not take.

A tool takes its action's `params`. Any other `user` field that its call reads is added to the schema that
the model sees.
"""

from dataclasses import replace
from typing import Any

from rules_app import engine
from rules_app.language.llm.schema import Schema, value_schema

from .observation import actions_behind
from .plan import Plan

_ONLY_IF_TOLD = "Give it only as the customer stated it. Never guess it."


def added_to(rulebook: engine.Rulebook, tool: str) -> dict[str, engine.FieldSpec]:
    """The fields to add to a tool, by the name under which a model gives them."""
    catalog = rulebook.catalog
    intent = catalog.aliases.get(tool, tool)
    if not (actions := actions_behind(rulebook, tool)):
        return {}  # Nothing says what this tool takes.
    taken = {name for action in actions for name in action.spec.params}
    taken |= {catalog.fields[name].argument for name in taken}
    read = rulebook.reads_for(intent).names - taken
    return {name: spec for name, spec in catalog.user_fields.items() if name in read}


def schemas_by_tool(rulebook: engine.Rulebook) -> dict[str, dict[str, Schema]]:
    """The JSON Schema of each added argument, for each tool that has any."""
    catalog = rulebook.catalog
    tools = {*catalog.aliases, *(action.spec.tool for action in catalog.declared_actions.values())} - {""}
    added = {tool: added_to(rulebook, tool) for tool in sorted(tools)}
    return {
        tool: {name: _schema(spec) for name, spec in fields.items()}
        for tool, fields in added.items()
        if fields
    }


def marking_added(observed: Plan, rulebook: engine.Rulebook) -> Plan:
    """An observed call keeps its arguments, so its decision says which ones the tool must not get."""
    instruction = observed.instruction
    added = [
        name for name in added_to(rulebook, instruction.tool or "") if name in (instruction.arguments or ())
    ]
    decision = instruction.decision | {"added": added}
    return replace(observed, instruction=replace(instruction, decision=decision)) if added else observed


def _schema(spec: engine.FieldSpec) -> Schema:
    is_open = spec.type == "object" and not spec.properties
    schema: dict[str, Any] = {"type": "object"} if is_open else value_schema(spec)
    about = spec.description or engine.in_language(spec.ask, "en")[1]
    form = "Write it as YYYY-MM-DD." if spec.type == "date" else ""
    return schema | {"description": " ".join(filter(None, [about, form, _ONLY_IF_TOLD]))}
