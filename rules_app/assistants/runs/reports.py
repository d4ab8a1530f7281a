"""The current state of a run, for its page and the API."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from audit_app.recording.masks import Mask
from audit_app.recording.personal import personal_values
from rules_app import engine, language
from rules_app.gate.run_state import WAITING
from rules_app.gate.sensitive import mask_for
from rules_app.models import Run

from .coverage import coverage_of
from .journal import Action, Data, Step, Task, actions_in, mask_of, steps_of, steps_of_each
from .lifecycle import USAGE
from .limits import LIMITS


@dataclass(frozen=True)
class Report:
    """`shown` is masked. `waiting` and `task` are not."""

    run: Run
    task: Task
    waiting: Action | None
    shown: Data
    rulebook: engine.Rulebook

    @property
    def held(self) -> Data | None:
        """The action that waits, as it is shown."""
        actions = (action for step in self.shown["steps"] for action in step["actions"])
        return next((action for action in actions if action["status"] in WAITING), None)

    @property
    def status(self) -> str:
        return "ended" if self.run.ended_at else "waiting" if self.waiting else "running"

    def answer(self) -> Data:
        """The API's response. The confirmation question and the result are unmasked, to be passed on."""
        run, waiting = self.run, self.waiting
        return {
            "run_id": str(run.pk),
            "status": self.status,
            "ending": run.ending or None,
            "detail": self.shown["why"],
            "waiting": waiting and {key: getattr(waiting, key) for key in ("request_id", "status", "reply")},
            "result": self.task.result,
            "limits": {name: getattr(run, name) for name in LIMITS},
            "usage": {"steps": run.steps_taken, "seconds": round(run.seconds, 3)}
            | {name: getattr(run, name) for name in USAGE},
            "steps": [_brief(step) for step in self.shown["steps"]],
            "read": self.shown["read"],
            "unread": self.shown["unread"],
        }


def report_on(run: Run) -> Report:
    task, steps = Task.of(run), steps_of(run)
    rulebook, actions = task.rulebook(run), actions_in(steps)
    mask = _mask(rulebook.catalog, task, steps)
    coverage = {
        key: [entry | {"arguments": mask.by_name(entry["arguments"])} for entry in entries]
        for key, entries in asdict(coverage_of(rulebook, actions)).items()
    }
    shown = coverage | {
        "goal": mask.apply(task.goal),
        "why": mask.apply(task.why),
        "context": mask.by_name(task.context),
        "result": mask.apply(task.result),
        "steps": [_masked(step, mask) for step in steps],
    }
    waiting = next((action for action in actions if action.status in WAITING), None)
    return Report(run, task, waiting, shown, rulebook)


def goals_of(runs: Sequence[Run]) -> list[str]:
    """The runs' goals, each masked as it is on the run's own page."""
    tasks = zip(runs, map(Task.of, runs), steps_of_each(runs), strict=True)
    return [_mask(task.rulebook(run).catalog, task, steps).apply(task.goal) for run, task, steps in tasks]


def _mask(catalog: engine.Catalog, task: Task, steps: list[Step]) -> Mask:
    own = mask_for(catalog, task.context, *(action.arguments for action in actions_in(steps)))
    texts = [task.goal, task.why, task.context, task.result, [asdict(step) for step in steps]]
    found = [*language.sensitive_matches(catalog, task.goal), *personal_values(texts)]
    return Mask.joined(mask_of(steps), own, Mask(values=found))


def _masked(step: Step, mask: Mask) -> Data:
    return {
        "number": step.number,
        "plan": {key: mask.apply(text) for key, text in step.plan.items()},
        "last_step": step.last_step,
        "next_goal": mask.apply(step.next_goal),
        "failure": mask.apply(step.failure),
        "tokens": sum(one[key] for one in step.attempts for key in USAGE[:3]),
        "actions": [] if step.failure else [_masked_action(action, step, mask) for action in step.actions],
    }


def _masked_action(action: Action, step: Step, mask: Mask) -> Data:
    return {
        "request_id": action.request_id if action.decision else None,
        "name": mask.apply(action.name),
        "arguments": mask.by_name(action.arguments),
        "described": mask.by_name(_described(action.arguments, step.page)),
        "status": action.status or "proposed",
        **{key: action.decision.get(key) for key in ("rule", "reason", "missing")},
        "worked": action.worked,
        **{key: mask.apply(getattr(action, key)) for key in ("reply", "note", "result")},
    }


def _described(arguments: Data, page: Data | None) -> Data:
    """The arguments, with an element's words on the page that the model saw in place of its number."""
    for one in (page or {}).get("elements", ()):
        if one["element"] == arguments.get("element"):
            return arguments | {"element": f"“{one['label']}”" if one.get("label") else "one with no label"}
    return arguments


def _brief(step: Data) -> Data:
    keys = ("request_id", "name", "arguments", "status", "reason")
    actions = [{key: action[key] for key in keys} for action in step["actions"]]
    return {key: step[key] for key in ("number", "plan", "last_step", "next_goal")} | {"actions": actions}
