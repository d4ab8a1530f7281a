"""How a request's status may change. Each change, its locks and its event commit together."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit_app import sql
from audit_app.models import Event
from audit_app.recording.events import record_step
from audit_app.recording.masks import EventParts, Mask
from rules_app import engine
from rules_app.health import current_request
from rules_app.integrations.webhooks.notices import notify
from rules_app.models import Request
from rules_app.store.jobs.queue import enqueue
from rules_app.store.versions import rulebook_of

from .case import Case, mask_of
from .inherited import keep_what_occurs
from .late_masks import learnt_from, mask_earlier_steps, passed_on_to, said_earlier, undeclared_in, unread_in
from .referrals import follow, refer
from .run_state import tell_run
from .sensitive import mask_for

Status = Request.Status

# How long after an action's deadline the process that runs it is assumed to have died.
GRACE_SECONDS = 5

TRANSITIONS: dict[str, set[str]] = {
    Status.AWAITING_CONFIRMATION: {Status.AWAITING_APPROVAL, Status.READY, Status.DECLINED, Status.EXPIRED},
    Status.AWAITING_APPROVAL: {Status.READY, Status.REJECTED, Status.DECLINED, Status.EXPIRED},
    Status.READY: {Status.CHECKING, Status.DECLINED, Status.EXPIRED},
    # A check that waits for its caller's lookups can be given up.
    Status.CHECKING: {Status.GRANTED, Status.STALE, Status.EXPIRED, Status.READY},
    # A sequence is ready again after each step but its last.
    Status.GRANTED: {Status.SUCCEEDED, Status.FAILED, Status.UNKNOWN, Status.EXPIRED, Status.READY},
    Status.UNKNOWN: {Status.SUCCEEDED, Status.FAILED, Status.GRANTED},
}


class Conflict(Exception):
    """The call does not fit the state of its request or agent. Nothing was granted."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass
