"""Adds tools to a rulebook. Each gets an intent, fields, an action and a starter rule."""

import re
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from itertools import count
from typing import Any

from rules_app import engine

from .actions import Binding, Import
from .evidence import Need, Slot, needs_of, proposed, set_need, slots_of
from .fields import free_name, identifier, names_in, sent_by, shared_field
from .fingerprints import changes_in
from .lookups import add_lookup
from .tool import Data, Tool

STRICTEST = "irreversible"
MAX_ADDED = 200


@dataclass(frozen=True)
class Merged:
    rulebook: engine.Rulebook
    notes: list[str]
    added: list[str]


def action_for(tool: Tool, document: Data) -> str | None:
    """Returns the name of the action that runs a tool. If several do, it prefers an imported one."""
    found = [name for name, action in document["actions"].items() if action.get("tool") == tool.name]
    return max(found, key=lambda name: "imported" in document["actions"][name], default=None)


def needs_for(tool: Tool, document: Data) -> dict[Slot, tuple[str, Need]]:
    """The type of each slot of a tool, and what it needs: as its field has it, or else as proposed.

    An argument that does not come from the model has no slots.
    """
    sent = sent_by(document["actions"].get(action_for(tool, document) or "", {}), document)
    found: dict[Slot, tuple[str, Need]] = {}
    for argument in tool.arguments:
        field = document["fields"].get(sent.get(argument.name) or shared_field(argument, document))
        if field is None or field["from"] == "user":
            needs = needs_of(proposed(argument)) | (needs_of(field) if field else {})
            found |= {slot: (part["type"], needs[slot.path]) for slot, part in slots_of(argument).items()}
    return found


def merge(
    base: engine.Rulebook,
    tools: Sequence[Tool],
    levels: Mapping[str, str] | None = None,
    connection: str = "",
    needs: Mapping[Slot, Need] | None = None,
    lookups: Mapping[str, Any] | None = None,
) -> Merged:
    """Returns the base with the tools added or updated. Raises `engine.InvalidRulebook`.

    `levels` has the levels that the user chose for new tools, by tool name. `needs` has the evidence that
    they chose, in place of what `needs_for` gives. `lookups` names the tools that are to be lookups too,
    each with an example of its result or None.
    """
    merge_them = partial(_merge, base, tools, levels or {}, connection, needs or {}, lookups or {})
    try:
        return merge_them(check_each_change=False)
    except engine.InvalidRulebook:
        return merge_them(check_each_change=True)


def add_missing(base: engine.Rulebook, tools: Sequence[Tool], reads: Collection[str] = ()) -> Merged:
    """Adds the tools that the base lacks, with the safe choices. The others stay as they are.

    `reads` names those that a person has said only read.
    Raises `engine.InvalidValue` if there are too many, and `engine.InvalidRulebook`.
    """
    missing, notes = [], []
    for tool in tools:
        if tool.fault:
            notes.append(f"{tool.name}: Left out, since {tool.fault}.")
        elif (name := action_for(tool, base.document)) is None:
            missing.append(tool)
        elif "imported" in (action := base.document["actions"][name]) and (found := changes_in(tool, action)):
            notes.append(f"{tool.name}: Changed: {'; '.join(found)}. Import it in the console to update it.")
    if len(missing) > MAX_ADDED:
        raise engine.InvalidValue(f"{len(missing):,} tools are new; name up to {MAX_ADDED} at a time")
    if not missing:
        return Merged(base, notes, [])
    levels = {tool.name: level for tool in missing if (level := tool.first_level) in base.document["levels"]}
    harmless = (name for name, level in base.document["levels"].items() if not any(level.values()))
    levels |= dict.fromkeys(reads, next(harmless, ""))
    merged = merge(base, missing, levels)
    return Merged(merged.rulebook, notes + merged.notes, merged.added)


