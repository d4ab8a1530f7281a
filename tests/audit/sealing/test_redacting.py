import json

import pytest
from django.db import DatabaseError, transaction

from audit_app.models import Event
from audit_app.recording.erasure import redact_events
from audit_app.sealing.batches import make_checkpoint
from audit_app.sealing.bundles import Bundle
from audit_app.sealing.export import export_bundle
from audit_app.sealing.keys import public_keys
from audit_app.sealing.walk import EventFilter
from tests.audit.sealing.trails import erase, findings, named, said, sql, step, tamper


@pytest.fixture
def event(db):
    return step(message="from 12 Alder Road")


def redact(event, message):
    def left(one):
        return one.data | {"message": message}

    redact_events(event_ids=[event.pk], redact=left, actor="ada", summary="Redacted", agent="desk")
    return Event.objects.get(pk=event.pk)


def exported():
    return [line.decode() for line in export_bundle(EventFilter())]


def test_a_redacted_event_agrees_with_an_earlier_checkpoint_and_can_be_redacted_again_or_erased(event):
    checkpoint = make_checkpoint()
    for message in ("from [erased] Road", "from [erased]"):
        redacted = redact(event, message)
        assert (redacted.data["message"], redacted.was_edited, findings(checkpoint)) == (message, False, [])
        assert list(Bundle(exported(), public_keys(), checkpoint).findings()) == []
    erase(event)
    assert findings(checkpoint) == []


def test_in_a_bundle_it_stands_as_erased_with_what_is_left_beside_it(event):
    redact(event, "from [erased]")
    lines = exported()
    line, erasure = (one for one in map(json.loads, lines) if one["type"] == "event")
    assert json.loads(line["event"]["content"]) == {"erased": erasure["event"]["id"]}
    assert json.loads(line["redacted"]["content"])["message"] == "from [erased]"
    assert "redacted" not in erasure
    forged = [one.replace("from [erased]", "from nobody") for one in lines]
    assert event.pk in named(Bundle(forged, public_keys()).findings())


@pytest.mark.parametrize(
    "change",
    [
        "content = replace(content, 'from', 'to')",
        "salt = '', content = '{{\"erased\":{erasure}}}'",
        "salt = '00000000000000000000/{erasure}'",
        "salt = substr(salt, 1, 21) || '999999'",
    ],
)
def test_tampering_with_a_redacted_event_is_refused_and_found(event, change):
    redact(event, "from [erased]")
    change = change.format(erasure=Event.objects.latest("pk").pk)
    update = f"UPDATE audit_app_event SET {change} WHERE id = {event.pk}"
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        sql(update)
    tamper(update)
    assert named(findings()) == {event.pk}


def test_one_events_redaction_does_not_vouch_for_another(event):
    other, redacted = step(), redact(event, "from [erased]")
    change = f"salt = '{redacted.salt}', content = '{redacted.content}'"
    tamper(f"UPDATE audit_app_event SET {change} WHERE id = {other.pk}")
    assert other.pk in named(findings())
    assert Event.objects.get(pk=other.pk).was_edited


def test_redacting_does_not_cover_up_an_edit(event):
    tamper(f"UPDATE audit_app_event SET content = replace(content, 'from', 'to') WHERE id = {event.pk}")
    redact(event, "to [erased]")
    assert "was edited" in said(findings())
