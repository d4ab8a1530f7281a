"""What came of an action, on the word of its caller or of a person. Every report is recorded."""

from typing import Any
from uuid import UUID

from django.utils import timezone

from audit_app.models import Event
from rules_app import engine
from rules_app.errors import Refused

from .answers import Answer, answer
from .instructions import words_for, words_for_step
from .states import TRANSITIONS, Conflict, LockedRequest, Status, holding
from .success import judge


def report_execution(*, request_id: UUID, caller: str, status: str, result: Any, step: int = 0) -> Answer:
    """A report after the grant has expired settles its unknown outcome. `step` is that of a sequence.

    A report of success whose result is an error counts as what the result shows.
    """
    result, doubt = engine.scrub(result), ""
    with holding(request_id) as locked:
        case = locked.case
        if status == Status.SUCCEEDED and locked.request.granted_at and step == case.step_number:
            status, doubt = judge(locked.step_action, case.step.params, result, by_http=False)
        conflict = _conflict(locked, status, step)
        if 0 < step <= len(case.done) and status == Status.SUCCEEDED and not case.by_console:
            return answer(locked.request, case)
        named = case.step_named if step == case.step_number else {}
        case.also_mask(case.mask.including(result))
        repeated = bool(case.executions) and case.executions[-1]["status"] == status == locked.status
        if conflict is None:
            conclude(locked, status, result)
        if conflict or not repeated:
            ours = {"reported": status, "caller": caller, "refused": conflict.code if conflict else None}
            locked.log(
                Event.Kind.EXECUTION, ours | named | ({"doubt": doubt} if doubt else {}), {"result": result}
            )
    if conflict:
        raise conflict
    return answer(locked.request, case)


def settle(*, request_id: UUID, actor: str, succeeded: bool, note: str, step: int | None = None) -> None:
    """A person has found out what happened. That opens the request's exclusive values again.

    `step` is the one that they asked about. A retry may since have taken the sequence further.
    """
    if not note:
        raise Refused("Say how you know, for whoever reads the trail.")
    with holding(request_id) as locked:
        unknown, same_step = locked.status == Status.UNKNOWN, step in (None, locked.case.step_number)
        if unknown and same_step:
            status, named = Status.SUCCEEDED if succeeded else Status.FAILED, locked.case.step_named
            conclude(locked, status, None)
            locked.log(
                Event.Kind.EXECUTION, {"reported": status, "settled_by": actor, **named}, {"note": note}
            )
    if not unknown:
        raise Refused(
            f"Its outcome is no longer unknown: it is {answer(locked.request, locked.case)['status']}."
        )
    if not same_step:
        raise Refused(f"It has gone on meanwhile, and step {locked.case.step_number} is now the unknown one.")


def conclude(locked: LockedRequest, status: str, result: Any) -> None:
    if status == locked.status:
        return
    case = locked.case
    case.also_mask(case.mask.including(result))
    execution = {"status": str(status), "result": result, "at": timezone.now().isoformat()}
    case.executions.append(execution | ({"action": case.step.action} if case.steps else {}))
    values = case.facts | case.decision["params"]
    if not case.steps or status != Status.SUCCEEDED:
        locked.move(status, reply=words_for(locked.step_action, status, values, result))
        return
    case.done.append(words_for_step(locked.step_action, values, result))
    if len(case.done) == len(case.steps):
        whole = "done" in locked.action.say
        locked.move(
            status, reply=words_for(locked.action, status, values, result) if whole else " ".join(case.done)
        )
    elif locked.status == Status.GRANTED:
        case.attempts = 0
        locked.move(Status.READY, reply=" ".join(case.done))
    else:
        # Its outcome came late, perhaps days late. Nobody expects the rest to run now.
        locked.move(Status.FAILED, reply="")


def _conflict(locked: LockedRequest, status: str, step: int) -> Conflict | None:
    on_record, case = "The report is on record.", locked.case
    if locked.request.granted_at is None or case.by_console:
        return Conflict("not_granted", f"This request was never granted to its caller. {on_record}")
    if step != case.step_number:
        expected = f"`step` {case.step_number}" if case.steps else "no `step`, as it is no sequence"
        return Conflict("wrong_step", f"A report on this request takes {expected}. {on_record}")
    if locked.status in (Status.READY, Status.CHECKING):
        return Conflict("not_granted", f"Step {step} has not been granted. Claim it first. {on_record}")
    if status != locked.status and status not in TRANSITIONS.get(locked.status, ()):
        return Conflict("already_settled", f"This request is already {locked.status}. {on_record}")
    return None
