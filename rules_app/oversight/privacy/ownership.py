"""Which requests belong to a customer, and which values identify that customer elsewhere."""

import re
from collections.abc import Collection
from decimal import Decimal
from itertools import groupby
from typing import Any
from uuid import UUID

from django.db.models import Q
from more_itertools import chunked

from audit_app.models import Event, RequestSummary
from audit_app.models.index import Term
from audit_app.recording.masks import keyed_hash, spell, token
from audit_app.recording.personal import personal_values, usual_spellings
from audit_app.recording.spellings import SHORTEST_REPUNCTUATED, Finder, letters_and_digits
from audit_app.search.summaries import requests_of
from audit_app.search.terms import Kind, term_of
from rules_app import engine
from rules_app.gate.case import Case
from rules_app.gate.keys import subject_key
from rules_app.models import Agent, Entry, Request
from rules_app.store.versions import rulebook_of

from .identities import identifying_requests
from .profiles import objects_in
from .traces import Traces, is_a_word

BATCH = 200

_NUMBER = re.compile(r"-?[0-9]{1,100}(\.[0-9]{1,100})?")
_DATE_OR_AMOUNT = re.compile(r"\d{4}-\d\d-\d\d|-?\d+\.\d+")


def own_requests(agent: Agent, customer: str) -> set[UUID]:
    """The customer's requests, including those from before the customer was identified.

    For someone who was never identified, `customer` is the conversation's id.
    """
    spellings = [customer, *([Decimal(customer)] if _NUMBER.fullmatch(customer) else [])]
    # Read as a number, 007 would be 7, which is another customer's id.
    subjects = [subject_key(agent.pk, spelling) for spelling in spellings if spell(spelling) == customer]
    requests = Request.objects.filter(agent=agent)
    recorded = requests_of(agent.slug, customer).filter(customer__in=[customer, *_tokens_of(customer)])
    own = set(recorded.values_list("pk", flat=True))
    own |= set(requests.filter(subject__in=subjects).values_list("pk", flat=True))
    identifying = identifying_requests(agent, customer, Traces(customer, subject_keys(agent), []))
    without_subject = requests.filter(pk__in=identifying, subject="")
    own |= set(without_subject.values_list("pk", flat=True)) - _known(identifying)
    finders = {case.decision["action"] for case in identifying.values()}
    named = Q(conversation__key=keyed_hash(f"{agent.pk}:{customer}"))
    conversations = set(requests.filter(named).values_list("conversation", flat=True))
    for some in chunked(own, BATCH):
        conversations |= set(requests.filter(pk__in=some).values_list("conversation", flat=True))
    for conversation in conversations:
        own |= _unidentified(conversation, own, finders)
    return own


def _tokens_of(customer: str) -> set[str]:
    return {token(customer), *(map(token, usual_spellings(customer)) if personal_values(customer) else ())}


def _known(requests: Any) -> set[UUID]:
    """Those of the requests whose customer is named in the record."""
    named = RequestSummary.objects.filter(pk__in=requests).exclude(customer="")
    return set(named.values_list("pk", flat=True))


def _unidentified(conversation: str, own: set[UUID], finders: Collection[str]) -> set[UUID]:
    """A conversation's requests with no customer that are next to this customer's requests.

    A conversation may pass from one customer to another, so requests between two other customers are left.
    `finders` are the actions that identify a customer. If one succeeded and is not in `own`, it found someone
    else.
    """
    requests = Request.objects.filter(conversation=conversation).order_by("created_at")
    found_one = RequestSummary.objects.filter(
        pk__in=requests.values("pk"), action__in=finders, status="succeeded"
    )
    known = own | _known(requests.values("pk")) | set(found_one.values_list("pk", flat=True))
    grouped = groupby(requests.values_list("pk", "subject"), lambda row: row[0] in known or bool(row[1]))
    runs = [(identified, [pk for pk, _ in run]) for identified, run in grouped]
    found: set[UUID] = set()
    for at, (identified, run) in enumerate(runs):
        beside = [ids[-1] for _, ids in runs[max(at - 1, 0) : at]]
        beside += [ids[0] for _, ids in runs[at + 1 : at + 2]]
        if not identified and (not beside or own.intersection(beside)):
            found.update(run)
    return found


def subject_keys(agent: Agent) -> list[str]:
    """The names under which data may hold a customer's id."""
    fields = Entry.objects.filter(version__agent=agent, section="fields", body__contains="subject")
    return sorted({"customer", *(entry.name for entry in fields if entry.data.get("subject"))})


def identifying_values(agent: Agent, customer: str, own: Collection[UUID]) -> list[str]:
    """The customer's sensitive values that could identify them, without words that anybody might type."""
    values = {
        spell(value)
        for some in chunked(own, BATCH)
        for request in Request.objects.filter(pk__in=some)
        for value in Case.of(request).mask.values
    }
    key = letters_and_digits(customer)
    plain_id = is_a_word(customer) or len(key) < (SHORTEST_REPUNCTUATED if key.isdigit() else 2)
    values = set(filter(_is_identifying, values)) | (set() if plain_id else {customer})
    return sorted(values - words_of_the_rules(agent, values))


def _is_identifying(value: str) -> bool:
    if len(letters_and_digits(value)) < SHORTEST_REPUNCTUATED or _DATE_OR_AMOUNT.fullmatch(value):
        return False
    words = value.split()
    return bool(re.search(r"[\d@]", value)) or len(words) >= 5 or (len(words) > 1 and value.istitle())


def words_of_the_rules(agent: Agent, values: Collection[str]) -> set[str]:
    """Those values that appear in the live rulebook, and so may be in anybody's record."""
    if agent.live is None:
        return set()
    document: dict[str, Any] = rulebook_of(agent.live).document
    rules = {key: part for key, part in document.items() if key not in ("scenarios", "intents")}
    text = engine.dump_json([rules, list(document.get("intents", ()))])
    return {value for value in values if Finder([value], whole_words=True).find(text)}


def belongs_to_another(agent: Agent, value: str, own: Collection[UUID], customer: Traces) -> bool:
    """Whether another customer's request has the value in a field or lookup, without naming this one.

    A customer who asks about someone else's order gets that person's values into their own request.
    """
    key, _ = term_of(token(value))
    terms = Term.objects.filter(key=key, kind=Kind.MASKED, request__agent=agent.slug)
    holders = terms.exclude(request__customer="").values_list("request", flat=True).iterator()
    for request in holders:
        if request not in own:
            steps = [event.data for event in Event.objects.filter(request_id=request)]
            parts = objects_in([list(step.values()) for step in steps])
            if any(token(value) in part.values() for part in parts) and not customer.found_in(steps):
                return True
    return False


def versions_holding(agent: Agent, traces: Traces) -> list[tuple[int, str]]:
    entries = Entry.objects.filter(version__agent=agent).select_related("version")
    judged: dict[str, bool] = {}
    found = set()
    for entry in entries.order_by().iterator():
        if (mark := entry.token) not in judged:
            judged[mark] = bool(traces.found_in(entry.data))
        if judged[mark]:
            found.add((entry.version.number, entry.version.status))
    return sorted(found)
