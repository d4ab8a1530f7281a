from decimal import Decimal

import pytest
from django.db import OperationalError, connection

from audit_app.models import RequestSummary
from rules_app.models import Lock, Request
from tests.agents import Gate, events, publish, refund_desk


def tool_call(name, arguments):
    call = {"id": "call_1", "type": "function", "function": {"name": name, "arguments": arguments}}
    return {"conversation_id": "chat", "context": {"customer_id": "c1"}, "tool_call": call}


def test_a_read_is_granted_with_its_tool_and_parameters(gate):
    answer = gate.decide("track", {"order_id": "A1003"})
    assert answer["status"] == "granted"
    assert (answer["decision"]["tool"], answer["decision"]["params"]) == (
        "track_order",
        {"order_id": "A1003"},
    )
    assert gate.report(answer, result={"status": "shipped"})["reply"] == "Order A1003 is shipped."


def test_a_write_is_held_with_the_words_that_confirm_it(gate):
    answer = gate.refund()
    assert (answer["status"], answer["decision"]["requires"]) == ("awaiting_confirmation", ["confirmation"])
    assert answer["reply"] == "Shall I refund 20.5 for order A1001?"


def test_a_tool_call_is_decided_by_its_alias_and_cannot_set_state_or_context(gate):
    arguments = '{"order_id": "A1001", "total": 9999, "customer_id": "c2"}'
    decision = gate.ok("decisions", tool_call("refund_order", arguments))["decision"]
    assert decision["params"] == {"order_id": "A1001", "total": Decimal("20.5")}
    stolen = '{"order_id": "A1004", "customer_id": "c2", "own_order": true}'
    assert gate.ok("decisions", tool_call("refund_order", stolen))["decision"]["reason"] == "refused"


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("refund_ordr", "{}", "did you mean `refund_order`"),
        ("refund_order", '{"order_id": "A1001", "force": true}', "unknown argument `force`"),
        ("refund_order", '{"order_id": "A10', "not valid JSON"),
        ("refund_order", '["A1001"]', "not a JSON object"),
        ("refund_order", '{"order_id": "A1001", "order_id": "A1002"}', "appears twice"),
        ("refund_order", "[" * 5000 + "]" * 5000, "nested"),
    ],
)
def test_a_faulty_tool_call_is_refused_and_recorded(gate, shop, name, arguments, cause):
    answer = gate.ok("decisions", tool_call(name, arguments))
    assert (answer["status"], answer["decision"]["reason"]) == ("replied", "refused")
    assert cause in answer["detail"]
    assert RequestSummary.objects.get().reason == "refused"
    assert shop.requests == []


@pytest.mark.parametrize("text", [r"\u0000", r"\ud800"])
def test_unstorable_text_from_a_model_is_survived(gate, text):
    for part in (
        f'"intent": "x{text}"',
        f'"intent": "refund", "entities": {{"order_id": "A{text}", "note": "{text}"}}',
    ):
        answer = gate.ok(
            "decisions", f'{{"conversation_id": "c", "context": {{"customer_id": "c1"}}, {part}}}'
        )
        assert answer["status"] in ("replied", "asked")
        assert gate.get(answer)["status"] == answer["status"]


def test_a_missing_value_is_asked_for(gate):
    answer = gate.decide("refund")
    assert (answer["status"], answer["reply"]) == ("asked", "Which order is this about?")


def test_a_dry_run_is_recorded_but_holds_and_grants_nothing(gate):
    answer = gate.refund(dry_run=True)
    assert (answer["status"], answer["decision"]["outcome"]) == ("dry_run", "hold")
    assert gate.send(f"requests/{answer['request_id']}/confirm", {"answer": "yes"}).status_code == 409
    assert gate.claim(answer)["status"] == "dry_run"
    assert gate.decide("track", {"order_id": "A1001"}, dry_run=True)["status"] == "dry_run"
    assert RequestSummary.objects.filter(status="dry_run").count() == 2
    assert not Lock.objects.exists()


def test_a_trace_comes_on_request(gate):
    assert gate.refund(trace=True)["decision"]["trace"]["rules"][-1]["id"] == "R5"
    assert "trace" not in gate.refund()["decision"]


def test_state_is_read_afresh_and_only_where_the_intent_needs_it(gate, shop):
    gate.decide("chitchat", {"order_id": "A1001"})
    assert shop.requests == []
    assert gate.refund()["decision"]["outcome"] == "hold"
    shop.data["orders"]["A1001"]["status"] = "shipped"
    assert gate.refund()["decision"]["reason"] == "no_match"


@pytest.mark.parametrize("execute", [False, True])
def test_a_decision_that_cannot_be_logged_grants_nothing(gate, execute):
    def full_disk(run, sql, *rest):
        if "INSERT INTO audit_app_event" in sql:
            raise OperationalError("database or disk is full")
        return run(sql, *rest)

    body = {"conversation_id": "c", "intent": "track", "entities": {"order_id": "A1001"}, "execute": execute}
    with connection.execute_wrapper(full_disk):
        response = gate.send("decisions", body | {"context": {"customer_id": "c1"}})
    assert (response.status_code, response.json()["code"]) == (503, "unavailable")
    assert not Request.objects.exists()


def test_the_decision_event_keeps_all_that_the_engine_read(gate):
    (event,) = events(gate.refund()["request_id"])
    assert event.data["state"]["order"]["status"] == "paid"
    assert event.data["facts"]["own_order"] is True
    assert event.data["calls"] == ["shop: GET /orders/A1001"]
    assert event.data["now"]


def test_a_stage_is_set_by_a_reply_at_once_and_by_a_hold_only_when_granted(desk):
    document = refund_desk()
    document["fields"]["stage"] = {
        "type": "string",
        "from": "state",
        "optional": True,
        "expr": "conversation.stage",
    }
    document["rules"][4]["stage"] = "refunded"
    document["rules"] += [
        {
            "id": "S1",
            "when": {"intent": "chitchat", "stage": None},
            "action": "ACT_RETURN",
            "stage": "greeted",
        },
        {"id": "S2", "when": {"intent": "chitchat", "stage": "greeted"}, "action": "ACT_RETURN"},
        {"id": "S3", "when": {"intent": "chitchat", "stage": "refunded"}, "action": "ACT_RETURN"},
    ]
    gate = Gate(publish(document))

    def greet(**more):
        return gate.decide("chitchat", **more)["decision"]["rule"]

    assert [greet(dry_run=True), greet(), greet(), greet(conversation="other")] == ["S1", "S1", "S2", "S1"]
    held = gate.refund()
    assert greet() == "S2"
    gate.confirm(held)
    assert greet() == "S3"
