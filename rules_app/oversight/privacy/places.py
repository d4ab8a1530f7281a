"""The places that an erasure searches for mentions of a customer, and how it erases a mention in each."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple
from uuid import UUID
from zipfile import BadZipFile, ZipFile

from django.db.models import Exists, F, OuterRef, Q, Value

from audit_app.models import Event
from audit_app.models.incidents import Incident
from audit_app.models.seals import Leaf
from audit_app.recording.erasure import erase_events, redact_events
from audit_app.recording.events import Change, maskable_parts
from audit_app.sealing.rows import newest_seal
from audit_app.search.summaries import reindex
from rules_app import engine
from rules_app.models import Conversation, Request, ScanItem, Upload
from rules_app.models.encryption import decrypt, encrypt

from .ownership import BATCH
from .plans import Work
from .removal import in_mid_turn
from .scanned_items import being_scanned, erase_from_items
from .stores import STORES, Rows, Store
from .traces import Traces
from .uploaded_transcripts import erase_from_transcripts, read_transcript, transcripts_of

STEPS = "steps of other people's requests"
CONVERSATIONS = "other conversations"

_PEOPLE = ("customer", "requesters")
_MAX_HITS_KEPT = 10_000
_MAX_MEMBERS, _MAX_BYTES = 50, 10_000_000


@dataclass(frozen=True)
class Place:
    """Rows of one kind, with how to `read` one and how to `erase` mentions from some.

    `request` is the lookup from a row to its request, if it has one. `busy` takes row ids, and returns those
    that are in use and must wait for the next round.
    """

    name: str
    rows: Callable[[str], Rows]
    read: Callable[[Any], Any]
    erase: Callable[[Work, Rows], object]
    request: str = ""
    busy: Callable[[set[Any]], set[Any]] = lambda _: set()

    def rows_for(self, work: Work) -> Rows:
        """The rows to search. An event that the preview cleared is skipped, unless it was redacted."""
        rows, plan = self.rows(work.agent.slug), work.plan
        if rows.model is Event and work.erasure.confirmed and plan.sealed:
            previewed = Exists(Leaf.objects.filter(pk=OuterRef("pk"), batch__lte=plan.sealed))
            rows = rows.filter(Q(pk__in=plan.hits) | Q(salt__contains="/") | ~previewed)
        return rows


def request_of(row: Any) -> UUID | None:
    return row.of_request or None


def _events(slug: str, *, steps: bool) -> Rows:
    events = Event.objects.filter(agent=slug, request_id__isnull=not steps)
    return events.exclude(salt="").exclude(kind=Event.Kind.ERASURE)


def _read_event(event: Event) -> Any:
    try:
        return _parts(_open_to_erasure(event))
    except (ValueError, TypeError, LookupError):
        return event.content


def _open_to_erasure(event: Event) -> dict[str, Any]:
    """The parts of an event that may be erased. Who acted and what was decided are never erased."""
    if event.kind != Event.Kind.CHANGE:
        return maskable_parts(event)
    changes = [[change[part] for part in Change._fields] for change in event.data["changes"]]
    return {"summary": event.data["summary"], "changes": changes}


def _redact_events(work: Work, events: Rows) -> None:
    """Redacts the mentions in events.

    An event that still has a mention afterwards was tampered with, so it cannot be trusted and is erased
    whole.
    """
    traces, ids = work.plan.traces, list(events.values_list("pk", flat=True))

    def redact(event: Event) -> dict[str, Any]:
        left: dict[str, Any] = _blank_parts(traces, _open_to_erasure(event))
        if event.kind == Event.Kind.CHANGE:
            left["changes"] = [Change(*change)._asdict() for change in left["changes"]]
        return event.data | left

    actor, agent = work.erasure.started_by, work.agent.slug
    summary = f"Took out what mentioned the customer of {work.erasure}"
    redacted = redact_events(event_ids=ids, redact=redact, actor=actor, summary=summary, agent=agent)
    others = events.exclude(pk__in=[event.pk for event in redacted])
    if tampered := {other.pk: other.request_id for other in others if traces.found_in(_read_event(other))}:
        summary = f"Erased for mentioning the customer of {work.erasure}"
        erase_events(event_ids=tampered, actor=actor, summary=summary, agent=agent)
        reindex(set(filter(None, tampered.values())))


def _erase_incidents(work: Work, incidents: Rows) -> None:
    # A form that was opened before the erasure must not bring the old text back unnoticed.
    incidents.update(revision=F("revision") + 1)
    _erase(_INCIDENTS, work, incidents)


def _read(store: Store, row: Any) -> list[Any]:
    encrypted = [_parts(decrypt(text)) for column in store.encrypted if (text := getattr(row, column))]
    data = [engine.parse_json(getattr(row, column)) for column in store.data]
    return [*(getattr(row, column) for column in store.texts), *data, *encrypted]


def _parts(data: Any) -> Any:
    """Drops the top-level keys, which are Interlock's and not customer data, except those naming a person."""
    if not isinstance(data, dict):
        return data
    return [{key: part} if key in _PEOPLE else part for key, part in data.items()]


