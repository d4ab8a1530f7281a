"""The limits on a history's length are made small here, so that a few calls pass them."""

from copy import deepcopy
from datetime import timedelta

import pytest
from django.utils import timezone

from audit_app.models import Event
from audit_app.recording.masks import token
from rules_app import engine
from rules_app.authoring.replay.replayer import replay
from rules_app.gate import history, inherited
from rules_app.gate.case import Case
from rules_app.models import Original, Request
from rules_app.oversight.adviser.masked_requests import masked_words
from rules_app.oversight.privacy.removal import remove_requests
from tests.agents import Gate, events, person, publish, run_out_of_time, signed_in, words
from tests.authoring.replay.cases import address, draft_of, recorded, replayed

PAID = "sum(history.filter(h, h.action == 'ACT_PAY' && now - h.at < duration('24h')).map(h, h.params.amount))"
PAYMENTS = {
    "intents": {"pay": {}, "look": {}},
    "fields": {
        "customer_id": {"type": "string", "from": "context", "subject": True},
        "amount": {"type": "number", "from": "user"},
        "payee": {"type": "string", "from": "user", "sensitive": True, "optional": True},
        "note": {"type": "string", "from": "user", "optional": True},
        "paid": {"type": "number", "from": "state", "expr": f"{PAID} + amount"},
    },
    "actions": {
        "ACT_PAY": {"level": "reversible", "params": ["amount", "payee", "note"]},
        "ACT_LOOK": {"level": "none", "params": ["payee", "note"]},
    },
    "rules": [
        {"id": "L", "when": {"intent": "look"}, "action": "ACT_LOOK"},
        {"id": "P", "when": {"intent": "pay", "paid": {"lte": 100}}, "action": "ACT_PAY"},
        {"id": "R", "when": {"intent": "pay"}, "action": "ACT_REFUSE"},
    ],
}
PAYEES = [f"Quentin {letter}arlowe" for letter in "BCDFGHJKLMNP"]


@pytest.fixture(autouse=True)
def short(monkeypatch):
    monkeypatch.setattr(history, "COPIED", 2)
    monkeypatch.setattr(inherited, "LATEST_VALUES", 2)


@pytest.fixture
def desk(db):
    return publish(PAYMENTS)


@pytest.fixture
def gate(desk):
    return Gate(desk)


@pytest.fixture
def at_most_three(monkeypatch):
    monkeypatch.setattr(history, "MAX_ENTRIES", 3)


def act(gate, intent="pay", *, chat=None, result=None, **entities):
    entities = ({"amount": 10} if intent == "pay" else {}) | entities
    answer = gate.decide(intent, entities, conversation=chat or f"chat {Request.objects.count():03}")
    if answer["status"] == "granted":
        gate.report(answer, result=result)
    return answer


def reading(expr):
    document = deepcopy(PAYMENTS)
    document["fields"]["paid"]["expr"] = expr
    return document


def values_kept(answer):
    return Case.of(Request.objects.get(pk=answer["request_id"])).mask.values


def test_what_a_request_stores_does_not_grow(gate):
    answers = [act(gate, payee=payee, amount=1) for payee in PAYEES]
    assert [len(events(one["request_id"])[0].data["history"]) for one in answers[2:]] == [2] * 10
    assert sorted(values_kept(answers[-1])) == PAYEES[-3:]
    assert {len(values_kept(one)) for one in answers[2:]} == {3}


def test_an_old_value_is_masked_wherever_the_conversation_has_it(gate):
    for payee in PAYEES[:7]:
        act(gate, payee=payee)
    before = act(gate, "look", chat="last", note=f"about {PAYEES[0]}")
    paid = act(gate, chat="last", note=f"as for {PAYEES[1].upper()}", result={"text": f"like {PAYEES[2]}"})
    after = act(gate, "look", chat="last", note=f"and {PAYEES[3]}")
    assert not [text for text in Event.objects.values_list("content", flat=True) if "arlowe" in text.lower()]
    for answer, payee in zip((before, paid, paid, after), PAYEES, strict=False):
        assert token(payee) in " ".join(event.content for event in events(answer["request_id"]))
    assert masked_words(Request.objects.get(pk=paid["request_id"]), PAYEES[4]) == token(PAYEES[4])


def test_a_value_given_in_another_conversation_meanwhile_is_masked_in_this_one(gate):
    for payee in PAYEES[:4]:
        act(gate, payee=payee, amount=1)
    first = act(gate, chat="long", amount=1, note=f"next is {PAYEES[4]}")
    for payee in PAYEES[4:]:
        act(gate, payee=payee, amount=1)
    assert PAYEES[4] in events(first["request_id"])[0].content
    act(gate, chat="long")
    assert PAYEES[4] not in events(first["request_id"])[0].content


def test_a_value_that_another_conversation_reports_late_is_masked_in_this_one(gate):
    slow = gate.decide("pay", {"amount": 1}, conversation="slow")
    for payee in PAYEES[:4]:
        act(gate, payee=payee, amount=1)
    first = act(gate, chat="long", amount=1, note=f"next is {PAYEES[4]}")
    gate.report(slow, result={"payee": PAYEES[4]})
    for payee in PAYEES[5:8]:
        act(gate, payee=payee, amount=1)
    assert PAYEES[4] in events(first["request_id"])[0].content
    act(gate, chat="long")
    assert PAYEES[4] not in events(first["request_id"])[0].content


