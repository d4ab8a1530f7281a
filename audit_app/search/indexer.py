"""Deriving the terms and tallies of stale rows, after their steps have been recorded.

A batch is read and hashed outside any transaction. It is then written in a short one, leaving out each
row that has changed meanwhile or that a step is changing now.
"""

import logging
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from uuid import UUID

from django.db import connection

from audit_app.models import Event
from audit_app.models.index import RequestSummary, Term

from .flags import flags_of
from .summaries import tokens_of
from .tallies import Recount, as_counted
from .terms import Requests, plain_terms, terms_of
from .writer import for_all, sole_writer

BATCH = 200

_DERIVED = ("flags", "input_tokens", "output_tokens", "counted", "stale")
_UPDATE = f"""
    WITH derived ({", ".join(_DERIVED)}, id) AS ({{rows}})
    UPDATE {RequestSummary._meta.db_table} SET {", ".join(f"{name} = derived.{name}" for name in _DERIVED)}
    FROM derived WHERE request_id = derived.id
"""
_ADD_TERM = f"INSERT INTO {Term._meta.db_table} (key, kind, request_id) {{rows}} ON CONFLICT DO NOTHING"

logger = logging.getLogger(__name__)


@dataclass
class Reading:
    """What the events of a request gave, when its row was at `revision`."""

    revision: int
    terms: set[tuple[int, int]]
    flags: int = 0
    tokens: Counter[str] = field(default_factory=Counter)

    def add(self, event: Event) -> None:
        self.terms |= terms_of(event)
        self.flags |= flags_of(event.kind, event.data)
        self.tokens.update(tokens_of(event.data))


def index_some(subject: str = "") -> float | None:
    """The job."""
    readings = read_stale(RequestSummary.objects.all())
    write(readings)
    return 0 if len(readings) == BATCH else None


def is_behind() -> bool:
    """Asked in this order, the database reads the small index of stale rows whatever its statistics say."""
    return RequestSummary.objects.filter(stale=True).order_by("-at").values("at").first() is not None


def catch_up(agents: Collection[str]) -> bool:
    """One batch, newest first, before a page reads the index. False if more than that was waiting."""
    rows = RequestSummary.objects.filter(agent__in=agents)
    readings = read_stale(rows)
    write(readings)
    return len(readings) < BATCH or not rows.filter(stale=True).exists()


def read_stale(rows: Requests) -> dict[UUID, Reading]:
    stale = rows.filter(stale=True).order_by("-at").values_list("pk", "revision", "customer", "conversation")
    readings = {pk: Reading(revision, plain_terms(texts)) for pk, revision, *texts in stale[:BATCH]}
    for event in Event.objects.filter(request_id__in=readings).exclude(salt="").iterator(BATCH):
        assert event.request_id
        try:
            if event.was_edited:
                raise ValueError
            readings[event.request_id].add(event)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError):
            # One event that was tampered with must not stop the search of all the others.
            logger.error(
                "Event %d is not sound, so it is not indexed. Run `interlock audit verify`.", event.pk
            )
    return readings


def write(readings: dict[UUID, Reading]) -> None:
    if not readings:
        return
    recount, updates, terms = Recount(), [], []
    free = RequestSummary.objects.select_for_update(skip_locked=True, no_key=True)
    with sole_writer():
        for row in free.filter(pk__in=readings, stale=True):
            reading = readings[row.pk]
            if row.revision != reading.revision:
                continue
            recount.take_out(row)
            _complete(row, reading)
            recount.put_in(row)
            pk = RequestSummary._meta.pk.get_db_prep_value(row.pk, connection)
            updates.append([*(getattr(row, column) for column in _DERIVED), pk])
            terms += [] if row.erased else [(*term, pk) for term in reading.terms]
        for_all(_UPDATE, updates)
        for_all(_ADD_TERM, terms)
        recount.save()


def _complete(row: RequestSummary, reading: Reading) -> None:
    """It keeps what events that have since been erased gave it."""
    for column, count in reading.tokens.items():
        setattr(row, column, max(count, getattr(row, column)))
    row.flags = int(row.flags | reading.flags)
    row.counted, row.stale = as_counted(row), False
