"""What the model is told at each step."""

from typing import Any

from rules_app import engine
from rules_app.gate.states import Status
from rules_app.integrations.connections.built_in import without_page
from rules_app.models import Run

from .journal import DROPPED, Action, Data, Step, Task

MAX_RESULT = 30_000

_VALUES = (
    "An argument must fit its type, and stand in the goal or a result. "
    "What is no argument of the tool, you cannot give."
)


def briefing(run: Run, task: Task, steps: list[Step]) -> Data:
    return {
        "goal": task.goal,
        "steps_left": run.max_steps - len(steps),
        "past_steps": [_step(step) for step in steps],
    }


def _step(step: Step) -> Data:
    if step.failure:
        return {"problem": "Your answer could not be used."}
    return {"goal": step.next_goal, "actions": [_action(action) for action in step.actions]}


def _action(action: Action) -> Data:
    entry: Data = {"name": action.name, "arguments": action.arguments}
    if action.status == DROPPED:
        return entry | {"outcome": "dropped, as an earlier action of its step did not succeed"}
    if action.worked:
        result = action.decision["params"] if action.returned else without_page(action.result)
        return entry | {"outcome": "done", "result": action.reply if result is None else _clipped(result)}
    problem = action.result.get("problem") if isinstance(action.result, dict) else None
    why = _clipped(problem) if problem else action.note or action.reply
    if missing := action.decision.get("missing"):
        why = f"{why} No value could be taken for {', '.join(missing)}. {_VALUES}"
    refused = action.status in (Status.REPLIED, Status.ASKED)
    return entry | {"outcome": "refused" if refused else action.status, "why": why}


def _clipped(result: Any) -> Any:
    text = engine.dump_json(result)
    return result if len(text) <= MAX_RESULT else f"{text[:MAX_RESULT]}… (cut short)"
