"""Reading rows that may have been tampered with.

SQLite lets any column hold any value. Django's converters would raise on some of these and silently tidy
others. Here, a value that Interlock could not have written is read as one that matches nothing.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection, models
from django.db.models import F, Func, OuterRef, QuerySet, Subquery

from audit_app.models import Event
from audit_app.models.seals import Batch, Leaf, Unsealed

from .statements import INVALID, Entry, Seal

PAGE = 500

_TIME = re.compile(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(\.\d{6})?(?:AD)?")
_POSTGRESQL_TIME = "to_char({0} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.USAD')"
_UUID = re.compile("([0-9a-f]{8})([0-9a-f]{4})([0-9a-f]{4})([0-9a-f]{4})([0-9a-f]{12})")


class StoredEvent(NamedTuple):
    """An event and its sealing state, read together. `has_twin` means another event has its time and MAC."""

    entry: Entry
    batch: int | None
    is_waiting: bool
    has_twin: bool


class StoredLeaf(NamedTuple):
    event_id: int
    batch: int
    request_id: str | None
    hash: str


def read_events(events: QuerySet[Event]) -> list[StoredEvent]:
    twins = Event.objects.filter(at=OuterRef("at"), mac=OuterRef("mac")).exclude(pk=OuterRef("pk"))
    sealing_state = (
        Subquery(Leaf.objects.filter(pk=OuterRef("pk")).values_list(_column(Leaf, "batch")[0])),
        Subquery(Unsealed.objects.filter(pk=OuterRef("pk")).values("pk")),
        Subquery(twins.values("pk")[:1]),
    )
    rows = read(events.order_by("pk"), *Entry.__match_args__, more=sealing_state)
    return [
        StoredEvent(Entry(*row), batch, waiting is not None, twin is not None)
        for *row, batch, waiting, twin in rows
    ]


def read_entries(events: QuerySet[Event]) -> list[Entry]:
    return sorted((Entry(*row) for row in read(events, *Entry.__match_args__)), key=lambda entry: entry.id)


def read_steps(events: QuerySet[Event]) -> list[Event]:
    """Events that were chosen by their requests' ids. One whose time cannot be read has none."""
    steps = []
    for entry in read_entries(events):
        at = None
        with suppress(ValueError):
            at = datetime.fromisoformat(entry.at)
        values = {name: getattr(entry, name) for name in Entry.__match_args__}
        steps.append(Event(**values | {"at": at, "request_id": UUID(entry.request_id)}))
    return steps


def read_seals(batches: QuerySet[Batch]) -> list[Seal]:
    return [Seal(*row) for row in read(batches, *Seal.__match_args__)]


def newest_seal() -> Seal | None:
    return next(iter(read_seals(Batch.objects.order_by("-pk")[:1])), None)


def read_leaves(leaves: QuerySet[Leaf]) -> list[StoredLeaf]:
    # Sorted in Python, because ORDER BY can make the database scan the whole primary key.
    return sorted(StoredLeaf(*row) for row in read(leaves, *StoredLeaf._fields))


def read(rows: QuerySet[Any], *names: str, more: tuple[Subquery | F, ...] = ()) -> Iterator[list[Any]]:
    columns, readers = zip(*(_column(rows.model, name) for name in names), strict=True)
    for row in rows.values_list(*columns, *more):
        yield [*(reader(value) for reader, value in zip(readers, row, strict=False)), *row[len(names) :]]


def pages(rows: QuerySet[Any], size: int = PAGE) -> Iterator[list[int]]:
    """Yield the ids of the rows that exist now, in order, a page at a time and with no open cursor."""
    ids = rows.order_by("pk").values_list("pk", flat=True)
    last = rows.model.objects.order_by("pk").values_list("pk", flat=True).last()
    page = [] if last is None else list(ids.filter(pk__lte=last)[:size])
    while page:
        yield page
        page = list(ids.filter(pk__gt=page[-1], pk__lte=last)[:size]) if len(page) == size else []


def _column(model: type[models.Model], name: str) -> tuple[Func, Callable[[Any], Any]]:
    field, sqlite = model._meta.get_field(name), connection.vendor == "sqlite"
    reader: Callable[[Any], Any] = _text
    sql = "CASE typeof({0}) WHEN 'blob' THEN x'3f' ELSE CAST({0} AS BLOB) END" if sqlite else "{0}"
    if isinstance(field, models.IntegerField):
        reader = _as_it_is
        sql = "CASE WHEN typeof({0}) IN ('integer', 'null') THEN {0} ELSE -1 END" if sqlite else sql
    elif isinstance(field, models.DateTimeField):
        reader, sql = _time, sql if sqlite else _POSTGRESQL_TIME
    elif isinstance(field, models.UUIDField):
        reader, sql = _uuid, sql if sqlite else "replace(CAST({0} AS TEXT), '-', '')"
    return Func(F(name), template=sql.format("%(expressions)s"), output_field=models.TextField()), reader


def _as_it_is(value: int | None) -> int | None:
    return value


def _text(value: str | bytes | None) -> str:
    try:
        return INVALID if value is None else value if isinstance(value, str) else value.decode()
    except UnicodeDecodeError:
        return INVALID


def _time(value: str | bytes | None) -> str:
    parts = _TIME.fullmatch(_text(value))
    return f"{parts[1]}T{parts[2]}{parts[3] or '.000000'}Z" if parts else INVALID


def _uuid(value: str | bytes | None) -> str | None:
    if value is None:
        return None
    parts = _UUID.fullmatch(_text(value))
    return "-".join(parts.groups()) if parts else INVALID
