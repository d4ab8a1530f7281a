import json
import re

import pytest

from audit_app.models import Event, RequestSummary
from audit_app.recording.masks import token
from rules_app.authoring.rollout.modes import set_mode
from rules_app.authoring.rollout.pauses import pause
from rules_app.gate import decisions
from rules_app.models import Agent, Connection, Conversation, Job, Lock, Request
from rules_app.models.approvals import Referral
from rules_app.store.agents import create_agent
from tests.agents import Gate, database_dump, events, last_change, publish, refund_desk, run_out_of_time
from tests.gate.test_exclusive import VOUCHERS


def observe(agent, observing=True):
    set_mode(agent=agent, actor="operator", observing=observing)
    return agent


def propose(gate, tool, arguments, *, customer="c1", **more):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call = {"id": "1", "type": "function", "function": {"name": tool, "arguments": text}}
    body = {"conversation_id": "chat", "tool_call": call, "context": {"customer_id": customer}}
    return gate.ok("decisions", body | more)


@pytest.fixture
def watched(desk, gate):
    observe(desk)
    return gate


@pytest.fixture
def bare(db):
    """The gate of an agent that observes with no version."""
    return Gate(observe(create_agent(actor="operator", slug="desk", name="Desk")))


SAID_NOTHING = {"messages": [{"role": "user", "content": "Hello"}]}
CALLS = [
    ("track_order", {"order_id": "A1001"}, {}, "allowed"),
    ("refund_order", {"order_id": "A1001"}, {}, "confirmation"),
    ("refund_order", {"order_id": "A1002"}, {}, "approval"),
    ("refund_order", {"order_id": "A1004"}, {}, "refused"),
    ("refund_order", {"order_id": "A1003"}, {}, "uncovered"),
    ("refund_order", {"order_id": "A1001", "express": [1, {"a": None}]}, {}, "refused"),
    ("refund_order", {"order_id": "A1001"}, SAID_NOTHING, "asked"),
    ("refund_order", {}, {}, "asked"),
    ("drop_tables", {"all": True}, {}, "uncovered"),
]


@pytest.mark.parametrize(("tool", "arguments", "more", "verdict"), CALLS)
def test_a_call_goes_through_with_what_enforcing_would_have_answered(
    desk, gate, tool, arguments, more, verdict
):
    enforced = propose(gate, tool, arguments, **more | {"conversation_id": "other"})
    assert "observed" not in enforced
    before = [model.objects.count() for model in (Lock, Referral, Job)]
    observe(desk)
    answer = propose(gate, tool, arguments, **more)
    assert answer["status"] == "granted"
    assert (answer["decision"]["tool"], answer["decision"]["params"]) == (tool, arguments)
    assert [answer["observed"][key] for key in ("status", "decision")] == [
        enforced["status"],
        enforced["decision"],
    ]
    assert [model.objects.count() for model in (Lock, Referral, Job)] == before
    assert gate.report(answer, result={"id": 7})["status"] == "succeeded"
    row = RequestSummary.objects.get(pk=answer["request_id"])
    assert (row.observed, row.status, row.rule) == (verdict, "succeeded", enforced["decision"]["rule"] or "")


def test_neither_a_failed_lookup_nor_a_context_that_does_not_fit_stops_a_call(watched):
    wrong = propose(watched, "refund_order", {"order_id": "A1001"}, customer=["c1"])
    assert wrong["status"] == "granted"
    assert "customer_id" in wrong["observed"]["detail"]
    Connection.objects.all().delete()
    failed = propose(watched, "refund_order", {"order_id": "A1001"})
    assert (failed["status"], failed["observed"]["decision"]["reason"]) == ("granted", "state_unavailable")


def test_arguments_that_cannot_be_read_are_no_call_to_let_through(watched):
    assert propose(watched, "refund_order", '{"order_id": ')["status"] == "replied"


@pytest.mark.parametrize("arguments", ['{"order_id": ', "[1]", '{"a": NaN}', '{"a": 1, "a": 2}'])
def test_with_no_version_such_arguments_are_a_recorded_refusal(bare, arguments):
    answer = propose(bare, "refund", arguments)
    assert (answer["status"], answer["decision"]["reason"]) == ("replied", "refused")
    assert "the arguments cannot be read" in answer["detail"]
    assert RequestSummary.objects.get().customer == "c1"


