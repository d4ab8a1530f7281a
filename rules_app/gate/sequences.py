"""How far a sequence has come, in statuses and in words."""

from rules_app.models import Request

from .case import Case

Status = Request.Status

NOT_RUN = "not_run"


def statuses_of_steps(case: Case, status: str) -> list[str]:
    """`status` is the request's."""
    if not case.steps:
        return []
    tried = bool(case.executions) and case.executions[-1]["action"] == case.step.action
    current = {Status.GRANTED.value: "running", Status.UNKNOWN.value: "unknown"}.get(status, NOT_RUN)
    current = "failed" if status == Status.FAILED and tried else current
    statuses = ["succeeded"] * len(case.done) + [current] + [NOT_RUN] * len(case.steps)
    return statuses[: len(case.steps)]


def account_of(case: Case, status: str, why: str) -> str:
    """What was done and what was not, for a sequence that has stopped short."""
    left = [step["label"] for step in case.steps[len(case.done) :]]
    unsure = [f"Not known yet: {left.pop(0)}."] if status == Status.UNKNOWN else []
    undone = [f"Not done: {', '.join(left)}."] if left else []
    return " ".join(filter(None, [*case.done, *unsure, *undone, why]))


def stop_before_starting(case: Case) -> None:
    """Where the console could not send some step, it sends none: the first then fails, with the reason."""
    for step in case.steps if case.by_console else ():
        if fault := step["run"].get("fault") if step["run"] else f"{step['action']} has no `run`":
            case.run = {"fault": fault}
            return
