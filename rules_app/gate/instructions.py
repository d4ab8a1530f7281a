"""What a decision says to run, and whether a later decision still says the same."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rules_app import engine

from .arguments import naming_of

Data = dict[str, Any]

UNREAD = "state could not be read"


@dataclass(frozen=True)
class SequenceStep:
    """One action with its values. An action that is not a sequence counts as a single step.

    Its `label` is only wording, so another one does not make it another step.
    """

    action: str
    label: str = field(compare=False)
    params: Data
    shown: Data
    tool: str | None
    run: Data | None
    effect: bool
    idempotent: bool
    naming: Data = field(default_factory=dict)


@dataclass(frozen=True)
class Instruction:
    """A decision, with everything needed to run its action. This is what a customer or approver agrees to.

    `tool` is what a caller runs, and `run` is where the console sends the action if `by_console`.
    `naming` maps fields to the tool's argument names. `shown` has the values that a confirmation shows
    but does not send. `locks` is as `keys.locks_for` returns it.

    While the agent observes, `observed` is what enforcing would have answered, and `arguments` are those
    that the call was let through with.
    """

    decision: Data
    tool: str | None = None
    run: Data | None = None
    naming: Data = field(default_factory=dict)
    shown: Data = field(default_factory=dict)
    steps: tuple[SequenceStep, ...] = ()
    effect: bool = False
    idempotent: bool = False
    by_console: bool = False
    locks: Mapping[str, bool] = field(default_factory=dict)
    identifies: bool = False
    labels: Data = field(default_factory=dict)  # Of its values, as `engine.labels_of` gives them.
    observed: Data | None = None
    arguments: Data | None = None

    @classmethod
    def of(cls, evaluation: engine.Evaluation) -> "Instruction":
        decision = {key: value for key, value in evaluation.decision.to_data().items() if key != "trace"}
        if (action := action_of(evaluation)) is None:
            return cls(decision)
        return cls(
            decision,
            action.spec.tool or None,
            _target(action, evaluation),
            naming_of(action, evaluation.facts.catalog),
            evaluation.shown,
            tuple(map(_step_of, evaluation.steps)),
            action.effect,
            action.spec.idempotent,
            identifies=action.identifies is not None,
        )

    def step(self, number: int) -> SequenceStep:
        """A sequence's step, counted from 1, or the whole action if it is not a sequence."""
        if self.steps:
            # A sequence has a `run` of its own only to hold a fault that stops it from starting.
            return replace(self.steps[number - 1], run=self.run) if self.run else self.steps[number - 1]
        action, params = self.decision["action"], self.decision["params"]
        return SequenceStep(
            action, "", params, self.shown, self.tool, self.run, self.effect, self.idempotent, self.naming
        )

    def for_step(self, number: int) -> "Instruction":
        """The instruction for one step of a sequence, as if it were an action by itself."""
        step = self.step(number)
        decision = self.decision | {"action": step.action, "params": step.params}
        return Instruction(decision, step.tool, step.run, step.naming, step.shown)

    def objection(self, evaluation: engine.Evaluation) -> str:
        """Why this may no longer run, given a new evaluation of the same call. Empty if it may."""
        evaluation = evaluation.worded_as(self.decision["params"])
        now, decision, before = Instruction.of(evaluation), evaluation.decision, self.decision
        differences = {
            "its action is paused": decision.reason == "paused",
            UNREAD: decision.reason == "state_unavailable",
            "a precheck failed": decision.reason == "precheck_failed",
            "the table now decides otherwise": not action_of(evaluation)
            or decision.action != before["action"],
            "its parameters have changed": decision.params != before["params"],
            "its arguments have other names": now.naming != self.naming,
            "a value that was shown has changed": now.shown != self.shown,
            "the action now goes elsewhere": not now.steps and (now.tool, now.run) != (self.tool, self.run),
            "its steps have changed": now.steps != self.steps,
            "it has a new requirement": not set(decision.requires) <= set(before["requires"]),
            "it now needs more approvers": decision.approvers > before.get("approvers", 1),
        }
        return next((why for why, differs in differences.items() if differs), "")


def action_of(evaluation: engine.Evaluation) -> engine.Action | None:
    """The action that is to be held or run. None if the decision only replies or asks."""
    return evaluation.action if evaluation.decision.outcome in ("execute", "hold") else None


def _step_of(evaluation: engine.Evaluation) -> SequenceStep:
    assert evaluation.action is not None
    return replace(Instruction.of(evaluation).step(1), label=evaluation.action.label)


def _target(action: engine.Action, evaluation: engine.Evaluation) -> Data | None:
    """Where the console sends an action. If the values do not fit its path, `fault` says why."""
    run = action.spec.run
    named = {"naming": naming} if (naming := naming_of(action, evaluation.facts.catalog)) else {}
    if run is None or run.python:
        return {"python": run.python, **named} if run else None
    ((method, source),) = run.paths.items()
    template = evaluation.facts.catalog.scope.path(source)
    target = {"connection": run.connection, "method": method, **named}
    try:
        path = template.render(evaluation.facts.values | evaluation.decision.params)
    except engine.InvalidValue as error:
        return target | {"fault": str(error)}
    return {**target, "path": path, "in_path": list(template.reads)}
