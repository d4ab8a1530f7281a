from threading import Thread

import pytest

from audit_app.models import Event, RequestSummary
from audit_app.search.totals import totals_of
from rules_app import engine, stopping
from rules_app.authoring.rollout.pauses import pause
from rules_app.examples import Shop, start_shop
from rules_app.examples.refund_desk.shop import ROUTES, get_order
from rules_app.gate import holds
from rules_app.gate.case import Case
from rules_app.gate.reports import settle
from rules_app.gate.screen import Proposal
from rules_app.gate.simulation.decisions import Simulation
from rules_app.models import Lock
from tests.agents import (
    Gate,
    at_once,
    connect,
    events,
    person,
    publish,
    run_jobs,
    run_out_of_time,
    signed_in,
    words,
)
from tests.scripted_shop import Writes
from tests.sequences import recall_desk

STOPPED = "The parcel is stopped."


def stop_parcel(data, params):
    get_order(data, params).update(data["after_stop"])
    return {"stopped": True}


@pytest.fixture
def shop_server():
    order = {"customer_id": "c1", "status": "shipped", "total": 20, "refunded": False}
    data = {"orders": {"A1001": order}, "after_stop": {"status": "cancelled"}}
    with start_shop(Shop(ROUTES | {"POST /stops": stop_parcel}, data)) as server:
        yield server


@pytest.fixture
def desk(db, shop_server):
    connect("shop", shop_server.url)
    return publish(recall_desk())


def recall(gate, execute=True):
    held = gate.decide("recall", {"order_id": "A1001"}, execute=execute)
    assert held["status"] == "awaiting_confirmation"
    return gate.confirm(held)


def progress(answer):
    return answer["status"], [step["status"] for step in answer["steps"]]


def effects(shop):
    return [effect.name for effect in shop.effects]


def report(gate, answer, step, status="succeeded"):
    return gate.send(f"requests/{answer['request_id']}/executions", {"status": status, "step": step})


def test_a_step_with_no_name_is_put_in_words_and_a_hold_that_has_its_id_still_confirms(
    db, shop_server, shop, monkeypatch
):
    document = recall_desk()
    del document["actions"]["ACT_STOP"]["name"]
    connect("shop", shop_server.url)
    gate = Gate(publish(document))
    with monkeypatch.context() as released:
        released.setattr(engine.Action, "label", property(lambda action: action.spec.name or action.name))
        stored = gate.decide("recall", {"order_id": "A1001"}, execute=True)
    assert stored["reply"].startswith("Please confirm: ACT_STOP, then Refund an order")
    asked = gate.decide("recall", {"order_id": "A1001"}, execute=True, conversation_id="another")
    assert asked["reply"].startswith("Please confirm: Stop, then Refund an order")
    assert gate.confirm(stored)["status"] == "succeeded"


def test_one_yes_runs_every_step_in_order_each_checked_and_logged(gate, shop, desk):
    writes, done = Writes(shop), recall(gate)
    assert progress(done) == ("succeeded", ["succeeded", "succeeded"])
    assert done["reply"] == f"{STOPPED} Order A1001 is refunded."
    assert [(one.body, one.idempotency_key) for one in writes.seen] == [
        ({"order_id": "A1001"}, f"{done['request_id']}-1"),
        ({"order_id": "A1001", "total": 20}, f"{done['request_id']}-2"),
    ]
    assert [(event.kind, event.data.get("step")) for event in events(done["request_id"])[2:]] == [
        *[("release", None), ("attempt", 1), ("execution", 1)],
        *[("release", 2), ("attempt", 2), ("execution", 2)],
    ]
    page = words(signed_in(person("vi", desk, "viewer")).get(f"/audit/requests/{done['request_id']}/"))
    assert "Step 2, Refund an order. Checked again" in page
    run_jobs()
    assert (effects(shop), Lock.objects.count()) == (["stop_parcel", "refund_order"], 0)


@pytest.mark.parametrize(
    ("after_stop", "why"),
    [({}, " The parcel is still on its way."), ({"status": "cancelled", "total": 90}, "")],
)
def test_it_stops_where_a_step_no_longer_stands_and_says_what_was_done(gate, shop, after_stop, why):
    shop.data["after_stop"] = after_stop
    stopped = recall(gate)
    assert progress(stopped) == ("failed", ["succeeded", "not_run"])
    assert stopped["reply"] == f"{STOPPED} Not done: Refund an order.{why}"
    assert (effects(shop), Lock.objects.count()) == (["stop_parcel"], 0)


def test_nothing_follows_a_step_that_fails(gate, shop):
    writes = Writes(shop, 409)
    assert progress(recall(gate)) == ("failed", ["failed", "not_run"])
    run_jobs()
    assert len(writes.seen) == 1


