"""The version changes while a decision waits on a lookup."""

import threading

import pytest

from rules_app import engine
from rules_app.authoring.review.publication import load_rulebook, restore_version
from rules_app.authoring.rollout.canaries import adjust_canary, roll_back_canary, start_canary
from rules_app.gate import holds
from rules_app.integrations.connections.lookups import LiveLookups
from rules_app.models import Agent, Lock
from tests.agents import at_once, events, publish, refund_desk, run_jobs
from tests.scripted_shop import Writes

LIMITS = {"share": 100, "most_failures": 50, "most_fallbacks": 50, "least_requests": 100}


def desk_that(refunds, exclusive=True, confirms=True):
    document = refund_desk() | {"invariants": [], "scenarios": []}
    if not exclusive:
        del document["actions"]["ACT_REFUND"]["exclusive"]
    if not confirms:
        document["actions"]["ACT_REFUND"]["level"] = "reversible"
        del document["rules"][-1]["confirm"]
    if not refunds:
        document["rules"][-2:] = [{"id": "NO", "when": {"intent": "refund"}, "action": "ACT_REFUSE"}]
    return document


@pytest.fixture
def during_lookups(monkeypatch):
    changes, look_up = [], LiveLookups.__call__

    def changing(lookups, calls):
        if changes:
            changes.pop(0)()
        return look_up(lookups, calls)

    monkeypatch.setattr(LiveLookups, "__call__", changing)
    return lambda *more: changes.extend(more)


def going(how, **manner):
    """Put a version that refunds in force. Returns a function that replaces it with one that refuses."""
    refusing = publish(desk_that(refunds=False)).live
    if how in ("publish", "roll back"):
        number = str(publish(desk_that(True, **manner)).live.number)
        if how == "publish":
            return lambda: publish(desk_that(refunds=False))
        return lambda: restore_version(version=refusing, actor="operator", replacing=number)
    Agent.objects.update(approvals_needed=0)
    rulebook = engine.build(desk_that(True, **manner))
    draft = load_rulebook(slug="desk", rulebook=rulebook, actor="operator", origin="a test", publish=False)
    trial = start_canary(version=draft, actor="operator", revision=str(draft.revision), limits=LIMITS)
    if how == "end the canary":
        return lambda: roll_back_canary(trial=trial, actor="operator")
    return lambda: adjust_canary(trial=trial, actor="operator", limits=LIMITS | {"share": 0})


each_way = pytest.mark.parametrize("how", ["roll back", "publish", "end the canary", "shrink the canary"])


@each_way
def test_a_hold_is_not_released_under_the_version_that_went(gate, shop, during_lookups, how):
    change = going(how)
    held = gate.refund(execute=True)
    during_lookups(change)
    assert (gate.confirm(held)["status"], shop.effects, Lock.objects.count()) == ("stale", [], 0)


@each_way
@pytest.mark.parametrize("execute", [False, True])
def test_a_first_decision_is_made_again_by_the_version_that_came(gate, shop, during_lookups, how, execute):
    during_lookups(going(how, exclusive=False, confirms=False))
    answer = gate.refund(execute=execute)
    assert (answer["status"], answer["decision"]["rule"], shop.effects) == ("replied", "NO", [])
    assert len(events(answer["request_id"])) == 1


def test_a_new_version_that_agrees_runs_it(gate, shop, during_lookups):
    held = gate.refund(execute=True)
    during_lookups(lambda: publish(refund_desk() | {"name": "Renamed"}))
    assert (gate.confirm(held)["status"], len(shop.effects)) == ("succeeded", 1)
    assert [event.data["version"] for event in events(held["request_id"]) if event.kind == "release"] == [2]


@pytest.mark.parametrize(("rolls_back", "status", "sent"), [(True, "unknown", 1), (False, "succeeded", 2)])
def test_an_idempotent_action_is_not_sent_again_after_a_rollback(gate, desk, shop, rolls_back, status, sent):
    document = refund_desk()
    document["actions"]["ACT_REFUND"]["idempotent"] = True
    publish(document)
    writes, answer = Writes(shop, 500), gate.confirm(gate.refund(execute=True))
    if rolls_back:
        restore_version(version=desk.live, actor="operator", replacing="2")
    else:
        publish(document)
    run_jobs()
    assert (gate.get(answer)["status"], len(writes.seen)) == (status, sent)


def test_nothing_runs_while_the_version_keeps_changing(gate, shop, during_lookups):
    held = gate.refund(execute=True)
    during_lookups(*[lambda: publish(refund_desk())] * 6)
    assert gate.confirm(held)["status"] == "stale"
    assert (gate.refund(execute=True)["decision"]["reason"], shop.effects) == ("state_unavailable", [])


@pytest.mark.django_db(transaction=True)
def test_a_rollback_waits_for_a_grant_that_has_looked(gate, monkeypatch):
    roll_back, held = going("roll back"), gate.refund()
    looked, rolled_back, finish, order = threading.Event(), threading.Event(), holds._finish, []

    def slowly(*arguments):
        looked.set()
        rolled_back.wait(0.5)
        order.append("granted")
        finish(*arguments)

    def work(number):
        if number:
            return gate.confirm(held)
        looked.wait(60)
        roll_back()
        order.append("rolled back")
        return rolled_back.set()

    monkeypatch.setattr(holds, "_finish", slowly)
    at_once(2, work)
    assert order == ["granted", "rolled back"]
