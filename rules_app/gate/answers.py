"""The API's answer about a request."""

from typing import Any

from rules_app.models import Request

from .arguments import as_arguments
from .case import Case, mask_of
from .states import Status

Answer = dict[str, Any]


def answer(request: Request, case: Case, *, grants: bool = False) -> Answer:
    """Describe a request. Only the one response that `grants` it says `granted`; others say `running`."""
    running = request.status == Status.CHECKING or (request.status == Status.GRANTED and not grants)
    params = case.instruction.arguments
    params = as_arguments(case.decision["params"], case.instruction.naming) if params is None else params
    whole: Answer = {
        "request_id": str(request.pk),
        "status": "running" if running else str(request.status),
        "decision": case.decision | {"tool": case.instruction.tool, "params": params},
        "executions": case.progress.executions,
        "reply": case.progress.reply,
        "expires_at": request.expires_at.isoformat() if request.expires_at else None,
    }
    if request.version_number:
        whole["version"] = request.version_number
    if grants and request.status == Status.GRANTED and not case.instruction.effect:
        whole["effect"] = False
    if case.instruction.observed:
        whole["observed"] = case.instruction.observed
    if case.instruction.identifies:
        whole |= {"identifies": True, "withheld": case.progress.withheld}
    if case.instruction.steps:
        statuses = case.statuses_of_steps(request.status)
        whole["steps"] = [
            {"action": step.action, "status": status}
            for step, status in zip(case.instruction.steps, statuses, strict=True)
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
    params = as_arguments(mask.by_name(case.decision["params"]), case.instruction.naming)
    if observed := case.instruction.observed:
        params = mask.by_name(whole["decision"]["params"])
        decision = observed["decision"] | {"params": mask.by_name(observed["decision"]["params"])}
        texts = {key: mask.apply(observed[key]) for key in observed.keys() & {"reply", "detail"}}
        whole["observed"] = observed | texts | {"decision": decision}
    return whole | {
        "decision": whole["decision"] | {"params": params},
        "executions": [run | {"result": mask.apply(run["result"])} for run in case.progress.executions],
        "reply": mask.apply(case.progress.reply),
    }
