"""The places that an erasure reads through for mentions of a customer, and what it does to a row with one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import F, Value

from audit_app.erasing import erase_events
from audit_app.index.summaries import forget
from audit_app.models import Event, RequestSummary
from audit_app.models.incidents import Incident
from audit_app.models.index import Term
from rules_app.models import Conversation, Request
from rules_app.models.encryption import decrypt, encrypt

from .plans import Work
from .stores import STORES, Rows, Store

STEPS = "steps of other people's requests"
CONVERSATIONS = "other conversations"

# What an event says of staff, callers and its own cost is never about a customer.
_OURS = {"caller", "approver", "settled_by", "digest", "model_calls", "trial", "version"}


@dataclass(frozen=True)
class Place:
    """`request` is the lookup from a row to the request that it belongs to, if it has one."""

    name: str
    rows: Callable[[str], Rows]
    read: Callable[[Any], Any]
    erase: Callable[[Work, Rows], object]
    request: str = ""

    def rows_of(self, slug: str) -> Rows:
        owner = F(self.request) if self.request else Value("")
        rows: Rows = self.rows(slug).annotate(of_request=owner)
        return rows.order_by("pk")


def request_of(row: Any) -> UUID | None:
    return row.of_request or None


def _events(slug: str, *, steps: bool) -> Rows:
    events = Event.objects.filter(agent=slug, request_id__isnull=not steps)
    return events.exclude(salt="").exclude(kind=Event.Kind.ERASURE)


def _read_event(event: Event) -> Any:
    try:
        data = event.data
    except (ValueError, TypeError):
        return event.content
    if event.kind == Event.Kind.CHANGE:
        return data.get("changes")
    theirs = (key for key in data if key not in _OURS and not key.endswith("milliseconds"))
    return [{"customer": data[key]} if key == "customer" else data[key] for key in theirs]


def _erase_events(work: Work, events: Rows) -> None:
    """The requests stay, and are indexed again from the steps that are left."""
    found = dict(events.values_list("pk", "request_id"))
    summary = f"Erased for mentioning the customer of {work.erasure}"
    erase_events(event_ids=found, actor=work.erasure.actor, summary=summary, agent=work.agent.slug)
    rows, traces = RequestSummary.objects.filter(pk__in=set(found.values()) - {None}), work.plan.traces
    forget(
        [
            row.pk
            for row in rows
            if traces.found_in([{"customer": row.customer}, row.conversation, row.intent])
        ]
    )
    rows.update(stale=True, revision=F("revision") + 1)
    Term.objects.filter(request__in=rows).delete()


def _erase_incidents(work: Work, incidents: Rows) -> None:
    # A form that was opened before the erasure must not bring the old text back unnoticed.
    incidents.update(revision=F("revision") + 1)
    _erase(_INCIDENTS, work, incidents)


def _read(store: Store, row: Any) -> list[Any]:
    """The outermost keys of what is sealed are the code's own."""
    sealed = [decrypt(text) for column in store.sealed if (text := getattr(row, column))]
    parts = [part for data in sealed for part in (data.items() if isinstance(data, dict) else [("", data)])]
    return [*(getattr(row, column) for column in store.texts), *(_part(*part) for part in parts)]


def _part(key: str, value: Any) -> Any:
    return {key: value} if key == "customer" else value


def _erase(store: Store, work: Work, rows: Rows) -> None:
    if store.whole:
        store.remove(rows)
        return
    traces = work.plan.traces
    for row in rows.select_for_update():
        changes = {column: traces.blank(getattr(row, column)) for column in store.texts}
        for column in filter(partial(getattr, row), store.sealed):
            changes[column] = encrypt(_blank_sealed(work, decrypt(getattr(row, column))))
        limits = {column: row._meta.get_field(column).max_length for column in store.texts}
        changes |= {column: changes[column][:limit] for column, limit in limits.items() if limit}
        rows.filter(pk=row.pk).update(**changes)


def _blank_sealed(work: Work, data: Any) -> Any:
    blank = work.plan.traces.blank
    if not isinstance(data, dict):
        return blank(data)
    return {key: blank({key: one})[key] if key == "customer" else blank(one) for key, one in data.items()}


def _place(store: Store) -> Place:
    return Place(store.name, store.rows, partial(_read, store), partial(_erase, store), store.request)


_INCIDENTS = Store(Incident._meta.label, "incidents", "agent", texts=("title", "cause_words"))
_WORKING = (
    Store(
        Request._meta.label,
        "other people's requests, as the gate keeps them",
        "agent__slug",
        "id",
        sealed=("sealed",),
    ),
    Store(Conversation._meta.label, CONVERSATIONS, "agent__slug", texts=("last_intent",), sealed=("sealed",)),
)

PLACES = (
    Place(STEPS, partial(_events, steps=True), _read_event, _erase_events, "request_id"),
    Place("entries in the history of changes", partial(_events, steps=False), _read_event, _erase_events),
    Place(_INCIDENTS.name, _INCIDENTS.rows, partial(_read, _INCIDENTS), _erase_incidents),
    *(_place(store) for store in (*_WORKING, *STORES) if store.texts or store.sealed),
)