def _merge(
    base: engine.Rulebook,
    tools: Sequence[Tool],
    levels: Mapping[str, str],
    connection: str,
    needs: Mapping[Slot, Need],
    lookups: Mapping[str, Any],
    *,
    check_each_change: bool,
) -> Merged:
    document = deepcopy(base.document)
    notes: list[str] = []
    known = {tool.name: action_for(tool, document) for tool in tools}
    batch = Import(document, {name: tool for tool in tools if (name := known[tool.name])}, check_each_change)
    # With no intents declared, any text is accepted. Declaring one ends that, so declare those in use too.
    document.setdefault("intents", {name: {} for name in base.intent_names})
    for tool in tools:
        tool_notes = []
        if (name := known[tool.name]) is None:
            name = _add_action(tool, document, levels.get(tool.name, ""))
            tool_notes += _add_intent_and_rule(tool, name, document, base)
            tool_notes += ["It hands off: once it is granted, staff have the conversation."] * tool.hands_off
        elif not (changes := changes_in(tool, document["actions"][name])):
            tool_notes.append("Unchanged.")
        elif "imported" in document["actions"][name]:
            tool_notes.append(f"Changed: {'; '.join(changes)}.")
        binding = Binding(tool, name, batch)
        binding.update(connection)
        _set_needs(tool, binding.sent, document, needs)
        tool_notes += binding.notes + (tool.all_notes if binding.before != binding.after else [])
        notes += (f"{tool.name}: {note}" for note in tool_notes)
    # These come last, so that no lookup or field of a result takes the name of a tool's argument.
    for tool in (tool for tool in tools if tool.name in lookups):
        action = document["actions"][action_for(tool, document)]
        notes += (f"{tool.name}: {note}" for note in add_lookup(tool, action, document, lookups[tool.name]))
    return Merged(engine.build(document), notes, [tool for tool, action in known.items() if action is None])


def _set_needs(tool: Tool, sent: Mapping[str, str], document: Data, needs: Mapping[Slot, Need]) -> None:
    for slot in (slot for argument in tool.arguments for slot in slots_of(argument) if slot in needs):
        field = document["fields"].get(sent.get(slot.argument))
        if field and field["from"] == "user" and slot.path in needs_of(field):
            set_need(field, slot.path, needs[slot])


def _add_action(tool: Tool, document: Data, level: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", tool.name)
    taken = names_in(document["actions"]) | engine.BUILT_IN_ACTIONS.keys()
    name = free_name(f"ACT_{identifier(words).upper() or 'TOOL'}", taken)
    document["actions"][name] = {
        "name": tool.title or re.sub(r"[_.\-]+", " ", words).strip().capitalize(),
        "description": tool.description,
        "level": level or _strictest(document["levels"]),
        "tool": tool.name,
        "free_reads": True,
        "hands_off": tool.hands_off,
    }
    return name


def _strictest(levels: Data) -> str:
    """Returns an irreversible level, adding one if the level of that name has no safeguards."""
    for number in count(1):
        name = STRICTEST if number == 1 else f"{STRICTEST}_{number}"
        level = levels.setdefault(name, deepcopy(engine.DEFAULT_LEVELS[STRICTEST]))
        if level["effect"] and level.get("requires"):
            break
    return name


def _add_intent_and_rule(tool: Tool, action: str, document: Data, base: engine.Rulebook) -> list[str]:
    """Adds a tool's intent and starter rule, and returns any notes.

    The rule goes after every rule that could stop the call, but before one that matches everything.
    """
    intent, rules = base.catalog.aliases.get(tool.name, tool.name), document["rules"]
    aliases = {}
    if len(intent) > engine.MAX_NAME_LENGTH:
        aliases = {"aliases": [intent]}
        intent = f"{intent[:60]}_{sha256(intent.encode()).hexdigest()[:6]}"
    document["intents"].setdefault(intent, {"description": tool.description, **aliases})
    if intent in base.intent_names:
        return [f"Its intent already has rules, so none was added. Use {action} in one."]
    ids = {rule["id"] for rule in rules}
    rule = {
        "id": next(f"R{number}" for number in count(len(rules) + 1) if f"R{number}" not in ids),
        "name": document["actions"][action]["name"],
        "when": {"intent": intent},
        "action": action,
    }
    catch_alls = (
        place for place, other in enumerate(rules) if not other.get("when") and not other.get("disabled")
    )
    rules.insert(next(catch_alls, len(rules)), rule)
    return []
