"""What the API says of a request."""

from typing import Any

from rules_app.models import Request

from .arguments import as_arguments
from .case import Case
from .sensitive import mask_of
from .sequences import statuses_of_steps
from .states import Status

Answer = dict[str, Any]


def answer(request: Request, case: Case, *, grants: bool = False) -> Answer:
    """Only the response that `grants` says `granted`. To everyone else the action is running."""
    running = request.status == Status.CHECKING or (request.status == Status.GRANTED and not grants)
    params = as_arguments(case.decision["params"], case.naming)
    whole: Answer = {
        "request_id": str(request.pk),
        "status": "running" if running else str(request.status),
        "decision": case.decision | {"tool": case.tool, "params": params},
        "executions": case.executions,
        "reply": case.reply,
        "expires_at": request.expires_at.isoformat() if request.expires_at else None,
    }
    if case.steps:
        statuses = statuses_of_steps(case, request.status)
        whole["steps"] = [
            {"action": s["action"], "status": now} for s, now in zip(case.steps, statuses, strict=True)
        ]
        if grants and request.status == Status.GRANTED:
            granted = {
                "tool": case.step.tool,
                "params": as_arguments(case.step.params, case.step.naming),
                "step": case.step_number,
            }
            whole["decision"] = case.decision | granted
    return whole


def masked_answer(request: Request, case: Case) -> Answer:
    """The request as the record has it, with sensitive values masked."""
    whole = answer(request, case)
    mask = mask_of(request, case)
    return whole | {
        "decision": whole["decision"]
        | {"params": as_arguments(mask.by_name(case.decision["params"]), case.naming)},
        "executions": [run | {"result": mask.apply(run["result"])} for run in case.executions],
        "reply": mask.apply(case.reply),
    }