def _blank_parts(traces: Traces, data: Any) -> Any:
    left = traces.blank(_parts(data))
    if not isinstance(data, dict):
        return left
    return {key: part.popitem()[1] if key in _PEOPLE else part for key, part in zip(data, left, strict=True)}


def _erase(store: Store, work: Work, rows: Rows) -> None:
    if store.whole:
        store.remove(rows)
        return
    traces = work.plan.traces
    for row in rows.select_for_update():
        if store.whose and store.whose(row, traces):
            store.remove(rows.filter(pk=row.pk))
            continue
        changes = {column: traces.blank(getattr(row, column)) for column in store.texts}
        for column in store.data:
            changes[column] = engine.dump_json(traces.blank(engine.parse_json(getattr(row, column))))
        for column in filter(partial(getattr, row), store.encrypted):
            changes[column] = encrypt(_blank_parts(traces, decrypt(getattr(row, column))))
        limits = {column: row._meta.get_field(column).max_length for column in store.texts}
        changes |= {column: changes[column][:limit] for column, limit in limits.items() if limit}
        if any(value != getattr(row, column) for column, value in changes.items()):
            rows.filter(pk=row.pk).update(**changes)
    if store.changed:
        store.changed(rows)


def _read_upload(upload: Upload) -> list[str]:
    """The texts of an upload. A workbook is a zip, so its members are read."""
    file = BytesIO(upload.content)
    parts = [file.getvalue()]
    with suppress(BadZipFile, NotImplementedError, RuntimeError, zlib.error), ZipFile(file) as archive:
        parts = [archive.open(name).read(_MAX_BYTES) for name in archive.namelist()[:_MAX_MEMBERS]]
    return [upload.name, upload.notes, *(part.decode(errors="replace") for part in parts)]


def _place(store: Store) -> Place:
    return Place(store.name, store.rows, partial(_read, store), partial(_erase, store), store.request)


_INCIDENTS = Store(Incident._meta.label, "incidents", "agent", texts=("title", "cause_words"))
_UPLOADS = Store(Upload._meta.label, "uploaded files that nobody has imported", "agent__slug", whole=True)
_ITEMS = Store(ScanItem._meta.label, "scanned items", "scan__agent__slug", encrypted=("encrypted",))
_REQUESTS = Store(
    Request._meta.label,
    "other people's requests, as the gate keeps them",
    "agent__slug",
    "id",
    encrypted=("encrypted",),
)
_CONVERSATIONS = Store(
    Conversation._meta.label, CONVERSATIONS, "agent__slug", texts=("last_intent",), encrypted=("encrypted",)
)

PLACES = (
    Place(STEPS, partial(_events, steps=True), _read_event, _redact_events, "request_id"),
    Place("entries in the history of changes", partial(_events, steps=False), _read_event, _redact_events),
    Place(_INCIDENTS.name, _INCIDENTS.rows, partial(_read, _INCIDENTS), _erase_incidents),
    Place(_UPLOADS.name, _UPLOADS.rows, _read_upload, partial(_erase, _UPLOADS)),
    _place(_REQUESTS),
    replace(_place(_CONVERSATIONS), busy=in_mid_turn),
    replace(_place(_ITEMS), erase=erase_from_items, busy=being_scanned),
    Place("uploaded transcripts", transcripts_of, read_transcript, erase_from_transcripts),
    *(_place(store) for store in STORES if store.texts or store.encrypted),
)


class Batch(NamedTuple):
    """Some rows of one place. `hits` are those that mention the customer, each with the values found."""

    place: Place
    hits: list[tuple[Any, set[str]]]


def start_search(work: Work) -> None:
    """Starts the search at the first row of the first place."""
    work.plan.place, work.plan.cursor, work.plan.others = PLACES[0].name, None, {}
    if not work.erasure.confirmed:
        # Events may commit out of order, but those that are sealed have all committed.
        work.plan.sealed, work.plan.hits = seal.number if (seal := newest_seal()) else 0, []
    work.erasure.done, work.erasure.total = 0, sum(place.rows_for(work).count() for place in PLACES)


def next_batch(work: Work) -> Batch:
    """Searches the next rows, and moves the plan past them. After the last batch, `plan.place` is empty.

    Call it outside any transaction.
    """
    plan, names = work.plan, [place.name for place in PLACES]
    at = names.index(plan.place) if plan.place in names else 0
    place, traces = PLACES[at], plan.traces
    owner = F(place.request) if place.request else Value("")
    rows = place.rows_for(work).annotate(of_request=owner).order_by("pk")
    if plan.cursor is not None and plan.place == place.name:
        rows = rows.filter(pk__gt=plan.cursor)
    read = list(rows[:BATCH])
    if len(read) == BATCH:
        plan.place, plan.cursor = place.name, str(read[-1].pk)
    else:
        plan.place, plan.cursor = [*names, ""][at + 1], None
    work.erasure.done += len(read)
    hits = [(row, found) for row in read if (found := traces.found_in(place.read(row)))]
    if rows.model is Event and not work.erasure.confirmed and plan.sealed:
        plan.hits += [row.pk for row, _ in hits]
        if len(plan.hits) > _MAX_HITS_KEPT:
            plan.sealed, plan.hits = 0, []
    return Batch(place, hits)