def test_a_replay_reads_the_actions_that_the_event_refers_to(gate, desk):
    *_, last = [act(gate, payee=payee) for payee in PAYEES[:6]]
    act(gate)
    assert [entry["params"]["payee"] for entry in recorded(last).history] == PAYEES[:5]
    assert replayed(last).result == "same"
    assert (
        replayed(last, reading("size(history) == 5 ? 0 : 500")).result == "unknown"
    )  # It reads further back.
    assert replayed(last, reading(f"{PAID} * 2")).result == "same"
    assert replayed(last, reading(f"{PAID} * 2 + 1")).result == "different"
    page = words(signed_in(person("ada", desk, "author")).get(f"/audit/requests/{last['request_id']}/"))
    assert "also read 3 actions before them" in page


def test_a_replay_sees_an_outcome_as_it_then_was(gate):
    unreported = gate.decide("pay", {"amount": 10})
    run_out_of_time(unreported["request_id"])
    running = gate.decide("look", conversation="other")
    *_, last = [act(gate) for _ in range(4)]
    gate.report(unreported, "failed", {"why": "late"})
    gate.report(running, result={"rows": 1})
    seen = [(entry["status"], entry["result"]) for entry in recorded(last).history]
    assert seen == [("unknown", None), ("running", None), *[("succeeded", None)] * 3]


def test_a_replay_never_shows_an_older_action_s_sensitive_value(gate, desk):
    act(gate, payee=PAYEES[0])
    *_, last = [act(gate) for _ in range(4)]
    document = deepcopy(PAYMENTS)
    first = "history.filter(h, now - h.at < duration('24h'))[0].params.payee.substring(2)"
    document["fields"]["first"] = {"type": "string", "from": "state", "expr": first}
    document["actions"]["ACT_PAY"]["params"].append("first")
    draft = draft_of(document)
    assert replay(recorded(last), engine.build(document)).evaluation.decision.params["first"] == PAYEES[0][2:]
    page = signed_in(person("ada", desk, "author")).get(address(last), {"version": draft.number})
    assert "another value for first" in words(page) and "arlowe" not in words(page)


@pytest.mark.parametrize("has_original", [True, False])
def test_once_an_older_action_is_gone_only_the_recorded_reading_of_it_replays(gate, desk, has_original):
    first, *_, last = [act(gate, payee=payee, amount=20) for payee in PAYEES[:6]]
    assert last["decision"]["rule"] == "R"
    remove_requests(agent=desk, ids=[recorded(first).event.request_id], actor="operator", summary="Old")
    if not has_original:
        Original.objects.all().delete()
    assert recorded(last).history is None
    assert replayed(last).result == "same"
    raised = deepcopy(PAYMENTS)
    raised["rules"][1]["when"]["paid"] = {"lte": 120}
    assert replayed(last, raised).result == "different"
    assert replayed(last, reading(f"amount + {PAID}")).result == "unknown"


def test_other_actions_and_older_ones_never_stop_a_limit(gate, at_most_three):
    for _ in range(3):
        act(gate, amount=30)
    Request.objects.update(granted_at=timezone.now() - timedelta(days=2))
    act(gate, amount=60)
    for payee in PAYEES[:4]:
        act(gate, "look", payee=payee)
    assert act(gate, amount=41)["decision"]["rule"] == "R"
    allowed = act(gate, amount=40, note=PAYEES[0])
    assert allowed["status"] == "granted"
    assert PAYEES[0] not in events(allowed["request_id"])[0].content
    assert replayed(allowed).result == "same"
    assert replayed(allowed, reading(f"{PAID} + amount + 1")).result == "different"
    for wider in (PAID.replace("24h", "72h"), PAID.replace("== 'ACT_PAY'", "!= 'ACT_LOOK'")):
        assert replayed(allowed, reading(wider)).result == "unknown"


def test_too_many_of_the_actions_that_are_read_leave_it_unavailable(gate, at_most_three):
    reasons = [act(gate)["decision"]["reason"] for _ in range(5)]
    assert reasons == ["matched"] * 4 + ["state_unavailable"]


@pytest.mark.parametrize("how", ["renamed", "as a step", "observed"])
def test_a_narrowed_history_has_every_run_of_an_action_that_is_read(db, at_most_three, how):
    earlier, later = deepcopy(PAYMENTS), deepcopy(PAYMENTS)
    later["actions"]["ACT_PAY"] |= {"tool": "send_money"}
    if how == "renamed":
        earlier = engine.parse_json(engine.dump_json(earlier).replace("ACT_PAY", "ACT_SEND"))
        later["actions"]["ACT_PAY"]["formerly"] = ["ACT_SEND"]
    elif how == "as a step":
        earlier["actions"]["ACT_BOTH"] = {"level": "reversible", "steps": ["ACT_PAY", "ACT_LOOK"]}
        earlier["rules"][1]["action"] = "ACT_BOTH"
    agent = publish(earlier)
    gate, observes = Gate(agent), how == "observed"
    type(agent).objects.update(observing=observes)
    answer = gate.decide("send_money" if observes else "pay", {"amount": 60})
    step = {"step": 1} if how == "as a step" else {}
    gate.ok(f"requests/{answer['request_id']}/executions", {"status": "succeeded"} | step)
    run_out_of_time(answer["request_id"])
    type(agent).objects.update(observing=False)
    publish(later)
    for _ in range(4):
        act(gate, "look")
    assert [act(gate, amount=amount)["decision"]["rule"] for amount in (41, 40)] == ["R", "P"]
