"""Running an action in the console. The attempt is committed first, so a crash can only leave it unknown."""

import time
from dataclasses import replace
from uuid import UUID

from audit_app.models import Event
from audit_app.recording.masks import EventParts

from .answers import Answer, answer
from .built_in_senders import SENDERS
from .controls import is_paused, version_in_force
from .outcomes import judge
from .reports import conclude
from .sender import describe, send
from .states import LockedRequest, Status, holding

# How often a retry checks whether its action is still paused.
PAUSED_SECONDS = 5


def begin_attempt(locked: LockedRequest) -> None:
    """Record an attempt, in the transaction that grants it. Call `finish_attempt` after the commit."""
    case = locked.case
    case.progress.attempts += 1
    locked.save()
    call = {"call": describe(case.step.run, case.step.params), "params": case.step.params}
    locked.log(Event.Kind.ATTEMPT, EventParts({"attempt": case.progress.attempts}, call))


def finish_attempt(begun: LockedRequest) -> Answer:
    """Send the action, outside any transaction, and record its outcome."""
    request, step = begun.request, begun.case.step
    attempt, number = begun.case.progress.attempts, begun.case.step_number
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
        latest = locked.case.progress.attempts == attempt or status == Status.SUCCEEDED
        if latest and locked.case.step_number == number and locked.status in (Status.GRANTED, Status.UNKNOWN):
            conclude(locked, status, sent.result)
        locked.case.also_mask(locked.case.mask.including(sent.result))
        locked.log(
            Event.Kind.EXECUTION,
            EventParts(
                {
                    "reported": status,
                    "attempt": attempt,
                    "milliseconds": milliseconds,
                    **begun.case.step_named,
                },
                {"result": sent.result, "response": response, **locked.case.identification},
            ),
        )
    return answer(locked.request, locked.case)


def try_again(request_id: str) -> float | None:
    """The job that retries an idempotent action. It does not decide again: the effect may have happened."""
    with holding(UUID(request_id)) as locked:
        if locked.status != Status.UNKNOWN or locked.case.retry_in is None:
            return None
        request, case = locked.request, locked.case
        if version_in_force(request.agent, case.call.conversation["id"]).number < request.version_number:
            # Its version was rolled back, so it is left for a person to settle.
            steps = tuple(replace(step, idempotent=False) for step in case.instruction.steps)
            case.instruction = replace(case.instruction, idempotent=False, steps=steps)
            locked.enter(Status.UNKNOWN, case.progress.reply)
            return None
        if is_paused(request.agent, locked.action):
            return PAUSED_SECONDS
        locked.move(Status.GRANTED)
        begin_attempt(locked)
    finish_attempt(locked)
    return None
