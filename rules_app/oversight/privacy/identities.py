"""Finding, in the record, the name, postcode and other details that were used to identify a customer."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any
from uuid import UUID

from django.db.models import Q
from more_itertools import chunked

from audit_app.models import Event
from audit_app.recording.events import canonical
from audit_app.recording.masks import spell
from audit_app.recording.spellings import letters_and_digits
from audit_app.search.terms import tokens_for
from rules_app.gate.case import Case
from rules_app.models import Agent, Request
from rules_app.store.versions import rulebook_of

from .profiles import is_a_detail, name_in, objects_in, postcodes_in
from .traces import Traces

_BATCH = 200


def identifying_requests(agent: Agent, customer: str, traces: Traces) -> dict[UUID, Case]:
    """The requests that gave personal details to an action and got this customer's id back."""
    spellings = [canonical({"": spelling})[5:-2] for spelling in (customer, *tokens_for(customer))]
    holds_it = Q(*(Q(content__contains=spelling) for spelling in spellings), _connector=Q.OR)
    outcomes = Event.objects.filter(holds_it, agent=agent.slug, kind=Event.Kind.EXECUTION)
    requests = Request.objects.filter(pk__in=outcomes.values("request_id"))
    cases = ((request.pk, Case.of(request)) for request in requests.iterator(_BATCH))
    return {pk: case for pk, case in cases if _details(case) and _answered_with(case, traces)}


def _details(case: Case) -> list[str]:
    given = (value for name, value in case.call.entities.items() if is_a_detail(name))
    details = [spell(value) for value in given if isinstance(value, str | int)]
    return [] if case.instruction.effect else details


def _answered_with(case: Case, traces: Traces) -> bool:
    result = case.progress.withheld_result or case.result
    if isinstance(result, list) and len(result) == 1:
        (result,) = result
    if not isinstance(result, dict):
        return traces.is_the_id(result)
    return any(traces.is_the_id(value) for value in result.values() if len(result) == 1) or any(
        traces.owns(value) for value in (result, *result.values()) if isinstance(value, dict)
    )


def names_and_groups(
    agent: Agent, own: Collection[UUID], identifying: Collection[Case], traces: Traces
) -> tuple[list[str], list[list[str]]]:
    """The customer's full names, and the groups of details that together identify the customer."""
    groups = {tuple(_details(case)) for case in identifying}
    names = set()
    for person in (*(case.call.entities for case in identifying), *_profiles(agent, own, traces)):
        if name := name_in(person):
            names.add(" ".join(name))
            groups |= {(*name, code) for code in postcodes_in(person)}
    whole = (group for group in groups if len(group) > 1 and all(map(letters_and_digits, group)))
    return sorted(name for name in names if " " in name or not name.isascii()), sorted(map(list, whole))


def _profiles(agent: Agent, own: Collection[UUID], traces: Traces) -> Iterator[Mapping[str, Any]]:
    """The objects in the customer's requests that hold the customer's id, or were looked up by it."""
    catalog = rulebook_of(agent.live).catalog if agent.live else None
    by_id = []
    if catalog:
        by_id = [name for name in catalog.lookups if catalog.reads.get(name) == (catalog.subject,)]
    for data in _contents(own):
        looked_up = (data.get("state", {}).get(name) for name in by_id)
        yield from (result for result in looked_up if isinstance(result, dict))
        parts = [data.get(part) for part in ("context", "state", "result")]
        yield from filter(traces.owns, objects_in(parts))


def is_their_own_name(name: str, requests: Collection[UUID], customer: Traces) -> bool:
    """Whether `name` is a person's name in these requests once the customer's data is removed."""
    people = (person for data in _contents(requests) for person in objects_in(customer.blank(data)))
    return letters_and_digits(name) in {letters_and_digits("".join(name_in(one))) for one in people}


def _contents(requests: Collection[UUID]) -> Iterator[dict[str, Any]]:
    for some in chunked(requests, _BATCH):
        events = Event.objects.filter(request_id__in=some).exclude(salt="")
        yield from (event.data for event in events if not event.was_edited)
