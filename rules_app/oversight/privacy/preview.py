"""Finds what an erasure would remove, for a person to confirm. It changes only the erasure's own row."""

from collections.abc import Collection
from uuid import UUID

from django.utils import timezone
from more_itertools import chunked

from audit_app.models import RequestSummary
from audit_app.models.incidents import Gathered
from audit_app.recording.personal import personal_values
from audit_app.search.indexer import catch_up
from audit_app.search.summaries import requests_of
from rules_app.gate.case import Case
from rules_app.gate.states import Status
from rules_app.models import Conversation, Erasure, Request

from . import identities, ownership
from .places import CONVERSATIONS, STEPS, Batch, next_batch, request_of, start_search
from .plans import Work
from .removal import OPEN, history_span
from .traces import Traces, is_a_word
from .uploaded_transcripts import details_that_found

HOLDS = (Status.AWAITING_CONFIRMATION, Status.AWAITING_APPROVAL, Status.READY)
# A value in the requests of more customers than this does not identify any of them.
MAX_OTHERS = 5
EXAMPLES = 10


def look_further(work: Work) -> None:
    """Takes the next step of the search."""
    if work.plan.begun:
        _count(work, next_batch(work))
    elif catch_up([work.agent.slug]):
        _begin(work)
    over = work.plan.begun and not work.plan.place
    if over:
        work.report.versions = ownership.versions_holding(work.agent, work.plan.traces)
    work.save(Erasure.Status.WAITING if over else None)


def is_outdated(work: Work) -> bool:
    """Whether the customer's requests now hold an identifying detail that is new to the preview.

    A preview that found nothing would erase nothing, so any request makes it out of date.
    """
    plan, own = work.plan, ownership.own_requests(work.agent, work.plan.customer)
    if work.report.is_empty:
        return bool(own)
    values, names, groups = _details(work, own)
    unseen = {*values, *names} - {plan.customer, *plan.values, *plan.shared}
    return bool(unseen) or any(group not in plan.groups for group in groups)


def effects_in_history(work: Work, ids: Collection[UUID]) -> list[Request]:
    """Those of the requests whose effects still count in `history`."""
    if not (span := history_span(work.agent)):
        return []
    recent = Request.objects.filter(pk__in=ids, granted_at__gte=timezone.now() - span)
    return [
        request for request in recent.select_related("conversation") if Case.of(request).instruction.effect
    ]


def _details(work: Work, own: set[UUID]) -> tuple[list[str], list[str], list[list[str]]]:
    """The values, names and groups of details that identify the customer, without those that staff gave."""
    agent, plan = work.agent, work.plan
    by_id = Traces(plan.customer, plan.keys, [plan.customer])
    values = [one for one in ownership.identifying_values(agent, plan.customer, own) if one not in plan.named]
    identifying = identities.identifying_requests(agent, plan.customer, by_id).values()
    names, groups = identities.names_and_groups(agent, own, identifying, by_id)
    return values, sorted(set(names) - ownership.words_of_the_rules(agent, names) - set(plan.named)), groups


def _begin(work: Work) -> None:
    agent, plan, report = work.agent, work.plan, work.report
    own = ownership.own_requests(agent, plan.customer)
    plan.own, plan.keys, plan.begun = sorted(map(str, own)), ownership.subject_keys(agent), True
    by_id = Traces(plan.customer, plan.keys, [plan.customer])
    values, plan.names, plan.groups = _details(work, own)
    plan.shared = [one for one in values if ownership.belongs_to_another(agent, one, own, by_id)]
    searched = [details for details in details_that_found(agent, by_id) if details not in plan.groups]
    plan.groups += [details for details in searched if len(details) > 1 or personal_values(details)]
    plan.values = [*plan.named, *plan.names, *(one for one in values if one not in plan.shared)]
    report.id_is_a_word = is_a_word(plan.customer) and plan.customer not in plan.named
    report.requests, report.shared = len(own), len(plan.shared)
    for some in chunked(own, ownership.BATCH):
        unfinished = Request.objects.filter(OPEN, pk__in=some)
        report.holds += unfinished.filter(status__in=HOLDS).count()
        report.waits += map(str, unfinished.exclude(status__in=HOLDS).values_list("pk", flat=True))
        studied = Gathered.objects.filter(request__in=some, incident__closed_at=None)
        report.incidents = sorted({*report.incidents, *studied.values_list("incident", flat=True)})
        effects = effects_in_history(work, some)
        ends = [effect.granted_at + history_span(agent) for effect in effects if effect.granted_at]
        report.limits_until = max([report.limits_until, *(end.date().isoformat() for end in ends)])
    start_search(work)


def _count(work: Work, batch: Batch) -> None:
    report, own = work.report, set(map(UUID, work.plan.own))
    hits = [(row, found) for row, found in batch.hits if request_of(row) not in own]
    if batch.place.name == CONVERSATIONS:
        hits = [(row, found) for row, found in hits if not _goes_with(row, own)]
    if batch.place.name == STEPS:
        if common := _too_common(work, [(row.request_id, found) for row, found in hits]):
            work.plan.values = [value for value in work.plan.values if value not in common]
            work.plan.shared += sorted(common)
            report.shared, report.mentions, report.examples = report.shared + len(common), {}, []
            start_search(work)
            return
        report.examples = list(dict.fromkeys([*report.examples, *(str(row.request_id) for row, _ in hits)]))
        del report.examples[EXAMPLES:]
    if hits:
        report.mentions[batch.place.name] = report.mentions.get(batch.place.name, 0) + len(hits)


def _goes_with(conversation: Conversation, own: set[UUID]) -> bool:
    requests = set(conversation.requests.values_list("pk", flat=True))
    return bool(requests) and requests <= own


def _too_common(work: Work, hits: list[tuple[UUID, set[str]]]) -> set[str]:
    """The values that must not be erased from other customers' requests.

    These are the values that too many customers have, a name that another customer shares, and a value that
    matches another customer's id, as `U-1` matches `u-1`.
    """
    plan, common = work.plan, set()
    rows, traces = RequestSummary.objects.in_bulk([request for request, _ in hits]), plan.traces
    without_values = Traces(plan.customer, plan.keys, [], plan.groups)
    for request, found in hits:
        row = rows.get(request)
        whose = (row.customer or row.conversation) if row else ""
        if row and row.customer != plan.customer:
            common |= traces.found_in(row.customer)
        for name in found.intersection(plan.names):
            requests = (
                requests_of(row.agent, row.customer).values_list("pk", flat=True)[:EXAMPLES] if row else []
            )
            if identities.is_their_own_name(name, [request, *requests], without_values):
                common.add(name)
        for value in found - {"", *plan.named}:
            plan.others[value] = sorted({*plan.others.get(value, ()), whose})
    common |= {value for value, others in plan.others.items() if len(others) > MAX_OTHERS}
    return common - {"", *plan.named}
