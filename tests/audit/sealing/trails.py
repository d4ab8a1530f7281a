"""A small record, and ways to tamper with it straight in the database."""

from contextlib import contextmanager
from uuid import uuid4

from django.db import connection

from audit_app.guards import lifting_and_restoring
from audit_app.models import Event
from audit_app.recording.erasure import erase_events
from audit_app.recording.events import record_step
from audit_app.recording.masks import EventParts, Mask
from audit_app.sealing.verification import verify_record

TABLES = [f"audit_app_{name}" for name in ("event", "batch", "leaf", "unsealed", "verification")]
COLUMNS = "at, kind, agent, version, request_id, content, salt, digest, mac"


def step(kind="decision", agent="desk", request_id=None, **to_mask):
    return record_step(
        Event.Kind(kind),
        agent=agent,
        version=1,
        request_id=request_id or uuid4(),
        status="replied",
        parts=EventParts(to_mask=to_mask or {"message": "Où est ma commande ? 订单 \ufffd"}),
        mask=Mask(),
    )


def erase(*events, agent="desk"):
    return erase_events(event_ids=[e.pk for e in events], actor="ada", summary="Erased", agent=agent)


def sql(statement, *values):
    with connection.cursor() as cursor:
        cursor.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def guards_lifted():
    off, on = lifting_and_restoring("audit_app")
    for statement in off:
        sql(statement)
    yield
    for statement in on:
        sql(statement)


def tamper(*statements):
    with guards_lifted():
        for statement in statements:
            sql(statement)


def emptying(name):
    return f"{'TRUNCATE' if connection.vendor == 'postgresql' else 'DELETE FROM'} audit_app_{name}"


def copying(event, new_id):
    row = f"SELECT {new_id}, {COLUMNS} FROM audit_app_event WHERE id = {event.pk}"
    return f"INSERT INTO audit_app_event (id, {COLUMNS}) {row}"


def findings(checkpoint=None):
    found = []
    assert verify_record(actor="test", checkpoint=checkpoint, report=found.append).problems == len(found)
    return found


def named(found):
    return {finding.event_id for finding in found} - {None}


def said(found):
    return " ".join(finding.text for finding in found)


def cut_off_after(number):
    tamper(
        "DELETE FROM audit_app_event "
        f"WHERE id IN (SELECT event_id FROM audit_app_leaf WHERE batch > {number})",
        f"DELETE FROM audit_app_leaf WHERE batch > {number}",
        f"DELETE FROM audit_app_batch WHERE number > {number}",
        "DELETE FROM audit_app_requestsummary "
        "WHERE request_id NOT IN (SELECT request_id FROM audit_app_event)",
    )
