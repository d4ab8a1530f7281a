"""What came of an action, on the word of its caller or of a person. Every report is recorded."""

from typing import Any
from uuid import UUID

from django.utils import timezone

from audit_app.models import Event
from rules_app import engine
from rules_app.errors import Refused

from .answers import Answer, answer
from .instructions import words_for
from .states import TRANSITIONS, Conflict, Held, Status, holding


def report_execution(*, request_id: UUID, caller: str, status: str, result: Any) -> Answer:
    """A report after the grant has expired settles its unknown outcome."""
    result = engine.scrub(result)
    with holding(request_id) as held:
        case, conflict = held.case, _conflict(held, status)
        case.also_mask(case.mask.including(result))
        repeated = bool(case.executions) and case.executions[-1]["status"] == status
        if conflict is None:
            conclude(held, status, result)
        if conflict or not repeated:
            ours = {"reported": status, "caller": caller, "refused": conflict.code if conflict else None}
            held.log(Event.Kind.EXECUTION, ours, {"result": result})
    if conflict:
        raise conflict
    return answer(held.request, case)


def settle(*, request_id: UUID, actor: str, succeeded: bool, note: str) -> None:
    """A person has found out what happened. That opens the request's exclusive values again."""
    if not note:
        raise Refused("Say how you know, for whoever reads the trail.")
    with holding(request_id) as held:
        if unknown := held.status == Status.UNKNOWN:
            conclude(held, Status.SUCCEEDED if succeeded else Status.FAILED, None)
            held.log(Event.Kind.EXECUTION, {"reported": held.status, "settled_by": actor}, {"note": note})
    if not unknown:
        raise Refused(f"Its outcome is no longer unknown: it is {answer(held.request, held.case)['status']}.")


def conclude(held: Held, status: str, result: Any) -> None:
    if status == held.status:
        return
    case = held.case
    case.also_mask(case.mask.including(result))
    case.executions.append({"status": str(status), "result": result, "at": timezone.now().isoformat()})
    held.move(status, reply=words_for(held.action, status, case.facts | case.decision["params"], result))


def _conflict(held: Held, status: str) -> Conflict | None:
    on_record = "The report is on record."
    if held.request.granted_at is None or held.case.by_console:
        return Conflict("not_granted", f"This request was never granted to its caller. {on_record}")
    if status != held.status and status not in TRANSITIONS.get(held.status, ()):
        return Conflict("already_settled", f"This request is already {held.status}. {on_record}")
    return None
