"""How a request's status may change. Each change, its locks and its event commit together."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit_app import sql
from audit_app.models import Event
from audit_app.recording.events import EventParts, record_step
from audit_app.recording.masks import Mask
from rules_app import engine
from rules_app.health import current_request
from rules_app.integrations.webhooks.notices import notify
from rules_app.models import Request
from rules_app.store.jobs.queue import enqueue
from rules_app.store.versions import rulebook_of

from .case import Case
from .late_masks import learnt_from, mask_earlier_steps, passed_on_to, unread_in
from .referrals import follow, refer
from .run_state import tell_run
from .sensitive import mask_for, mask_of
from .sequences import account_of

Status = Request.Status

# How long after an action's own deadline its process is taken to have died.
GRACE_SECONDS = 5

TRANSITIONS: dict[str, set[str]] = {
    Status.AWAITING_CONFIRMATION: {Status.AWAITING_APPROVAL, Status.READY, Status.DECLINED, Status.EXPIRED},
    Status.AWAITING_APPROVAL: {Status.READY, Status.REJECTED, Status.DECLINED, Status.EXPIRED},
    Status.READY: {Status.CHECKING, Status.DECLINED, Status.EXPIRED},
    Status.CHECKING: {Status.GRANTED, Status.STALE, Status.EXPIRED},
    # A sequence is ready again after each step but its last.
    Status.GRANTED: {Status.SUCCEEDED, Status.FAILED, Status.UNKNOWN, Status.EXPIRED, Status.READY},
    Status.UNKNOWN: {Status.SUCCEEDED, Status.FAILED, Status.GRANTED},
}
_NOT_RUN = (Status.DECLINED, Status.EXPIRED, Status.STALE)
REPLIES: dict[str, str] = {
    Status.AWAITING_APPROVAL: "A member of our team needs to approve this first.",
    Status.READY: "Something else is being done about this at the moment. Please wait a little.",
    Status.CHECKING: "",
    Status.GRANTED: "",
    Status.SUCCEEDED: "That's done.",
    Status.FAILED: "Sorry, that didn't work.",
    Status.UNKNOWN: "I can't tell yet whether that went through. Our team will check it.",
    Status.DECLINED: "All right, I won't do that.",
    Status.REJECTED: "Sorry, our team could not approve that.",
    Status.EXPIRED: "That request has expired, so nothing was done. Please ask again.",
    Status.STALE: "Something has changed, so I haven't done that. Please ask again.",
}
APPROVED = "Our team has approved this, and it will be done shortly."


class Conflict(Exception):
    """The call does not fit the state of its request or agent. Nothing was granted."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass
