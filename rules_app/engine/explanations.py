"""Sentences that explain a decision without any field's value, and the badge of an action's level."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .compile.actions import Action
from .evaluate.decision import Decision
from .evaluate.evaluator import Evaluation
from .rulebook import Rulebook

_WAITS = {
    "confirmation": "the customer confirms",
    "approval": "staff approve",
    "approval by two people": "two of the staff approve",
}
_REPLIES = {
    "ACT_REFUSE": "the request is refused",
    "ACT_HANDOFF": "the customer is handed to staff",
    "ACT_RETURN": "its values are handed back",
}


@dataclass(frozen=True)
class Level:
    """A level's name and colour. The colour follows from what it requires, so every page agrees."""

    name: str
    tone: str


def level_tone(effect: bool, requires: object) -> str:
    return "level-none" if not effect else "level-guarded" if requires else "level-effect"


def level_of(action: Action) -> Level | None:
    return None if action.built_in else Level(action.spec.level, level_tone(action.effect, action.requires))


def explain(rulebook: Rulebook, evaluation: Evaluation, field_name: Callable[[str], str] = str) -> str:
    """`field_name` gives the words for a field that has no value."""
    decision = evaluation.decision
    rule = rulebook.rules_by_id.get(decision.rule)
    name = f", “{rule.spec.name}”," if rule and rule.spec.name else ""
    subject = f"Rule {rule.id}{name}" if rule else "The fallback"
    label = f"“{evaluation.action.label}”" if evaluation.action else ""
    if decision.reason == "no_match":
        return "No rule matches, so the fallback replies and nothing runs."
    if decision.reason == "precheck_failed":
        return f"{subject} matches, but a precheck of {label} fails, so nothing runs."
    if not decision.lacks_value:
        return f"{subject} matches: {_consequence(decision, label)}."
    cause = f"there is no value for {', '.join(map(field_name, decision.missing))}"
    if decision.reason == "state_unavailable":
        unread = {name for name, gap in evaluation.facts.gaps.items() if gap.unavailable}
        names = ", ".join(field_name(name) for name in decision.missing if name in unread)
        cause = f"live state could not be read{f' for {names}' if names else ''}"
    if decision.outcome == "ask":
        return f"{subject} has to wait, because {cause}. The customer is asked, and nothing runs."
    if decision.action:
        return f"{subject} has to wait, because {cause}. By its fallback, {_consequence(decision, label)}."
    return f"{subject} has to wait, because {cause}. Nothing runs."


def _consequence(decision: Decision, label: str) -> str:
    if decision.outcome == "hold":
        return f"{label} is held until {' and then '.join(_WAITS[name] for name in decision.demands)}"
    if decision.outcome == "execute":
        return f"{label} may run at once"
    return f"{_REPLIES.get(decision.action or '', 'a message is sent')}, and nothing runs"


def accepting(
    rulebook: Rulebook, values: Mapping[str, Any], masked: Mapping[str, Any]
) -> dict[str, list[str]]:
    """For each column whose value is masked, the ids of the rules whose cell matches the real value.

    A column that only value tables test has no ids.
    """
    of_tables = (name for table in rulebook.catalog.tables.values() for name in table.columns)
    return {
        name: [
            rule.id
            for rule in rulebook.rules
            if name in rule.cells and rule.cells[name].matches(values[name])
        ]
        for name in (*rulebook.columns_for(None), *of_tables)
        if name in values and masked.get(name) != values[name]
    }
