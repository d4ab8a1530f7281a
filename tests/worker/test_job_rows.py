from datetime import timedelta
from threading import Event

import pytest
from django.db import connection, transaction
from django.utils import timezone

from rules_app.models import Job, Request
from rules_app.store.jobs import queue
from rules_app.worker import runner
from rules_app.worker.sweep import sweep
from tests.agents import at_once, run_jobs, run_out_of_time


@pytest.fixture
def done(monkeypatch):
    subjects = []
    monkeypatch.setitem(runner.KINDS, "note", subjects.append)
    return subjects


@pytest.fixture
def announced(monkeypatch):
    ids = []
    monkeypatch.setattr(queue, "announcers", [ids.append])
    return ids


@pytest.mark.django_db(transaction=True)
def test_a_job_is_announced_only_once_its_transaction_commits(announced):
    with transaction.atomic():
        queue.enqueue("note", 1)
        transaction.set_rollback(True)
    with transaction.atomic():
        queue.enqueue("note", 2)
        assert announced == []
    assert announced == [Job.objects.get().pk]


@pytest.mark.django_db(transaction=True)
def test_a_job_that_reaches_eight_workers_runs_once(done):
    queue.enqueue("note", 1)
    job_id = Job.objects.get().pk
    at_once(8, lambda _: runner.run_job(job_id))
    assert (done, Job.objects.count()) == (["1"], 0)


def test_the_sweep_announces_what_was_lost_but_not_what_is_early_or_just_announced(db, announced):
    now = timezone.now()
    lost = Job.objects.create(kind="note", announced_at=now - timedelta(minutes=1))
    Job.objects.create(kind="note", due_at=now + timedelta(minutes=1))
    sweep()
    sweep()
    assert announced == [lost.pk]


def test_a_job_that_keeps_failing_is_given_up_and_kept(db, monkeypatch):
    monkeypatch.setitem(runner.KINDS, "note", lambda subject: 1 / 0)
    queue.enqueue("note", 1)
    run_jobs()
    assert list(Job.objects.values_list("due_at", "error")) == [(None, "ZeroDivisionError")]


def test_a_request_that_cannot_be_read_does_not_stop_the_sweep(gate, announced, caplog):
    broken, sound = (gate.refund()["request_id"] for _ in range(2))
    Request.objects.filter(pk=broken).update(encrypted="damaged")
    run_out_of_time(broken)
    run_out_of_time(sound)
    lost = Job.objects.create(kind="note")
    sweep()
    assert (Request.objects.get(pk=sound).status, announced) == ("expired", [lost.pk])
    assert f"{broken} could not be expired" in caplog.text


@pytest.mark.django_db(transaction=True)
def test_a_request_that_a_stalled_process_has_locked_does_not_stop_the_sweep(gate):
    """SQLite has no lock on one row, so there the sweep takes both."""
    stalled, other = (gate.refund()["request_id"] for _ in range(2))
    run_out_of_time(stalled)
    run_out_of_time(other)
    locked, swept, locks_rows = Event(), Event(), connection.features.has_select_for_update

    def stall():
        with transaction.atomic():
            Request.objects.select_for_update().get(pk=stalled)
            locked.set()
            assert not locks_rows or swept.wait(60)

    def sweep_meanwhile():
        locked.wait(60)
        sweep()
        swept.set()

    at_once(2, lambda number: (stall, sweep_meanwhile)[number]())
    assert Request.objects.get(pk=other).status == "expired"
