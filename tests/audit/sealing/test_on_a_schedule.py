import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from audit_app.models import RequestSummary
from audit_app.models.seals import Batch, Unsealed, Verification
from audit_app.sealing.verification import PRESUMED_LOST
from console.cli import main
from rules_app.integrations.webhooks.services import save_webhook
from rules_app.models import Chore, Job
from rules_app.models.webhooks import Delivery, Webhook
from rules_app.worker.chores import CHORES, HAS_WORK, start_chores
from rules_app.worker.runner import KINDS, run_job
from rules_app.worker.sweep import sweep
from tests.agents import person, signed_in, words
from tests.audit.sealing.trails import step, tamper


@pytest.fixture
def root(db):
    return signed_in(person("root", is_superuser=True))


@pytest.fixture
def webhook(db):
    events = ["audit.verification_failed"]
    save_webhook(actor="root", webhook=Webhook(), name="Pager", url="https://pager.example/", events=events)


def work():
    """Notices are left undelivered."""
    while job := Job.objects.exclude(kind="webhook").first():
        run_job(job.pk)
        assert not Job.objects.filter(pk=job.pk).exists()


def time_passes(*kinds):
    Chore.objects.filter(pk__in=kinds).update(due_at=timezone.now())
    start_chores()
    work()


def notices():
    return [json.loads(delivery.body)["data"] for delivery in Delivery.objects.all()]


def edit(event):
    tamper(f"UPDATE audit_app_event SET content = '{{}}' WHERE id = {event.pk}")


def test_every_chore_is_a_kind_of_job():
    assert HAS_WORK.keys() <= CHORES.keys() <= KINDS.keys()


def test_chores_index_seal_and_verify_and_a_sound_record_sends_no_notice(waiting, webhook):
    time_passes()
    assert (Unsealed.objects.count(), RequestSummary.objects.filter(stale=True).count()) == (0, 0)
    assert (Verification.objects.get().problems, Verification.objects.get().events, notices()) == (0, 10, [])


def test_sealing_waits_for_its_interval(waiting):
    time_passes()
    step()
    time_passes()
    assert Unsealed.objects.count() == 1
    time_passes("seal")
    assert (Unsealed.objects.count(), Batch.objects.count()) == (0, 4)


def test_an_idle_server_only_reads(waiting):
    time_passes()
    Chore.objects.filter(pk__in=HAS_WORK).update(due_at=timezone.now())
    with CaptureQueriesContext(connection) as queries:
        sweep()
        start_chores()
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_a_failure_on_schedule_sends_a_notice_that_links_to_the_proof(sealed, webhook, settings):
    settings.INTERLOCK_URL = "https://rules.example.com"
    edit(sealed[0])
    time_passes()
    assert notices() == [{"agent": None, "problems": 1, "url": "https://rules.example.com/audit/proof/"}]


def test_a_failure_asked_for_twice_on_the_page_is_one_job_and_one_notice(sealed, webhook, root):
    edit(sealed[0])
    for _ in range(2):
        assert "is under way" in words(root.post(reverse("verify"), follow=True))
    work()
    assert len(notices()) == 1
    assert f"Event {sealed[0].pk} of" in words(root.get(reverse("proof")))


def test_a_verification_whose_job_was_lost_does_not_block_the_next(root):
    root.post(reverse("verify"))
    Job.objects.all().delete()
    Verification.objects.update(started_at=timezone.now() - PRESUMED_LOST - timedelta(seconds=1))
    assert "under way" not in words(root.get(reverse("proof")))
    root.post(reverse("verify"))
    work()
    assert "was intact" in words(root.get(reverse("proof")))


def test_an_event_that_cannot_be_sealed_raises_the_alarm_at_once_and_only_once(sealed, webhook):
    time_passes()
    edit(step())
    for _ in range(3):
        time_passes("seal")
        assert [notice["problems"] for notice in notices()] == [1]


def test_a_failure_at_the_command_line_leaves_a_notice_for_a_server_to_send(sealed, webhook, monkeypatch):
    monkeypatch.setattr("console.startup.database.prepare", lambda **_: None)
    edit(sealed[0])
    assert main(["audit", "verify"]) == 1
    assert (len(notices()), Job.objects.get().kind) == (1, "webhook")
