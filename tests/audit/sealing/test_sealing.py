import threading
from datetime import UTC, datetime
from uuid import UUID

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from audit_app.models import Event
from audit_app.models.seals import Batch, Leaf, Unsealed, Verification
from audit_app.recording.events import append, fill
from audit_app.sealing import batches, verification
from audit_app.sealing.batches import seal_events
from audit_app.sealing.rows import read_events
from tests.agents import at_once
from tests.audit.sealing.trails import erase, findings, step, tamper


def test_recording_an_event_is_one_query(db):
    with CaptureQueriesContext(connection) as queries:
        append(Event(kind="change"), {})
    assert (len(queries), Unsealed.objects.count()) == (1, 1)


@pytest.mark.parametrize("microsecond", [0, 120000, 7])
def test_an_event_is_spelt_the_same_on_every_database_and_in_every_zone(db, settings, microsecond):
    settings.TIME_ZONE = "Asia/Kolkata"
    event = Event(pk=7, kind="reply", agent="desk", version=3, request_id=UUID(int=0xAB))
    fill(event, {}, datetime(2026, 3, 1, 9, 0, 0, microsecond, UTC)).save()
    at, request_id = f"2026-03-01T09:00:00.{microsecond:06}Z", "00000000-0000-0000-0000-0000000000ab"
    (stored,) = read_events(Event.objects.all())
    assert stored.entry.written == (at, "reply", "desk", 3, request_id, event.digest)
    assert findings() == []


def test_sealing_again_adds_nothing(sealed):
    assert seal_events() == batches.SealingResult(0, 0)
    assert (Batch.objects.count(), Unsealed.objects.count()) == (3, 0)


def test_a_sealed_event_that_is_back_in_the_queue_only_leaves_it(sealed):
    Unsealed.objects.create(pk=sealed[0].pk)
    assert (seal_events().events, Unsealed.objects.count(), findings()) == (0, 0, [])


def test_an_event_that_commits_after_a_later_one_was_sealed_is_sealed_too(transactional_db):
    if connection.vendor == "sqlite":
        late = Event(pk=step().pk + 1, kind="change")
        append(Event(pk=late.pk + 1, kind="change"), {})
        seal_events()
        append(late, {})
    else:
        inserted, passed = threading.Event(), threading.Event()

        def work(number):
            if number == 0:
                with transaction.atomic():
                    event = step()
                    inserted.set()
                    assert passed.wait(30)
                return event
            assert inserted.wait(30)
            step()
            result = seal_events().events, findings()
            passed.set()
            return result

        late, meanwhile = at_once(2, work)
        assert meanwhile == (1, [])
    assert findings() == []
    assert (seal_events().events, Leaf.objects.get(pk=late.pk).batch, findings()) == (1, 2, [])


def test_a_decision_is_recorded_while_a_seal_is_being_signed_or_written(transactional_db, monkeypatch):
    """On SQLite, which has one writer, it does wait for the few statements that write a batch."""
    sign = batches.sign

    def decide_meanwhile():
        at_once(1, lambda _: step())

    step()
    monkeypatch.setattr(batches, "sign", lambda data: decide_meanwhile() or sign(data))
    assert seal_events().events == 1
    if connection.vendor == "postgresql":
        with transaction.atomic():
            seal_events()
            decide_meanwhile()
    assert (Unsealed.objects.exists(), findings()) == (True, [])


def test_a_sealer_that_is_overtaken_takes_up_after_the_winner(waiting, monkeypatch):
    add = batches._add_batch

    def overtaken(head, entries):
        monkeypatch.setattr(batches, "_add_batch", add)
        add(head, entries[:1])
        add(head, entries)

    monkeypatch.setattr(batches, "_add_batch", overtaken)
    assert (seal_events().events, Leaf.objects.count(), findings()) == (8, 9, [])


def test_sealers_at_once_make_one_chain(transactional_db, small_batches):
    with transaction.atomic():
        for _ in range(60):
            step()
    assert sum(result.events for result in at_once(4, lambda _: seal_events())) == 60
    assert (Leaf.objects.count(), findings()) == (60, [])


def test_verifying_beside_decisions_seals_and_erasures_raises_no_alarm(transactional_db, small_batches):
    done = threading.Event()

    def work(number):
        if number == 0:
            try:
                for turn in range(80):
                    with transaction.atomic():
                        event = step()
                    if turn % 4 == 0:
                        erase(event)
            finally:
                done.set()
        found = []
        while not done.is_set():
            found += seal_events().refusals if number == 1 else findings()
        return found

    assert at_once(4, work) == [[], [], [], []]
    seal_events()
    assert (Leaf.objects.count(), findings()) == (100, [])


def test_each_result_is_kept_and_only_a_failure_is_told(sealed, monkeypatch):
    told = []
    monkeypatch.setattr(verification, "on_failure", [told.append])
    monkeypatch.setattr(verification, "KEPT_FINDINGS", 2)
    step()
    passed = verification.verify_record(actor="test")
    assert (passed.problems, passed.events, passed.batches, passed.waiting, told) == (0, 9, 3, 1, [])
    verification.seal_on_schedule("")
    tamper("UPDATE audit_app_event SET agent = 'else'")
    failed = verification.verify_record(actor="test")
    assert told == [failed] == [Verification.objects.latest("pk")]
    assert (failed.problems, [f["event_id"] for f in failed.findings]) == (10, [sealed[0].pk, sealed[1].pk])
