"""What a rule does when it fires: comparing it, describing it, and judging whether a change loosens it."""

from collections.abc import Hashable

from ..compile.display import readable
from ..compile.rules import Instruction, Rule
from ..compile.templates import labelled_placeholders
from ..parse.values import comparable
from .phrases import action_title, shorten, show

_STOPPING = ("ACT_REFUSE", "ACT_SEND_MESSAGE", "ACT_HANDOFF")
_VERBS = {
    "ACT_REFUSE": ("refuses", "refused"),
    "ACT_SEND_MESSAGE": ("says", "said"),
    "ACT_HANDOFF": ("hands off to staff", "handed off to staff"),
    "ACT_RETURN": ("returns", "returned"),
}


def behaviour(instruction: Instruction) -> Hashable:
    """A key that is equal for instructions that do the same, even in different rulebooks."""
    action, constants = instruction.action, instruction.constants
    sent = frozenset(action.spec.params).difference(constants)
    names = tuple(part.name for part in action.parts)
    return names, sent, comparable(dict(constants)), tuple(instruction.demands), instruction.stage


def waiting_behaviour(rule: Rule) -> Hashable:
    """A key for what the rule does when it lacks a value."""
    return rule.asks, behaviour(rule.otherwise) if rule.otherwise else None


def stops(instruction: Instruction) -> bool:
    """Whether it refuses, sends a message or hands off."""
    return instruction.action.name in _STOPPING


def only_replies(instruction: Instruction) -> bool:
    return stops(instruction) and instruction.action.name != "ACT_HANDOFF"


def does(instruction: Instruction, *, past: bool = False) -> str:
    """A phrase such as "runs “Refund an order” after confirmation"."""
    name, constants = instruction.action.name, dict(instruction.constants)
    words = ""
    if stops(instruction) and instruction.content:
        words = f" “{shorten(labelled_placeholders(constants.pop('content'), readable))}”"
    values = shorten(", ".join(f"{key} {show(value)}" for key, value in constants.items()))
    phrase = _VERBS.get(name, ("runs", "ran"))[past] + {
        "ACT_REFUSE": words and f" with{words}",
        "ACT_SEND_MESSAGE": words or " nothing",
        "ACT_HANDOFF": words and f" with{words}",
        "ACT_RETURN": "",
    }.get(name, f" {action_title(instruction.action)}")
    if steps := instruction.action.steps:
        phrase += f" ({', then '.join(map(action_title, steps))})"
    if values:
        phrase += f" {values}" if name == "ACT_RETURN" else f" ({values})"
    if instruction.requires:
        phrase += f" after {' and '.join(instruction.demands)}"
    elif instruction.action.effect:
        phrase += " at once"
    sets = "set" if past else "sets"
    return f"{phrase} and {sets} the stage to {instruction.stage}" if instruction.stage else phrase


def loosens(before: Instruction | None, after: Instruction | None) -> bool:
    """Whether an action can now run that could not, or with fewer safeguards. None means an invalid input."""
    if after is None or after.action.built_in:
        return False
    if before is None or before.action.built_in:
        return True
    if (before.action.name, before.action.spec.steps) != (after.action.name, after.action.spec.steps):
        return after.action.effect
    # We cannot tell whether a voucher of 10 or of 100 is safer, so changed constants count as a new effect.
    altered = comparable(dict(before.constants)) != comparable(dict(after.constants))
    fewer = after.approvers < before.approvers or not set(before.requires) <= set(after.requires)
    return (altered and after.action.effect) or fewer