class LockedRequest:
    """A request that nobody else can change until the transaction ends.

    `already_masked` are the sensitive values that no event of its conversation holds.
    """

    request: Request
    case: Case
    already_masked: list[Any] = field(default_factory=list)

    @property
    def status(self) -> str:
        return self.request.status

    @property
    def action(self) -> engine.Action:
        """The declared action that it holds or runs."""
        return rulebook_of(self.request.version).catalog.actions[self.case.decision["action"]]

    @property
    def step_action(self) -> engine.Action:
        return rulebook_of(self.request.version).catalog.actions[self.case.step.action]

    def move(self, status: str, reply: str | None = None) -> None:
        if status not in TRANSITIONS.get(self.status, ()):
            raise AssertionError(f"a request cannot go from {self.status} to {status}")
        if self.case.done and status in _NOT_RUN:
            # Those statuses say that nothing was done, and a step was.
            status, reply = Status.FAILED, "" if reply in (None, REPLIES[status]) else reply
        reply = REPLIES[status] if reply is None else reply
        if self.case.steps and status in (Status.FAILED, Status.UNKNOWN):
            reply = account_of(self.case, status, reply)
        if self.request.run_id:
            tell_run(self.request.run_id, self.status)
        self.enter(status, reply)
        if status == Status.UNKNOWN:
            self.request.locks.filter(outlasts_unknown=False).delete()
        elif status not in TRANSITIONS and self.case.locks:
            self.request.locks.all().delete()

    def enter(self, status: str, reply: str) -> None:
        """Take a status with its deadline, and with the job that sees it through if this process does not."""
        request, case = self.request, self.case
        request.status, request.expires_at, case.reply = status, self._deadline(status), reply
        if status == Status.GRANTED:
            request.granted_at = request.granted_at or timezone.now()
        case.referred |= status == Status.AWAITING_APPROVAL
        self.save()
        if status == Status.AWAITING_APPROVAL:
            refer(request, case)
        elif case.referred:
            follow(request, case, finished=status not in TRANSITIONS)
        if status == Status.AWAITING_CONFIRMATION and request.run_id:
            notify(
                request.agent,
                "run.awaiting_confirmation",
                {"run_id": request.run_id, "request_id": request.pk},
            )
        if status == Status.READY and case.by_console:
            enqueue("release", request.pk, delay=2)
        elif status == Status.UNKNOWN and case.retry_in:
            enqueue("retry", request.pk, delay=case.retry_in)
        elif status == Status.UNKNOWN:
            notify(
                request.agent,
                "request.unknown",
                {"request_id": request.pk, "action": case.decision["action"]},
            )

    def save(self) -> None:
        request = self.request
        request.encrypted = self.case.encrypt()
        if request._state.adding:
            sql.insert(request)
        else:
            sql.update(request, "status", "expires_at", "granted_at", "encrypted")

    def _deadline(self, status: str) -> datetime | None:
        agent = self.request.agent
        to_run = settings.INTERLOCK_ACTION_SECONDS + GRACE_SECONDS
        seconds: dict[str, float] = {
            Status.AWAITING_CONFIRMATION: 60 * agent.confirmation_minutes,
            Status.AWAITING_APPROVAL: 60 * agent.approval_minutes,
            # Nobody knows when staff will get to it, so its caller gets as long again to notice.
            Status.READY: 60 * (agent.approval_minutes if self.case.referred else agent.confirmation_minutes),
            Status.CHECKING: 60 + settings.INTERLOCK_LOOKUP_SECONDS,
            Status.GRANTED: to_run if self.case.by_console else 60 * agent.grant_minutes,
        }
        return timezone.now() + timedelta(seconds=seconds[status]) if status in seconds else None

    def begin(self, status: str, reply: str, ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> Event:
        """Save a new request, with its decision."""
        theirs = self._learn(theirs)
        if self.case.sensitive_values and not self.request.conversation._state.adding:
            self.already_masked = passed_on_to(self.request)
            self._mask_earlier_steps()
        self.enter(status, reply)
        return self._record(Event.Kind.DECISION, ours, theirs)

    def log(self, kind: Event.Kind, ours: Mapping[str, Any], theirs: Mapping[str, Any] | None = None) -> None:
        theirs = self._learn(theirs or {})
        if self._mask_earlier_steps():
            self.save()
        self._record(kind, ours, theirs)

    def _learn(self, theirs: Mapping[str, Any]) -> Mapping[str, Any]:
        """A sensitive value that one step brings is masked in every later one. Gives what to record."""
        case, rulebook = self.case, rulebook_of(self.request.version)
        case.also_mask(mask_for(rulebook.catalog, case.context))
        case.also_mask(
            Mask(case.sensitive_names, learnt_from(rulebook, theirs)).including(list(theirs.values()))
        )
        case.also_mask(Mask(values=unread_in(rulebook, case, theirs)))
        # A message that is masked whole is still found by the values that were recognised in it.
        if (message := theirs.get("message")) and message in case.sensitive_values:
            return {**theirs, "in_message": learnt_from(rulebook, {"message": message})}
        return theirs

    def _mask_earlier_steps(self) -> bool:
        """True if the case has new sensitive values."""
        known = set(self.already_masked)
        if new := [value for value in self.case.sensitive_values if value not in known]:
            mask_earlier_steps(self.request, new)
            self.already_masked = [*known, *new]
        return bool(new)

    def _record(self, kind: Event.Kind, ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> Event:
        if self.case.done and self.status == Status.FAILED:
            ours = {**ours, "half_done": True}
        return record_step(
            kind,
            agent=self.request.agent.slug,
            version=self.request.version.number,
            request_id=self.request.pk,
            status="running" if self.status == Status.GRANTED and self.case.by_console else self.status,
            parts=EventParts(self._step_named(kind) | dict(ours), {**theirs, "reply": self.case.reply}),
            mask=mask_of(self.request, self.case),
        )

    def _step_named(self, kind: Event.Kind) -> dict[str, Any]:
        case = self.case
        about_a_step = kind == Event.Kind.ATTEMPT or (kind == Event.Kind.RELEASE and case.done)
        return case.step_named if about_a_step else {}


@contextmanager
def holding(request_id: UUID) -> Iterator[LockedRequest]:
    """Lock a request, expiring it first if it is due. Make no network call inside.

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
        locked = LockedRequest(request, case, case.sensitive_values)
        if request.expires_at and request.expires_at <= timezone.now():
            was = request.status
            locked.move(
                Status.UNKNOWN if was == Status.GRANTED and locked.case.step.effect else Status.EXPIRED
            )
            locked.log(Event.Kind.EXPIRY, {"was": was})
        yield locked


def expire(requests: QuerySet[Request]) -> None:
    for request_id in list(requests.filter(expires_at__lte=timezone.now()).values_list("pk", flat=True)):
        with holding(request_id):
            pass
