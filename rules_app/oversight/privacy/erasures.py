"""Asking for an erasure, confirming or cancelling it, and the job that does the work."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import F

from audit_app.recording.events import record_change
from audit_app.recording.spellings import letters_and_digits
from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Agent, Erasure, Job
from rules_app.models.encryption import encrypt
from rules_app.store.jobs.queue import enqueue

from .erasure_steps import erase_further, may_go_on
from .ownership import words_of_the_rules
from .plans import Overtaken, Plan, Report, Work
from .preview import look_further
from .stores import Rows

Status = Erasure.Status

SLICE_SECONDS = 2
WAIT_SECONDS = 15
MOST_NAMED = 50
SHORTEST_NAMED = 2


@transaction.atomic
def look_for(*, actor: str, agents: Collection[Agent], customer: str, named: Sequence[str] = ()) -> UUID:
    """Starts finding what would go, and gives the erasures' group. Nothing goes until they are confirmed."""
    customer, named = engine.scrub(customer).strip(), [engine.scrub(value).strip() for value in named]
    named = list(dict.fromkeys(filter(None, named)))
    _check(agents, customer, named)
    group = uuid4()
    for agent in agents:
        plan = encrypt(asdict(Plan(customer, named)))
        enqueue("erase", Erasure.objects.create(group=group, agent=agent, actor=actor, encrypted=plan).pk)
    return group


def _check(agents: Collection[Agent], customer: str, named: list[str]) -> None:
    if not customer:
        raise Refused("Give the customer's id.")
    if len(named) > MOST_NAMED:
        raise Refused(f"Give at most {MOST_NAMED} other values.")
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


@transaction.atomic
def confirm(*, actor: str, erasures: Rows) -> None:
    """One that found nothing is dropped."""
    locked = list(erasures.select_for_update(of=["self"]).order_by("pk"))
    if not locked or any(one.status != Status.FOUND for one in locked):
        raise Refused("This erasure is not waiting to be confirmed.")
    for work in map(Work, locked):
        if work.report.is_empty:
            work.save(Status.CANCELLED)
            continue
        seen, work.plan.begun, work.erasure.actor = work.report, False, actor
        work.report = Report(limits_until=seen.limits_until, shared=seen.shared, versions=seen.versions)
        work.report.id_is_a_word = seen.id_is_a_word
        work.save(Status.ERASING)
        record_change(
            actor=actor, agent=work.agent.slug, summary=f"Confirmed {work.erasure}, of one customer"
        )
        enqueue("erase", work.erasure.pk)


def cancel(erasures: Rows) -> int:
    """Only before they are confirmed. Gives how many were."""
    unconfirmed = erasures.filter(status__in=Erasure.UNCONFIRMED)
    return unconfirmed.update(status=Status.CANCELLED, encrypted="", report={}, step=F("step") + 1)


def failing_jobs() -> Rows:
    return Job.objects.filter(kind="erase", failures__gt=1).exclude(error="")


def work_on(erasure_id: str) -> float | None:
    """The job. Any number of processes may run it at once."""
    until = time.monotonic() + SLICE_SECONDS
    first = True
    while True:
        erasure = Erasure.objects.select_related("agent__live").get(pk=int(erasure_id))
        if erasure.status == Status.WAITING:
            if not first or not may_go_on(Work(erasure)):
                return WAIT_SECONDS
        elif not erasure.running:
            return None
        elif time.monotonic() > until and not first:
            return 0
        first = False
        with suppress(Overtaken):
            (look_further if erasure.status == Status.LOOKING else erase_further)(Work(erasure))