def test_personal_details_that_no_field_describes_are_masked_through_the_conversation(bare):
    def call(tool, arguments, result):
        return bare.report(propose(bare, tool, arguments, customer="mark_ellery_7"), result=result)

    user = {"name": {"first": "Mark", "last": "Ellery"}, "address": {"line1": "Rose Cottage", "city": "Ely"}}
    call("get_user", {}, json.dumps(user))
    call("book", {"passengers": [{"name": "Ida Quist", "dob": "1990-04-05"}]}, "Booked for Ida Quist")
    last = call("mark_paid", {"remark": "Ellery is moving to 12 Alder Road", "item": {"name": "Mug"}}, "ok")
    assert not re.search("(?i)ellery|Rose Cottage|Quist|1990-04|Alder", database_dump() + str(bare.get(last)))
    proposed = events(last["request_id"])[0].data["proposed"]
    assert (proposed["tool"], proposed["arguments"]["item"]) == ("mark_paid", {"name": "Mug"})
    assert set(RequestSummary.objects.values_list("customer", flat=True)) == {token("mark_ellery_7")}


def test_an_unknown_argument_of_a_known_tool_is_masked_by_its_name(watched):
    propose(watched, "refund_order", {"order_id": "A1001", "lastName": "Quigley"})
    assert "Quigley" not in database_dump()


def test_with_no_version_calls_go_through_and_personal_values_are_masked(bare):
    arguments = {"to": "ann@example.com", "password": "hunter2hunter2", "order": 12}
    answer = propose(bare, "send_mail", arguments)
    assert (answer["status"], answer["decision"]["params"]) == ("granted", arguments)
    assert answer["observed"]["decision"]["reason"] == "no_match"
    assert bare.report(answer, result="Error: no such mailbox")["status"] != "succeeded"
    assert events(answer["request_id"])[0].data["proposed"]["arguments"]["order"] == 12
    for secret in ("ann@example.com", "hunter2hunter2"):
        assert secret not in database_dump() + str(bare.get(answer))
    assert (
        bare.send("turns", {"conversation_id": "chat", "message": "Hi"}).json()["code"] == "no_live_version"
    )


def test_a_sensitive_field_is_masked_under_the_tools_name_for_it(desk, gate):
    document = refund_desk()
    document["fields"]["note"]["argument"] = "memo"
    observe(publish(document))
    answer = propose(gate, "refund_order", {"order_id": "A1001", "memo": "my divorce", "note": "the other"})
    assert "my divorce" not in database_dump() + str(gate.get(answer))


def test_what_the_console_itself_runs_is_still_enforced(watched, shop):
    refused = propose(watched, "refund_order", {"order_id": "A1004"}, execute=True)
    assert (refused["status"], "observed" in refused) == ("replied", False)
    assert watched.say("Please refund order A1001")["status"] == "awaiting_confirmation"
    assert propose(watched, "refund_order", {"order_id": "A1001"}, dry_run=True)["status"] == "dry_run"
    assert not Request.objects.exclude(granted_at=None).exists()


def test_no_conversation_is_handed_off(desk, gate):
    document = refund_desk()
    document["rules"].insert(0, {"id": "R0", "when": {"intent": "chitchat"}, "action": "ACT_HANDOFF"})
    observe(publish(document))
    assert gate.decide("chitchat")["observed"]["decision"]["action"] == "ACT_HANDOFF"
    assert Conversation.objects.get().handed_off_at is None


def test_effects_that_ran_count_in_history_even_if_the_table_refused_them(db):
    agent = observe(publish(VOUCHERS))
    gate = Gate(agent)
    refused = gate.decide("voucher", {"amount": 250, "colour": "red"})
    assert refused["observed"]["status"] == "replied"
    gate.report(refused)
    observe(agent, False)
    assert gate.decide("voucher", {"amount": 1})["status"] == "replied"
    assert gate.decide("voucher", {"amount": 1}, customer="c2")["status"] == "granted"


def counting_failures():
    return json.loads(json.dumps(VOUCHERS).replace("h.status != 'failed' && ", ""))


