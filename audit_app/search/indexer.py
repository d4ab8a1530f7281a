"""Deriving search terms and tallies for stale index rows, in the background.

A batch is read and hashed outside any transaction, and then written in a short one. A row that has changed in
between, or is locked, is left for a later batch.
"""

import logging
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from uuid import UUID

from django.db import connection
from django.db.models import TextField
from django.db.models.functions import Cast, Right

from audit_app.models import Event
from audit_app.models.index import RequestSummary, Term

from .flags import flags_of
from .summaries import tokens_of
from .tallies import Recount, as_counted
from .terms import Requests, plain_terms, terms_of
from .writer import among_indexers, run_for_rows

BATCH = 200
# Workers can divide a backlog among them by the last digit of the requests' ids.
SHARES = ("01", "23", "45", "67", "89", "ab", "cd", "ef")

_DERIVED_COLUMNS = ("flags", "input_tokens", "output_tokens", "counted", "stale")
_UPDATE = f"""
    WITH derived ({", ".join(_DERIVED_COLUMNS)}, id) AS ({{rows}})
    UPDATE {RequestSummary._meta.db_table}
    SET {", ".join(f"{name} = derived.{name}" for name in _DERIVED_COLUMNS)}
    FROM derived WHERE request_id = derived.id
"""
_ADD_TERM = f"INSERT INTO {Term._meta.db_table} (key, kind, request_id) {{rows}} ON CONFLICT DO NOTHING"

logger = logging.getLogger(__name__)


@dataclass
class Derived:
    """The terms, flags and token counts derived from a request's events, when its row was at `revision`."""

    revision: int
    terms: set[tuple[int, int]]
    flags: int = 0
    tokens: Counter[str] = field(default_factory=Counter)

    def add(self, event: Event) -> None:
        self.terms |= terms_of(event)
        self.flags |= flags_of(event.kind, event.data)
        self.tokens.update(tokens_of(event.data))


def index_some(share: str = "") -> float | None:
    """Index one batch, of all rows or of one of `SHARES`. Returns 0, to run again, if more may wait."""
    rows = RequestSummary.objects.all()
    if share:
        rows = rows.alias(digit=Right(Cast("pk", TextField()), 1)).filter(digit__in=list(share))
    batch = read_stale(rows)
    write(batch)
    return 0 if len(batch) == BATCH else None


def is_behind() -> bool:
    """Whether any row is stale. The ordering makes the database use the small index of stale rows."""
    return RequestSummary.objects.filter(stale=True).order_by("-at").values("at").first() is not None


def catch_up(agents: Collection[str]) -> bool:
    """Index one batch, newest first, before a page reads the index. Returns False if more is waiting."""
    rows = RequestSummary.objects.filter(agent__in=agents)
    batch = read_stale(rows)
    write(batch)
    return len(batch) < BATCH or not rows.filter(stale=True).exists()


def read_stale(rows: Requests) -> dict[UUID, Derived]:
    stale = rows.filter(stale=True).order_by("-at").values_list("pk", "revision", "customer", "conversation")
    batch = {pk: Derived(revision, plain_terms(texts)) for pk, revision, *texts in stale[:BATCH]}
    for event in Event.objects.filter(request_id__in=batch).exclude(salt="").iterator(BATCH):
        assert event.request_id
        try:
            if event.was_edited:
                raise ValueError
            batch[event.request_id].add(event)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError):
            # One event that was tampered with must not stop the search of all the others.
            logger.error(
                "Event %d was edited or damaged, so it is not indexed. Run `interlock audit verify`.",
                event.pk,
            )
    return batch


def write(batch: dict[UUID, Derived]) -> None:
    if not batch:
        return
    recount, updates, terms = Recount(), [], []
    free = RequestSummary.objects.select_for_update(skip_locked=True, no_key=True)
    with among_indexers():
        for row in free.filter(pk__in=batch, stale=True):
            derived = batch[row.pk]
            if row.revision != derived.revision:
                continue
            recount.subtract(row)
            _complete(row, derived)
            recount.add(row)
            pk = RequestSummary._meta.pk.get_db_prep_value(row.pk, connection)
            updates.append([*(getattr(row, column) for column in _DERIVED_COLUMNS), pk])
            terms += [] if row.erased else [(*term, pk) for term in derived.terms]
        run_for_rows(_UPDATE, updates)
        run_for_rows(_ADD_TERM, terms)
        recount.save()


def _complete(row: RequestSummary, derived: Derived) -> None:
    """Add the derived values to the row, keeping those that came from events that are now erased."""
    for column, count in derived.tokens.items():
        setattr(row, column, max(count, getattr(row, column)))
    row.flags = int(row.flags | derived.flags)
    row.counted, row.stale = as_counted(row), False
