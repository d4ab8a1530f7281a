"""Status, metrics, logs, and the limit on a key's calls."""

import json
import logging
import os
import subprocess
import sys
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import OperationalError as DatabaseDown
from django.db import connection
from django.test import Client
from django.utils import timezone
from kombu.exceptions import OperationalError
from prometheus_client.parser import text_string_to_metric_families

from audit_app.search.indexer import index_some
from console.operations.logs import Json, Plain
from rules_app import health
from rules_app.authoring.rollout.pauses import pause
from rules_app.models import Job, Process
from rules_app.worker import dispatch
from rules_app.worker.heartbeat import beat
from tests.agents import Gate, person, signed_in, words
from tests.language.model_server import error
from tests.processes import free_port
from tests.scripted_shop import Writes

SECRET = "jo.bloggs@example.com"


@pytest.fixture
def status(desk):
    health.calls.clear()
    client = signed_in(person("root", is_superuser=True))

    def read():
        beat(Process.Role.SERVER)
        return words(client.get("/status/"))

    return read


def test_the_status_page_follows_connections_and_providers(status, gate, shop, model):
    Writes(shop, 503)
    gate.confirm(gate.refund(execute=True))
    model.script(error(401))
    gate.say("hello")
    assert "The connection shop answered with status 503." in status()
    assert "The provider environment answered with status 401." in status()
    gate.refund("A1002")
    assert "The connection shop" not in status()


def test_it_tells_of_late_jobs_and_of_workers_that_have_gone(status, settings):
    assert "Nothing needs attention" in status()
    settings.CELERY_BROKER_URL = "redis://127.0.0.1:1/0"
    Process.objects.create(name="gone", role="worker", seen_at=timezone.now() - timedelta(minutes=5))
    Job.objects.create(kind="retry", due_at=timezone.now() - timedelta(minutes=5))
    Job.objects.create(kind="seal", due_at=None)
    shown = status()
    assert all(text in shown for text in ("No worker is running", "(retry) is 30", "(seal) was given up"))


def test_it_tells_when_the_broker_takes_no_jobs(status, settings):
    settings.CELERY_BROKER_URL = f"redis://127.0.0.1:{free_port()}/0"
    dispatch._celery.cache_clear()
    with pytest.raises(OperationalError):
        dispatch._send(1)
    dispatch._celery.cache_clear()
    assert "The broker Redis did not take a job." in status()


def test_a_pause_shows_there_and_in_the_list_of_agents(status, desk):
    viewer = signed_in(person("vi", desk, "viewer"))
    assert "Paused" not in words(viewer.get("/"))
    pause(agent=desk, actor="root", reason="Restored")
    assert f"Paused, in whole or in part: {desk.name}" in status()
    assert "Paused: all effects" in words(viewer.get("/"))


def test_prometheus_reads_the_metrics_with_its_token(gate, settings):
    settings.INTERLOCK_METRICS_TOKEN = "t" * 20
    gate.confirm(gate.refund("A1002"))
    index_some()
    assert Client().get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401
    text = Client().get("/metrics", headers={"Authorization": f"Bearer {'t' * 20}"}).text
    samples = [
        (s.name, s.labels, s.value) for one in text_string_to_metric_families(text) for s in one.samples
    ]
    assert ("interlock_requests", {"agent": "desk", "status": "awaiting_approval"}, 1) in samples
    assert ("interlock_waiting_approvals", {"agent": "desk"}, 1) in samples
    assert ("interlock_jobs_due", {"kind": "advise"}, 1) in samples


@pytest.mark.parametrize("path", ["/healthz", "/metrics"])
def test_a_monitor_is_told_when_the_database_does_not_answer(db, settings, path):
    settings.INTERLOCK_METRICS_TOKEN = "t" * 20
    monitor = Client(headers={"Authorization": f"Bearer {'t' * 20}"})
    assert monitor.get(path).status_code == 200
    with connection.execute_wrapper(Mock(side_effect=DatabaseDown)):
        response = monitor.get(path)
    assert response.status_code == 503
    assert "database does not answer" in response.text
    assert "html" not in response["Content-Type"]


def test_a_key_past_its_rate_is_refused_and_others_are_not(gate, desk, settings):
    settings.INTERLOCK_KEY_RATE = 2
    body = {"conversation_id": "c", "intent": "chitchat"}
    answers = [gate.send("decisions", body) for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert (answers[2].json()["code"], 0 < int(answers[2]["Retry-After"]) <= 30) == ("throttled", True)
    assert Gate(desk).send("decisions", body).status_code == 200


def test_an_exceptions_words_stay_out_of_the_log(caplog):
    try:
        int(SECRET)
    except ValueError:
        logging.getLogger("test").exception("It failed")
    for formatter in (Json(), Plain()):
        line = formatter.format(caplog.records[0])
        assert ("ValueError" in line, __file__ in line, SECRET in line) == (True, True, False)


def test_a_failed_request_is_logged_by_its_route_and_not_its_address(gate, caplog, monkeypatch):
    held = gate.refund()
    monkeypatch.setattr("rules_app.api.views.RequestRecord.find", Mock(side_effect=DatabaseDown))
    assert gate.send(f"requests/{held['request_id']}").status_code == 503
    (record,) = [record for record in caplog.records if record.name == "django.request"]
    message = json.loads(Json().format(record))["message"]
    assert message.startswith("GET /api/v1/agents/<") and held["request_id"] not in message


@pytest.mark.slow
def test_djangos_deployment_check_finds_nothing(tmp_path):
    variables = {"INTERLOCK_HOME": str(tmp_path), "INTERLOCK_URL": "https://rules.example.com"}
    result = subprocess.run(
        [sys.executable, "-m", "django", "check", "--deploy", "--fail-level", "WARNING"],
        env=os.environ | variables | {"DJANGO_SETTINGS_MODULE": "console.settings"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
