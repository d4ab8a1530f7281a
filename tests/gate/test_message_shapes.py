"""The HTTP gate, with the calls and messages of Responses and Anthropic as they are."""

from datetime import timedelta

import pytest
from django.utils import timezone

from rules_app.models import Transcript
from rules_app.worker.sweep import sweep
from tests.agents import database_dump
from tests.oversight.privacy.traces import erase

ITEM = {"type": "function_call", "call_id": "c", "name": "refund_order", "arguments": '{"order_id": "A1001"}'}
BLOCK = {"type": "tool_use", "id": "c", "name": "refund_order", "input": {"order_id": "A1001"}}


def user(content):
    return {"role": "user", "content": content}


def propose(gate, call, *messages, customer="c1", **more):
    body = {"conversation_id": "chat", "context": {"customer_id": customer}, "resume": True}
    return gate.ok("decisions", body | {"tool_call": call, "messages": list(messages)} | more)


def keep(gate, *messages, customer="c1"):
    body = {"conversation_id": "chat", "context": {"customer_id": customer}, "messages": list(messages)}
    return gate.ok("messages", body)


def test_an_anthropic_result_is_not_the_customers_words(gate):
    result = user([{"type": "tool_result", "tool_use_id": "c", "content": "yes, A1001"}])
    assert propose(gate, BLOCK, user("refund it"), result)["status"] == "asked"
    held = propose(gate, BLOCK, user("refund A1001"))
    asked = [user("refund A1001"), result, {"role": "assistant", "content": held["reply"]}]
    assert propose(gate, BLOCK, *asked, result)["status"] == "awaiting_confirmation"
    assert propose(gate, BLOCK, *asked, user("yes"))["status"] == "granted"
    assert not Transcript.objects.exists()


def test_a_yes_confirms_only_a_question_that_the_gate_has_seen(gate):
    held = propose(gate, ITEM, user("refund A1001"), ITEM)
    output = {"type": "function_call_output", "call_id": "c", "output": held["reply"]}
    again = ITEM | {"call_id": "d"}
    assert propose(gate, again, output, user("yes"), again)["status"] == "awaiting_confirmation"
    keep(gate, {"role": "assistant", "content": held["reply"]})
    answer = gate.ok(f"requests/{held['request_id']}/confirm", {"messages": [user("yes")]})
    assert answer["status"] == "granted"


def test_another_customer_or_a_dry_run_leaves_no_evidence(gate):
    keep(gate, user("about A1001"), customer="c2")
    assert propose(gate, ITEM, user("refund it"))["status"] == "asked"
    propose(gate, ITEM, user("refund A1001"), dry_run=True)
    assert propose(gate, ITEM, user("go on"))["status"] == "asked"


def test_kept_messages_are_encrypted_and_expire(gate):
    keep(gate, user("my secret plan"))
    sweep()
    assert (Transcript.objects.count(), "secret plan" in database_dump()) == (1, False)
    Transcript.objects.update(at=timezone.now() - timedelta(days=31))
    sweep()
    assert not Transcript.objects.exists()


@pytest.mark.parametrize("calls", [0, 2])
def test_kept_messages_are_erased_with_their_customer(gate, desk, calls):
    keep(gate, user("about A1001"), customer="cust-90417")
    for _ in range(calls):
        propose(gate, ITEM, user("refund it"), customer="cust-90417")
    erase(desk, "cust-90417")
    assert not Transcript.objects.exists()


@pytest.mark.parametrize(
    "wrong", [{"tool_call": {"id": "c"}}, {"tool_call": []}, {"messages": [{}]}, {"messages": ["hi"]}]
)
def test_what_is_no_call_or_message_is_a_400(gate, wrong):
    assert gate.send("decisions", {"conversation_id": "chat", "tool_call": ITEM} | wrong).status_code == 400