@pytest.mark.parametrize("arguments", [{}, {"amount": "lots"}])
@pytest.mark.parametrize(("outcome", "then"), [("failed", "granted"), ("succeeded", "replied")])
def test_a_call_with_no_amount_stops_later_ones_only_if_it_may_have_had_an_effect(
    db, arguments, outcome, then
):
    agent = observe(publish(counting_failures()))
    gate = Gate(agent)
    gate.report(gate.decide("voucher", arguments), outcome)
    observe(agent, False)
    assert gate.decide("voucher", {"amount": 1})["status"] == then


def test_effects_from_before_any_version_count_in_history(bare):
    bare.report(propose(bare, "give_voucher", {"amount": 250}))
    bare.report(propose(bare, "something_else", {}, customer="c2"))
    bare.report(propose(bare, "give_voucher", {}, customer="c2"), "failed")
    document = counting_failures()
    next(iter(document["actions"].values()))["tool"] = "give_voucher"
    observe(publish(document), False)
    assert bare.decide("voucher", {"amount": 1})["status"] == "replied"
    assert bare.decide("voucher", {"amount": 1}, customer="c2")["status"] == "granted"


@pytest.mark.parametrize(
    ("action", "stopped"), [("", [True, True, False, True]), ("ACT_REFUND", [True, True, False, False])]
)
def test_a_pause_still_stops_effects(desk, watched, action, stopped):
    pause(agent=desk, actor="operator", action=action)
    calls = [
        ("refund_order", "A1001"),
        ("refund_order", "A1004"),
        ("track_order", "A1001"),
        ("other", "A1001"),
    ]
    answers = [propose(watched, tool, {"order_id": order}) for tool, order in calls]
    assert [(one["status"], one["decision"]["reason"]) for one in answers] == [
        ("replied", "paused") if is_stopped else ("granted", "observed") for is_stopped in stopped
    ]


def test_with_no_version_a_pause_stops_every_tool(bare):
    pause(agent=Agent.objects.get(), actor="operator")
    assert propose(bare, "anything", {})["decision"]["reason"] == "paused"


def test_a_call_that_is_under_way_when_enforcing_begins_is_enforced(desk, watched, monkeypatch):
    def switch_first(*arguments, real=decisions.let_through):
        observe(Agent.objects.get(), False)
        return real(*arguments)

    monkeypatch.setattr(decisions, "let_through", switch_first)
    answer = propose(watched, "refund_order", {"order_id": "A1004"})
    assert (answer["status"], "observed" in answer, Request.objects.count()) == ("replied", False, 1)


def test_a_hold_that_was_open_stays_a_hold(desk, gate):
    held = gate.confirm(propose(gate, "refund_order", {"order_id": "A1002"}))
    observe(desk)
    again = propose(gate, "refund_order", {"order_id": "A1002"}, resume=True)
    assert (again["request_id"], again["status"]) == (held["request_id"], "awaiting_approval")


@pytest.mark.parametrize(("observing", "status"), [(True, "granted"), (False, "stale")])
def test_an_interrupted_call_is_granted_again_only_while_observing(bare, observing, status):
    answer = propose(bare, "anything", {"a": 1})
    bare.report(answer, "interrupted")
    observe(Agent.objects.get(), observing)
    assert bare.claim(answer)["status"] == status


def test_a_call_that_is_never_reported_is_unknown(bare):
    answer = propose(bare, "anything", {})
    run_out_of_time(answer["request_id"])
    assert bare.get(answer)["status"] == "unknown"


def test_a_switch_is_logged_once(desk):
    count = Event.objects.count()
    observe(observe(desk))
    assert Event.objects.count() == count + 1
    assert last_change()["changes"] == [{"place": "mode", "before": "enforce", "after": "observe"}]


def test_a_structure_in_the_context_that_does_not_fit_stops_no_call(desk, gate):
    document = refund_desk()
    document["fields"]["site.country"] = {"type": "string", "from": "context", "optional": True}
    observe(publish(document))
    context = {"customer_id": "c1", "site": {"country": "NO"}, "site.country": "SE"}
    answer = propose(gate, "track_order", {"order_id": "A1001"}, context=context)
    assert (answer["status"], answer["observed"]["status"]) == ("granted", "replied")


def test_the_command_creates_an_agent_that_observes(install):
    assert "is observing" in install.output("mode", "--agent", "new", "observe")
    assert "No call goes through" in install.output("mode", "--agent", "new", "enforce")
