import threading

import pytest
from django.db import transaction

from audit_app.models import Event
from rules_app import engine
from rules_app.authoring.rollout.pauses import pause, resume
from rules_app.errors import Refused
from rules_app.gate import holds
from rules_app.models import Pause
from tests.agents import (
    Gate,
    at_once,
    events,
    last_change,
    person,
    publish,
    refund_desk,
    run_jobs,
    signed_in,
    words,
)
from tests.scripted_shop import Writes


def reason(answer):
    return answer["decision"]["reason"]


def track(gate):
    return gate.decide("track", {"order_id": "A1001"})


def lift(agent):
    resume(agent=agent, actor="rex", pause_id=Pause.objects.get().pk)


def test_pausing_an_agent_stops_its_effects_but_not_its_reads_or_other_agents(gate, desk):
    pause(agent=desk, actor="ada")
    answer = gate.refund()
    assert (answer["status"], reason(answer), answer["decision"]["action"]) == ("replied", "paused", None)
    assert (
        answer["reply"] == gate.say("please refund A1001")["reply"] and "try again later" in answer["reply"]
    )
    assert gate.send(f"requests/{answer['request_id']}/confirm", {"answer": "yes"}).status_code == 409
    assert (track(gate)["status"], reason(gate.refund("A1004"))) == ("granted", "refused")
    assert reason(Gate(publish(refund_desk(), "other")).refund()) == "matched"
    lift(desk)
    assert gate.confirm(gate.refund())["status"] == "granted"


def test_pausing_one_action_stops_only_that_even_if_it_reads(gate, desk):
    pause(agent=desk, actor="ada", action="ACT_TRACK")
    assert (reason(track(gate)), reason(gate.refund())) == ("paused", "matched")


def test_a_pause_follows_an_action_that_is_renamed(gate, desk):
    pause(agent=desk, actor="ada", action="ACT_REFUND")
    document = engine.parse_json(engine.dump_json(refund_desk()).replace("ACT_REFUND", "ACT_PAY"))
    document["actions"]["ACT_PAY"]["formerly"] = ["ACT_REFUND"]
    publish(document)
    assert reason(gate.refund()) == "paused"


def test_pausing_a_step_stops_the_sequences_that_hold_it(gate):
    document = refund_desk() | {"invariants": []}
    document["actions"]["ACT_BOTH"] = {"level": "irreversible", "steps": ["ACT_TRACK", "ACT_REFUND"]}
    document["rules"][4]["action"] = "ACT_BOTH"
    agent = publish(document)
    assert gate.refund(dry_run=True)["decision"]["action"] == "ACT_BOTH"
    pause(agent=agent, actor="ada", action="ACT_REFUND")
    assert reason(gate.refund(dry_run=True)) == "paused"


@pytest.mark.parametrize("execute", [False, True])
def test_a_hold_confirmed_in_a_pause_never_runs_and_one_that_sits_it_out_does(gate, desk, shop, execute):
    during, after = gate.refund(execute=execute), gate.refund(execute=execute)
    pause(agent=desk, actor="ada")
    answer = gate.confirm(during)
    assert answer["status"] == "stale" and "try again later" in answer["reply"]
    assert events(during["request_id"])[-1].data["objection"] == "its action is paused"
    lift(desk)
    run_jobs()
    assert (gate.confirm(during)["status"], shop.effects) == ("stale", [])
    assert gate.confirm(after)["status"] == ("succeeded" if execute else "granted")


def test_a_grant_can_still_be_reported_but_one_that_waited_for_it_cannot_be_claimed(gate, desk):
    first, second = gate.confirm(gate.refund()), gate.confirm(gate.refund())
    assert second["status"] == "ready"
    pause(agent=desk, actor="ada")
    assert (gate.report(first, "failed")["status"], gate.claim(second)["status"]) == ("failed", "stale")


def test_a_retry_waits_until_the_pause_is_lifted(gate, desk, shop):
    document = refund_desk()
    document["actions"]["ACT_REFUND"]["idempotent"] = True
    publish(document)
    writes = Writes(shop, 503)
    answer = gate.confirm(gate.refund(execute=True))
    pause(agent=desk, actor="ada")
    run_jobs()
    assert (gate.get(answer)["status"], len(writes.seen)) == ("unknown", 1)
    lift(desk)
    run_jobs()
    assert (gate.get(answer)["status"], len(writes.seen)) == ("succeeded", 2)


def test_a_pause_that_comes_while_state_is_being_read_stops_the_action(gate, desk, shop, monkeypatch):
    held, rule_on = gate.refund(execute=True), holds.rule_on
    monkeypatch.setattr(
        holds, "rule_on", lambda *given, **more: (rule_on(*given, **more), pause(agent=desk, actor="ada"))[0]
    )
    assert (gate.confirm(held)["status"], shop.effects) == ("stale", [])


@pytest.mark.django_db(transaction=True)
def test_a_pause_waits_for_a_grant_that_is_committing_so_none_comes_after_it(gate, desk, monkeypatch):
    held, finish = gate.refund(), holds._finish
    looked, paused = threading.Event(), threading.Event()

    def slowly(*given):
        looked.set()
        paused.wait(0.5)
        finish(*given)

    def work(number):
        if number:
            return gate.confirm(held)["status"]
        looked.wait(30)
        pause(agent=desk, actor="ada")
        return paused.set()

    monkeypatch.setattr(holds, "_finish", slowly)
    assert at_once(2, work)[1] == "granted"
    assert Event.objects.latest("pk").data.get("summary") == "Paused all effects"


@pytest.mark.django_db(transaction=True)
def test_a_decision_that_arrives_while_a_pause_is_committing_waits_and_sees_it(gate, desk):
    pausing, answered = threading.Event(), threading.Event()

    def work(number):
        if number:
            pausing.wait(30)
            return reason(track(gate)), answered.set()
        with transaction.atomic():
            pause(agent=desk, actor="ada", action="ACT_TRACK")
            pausing.set()
            return answered.wait(1)

    assert track(gate)["status"] == "granted"
    assert at_once(2, work) == [False, ("paused", None)]


@pytest.mark.django_db(transaction=True)
def test_pausing_twice_at_once_makes_one_pause(desk):
    def work(number):
        try:
            return pause(agent=desk, actor=f"user{number}")
        except Refused as refusal:
            return str(refusal)

    refusals = list(filter(None, at_once(3, work)))
    assert refusals == [f"{Pause.objects.get().paused_by} has already paused all effects."] * 2


def test_staff_pause_from_the_page_everyone_sees_it_and_a_reviewer_resumes(desk, reviewer):
    approver, page = signed_in(person("al", desk, "approver")), "/agents/desk/rollout/"
    misspelt = approver.post(f"{page}pause/", {"action": "ACT_REFND"}, follow=True)
    assert "Nothing was paused" in words(misspelt) and not Pause.objects.exists()
    approver.post(f"{page}pause/", {"action": "ACT_REFUND", "reason": "Double refunds"})
    assert last_change()["changes"][0]["after"] == "Double refunds"
    assert "Paused: Refund an order , by al" in words(approver.get(desk.live.url("rules")))
    lifting = f"{page}pause/{Pause.objects.get().pk}/resume/"
    assert approver.post(lifting).status_code == 403
    assert "Resumed." in words(signed_in(reviewer).post(lifting, follow=True))
    assert "already lifted" in words(signed_in(reviewer).post(lifting, follow=True))
