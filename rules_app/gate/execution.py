"""The console runs an action. The attempt is committed first, so a crash can only leave it unknown."""

import time
from collections.abc import Callable
from uuid import UUID

from audit_app.models import Event

from .answers import Answer, answer
from .pauses import is_paused, version_in_force
from .reports import conclude
from .sender import Sent, describe, send
from .states import LockedRequest, Status, holding
from .success import judge

# How often a retry looks whether its action is still paused.
PAUSED_SECONDS = 5
# How each built-in connection runs an action. `rules_app/apps.py` fills it in.
SENDERS: dict[str, Callable[[LockedRequest], Sent]] = {}


def begin_attempt(locked: LockedRequest) -> None:
    """Call it in the transaction that grants the action, and `finish_attempt` once that has committed."""
    case = locked.case
    case.attempts += 1
    locked.save()
    call = {"call": describe(case.step.run, case.step.params), "params": case.step.params}
    locked.log(Event.Kind.ATTEMPT, {"attempt": case.attempts}, call)


def finish_attempt(begun: LockedRequest) -> Answer:
    request, attempt, step, number = (
        begun.request,
        begun.case.attempts,
        begun.case.step,
        begun.case.step_number,
    )
    started = time.monotonic()
    key = begun.case.idempotency_key(request.pk)
    built_in = SENDERS.get((step.run or {}).get("connection", ""))
    sent = built_in(begun) if built_in else send(request.agent, step.run, step.params, key)
    status, milliseconds = sent.status, round(1000 * (time.monotonic() - started))
    response = sent.response
    if status == Status.SUCCEEDED:
        by_http = "connection" in (step.run or {})
        status, why = judge(begun.step_action, step.params, sent.result, by_http=by_http)
        response = ". ".join(filter(None, [response, why]))
    if status == Status.UNKNOWN and not step.effect:
        status = Status.FAILED
    elif status == Status.FAILED and attempt > 1:
        status = Status.UNKNOWN  # An earlier attempt may still have had its effect.
    with holding(request.pk) as locked:
        latest = locked.case.attempts == attempt or status == Status.SUCCEEDED
        if latest and locked.case.step_number == number and locked.status in (Status.GRANTED, Status.UNKNOWN):
            conclude(locked, status, sent.result)
        locked.case.also_mask(locked.case.mask.including(sent.result))
        locked.log(
            Event.Kind.EXECUTION,
            {"reported": status, "attempt": attempt, "milliseconds": milliseconds, **begun.case.step_named},
            {"result": sent.result, "response": response},
        )
    return answer(locked.request, locked.case)


def try_again(request_id: str) -> float | None:
    """Only an idempotent action gets here. It is not checked again, as it may already have had its effect."""
    with holding(UUID(request_id)) as locked:
        if locked.status != Status.UNKNOWN or locked.case.retry_in is None:
            return None
        request, case = locked.request, locked.case
        if version_in_force(request.agent, case.conversation["id"]).number < request.version.number:
            # Its version was rolled back, so it is left for a person to settle.
            case.idempotent, case.steps = False, [step | {"idempotent": False} for step in case.steps]
            locked.enter(Status.UNKNOWN, case.reply)
            return None
        if is_paused(request.agent, locked.action):
            return PAUSED_SECONDS
        locked.move(Status.GRANTED)
        begin_attempt(locked)
    finish_attempt(locked)
    return None
