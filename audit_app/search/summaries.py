"""Keeping each request's row in the search index up to date with its events."""

import json
import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F, QuerySet

from audit_app import sql
from audit_app.models import Event
from audit_app.models.index import RequestSummary, Term

from .choices import FLAGS
from .flags import Flag, flags_of
from .tallies import Recount, as_counted
from .terms import having
from .writer import sole_writer

# A caller can send any text as an intent, and it must fit in the key of a tally.
LONGEST_INTENT = 300

_TEXTS = ("conversation", "customer", "rule", "action", "outcome", "reason", "status")
# The columns that can hold a customer's data, with the values that erasure sets them to.
ERASED_COLUMNS: dict[str, Any] = {
    "conversation": "",
    "customer": "",
    "amounts": "",
    "largest": None,
    "currency": "",
    "intent": "",
}
_NOTE_STEP = f"""
    UPDATE {RequestSummary._meta.db_table} SET status = %s, flags = flags | %s,
    input_tokens = input_tokens + %s, output_tokens = output_tokens + %s,
    stale = TRUE, revision = revision + 1 WHERE request_id = %s
"""
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def note_step(event: Event, content: Mapping[str, Any]) -> None:
    """Update the request's row in one statement, as every decision waits. The indexer does the rest."""
    assert event.request_id and event.version is not None
    flags, tokens = int(flags_of(event.kind, content)), tokens_of(content)
    if event.kind != Event.Kind.DECISION:
        pk = RequestSummary._meta.pk.get_db_prep_value(event.request_id, connection)
        sql.run(_NOTE_STEP, [content["status"], flags, tokens["input_tokens"], tokens["output_tokens"], pk])
        return
    summary = sql.new(
        RequestSummary,
        request_id=event.request_id,
        at=event.at,
        agent=event.agent,
        version=event.version,
        flags=flags,
        **columns_of(content),
        **tokens,
    )
    sql.insert(summary)


def columns_of(decision: Mapping[str, Any]) -> dict[str, Any]:
    """Return the columns of a request's row that come from its decision, except flags and tokens."""
    return {
        **{key: _storable(decision.get(key)) for key in _TEXTS},
        "intent": _storable(decision.get("intent"))[:LONGEST_INTENT],
        "trial": decision.get("trial"),
        "observed": decision.get("observed", {}).get("verdict", ""),
        **_measures_of(decision),
    }


def _measures_of(decision: Mapping[str, Any]) -> dict[str, Any]:
    values = {**(decision.get("shown") or {}), **(decision.get("ran_with", decision.get("params")) or {})}
    amounts = {name: values[name] for name in decision.get("amounts", ()) if values.get(name) is not None}
    numbers = {name: Decimal(str(value)) for name, value in amounts.items() if not isinstance(value, str)}
    masked = {name: value for name, value in amounts.items() if str(value).startswith("[")}
    texts = {name: str(number) for name, number in numbers.items()} | masked
    return {
        "level": _storable(decision.get("level")),
        "effect": bool(decision.get("effect")),
        "milliseconds": decision.get("total_milliseconds", decision.get("milliseconds")),
        "amounts": json.dumps(dict(sorted(texts.items()))) if texts else "",
        "largest": float(max(numbers.values())) if numbers else None,
        "currency": _currency_of({**(decision.get("facts") or {}), **values}) if texts else "",
    }


def _currency_of(values: Mapping[str, Any]) -> str:
    """Find the currency by field name, because rulebooks have no currency type."""
    named = {value for name, value in values.items() if "currency" in name.lower() and isinstance(value, str)}
    return _storable("/".join(sorted({value.strip().upper() for value in named})))


def tokens_of(content: Mapping[str, Any]) -> dict[str, int]:
    calls = content.get("model_calls") or ()
    read = sum(call.get("input_tokens", 0) for call in calls)
    written = sum(call.get("output_tokens", 0) + call.get("reasoning_tokens", 0) for call in calls)
    return {"input_tokens": read, "output_tokens": written}


def requests_of(agent_slug: str, customer_text: str) -> QuerySet[RequestSummary]:
    """Return exactly one customer's requests, by their id or its mask token, even if not yet indexed."""
    rows = RequestSummary.objects.filter(agent=agent_slug)
    return having(rows, "customer", _storable(customer_text)) if customer_text else rows.none()


def forget(request_ids: Collection[UUID]) -> None:
    """Remove customers' data from these requests' rows. The requests still count in every figure."""
    rows = RequestSummary.objects.filter(pk__in=request_ids)
    with sole_writer():
        _recount({row: {"intent": "", "erased": True} for row in rows.filter(FLAGS["fallback"][1])})
        Term.objects.filter(request__in=request_ids).delete()
        rows.update(erased=True, revision=F("revision") + 1, **ERASED_COLUMNS)


@transaction.atomic
def reindex(request_ids: Collection[UUID]) -> None:
    """Remove from the index, at once, whatever was erased or redacted from these requests' events."""
    rows = RequestSummary.objects.filter(pk__in=request_ids)
    decisions = Event.objects.filter(request_id__in=request_ids, kind=Event.Kind.DECISION).exclude(salt="")
    now = {event.request_id: columns_of(event.data) for event in decisions if not event.was_edited}
    for row in rows.filter(pk__in=list(filter(None, now)), erased=False):
        changed = {
            name: now[row.pk][name] for name in ERASED_COLUMNS if now[row.pk][name] != getattr(row, name)
        }
        if "intent" in changed and row.flags & Flag.FALLBACK:
            with sole_writer():
                _recount({rows.get(pk=row.pk): changed})
        if changed:
            rows.filter(pk=row.pk, erased=False).update(**changed)
    # Update the rows first: this waits for an indexer that has locked them, so its new terms are deleted too.
    rows.update(stale=True, revision=F("revision") + 1)
    Term.objects.filter(request__in=request_ids).delete()


def _recount(changes: Mapping[RequestSummary, Mapping[str, Any]]) -> None:
    """Update the tallies for these changes to rows' columns. Call it inside `sole_writer`."""
    recount, counted = Recount(), [row for row in changes if row.counted]
    for row in counted:
        recount.subtract(row)
        vars(row).update(changes[row])
        row.counted = as_counted(row)
        recount.add(row)
    recount.save()
    RequestSummary.objects.bulk_update(counted, ["counted"])


def _storable(value: object) -> str:
    return "" if value is None else _UNSTORABLE.sub("\ufffd", str(value))