def test_an_unknown_step_stops_it_for_good_even_if_it_turns_out_to_have_worked(gate, shop):
    Writes(shop, 500)
    unknown = recall(gate)
    assert unknown["reply"].startswith("Not known yet: Stop the parcel. Not done: Refund an order.")
    assert Lock.objects.exists()
    settle(request_id=unknown["request_id"], actor="pia", succeeded=True, note="The carrier says so.")
    run_jobs()
    assert progress(gate.get(unknown)) == ("failed", ["succeeded", "not_run"])
    assert (effects(shop), Lock.objects.count()) == (["stop_parcel"], 0)


def test_it_goes_on_after_an_idempotent_step_is_tried_again(gate, shop):
    document = recall_desk()
    document["actions"]["ACT_STOP"]["idempotent"] = True
    publish(document)
    Writes(shop, 500)
    unknown = recall(gate)
    run_jobs()
    assert (gate.get(unknown)["status"], effects(shop)) == ("succeeded", ["stop_parcel", "refund_order"])


def test_it_does_not_begin_if_the_console_could_not_send_a_later_step(gate, shop):
    document = recall_desk()
    del document["actions"]["ACT_REFUND"]["run"]
    publish(document)
    failed = recall(gate)
    assert (failed["status"], effects(shop)) == ("failed", [])
    assert "ACT_REFUND has no `run`" in events(failed["request_id"])[-1].data["response"]


def test_a_paused_step_pauses_the_sequence(gate, desk):
    pause(agent=desk, actor="ada", action="ACT_REFUND")
    assert gate.decide("recall", {"order_id": "A1001"})["decision"]["reason"] == "paused"


def test_a_pause_between_steps_stops_the_rest(gate, desk, shop):
    first = recall(gate, execute=False)
    report(gate, first, 1)
    shop.data["orders"]["A1001"]["status"] = "cancelled"
    pause(agent=desk, actor="ada")
    assert progress(gate.claim(first)) == ("failed", ["succeeded", "not_run"])


def test_a_hold_goes_stale_when_its_steps_change(gate, shop):
    held = gate.decide("recall", {"order_id": "A1001"}, execute=True)
    publish(recall_desk(steps=["ACT_STOP", "ACT_REFUND", "ACT_TRACK"]))
    assert (gate.confirm(held)["status"], effects(shop)) == ("stale", [])


def test_a_caller_is_granted_one_step_at_a_time(gate, shop):
    first = recall(gate, execute=False)
    granted = ("step", "tool", "params")
    assert [first["decision"][key] for key in granted] == [1, "stop_parcel", {"order_id": "A1001"}]
    assert progress(report(gate, first, 1).json()) == ("ready", ["succeeded", "not_run"])
    assert report(gate, first, 2).json()["code"] == "not_granted"
    shop.data["orders"]["A1001"]["status"] = "cancelled"
    second = gate.claim(first)
    assert [second["decision"][key] for key in granted] == [
        2,
        "refund_order",
        {"order_id": "A1001", "total": 20},
    ]
    assert gate.claim(first)["status"] == "running"
    # A report that comes twice is not taken for the next step's.
    assert progress(report(gate, first, 1).json()) == ("running", ["succeeded", "running"])
    assert report(gate, first, None).json()["code"] == "wrong_step"
    assert progress(report(gate, first, 2).json()) == ("succeeded", ["succeeded", "succeeded"])


@pytest.mark.parametrize(
    "interrupt",
    [lambda gate, one: run_out_of_time(one["request_id"]), lambda gate, one: gate.confirm(one, "no")],
)
def test_one_that_ends_between_steps_never_says_that_nothing_was_done(gate, interrupt):
    first = recall(gate, execute=False)
    report(gate, first, 1)
    interrupt(gate, first)
    ended = gate.claim(first)
    assert (ended["status"], ended["reply"]) == ("failed", f"{STOPPED} Not done: Refund an order.")


def test_history_has_each_step_that_was_begun(gate, shop, desk):
    document = recall_desk()
    document["fields"]["past"] = {"type": "integer", "from": "state", "expr": "size(history)"}
    document["actions"]["ACT_TRACK"]["needs"] = ["past"]
    gate = Gate(publish(document))
    shop.data["after_stop"] = {}
    recall(gate)
    gate.decide("track", {"order_id": "A1001"})
    history = Event.objects.filter(kind="decision").latest("pk").data["history"]
    assert [(one["action"], one["status"]) for one in history] == [
        ("ACT_RECALL", "failed"),
        ("ACT_STOP", "succeeded"),
    ]


def test_whoever_settles_a_step_is_given_its_own_key_and_told_what_will_not_follow(gate, shop, desk):
    writes = Writes(shop, 500)
    recall(gate)
    page = words(signed_in(person("pia", desk, "approver")).get(f"/agents/{desk.slug}/unknown/"))
    assert f"Idempotency-Key {writes.seen[0].idempotency_key}." in page
    assert "step 1 of a sequence. Once you settle it, either way, this will not run: Refund an order." in page