class LockedRequest:
    """A request that nobody else can change until the transaction ends.

    `already_masked` are the sensitive values that are known to be masked in all its conversation's events.
    """

    request: Request
    case: Case
    already_masked: list[Any] = field(default_factory=list)

    @property
    def status(self) -> str:
        return self.request.status

    @property
    def action(self) -> engine.Action:
        """The action that the request holds or runs."""
        return rulebook_of(self.request.version).catalog.actions[self.case.decision["action"]]

    @property
    def step_action(self) -> engine.Action | None:
        """None for an observed call of a tool that the version does not know."""
        return rulebook_of(self.request.version).catalog.actions.get(self.case.step.action)

    def move(self, status: str, reply: str | None = None) -> None:
        """Change the status, as `TRANSITIONS` allows, and free the locks that are no longer needed."""
        if status not in TRANSITIONS.get(self.status, ()):
            raise AssertionError(f"a request cannot go from {self.status} to {status}")
        status, reply = self.case.as_told(status, reply)
        if self.request.run_id:
            tell_run(self.request.run_id, self.status)
        self.enter(status, reply)
        if status == Status.UNKNOWN:
            self.request.locks.filter(outlasts_unknown=False).delete()
        elif status not in TRANSITIONS and self.case.instruction.locks:
            self.request.locks.all().delete()

    def enter(self, status: str, reply: str) -> None:
        """Save a status with its deadline, its webhooks, and a job that carries on if this process dies."""
        request, case = self.request, self.case
        request.status, request.expires_at, case.progress.reply = status, self._deadline(status), reply
        if status == Status.GRANTED:
            request.granted_at = request.granted_at or timezone.now()
        case.progress.referred |= status == Status.AWAITING_APPROVAL
        self.save()
        # A new request is saved inside `sql.together`, so what it sets going must be written `afterwards`.
        if status == Status.AWAITING_APPROVAL:
            sql.afterwards(partial(refer, request, case))
        elif case.progress.referred:
            follow(request, case, finished=status not in TRANSITIONS)
        if status == Status.AWAITING_CONFIRMATION and request.run_id:
            about = {"run_id": request.run_id, "request_id": request.pk}
            sql.afterwards(partial(notify, request.agent, "run.awaiting_confirmation", about))
        if status == Status.READY and case.instruction.by_console:
            sql.afterwards(partial(enqueue, "release", request.pk, delay=2))
        elif status == Status.UNKNOWN and case.retry_in:
            enqueue("retry", request.pk, delay=case.retry_in)
        elif status == Status.UNKNOWN and not request.observed:
            about = {"request_id": request.pk, "action": case.decision["action"]}
            notify(request.agent, "request.unknown", about)

    def save(self) -> None:
        request = self.request
        request.encrypted = self.case.encrypt()
        if request._state.adding:
            sql.insert(request)
        else:
            sql.update(request, "status", "expires_at", "granted_at", "encrypted")

    def _deadline(self, status: str) -> datetime | None:
        agent, referred = self.request.agent, self.case.progress.referred
        to_run = settings.INTERLOCK_ACTION_SECONDS + GRACE_SECONDS
        seconds: dict[str, float] = {
            Status.AWAITING_CONFIRMATION: 60 * agent.confirmation_minutes,
            Status.AWAITING_APPROVAL: 60 * agent.approval_minutes,
            # An approval can come at any time, so the caller gets the same time again to claim it.
            Status.READY: 60 * (agent.approval_minutes if referred else agent.confirmation_minutes),
            Status.CHECKING: 60 + settings.INTERLOCK_LOOKUP_SECONDS,
            Status.GRANTED: to_run if self.case.instruction.by_console else 60 * agent.grant_minutes,
        }
        return timezone.now() + timedelta(seconds=seconds[status]) if status in seconds else None

    def begin(self, status: str, parts: EventParts) -> Event:
        """Save a new request, and record its decision."""
        parts = self._learn_sensitive_values(parts)
        request, case = self.request, self.case
        request.action = None if case.instruction.steps else case.decision["action"]
        previous = (
            passed_on_to(request) if case.mask.values and not request.conversation._state.adding else None
        )
        if case.mask.elsewhere:
            is_first = previous is not None and not case.mask.elsewhere.keys() <= previous.elsewhere.keys()
            keep_what_occurs(request, case, [], [dict(parts.to_mask), is_first and said_earlier(request)])
        if previous is not None:
            self.already_masked = previous.values
            self._mask_earlier_steps()
        self.enter(status, self.case.progress.reply)
        return self._record(Event.Kind.DECISION, parts)

    def log(self, kind: Event.Kind, parts: EventParts) -> None:
        """Record an event of the request, with its present status and reply."""
        # A confirmation may have brought more context.
        self.case.also_mask(mask_for(rulebook_of(self.request.version).catalog, self.case.call.context))
        parts = self._learn_sensitive_values(parts)
        if inherits := self.case.mask.elsewhere:
            keep_what_occurs(self.request, self.case, self.already_masked, dict(parts.to_mask))
        if self._mask_earlier_steps() or inherits:
            self.save()
        self._record(kind, parts)

    def _learn_sensitive_values(self, parts: EventParts) -> EventParts:
        """Add an event's sensitive values to the case, so later events mask them. Returns what to record."""
        case, rulebook, to_mask = self.case, rulebook_of(self.request.version), parts.to_mask
        case.also_mask(
            Mask(case.mask.names, learnt_from(rulebook, to_mask)).including(list(to_mask.values()))
        )
        case.also_mask(Mask(values=undeclared_in(rulebook.catalog, case, to_mask)))
        case.also_mask(Mask(values=unread_in(rulebook, case, to_mask)))
        # A message that is masked whole can still be found by the values that were recognised in it.
        if (message := to_mask.get("message")) and message in case.mask.values:
            return parts | EventParts(to_mask={"in_message": learnt_from(rulebook, {"message": message})})
        return parts

    def _mask_earlier_steps(self) -> bool:
        """Mask the case's new sensitive values in earlier events. Returns whether there were any."""
        known = set(self.already_masked)
        if new := [value for value in self.case.mask.values if value not in known]:
            mask_earlier_steps(self.request, new)
            self.already_masked = [*known, *new]
        return bool(new)

    def _record(self, kind: Event.Kind, parts: EventParts) -> Event:
        request, case, done = self.request, self.case, self.case.progress.done
        about_a_step = kind == Event.Kind.ATTEMPT or (kind == Event.Kind.RELEASE and done)
        progress = case.step_named if about_a_step else {}
        progress |= {"half_done": True} if done and self.status == Status.FAILED else {}
        running = self.status == Status.GRANTED and case.instruction.by_console
        return record_step(
            kind,
            agent=request.agent.slug,
            version=request.version_number,
            request_id=request.pk,
            status="running" if running else self.status,
            parts=parts | EventParts(progress, {"reply": case.progress.reply}),
            mask=mask_of(request, case),
        )


@contextmanager
def holding(request_id: UUID) -> Iterator[LockedRequest]:
    """Lock a request, expiring it first if it is due. Make no network call while it is locked.

    PostgreSQL locks the row. SQLite ignores that, but its transactions here are IMMEDIATE, so it has
    one writer at a time.
    """
    current_request.set(str(request_id))
    with transaction.atomic():
        found = sql.select(Request, "agent", "version", id=request_id, lock=True)
        if not found:
            raise Request.DoesNotExist
        request = found[0]
        case = Case.of(request)
        locked = LockedRequest(request, case, case.mask.values)
        if request.expires_at and request.expires_at <= timezone.now():
            was = request.status
            locked.move(
                Status.UNKNOWN if was == Status.GRANTED and locked.case.step.effect else Status.EXPIRED
            )
            locked.log(Event.Kind.EXPIRY, EventParts({"was": was}))
        yield locked


def expire(requests: QuerySet[Request]) -> None:
    """Expire those of `requests` that are overdue."""
    for request_id in list(requests.filter(expires_at__lte=timezone.now()).values_list("pk", flat=True)):
        with holding(request_id):
            pass
