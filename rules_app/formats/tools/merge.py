"""Adding tools to a rulebook: for each, an intent, its fields, an action and a rule to start from."""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import count

from rules_app import engine

from .actions import Binding, Import
from .fields import free_name, identifier, names_in
from .fingerprints import changes_in
from .tool import Data, Tool

STRICTEST = "irreversible"


@dataclass(frozen=True)
class Merged:
    rulebook: engine.Rulebook
    notes: list[str]


def action_for(tool: Tool, document: Data) -> str | None:
    """The action that runs a tool. Of several, the one that was imported."""
    found = [name for name, action in document["actions"].items() if action.get("tool") == tool.name]
    return max(found, key=lambda name: "imported" in document["actions"][name], default=None)


def merge(
    base: engine.Rulebook,
    tools: Sequence[Tool],
    levels: Mapping[str, str] | None = None,
    connection: str = "",
) -> Merged:
    """`levels` are those that a person chose for new tools. Raises `engine.InvalidRulebook`."""
    try:
        return _merge(base, tools, levels or {}, connection, is_careful=False)
    except engine.InvalidRulebook:
        return _merge(base, tools, levels or {}, connection, is_careful=True)


def _merge(
    base: engine.Rulebook,
    tools: Sequence[Tool],
    levels: Mapping[str, str],
    connection: str,
    *,
    is_careful: bool,
) -> Merged:
    document = deepcopy(base.document)
    notes: list[str] = []
    known = {tool.name: action_for(tool, document) for tool in tools}
    whole = Import(document, {name: tool for tool in tools if (name := known[tool.name])}, is_careful)
    # With no intents declared, any text is one. The first closes the list, so those in use join it.
    document.setdefault("intents", {name: {} for name in base.intent_names})
    for tool in tools:
        own = []
        if (name := known[tool.name]) is None:
            name = _add_action(tool, document, levels.get(tool.name, ""))
            own += _add_intent_and_rule(tool, name, document, base)
        elif not (changes := changes_in(tool, document["actions"][name])):
            own.append("Unchanged.")
        elif "imported" in document["actions"][name]:
            own.append(f"Changed: {'; '.join(changes)}.")
        binding = Binding(tool, name, whole)
        binding.update(connection)
        own += binding.notes + (tool.all_notes if binding.before != binding.after else [])
        notes += (f"{tool.name}: {note}" for note in own)
    return Merged(engine.build(document), notes)


def _add_action(tool: Tool, document: Data, level: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", tool.name)
    taken = names_in(document["actions"]) | engine.BUILT_IN_ACTIONS.keys()
    name = free_name(f"ACT_{identifier(words).upper() or 'TOOL'}", taken)
    document["actions"][name] = {
        "name": tool.title or re.sub(r"[_.\-]+", " ", words).strip().capitalize(),
        "description": tool.description,
        "level": level or _strictest(document["levels"]),
        "tool": tool.name,
    }
    return name


def _strictest(levels: Data) -> str:
    """A level of that name that holds nothing back will not do."""
    for number in count(1):
        name = STRICTEST if number == 1 else f"{STRICTEST}_{number}"
        level = levels.setdefault(name, deepcopy(engine.DEFAULT_LEVELS[STRICTEST]))
        if level["effect"] and level.get("requires"):
            break
    return name


def _add_intent_and_rule(tool: Tool, action: str, document: Data, base: engine.Rulebook) -> list[str]:
    """The rule goes after all that could stop the call, but before one that catches everything."""
    intent, rules = base.catalog.aliases.get(tool.name, tool.name), document["rules"]
    document["intents"].setdefault(intent, {"description": tool.description})
    if intent in base.intent_names:
        return [f"Its intent already has rules, so none was added. Use {action} in one."]
    ids = {rule["id"] for rule in rules}
    rule = {
        "id": next(f"R{number}" for number in count(len(rules) + 1) if f"R{number}" not in ids),
        "name": document["actions"][action]["name"],
        "when": {"intent": intent},
        "action": action,
    }
    catching = (place for place, one in enumerate(rules) if not one.get("when") and not one.get("disabled"))
    rules.insert(next(catching, len(rules)), rule)
    return []
