"""Comparing what two decisions make happen, in words that contain no customer's data."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rules_app import engine

from .bridge import Bridge

Result = Literal["same", "different", "unknown"]

_WORDS_ONLY = {
    "ACT_SEND_MESSAGE": "Sends a message",
    "ACT_REFUSE": "Refuses",
    "ACT_HANDOFF": "Hands off to staff",
    "ACT_RETURN": "Returns values",
}
_NOTHING_FIRES = {
    "no_match": "Gives the fallback reply",
    "precheck_failed": "Stops at a precheck",
    "state_unavailable": "Stops, as state cannot be read",
    "missing_value": "Stops for want of a value",
    "low_confidence": "Asks what the customer meant",
    "model_unavailable": "Stops, as no model answers",
    "handed_off": "Stands back for staff",
    "refused": "Refuses before the table",
    "invalid": "Rejects the call as invalid",
}


@dataclass(frozen=True)
class Behaviour:
    """What a decision makes happen. Two are equal if the same happens, whichever rules decided."""

    outcome: str
    action: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    requires: tuple[str, ...] = ()
    stopped_by: str = ""
    asks_for: tuple[str, ...] = ()
    rule: str | None = field(default=None, compare=False)
    label: str = field(default="", compare=False)
    effect: bool = field(default=False, compare=False)
    approvers: int = 1

    @classmethod
    def of(cls, decision: engine.Decision, catalog: engine.Catalog) -> "Behaviour":
        action = catalog.actions.get(decision.action or "")
        return cls(
            decision.outcome,
            action.name if action else None,
            decision.params,
            tuple(decision.requires),
            "" if action else decision.reason,
            _asked_for(decision, catalog),
            decision.rule,
            action.title if action else "",
            bool(action and action.effect),
            decision.approvers,
        )

    def across(self, bridge: Bridge) -> "Behaviour":
        """The same behaviour, in the other version's names."""
        return replace(
            self,
            action=bridge.actions.get(self.action or "", self.action),
            params=bridge.of_fields(self.params),
            asks_for=tuple(bridge.fields.get(name, name) for name in self.asks_for),
        )

    def __str__(self) -> str:
        if self == UNCHECKED:
            return "Goes through unchecked"
        if self.outcome == "hold":
            return f"Holds {self.label} for {' and '.join(engine.demands(self.requires, self.approvers))}"
        if self.outcome == "execute":
            return f"Runs {self.label} at once"
        if self.outcome == "ask" and self.stopped_by != "low_confidence":
            return f"Asks for {', '.join(self.asks_for) or 'a value'}"
        return _WORDS_ONLY.get(self.action or "") or _NOTHING_FIRES.get(self.stopped_by, "Does nothing")


# What happens to a call that is observed with no version.
UNCHECKED = Behaviour("execute")


def _asked_for(decision: engine.Decision, catalog: engine.Catalog) -> tuple[str, ...]:
    if decision.outcome != "ask":
        return ()
    by_fallback = [name for name in catalog.fields if f"ASK_{name.upper()}" == decision.action]
    return tuple(by_fallback or decision.missing)


@dataclass(frozen=True)
class Contrast:
    """What happened, and what another version would do. If that is unknown, `doubt` says why."""

    before: Behaviour | None
    after: Behaviour | None = None
    doubt: str = ""

    @property
    def result(self) -> Result:
        return "unknown" if self.after is None else "same" if self.before == self.after else "different"

    @property
    def loosens(self) -> bool:
        """Whether the other version has an effect that is new, or has fewer requirements."""
        before, after = self.before, self.after
        if not (before and after and after.effect) or before == UNCHECKED:
            return False
        fewer = after.approvers < before.approvers or not set(before.requires) <= set(after.requires)
        return before.action != after.action or fewer

    @property
    def note(self) -> str:
        """Any difference that the descriptions of the two behaviours do not show."""
        before, after = self.before, self.after
        if not (before and after):
            return self.doubt
        if (before.action, before.stopped_by, before.asks_for) != (
            after.action,
            after.stopped_by,
            after.asks_for,
        ):
            return ""
        names = [
            name for name in before.params | after.params if before.params.get(name) != after.params.get(name)
        ]
        if names == ["content"] and not after.effect:
            return "in other words"
        return f"with another value for {', '.join(sorted(names))}" if names else ""

    def __str__(self) -> str:
        if self.after is None:
            return self.doubt
        return f"{self.before} → {self.after}" + f", {self.note}" * bool(self.note)
