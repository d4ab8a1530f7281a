"""The caller reports what it ran. Every report is recorded, even one that cannot be accepted."""

from typing import Any
from uuid import UUID

from django.utils import timezone

from audit_app.models import Event
from rules_app import engine
from rules_app.storage import rulebook_of

from .answers import Answer, answer
from .states import TRANSITIONS, Conflict, Held, Status, holding


def report_execution(*, request_id: UUID, caller: str, status: str, result: Any) -> Answer:
    """A report after the grant has expired settles its unknown outcome."""
    result = engine.scrub(result)
    with holding(request_id) as held:
        case, conflict = held.case, _conflict(held, status)
        case.also_mask(case.mask.including(result))
        repeated = bool(case.executions) and case.executions[-1]["status"] == status
        if conflict is None and status != held.status:
            case.executions.append({"status": status, "result": result, "at": timezone.now().isoformat()})
            held.move(status, reply=_words(held, status, result))
        if conflict or not repeated:
            ours = {"reported": status, "caller": caller, "refused": conflict.code if conflict else None}
            held.log(Event.Kind.EXECUTION, ours, {"result": result})
    if conflict:
        raise conflict
    return answer(held.request, case)


def _conflict(held: Held, status: str) -> Conflict | None:
    if held.request.granted_at is None:
        return Conflict(
            "not_granted", f"This request was never granted; it is {held.status}. The report is on record."
        )
    if status != held.status and status not in TRANSITIONS.get(held.status, ()):
        return Conflict("already_settled", f"This request is already {held.status}. The report is on record.")
    return None


def _words(held: Held, status: str, result: Any) -> str | None:
    action = rulebook_of(held.request.version).catalog.actions[held.case.decision["action"]]
    template = action.say.get({Status.SUCCEEDED.value: "done", Status.FAILED.value: "failed"}.get(status, ""))
    values = held.case.facts | held.case.decision["params"] | {"result": result}
    return template.render(values) if template else None
