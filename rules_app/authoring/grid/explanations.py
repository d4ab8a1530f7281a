"""Decisions and levels in plain words. No sentence here holds a field's value."""

from dataclasses import dataclass

from rules_app import engine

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
    """A level's colour follows from what it demands, so it is the same on every page."""

    name: str
    tone: str


def level_tone(effect: bool, requires: object) -> str:
    return "level-none" if not effect else "level-guarded" if requires else "level-effect"


def level_of(action: engine.Action) -> Level | None:
    return None if action.built_in else Level(action.spec.level, level_tone(action.effect, action.requires))


def tone_of(outcome: str, reason: str) -> str:
    """The colour of an outcome."""
    stopped = {
        "refused": "refused",
        "precheck_failed": "refused",
        "state_unavailable": "unavailable",
        "paused": "refused",
    }
    return stopped.get(reason) or ("fallback" if reason == "no_match" else outcome)


def explain(rulebook: engine.Rulebook, evaluation: engine.Evaluation) -> str:
    decision = evaluation.decision
    rule = rulebook.rules_by_id.get(decision.rule)
    who = f"Rule {rule.id}" + (f", “{rule.spec.name}”," if rule.spec.name else "") if rule else "The fallback"
    label = f"“{evaluation.action.label}”" if evaluation.action else ""
    if decision.reason == "no_match":
        return "No rule matches, so the fallback replies and nothing runs."
    if decision.reason == "precheck_failed":
        return f"{who} matches, but a precheck of {label} fails, so nothing runs."
    if decision.reason not in ("missing_value", "state_unavailable"):
        return f"{who} matches: {_consequence(decision, label)}."
    names = ", ".join(decision.missing)
    lack = f"there is no value for {names}"
    if decision.reason == "state_unavailable":
        lack = f"live state could not be read{f' for {names}' if names else ''}"
    if decision.outcome == "ask":
        return f"{who} has to wait, because {lack}. The customer is asked, and nothing runs."
    if decision.action:
        return f"{who} has to wait, because {lack}. By its fallback, {_consequence(decision, label)}."
    return f"{who} has to wait, because {lack}. Nothing runs."


def _consequence(decision: engine.Decision, label: str) -> str:
    if decision.outcome == "hold":
        return f"{label} is held until {' and then '.join(_WAITS[name] for name in decision.demands)}"
    if decision.outcome == "execute":
        return f"{label} may run at once"
    return f"{_REPLIES.get(decision.action or '', 'a message is sent')}, and nothing runs"
