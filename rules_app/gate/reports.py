"""The outcome of an action, as its caller, the console or a person reports it. Every report is recorded."""

from functools import partial
from typing import Any
from uuid import UUID

from django.utils import timezone

from audit_app.models import Event
from audit_app.recording.masks import EventParts
from rules_app import engine
from rules_app.errors import Refused
from rules_app.store.versions import rulebook_of

from .answers import Answer, answer
from .customers import identify
from .outcomes import judge
from .states import TRANSITIONS, Conflict, LockedRequest, Status, holding


def report_execution(*, request_id: UUID, caller: str, status: str, result: Any, step: int = 0) -> Answer:
    """Take a caller's report on a granted action, or on `step` of a sequence.

    A report that comes after the grant has expired settles the unknown outcome. A reported success
    whose result is an error counts as what the result shows.
    """
    result, doubt = engine.scrub(result), ""
    with holding(request_id) as locked:
        case = locked.case
        if status == Status.SUCCEEDED and locked.request.granted_at and step == case.step_number:
            status, doubt = judge(locked.step_action, case.step.params, result, by_http=False)
        conflict = _conflict(locked, status, step)
        if (
            0 < step <= len(case.progress.done)
            and status == Status.SUCCEEDED
            and not case.instruction.by_console
        ):
            return answer(locked.request, case)
        named = case.step_named if step == case.step_number else {}
        case.also_mask(case.mask.including(result))
        repeated = (
            bool(case.progress.executions)
            and case.progress.executions[-1]["status"] == status == locked.status
        )
        if conflict is None:
            conclude(locked, status, result)
        if conflict or not repeated:
            report = {"reported": status, "caller": caller, "refused": conflict.code if conflict else None}
            report |= named | ({"doubt": doubt} if doubt else {})
            locked.log(Event.Kind.EXECUTION, EventParts(report, {"result": result, **case.identification}))
    if conflict:
        raise conflict
    return answer(locked.request, case)


def report_interruption(*, request_id: UUID, caller: str, step: int = 0) -> Answer:
    """Take back a grant whose function paused before it did anything. A claim checks and grants it anew."""
    with holding(request_id) as locked:
        request, case = locked.request, locked.case
        if locked.status != Status.GRANTED or case.instruction.by_console or step != case.step_number:
            raise Conflict("not_granted", "Only a grant that its caller still has can be interrupted.")
        if not case.progress.done:
            # Nothing has happened, so it neither counts in `history` nor keeps others waiting.
            request.granted_at = None
            request.locks.all().delete()
        locked.move(Status.READY, reply="")
        locked.log(Event.Kind.RELEASE, EventParts({"result": "interrupted", "caller": caller}))
    return answer(request, case)


def settle(*, request_id: UUID, actor: str, succeeded: bool, note: str, step: int | None = None) -> None:
    """Settle an unknown outcome as a person found it to be, which frees the request's locks.

    `step` is the step that they looked into. A retry may since have taken the sequence further.
    """
    if not note:
        raise Refused("Say how you know what happened. Your note goes in the audit trail.")
    with holding(request_id) as locked:
        unknown, same_step = locked.status == Status.UNKNOWN, step in (None, locked.case.step_number)
        if unknown and same_step:
            status, named = Status.SUCCEEDED if succeeded else Status.FAILED, locked.case.step_named
            conclude(locked, status, None)
            locked.log(
                Event.Kind.EXECUTION,
                EventParts({"reported": status, "settled_by": actor, **named}, {"note": note}),
            )
    if not unknown:
        raise Refused(
            f"The outcome is no longer unknown: it is {answer(locked.request, locked.case)['status']}."
        )
    if not same_step:
        raise Refused(
            f"The sequence has moved on, and step {locked.case.step_number} is now unknown. Check that step."
        )


def conclude(locked: LockedRequest, status: str, result: Any) -> None:
    """Move a request on by the outcome of its action, or of its sequence's current step."""
    if status != locked.status:
        catalog, late = rulebook_of(locked.request.version).catalog, locked.status != Status.GRANTED
        offer = partial(identify, locked.request)
        locked.move(*locked.case.conclude(catalog, status, result, timezone.now(), late=late, identify=offer))


def _conflict(locked: LockedRequest, status: str, step: int) -> Conflict | None:
    on_record, case = "The report has been recorded.", locked.case
    if locked.request.granted_at is None or case.instruction.by_console:
        return Conflict("not_granted", f"This request was never granted to its caller. {on_record}")
    if step != case.step_number:
        expected = (
            f"`step` {case.step_number}" if case.instruction.steps else "no `step`, as it is not a sequence"
        )
        return Conflict("wrong_step", f"A report on this request takes {expected}. {on_record}")
    if locked.status in (Status.READY, Status.CHECKING):
        return Conflict("not_granted", f"Step {step} has not been granted. Claim it first. {on_record}")
    if status != locked.status and status not in TRANSITIONS.get(locked.status, ()):
        return Conflict("already_settled", f"This request is already {locked.status}. {on_record}")
    return None