def test_what_was_found_out_about_one_step_does_not_settle_the_next(gate, shop, desk):
    document = recall_desk()
    document["actions"]["ACT_STOP"]["idempotent"] = True
    publish(document, desk.slug)
    Writes(shop, 500, None, 500)
    unknown, pia = recall(gate), signed_in(person("pia", desk, "approver"))
    assert b'name="step" value="1"' in pia.get(f"/agents/{desk.slug}/unknown/").content
    run_jobs()
    form = {"outcome": "failed", "note": "The carrier has no such stop.", "step": 1}
    page = pia.post(f"/agents/{desk.slug}/unknown/{unknown['request_id']}/settle/", form, follow=True)
    assert "step 2 is now unknown" in words(page)
    assert (gate.get(unknown)["status"], Lock.objects.exists()) == ("unknown", True)


def test_the_timeline_of_one_that_stopped_partway_opens_with_what_was_done(gate, shop, desk):
    shop.data["after_stop"] = {}
    page = signed_in(person("vi", desk, "viewer")).get(f"/audit/requests/{recall(gate)['request_id']}/")
    assert "stopped partway, and these steps were done and not undone: Stop the parcel." in words(page)


def test_a_report_without_its_step_is_not_called_a_contradiction(gate, desk):
    granted = recall(gate, execute=False)
    report(gate, granted, None)
    page = signed_in(person("vi", desk, "viewer")).get(f"/audit/requests/{granted['request_id']}/")
    assert "but did not name the step that it was granted" in words(page)


def test_a_pretended_sequence_says_what_a_real_one_does(gate, desk):
    facts = {"order_exists": True, "own_order": True, "status": "shipped", "total": 20}
    line = {"entities": {"order_id": "A1001"}, "context": {"customer_id": "c1"}, "facts": facts}
    simulation = Simulation(desk, engine.build(recall_desk()), line, live=False)
    plan = simulation.plan(Proposal("recall", line["entities"]))
    ending = simulation.carry_out(Case.planned(plan), plan.ruling, lambda step: ("succeeded", None))
    assert ending.case.progress.reply == recall(gate)["reply"]


def test_after_a_crash_between_steps_a_job_runs_the_rest_and_only_that(gate, shop, monkeypatch):
    held = gate.decide("recall", {"order_id": "A1001"}, execute=True)
    with monkeypatch.context() as patch:
        patch.setattr(holds, "carry_out", holds.finish_attempt)
        assert progress(gate.confirm(held)) == ("ready", ["succeeded", "not_run"])
    run_jobs()
    assert (gate.get(held)["status"], effects(shop)) == ("succeeded", ["stop_parcel", "refund_order"])


def test_a_server_that_is_stopping_waits_for_every_step(gate, shop):
    answer, exits, waited = shop.answer, Thread(target=stopping.wait_for_work, daemon=True), []

    def answer_while_it_stops(request):
        if request.method != "GET":
            if not waited:
                exits.start()
            exits.join(0.05)
            waited.append(exits.is_alive())
        return answer(request)

    shop.answer = answer_while_it_stops
    recall(gate)
    exits.join(60)
    assert (waited, exits.is_alive()) == ([True, True], False)


@pytest.mark.django_db(transaction=True)
def test_of_claims_at_once_between_steps_one_is_granted(gate, shop):
    first = recall(gate, execute=False)
    report(gate, first, 1)
    shop.data["orders"]["A1001"]["status"] = "cancelled"
    assert sorted(at_once(4, lambda _: gate.claim(first)["status"])) == ["granted", *["running"] * 3]


def test_the_dashboard_counts_one_that_stopped_half_done_apart_from_one_that_did_nothing(gate, shop, desk):
    shop.data["orders"]["A1002"] = dict(shop.data["orders"]["A1001"])
    shop.data["after_stop"] = {}
    half_done = recall(gate)
    Writes(shop, 409)
    undone = gate.confirm(gate.decide("recall", {"order_id": "A1002"}, execute=True))
    viewer = signed_in(person("vi", desk, "viewer"))
    board = viewer.get("/agents/desk/dashboard/").context["board"]
    for figure, answer in ((board.half_done(), half_done), (board.failed(), undone)):
        listed = [str(row.pk) for row in viewer.get(figure.href).context["page"].rows]
        assert (answer["status"], figure.requests, listed) == ("failed", 1, [answer["request_id"]])
    shares = totals_of(RequestSummary.objects.all()).shares
    assert (shares["unknown"].requests, shares["never_ran"].requests) == (1, 1)
    assert words(viewer.get("/audit/")).count("failed, half done") == 1
