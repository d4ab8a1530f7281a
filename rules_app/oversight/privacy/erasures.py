"""Asking for an erasure, confirming or cancelling it, and the job that does the work."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q

from audit_app.recording.events import record_change
from audit_app.recording.spellings import letters_and_digits
from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Agent, Erasure, Job
from rules_app.models.encryption import encrypt
from rules_app.store.jobs.queue import enqueue
from rules_app.store.jobs.slices import run_slice

from .eraser import erase_further, may_go_on
from .ownership import words_of_the_rules
from .plans import Overtaken, Plan, Report, Work
from .preview import is_outdated, look_further
from .stores import Rows

Status = Erasure.Status

WAIT_SECONDS = 15
MAX_NAMED = 50
SHORTEST_NAMED = 2


@transaction.atomic
def look_for(*, actor: str, agents: Collection[Agent], customer: str, named: Sequence[str] = ()) -> UUID:
    """Starts finding what would be erased, and returns the erasures' group. This erases nothing."""
    customer, named = engine.scrub(customer).strip(), [engine.scrub(value).strip() for value in named]
    named = list(dict.fromkeys(filter(None, named)))
    _check(agents, customer, named)
    group = uuid4()
    for agent in agents:
        plan = encrypt(asdict(Plan(customer, named)))
        erasure = Erasure.objects.create(group=group, agent=agent, started_by=actor, encrypted=plan)
        enqueue("erase", erasure.pk)
    return group


def _check(agents: Collection[Agent], customer: str, named: list[str]) -> None:
    if not customer:
        raise Refused("Give the customer's id.")
    if len(named) > MAX_NAMED:
        raise Refused(f"Give at most {MAX_NAMED} other values.")
    for value in named:
        key = letters_and_digits(value)
        if len(key) < (4 if key.isascii() else SHORTEST_NAMED):
            raise Refused(f"{engine.quote(value)} is too short to tell one customer from another.")
    for agent in agents:
        if words := words_of_the_rules(agent, named):
            raise Refused(
                f"The rulebook of {agent} itself says {engine.quote(min(words))}, "
                "so it may be in anybody's record."
            )


def confirm(*, actor: str, erasures: Rows) -> bool:
    """Starts erasing. An erasure that found nothing is cancelled instead.

    Returns False if a preview is out of date. Then nothing is erased, and that preview is made again.
    """
    outdated = {one.pk for one in erasures.all() if one.awaits_confirmation and is_outdated(Work(one))}
    with transaction.atomic():
        locked = list(erasures.select_for_update(of=["self"]).order_by("pk"))
        if not locked or not all(erasure.awaits_confirmation for erasure in locked):
            raise Refused("This erasure is not waiting to be confirmed.")
        for work in map(Work, locked):
            if not outdated:
                _start_erasing(work, actor)
            elif work.erasure.pk in outdated:
                work.plan = Plan(work.plan.customer, work.plan.named)
                _restart(work, Report())
    return not outdated


def _start_erasing(work: Work, actor: str) -> None:
    if (seen := work.report).is_empty:
        work.save(Status.CANCELLED)
        return
    work.erasure.confirmed, work.erasure.started_by = True, actor
    report = Report(limits_until=seen.limits_until, shared=seen.shared, versions=seen.versions)
    report.id_is_a_word = seen.id_is_a_word
    _restart(work, report)
    record_change(actor=actor, agent=work.agent.slug, summary=f"Confirmed {work.erasure}, of one customer")


def _restart(work: Work, report: Report) -> None:
    work.plan.begun, work.report = False, report
    work.erasure.done, work.erasure.total = 0, None
    work.save(Status.RUNNING)
    enqueue("erase", work.erasure.pk)


def cancel(erasures: Rows) -> int:
    """Cancels those of the erasures that are not yet confirmed, and returns how many."""
    unconfirmed = Q(confirmed=False)
    return sum(
        erasure.end(Status.CANCELLED, "", unconfirmed, encrypted="", report={})
        for erasure in erasures.filter(unconfirmed, status__in=Erasure.OPEN)
    )


def failing_jobs() -> Rows:
    return Job.objects.filter(kind="erase", failures__gt=1).exclude(error="")


def work_on(erasure_id: str) -> float | None:
    """The job: searches or erases for one slice of time. Any number of processes may run it at once."""
    # One that awaits confirmation has no job. `confirm` queues a new one.
    work = Erasure.objects.filter(pk=int(erasure_id)).exclude(status=Status.WAITING, confirmed=False)
    return run_slice(work.select_related("agent__live"), _step)


def _step(erasure: Erasure) -> float | None:
    work = Work(erasure)
    if erasure.status == Status.WAITING and not may_go_on(work):
        return WAIT_SECONDS
    with suppress(Overtaken):
        (erase_further if erasure.confirmed else look_further)(work)
    return WAIT_SECONDS if erasure.confirmed and erasure.status == Status.WAITING else None
