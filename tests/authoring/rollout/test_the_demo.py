from collections import Counter
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.utils import timezone

from audit_app.models import RequestSummary
from audit_app.sealing.verification import verify_record
from console.models import User
from console.startup import examples, first_run
from rules_app.authoring.replay.recorded import decisions_of
from rules_app.authoring.replay.replayer import replay
from rules_app.examples import DEMO_DESK, start_shop
from rules_app.models import Agent, Connection
from tests.agents import Gate, connect, publish, refund_desk

pytestmark = pytest.mark.django_db


@pytest.fixture
def set_up(monkeypatch):
    with ExitStack() as shops:
        monkeypatch.setattr(examples, "start_shop", lambda *given: shops.enter_context(start_shop(*given)))
        yield lambda: first_run.set_up(actor="operator", examples=False, demo=True)


@pytest.mark.slow
def test_the_history_holds_an_incident_replays_exactly_and_is_made_once(set_up):
    assert set_up(), "the first administrator's password"
    agent, rows = Agent.objects.get(), RequestSummary.objects.order_by("at")
    ids = list(rows.values_list("pk", flat=True))
    records = list(decisions_of(agent, ids))
    assert len(records) == len(ids) > 140
    for recorded in records:
        again = replay(recorded, recorded.rulebook)
        assert (again.contrast.result, again.stood_in) == ("same", ())
        assert again.contrast.after.rule == recorded.event.data["rule"]

    large = rows.filter(action="ACT_REFUND", largest__gt=500)
    assert set(large.values_list("version", "rule")) == {(1, "R4"), (2, "R5")}
    assert Counter(large.values_list("version", "status")) == {
        (1, "succeeded"): 4,
        (1, "rejected"): 3,
        (1, "expired"): 2,
        (2, "succeeded"): 6,
    }
    assert verify_record(actor="test").problems == 0
    now = timezone.now()
    assert now - timedelta(days=14) < rows.first().at < now - timedelta(days=13) and rows.last().at < now

    assert (set_up(), rows.count()) == (None, len(ids))
    assert [user.username for user in User.objects.filter(is_active=True)] == ["admin"]
    assert Gate(agent).decide("track", {"order_id": "A9999"})["decision"]["rule"] == "R1"


@pytest.mark.parametrize("own", ["agent", "request", "connection"])
def test_a_database_in_real_use_gets_no_demo(set_up, own, capsys):
    agent = publish(refund_desk(), "desk" if own == "agent" else "refund-desk")
    if own == "request":
        Gate(agent).decide("chitchat")
    if own == "connection":
        connect(DEMO_DESK.connection, "http://127.0.0.1:1")
    set_up()
    assert "No demo history was added" in capsys.readouterr().out
    assert (Agent.objects.count(), User.objects.count()) == (1, 1)
    assert not Connection.objects.filter(demo=True).exists()
