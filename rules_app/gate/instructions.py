"""What a decision tells someone to do, whether it still stands, and the words for what came of it."""

from typing import Any

from rules_app import engine

from .arguments import naming_of
from .case import Case, SequenceStep
from .states import REPLIES, Status

Data = dict[str, Any]


def action_of(evaluation: engine.Evaluation) -> engine.Action | None:
    """The declared action that fired, if one did."""
    return evaluation.action if evaluation.decision.outcome in ("execute", "hold") else None


def instruction_of(evaluation: engine.Evaluation) -> Data:
    """The `decision`, its `tool`, where the console would `run` it, and the values that are only `shown`."""
    action = action_of(evaluation)
    return {
        "decision": {key: value for key, value in evaluation.decision.to_data().items() if key != "trace"},
        "tool": (action.spec.tool or None) if action else None,
        "run": _target(action, evaluation) if action else None,
        "naming": naming_of(action, evaluation.facts.catalog) if action else {},
        "shown": evaluation.shown if action else {},
        "steps": [vars(step_of(step)) for step in evaluation.steps],
    }


def step_of(evaluation: engine.Evaluation) -> SequenceStep:
    action = evaluation.action
    assert action is not None
    spec, params, target = action.spec, evaluation.decision.params, _target(action, evaluation)
    return SequenceStep(
        action.name,
        action.label,
        params,
        evaluation.shown,
        spec.tool or None,
        target,
        action.effect,
        spec.idempotent,
        naming_of(action, evaluation.facts.catalog),
    )


def objection_to_step(case: Case, evaluation: engine.Evaluation) -> str:
    """As `objection_to`, for the next step of a sequence that has begun."""
    step = case.step
    decision = case.decision | {"action": step.action, "params": step.params}
    return objection_to(vars(step) | {"decision": decision, "steps": []}, evaluation)


def objection_to(stored: Data, evaluation: engine.Evaluation) -> str:
    """How a new decision differs from a stored instruction, or nothing if that may still run."""
    now = instruction_of(evaluation)
    decision, before = evaluation.decision, stored["decision"]
    differences = {
        "its action is paused": decision.reason == "paused",
        "state could not be read": decision.reason == "state_unavailable",
        "a precheck failed": decision.reason == "precheck_failed",
        "the table now decides otherwise": not action_of(evaluation) or decision.action != before["action"],
        "its parameters have changed": decision.params != before["params"],
        "its arguments have other names": now["naming"] != stored.get("naming", {}),
        "a value that was shown has changed": now["shown"] != stored["shown"],
        "the action now goes elsewhere": not now["steps"]
        and (now["tool"], now["run"]) != (stored["tool"], stored["run"]),
        "its steps have changed": now["steps"] != stored["steps"],
        "it has a new requirement": not set(decision.requires) <= set(before["requires"]),
        "it now needs more approvers": decision.approvers > before.get("approvers", 1),
    }
    return next((why for why, differs in differences.items() if differs), "")


def words_when_stale(evaluation: engine.Evaluation) -> str:
    explains = evaluation.decision.reason in ("refused", "precheck_failed", "state_unavailable", "paused")
    return evaluation.reply if explains else REPLIES[Status.STALE]


def words_for(action: engine.Action, status: str, values: Data, result: Any) -> str:
    """With no template, a read says its result, since that is what was asked for."""
    key = {Status.SUCCEEDED.value: "done", Status.FAILED.value: "failed"}.get(status, "")
    if key in action.say:
        return action.say[key].render(values | {"result": result})
    if key == "done" and action.steps:
        return " ".join(words_for_step(step, values, result) for step in action.steps)
    if key == "done" and not action.effect and result is not None:
        return engine.show_value(result)[:2000]
    return REPLIES[status]


def words_for_step(step: engine.Action, values: Data, result: Any) -> str:
    """For a step of a sequence that has succeeded."""
    return words_for(step, Status.SUCCEEDED, values, result) if "done" in step.say else f"Done: {step.label}."


def _target(action: engine.Action, evaluation: engine.Evaluation) -> Data | None:
    """`fault` stands in for a path that the values cannot be put into."""
    run = action.spec.run
    named = {"naming": naming} if (naming := naming_of(action, evaluation.facts.catalog)) else {}
    if run is None or run.python:
        return {"python": run.python, **named} if run else None
    ((method, source),) = run.paths.items()
    template, target = (
        evaluation.facts.catalog.scope.path(source),
        {"connection": run.connection, "method": method, **named},
    )
    try:
        path = template.render(evaluation.facts.values | evaluation.decision.params)
    except engine.InvalidValue as error:
        return target | {"fault": str(error)}
    return {**target, "path": path, "in_path": list(template.reads)}
