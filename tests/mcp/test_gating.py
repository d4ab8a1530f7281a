from contextlib import ExitStack
from copy import deepcopy

import anyio
import mcp_types as types
import pytest
from django.test import Client
from mcp import MCPError

from console.mcp import exchanges
from console.mcp.calls import GatedCall
from rules_app.authoring.rollout.pauses import pause
from rules_app.gate.reports import settle
from rules_app.models import Agent, Request
from tests.agents import events, person, publish, run_out_of_time, signed_in
from tests.mcp.conftest import OTHER_KEY
from tests.mcp.parts import User, decide_as, request_of, status_of, text_of
from tests.mcp.shop import LEGACY, MODERN, RULEBOOK
from tests.processes import free_port, wait_for

SMALL, LARGE = {"order_id": "A1", "amount": 12.5}, {"order_id": "A1", "amount": 200}
YES = {"interlock": types.ElicitResult(action="accept")}


def statuses():
    return list(Request.objects.order_by("created_at").values_list("status", flat=True))


def test_a_refusal_is_an_error_in_the_rules_words(rig):
    client = rig.connect(user=User())
    refused = client.call_tool("refund", SMALL | {"amount": 900})
    assert status_of(refused) == "replied"
    assert text_of(refused).startswith("Refunds stop at 500.\n")
    assert "did you mean `refund`" in text_of(client.call_tool("refunds", SMALL))
    assert "`force`" in text_of(client.call_tool("refund", SMALL | {"force": True}))
    assert status_of(client.call_tool("refund", {"order_id": "A1"})) == "asked"
    assert rig.shop.calls == []


def test_a_tool_that_the_rules_lack_is_not_taken_for_a_misspelling(rig):
    client = rig.connect()
    rig.shop.pages[0].append(types.Tool(name="refunds", input_schema={"type": "object"}))
    client.list_tools()
    said = text_of(client.call_tool("refunds"))
    assert "No rule covers the tool `refunds`" in said and "did you mean" not in said
    assert rig.shop.calls == []


def test_a_call_that_is_too_large_says_so_and_a_result_that_is_too_large_still_arrives(rig):
    client = rig.connect()
    said = text_of(client.call_tool("note", {"order_id": "é" * 1_500_000}))
    assert "Send less" in said and "again later" not in said
    rig.shop.status = "long " * 2_000_000
    assert rig.shop.status in text_of(client.call_tool("get_order", {"order_id": "A1"}))
    assert (rig.shop.ran("note"), statuses()) == ([], ["succeeded"])


def test_each_call_is_confirmed_by_its_own_question(rig, either_shop, revision):
    user = User()
    client = rig.connect(revision, user)
    for _ in range(2):
        assert text_of(client.call_tool("refund", SMALL)) == '{"done": "refund"}'
    assert user.asked == ["Refund 12.5 for A1?"] * 2
    assert either_shop.ran("refund") == [SMALL] * 2
    assert statuses() == ["succeeded"] * 2
    assert list(rig.state.iterdir()) == []


def test_anything_but_a_yes_runs_nothing(rig, revision):
    endpoint = rig.proxy()
    for user in (User("decline"), User("cancel"), User("accept", {"confirm": False})):
        assert status_of(rig.client(endpoint, revision, user).call_tool("refund", SMALL)) == "declined"
    assert (rig.shop.calls, statuses()) == ([], ["declined"] * 3)


def test_a_yes_belongs_to_one_call_of_one_client_and_is_used_once(rig):
    endpoint = rig.proxy()
    client, other = (rig.client(endpoint, user=User(), **key) for key in ({}, {"key": OTHER_KEY}))
    state = client.one_round("refund", SMALL).request_state

    for who, arguments, sent in [
        (client, SMALL | {"amount": 99}, state),
        (client, SMALL, state[:-1]),
        (client, SMALL, "made up"),
        (other, SMALL, state),
    ]:
        with pytest.raises(MCPError, match="belongs to another call"):
            who.one_round("refund", arguments, input_responses=YES, request_state=sent)
    assert client.one_round("refund", SMALL, input_responses=YES).result_type == "input_required"
    assert rig.shop.calls == []

    assert not client.one_round("refund", SMALL, input_responses=YES, request_state=state).is_error
    with pytest.raises(MCPError, match="has been used"):
        client.one_round("refund", SMALL, input_responses=YES, request_state=state)
    assert rig.shop.ran("refund") == [SMALL]


def test_a_question_that_is_left_unanswered_lapses(rig, monkeypatch):
    monkeypatch.setattr(exchanges, "ANSWER_SECONDS", 0)
    client = rig.connect(user=User())
    with pytest.raises(MCPError, match="has expired"):
        client.call_tool("refund", SMALL)
    assert (rig.shop.calls, statuses()) == ([], ["awaiting_confirmation"])


def test_an_approved_call_runs_once_even_after_a_restart(rig, approver, revision):
    user = User()
    with ExitStack() as first_run:
        rig.open_shop(MODERN)
        client = rig.connect(revision, user, first_run)
        waiting = client.call_tool("refund", LARGE)
        assert status_of(waiting) == "awaiting_approval"
        assert "waiting for approval" in text_of(waiting)
        assert request_of(client.call_tool("refund", {"amount": 200.0, "order_id": "A1"})) == request_of(
            waiting
        )
    decide_as(approver, waiting)
    assert rig.shop.calls == []

    client = rig.connect(revision, user)
    assert not client.call_tool("refund", LARGE).is_error
    assert (rig.shop.ran("refund"), len(user.asked)) == ([LARGE], 1)
    assert request_of(client.call_tool("refund", LARGE)) != request_of(waiting)
    assert statuses() == ["succeeded", "awaiting_approval"]


def test_an_approval_is_used_once_by_calls_that_come_together(rig, approver):
    client = rig.connect(user=User())
    decide_as(approver, client.call_tool("refund", LARGE))
    results = [call.result() for call in [client.later("refund", LARGE) for _ in range(4)]]
    assert sorted(result.is_error for result in results) == [False, True, True, True]
    assert rig.shop.ran("refund") == [LARGE]


def test_a_rejection_is_told_and_an_expired_hold_is_asked_for_anew(rig, approver):
    client = rig.connect(user=User())
    decide_as(approver, client.call_tool("refund", LARGE), "reject")
    assert status_of(client.call_tool("refund", LARGE)) == "rejected"
    run_out_of_time(request_of(client.call_tool("refund", LARGE)))
    assert status_of(client.call_tool("refund", LARGE)) == "awaiting_approval"
    assert (rig.shop.calls, statuses()) == ([], ["rejected", "expired", "awaiting_approval"])


def test_no_client_continues_anothers_hold(rig, approver, revision):
    endpoint = rig.proxy(context_headers={"customer_id": "X-Customer"})

    def client(customer, **more):
        return rig.client(endpoint, revision, User(), headers={"X-Customer": customer}, **more)

    owner, others = client("c1"), [client("c2"), client("c1", key=OTHER_KEY)]
    others += [client("c1")] if revision == LEGACY else []
    decide_as(approver, owner.call_tool("refund", LARGE))
    assert {status_of(other.call_tool("refund", LARGE)) for other in others} == {"awaiting_approval"}
    assert rig.shop.calls == []
    assert not owner.call_tool("refund", LARGE).is_error


def test_a_file_that_the_proxy_did_not_write_names_no_hold(rig, approver):
    rig.open_shop(MODERN)
    with ExitStack() as first_run:
        client = rig.connect(user=User(), stack=first_run)
        approved = client.call_tool("refund", LARGE)
        client.call_tool("refund", LARGE | {"amount": 300})
    decide_as(approver, approved)
    one, two = rig.state.glob("*/*")
    one.rename(two.parent / one.name)
    two.rename(one.parent / two.name)
    assert (
        status_of(rig.connect(user=User()).call_tool("refund", LARGE | {"amount": 300}))
        == "awaiting_approval"
    )
    assert rig.shop.calls == []


def test_holds_last_for_the_session_where_nothing_can_be_written(rig, approver, caplog):
    rig.state.write_text("A file is in the folder's way.")
    client = rig.connect(user=User())
    decide_as(approver, client.call_tool("refund", LARGE))
    assert not client.call_tool("refund", LARGE).is_error
    assert "will not be found after a restart" in caplog.text


def test_a_call_that_was_answered_may_be_made_again(rig):
    client = rig.connect(context={"customer_id": "007", "tier": "1"})
    for _ in range(2):
        assert not client.call_tool("note", {"order_id": "A1", "customer_id": "someone else"}).is_error
    assert rig.shop.ran("note") == [{"order_id": "A1", "customer_id": "007"}] * 2
    refused = rig.connect(context={"tier": "3"}).call_tool("note", {"order_id": "A1"})
    assert text_of(refused).startswith("Ask your manager.")
    assert status_of(rig.connect(context={"tier": "gold"}).call_tool("note", {"order_id": "A1"})) == "error"


def test_a_retry_after_a_timeout_is_not_run_until_the_first_try_is_settled(rig, revision):
    client = rig.connect(revision)
    call = client.later("note", {"order_id": "slow"})
    wait_for(lambda: rig.shop.calls, 5)
    call.cancel()
    wait_for(lambda: rig.shop.cancelled, 5)
    retried = client.call_tool("note", {"order_id": "slow"})
    assert status_of(retried) in ("running", "unknown")
    wait_for(lambda: statuses() == ["unknown"], 5)
    assert "Do not try again" in text_of(client.call_tool("note", {"order_id": "slow"}))

    settle(request_id=request_of(retried), actor="abe", succeeded=True, note="It is in the shop.")
    assert "already been carried out" in text_of(client.call_tool("note", {"order_id": "slow"}))
    assert len(rig.shop.calls) == 1


def test_a_retry_that_comes_before_the_first_try_is_reported_is_not_run(rig, revision, monkeypatch):
    may_report, report = anyio.Event(), GatedCall._report

    async def late(*arguments):
        await may_report.wait()
        return await report(*arguments)

    monkeypatch.setattr(GatedCall, "_report", late)
    client = rig.connect(revision)
    call = client.later("note", {"order_id": "slow"})
    wait_for(lambda: rig.shop.calls, 5)
    call.cancel()
    wait_for(lambda: rig.shop.cancelled, 5)
    retried = client.call_tool("note", {"order_id": "slow"}, read_timeout_seconds=5)
    assert (status_of(retried), len(rig.shop.calls)) == ("running", 1)
    rig.portal.call(may_report.set)
    wait_for(lambda: statuses() == ["unknown"], 5)


def test_a_server_that_goes_away_leaves_the_outcome_unknown_and_one_that_is_away_fails(rig, either_shop):
    client = rig.connect()
    call = client.later("note", {"order_id": "slow"})
    wait_for(lambda: either_shop.calls, 5)
    rig.shop_stack.close()
    assert status_of(call.result()) == "unknown"
    assert status_of(client.call_tool("note", {"order_id": "A1"})) == "failed"
    assert statuses() == ["unknown", "failed"]


def test_a_gateways_timeout_is_unknown_and_its_refusal_is_a_failure(rig):
    client = rig.connect()
    for rig.shop_fault, status in [(401, "failed"), (504, "unknown"), (None, "unknown")]:
        assert status_of(client.call_tool("note", {"order_id": "A1"})) == status
    assert (rig.shop.calls, statuses()) == ([], ["failed", "unknown"])


def test_with_the_console_down_nothing_runs(rig):
    client = rig.connect(url=f"http://127.0.0.1:{free_port()}")
    result = client.call_tool("get_order", {"order_id": "A1"})
    assert (status_of(result), rig.shop.calls) == ("error", [])
    assert "console cannot be reached" in text_of(result)
    assert client.read_resource("shop://stock").contents[0].text == "12 kettles"
    assert client.list_tools().tools


def test_a_lookup_runs_the_servers_read_tool_and_again_after_the_yes(rig, either_shop):
    endpoint, order = rig.proxy(), {"order_id": "A1"}
    assert not rig.client(endpoint, user=User()).call_tool("cancel", order).is_error
    assert [name for name, _ in either_shop.calls] == ["get_order", "get_order", "cancel"]

    client = rig.client(endpoint, user=User(before=lambda: setattr(either_shop, "status", "sent")))
    assert status_of(client.call_tool("cancel", order)) == "stale"
    assert text_of(client.call_tool("cancel", order)).startswith("It has been sent.")
    assert len(either_shop.ran("cancel")) == 1


def test_a_lookup_is_read_again_after_an_approval(rig, approver, revision):
    document = deepcopy(RULEBOOK)
    next(rule for rule in document["rules"] if rule["id"] == "R10")["approval"] = True
    publish(document, "shop")
    client = rig.connect(revision, User())
    for order in ("A1", "A2"):
        decide_as(approver, client.call_tool("cancel", {"order_id": order}))
    assert text_of(client.call_tool("cancel", {"order_id": "A1"})) == '{"done": "cancel"}'
    rig.shop.status = "sent"
    assert status_of(client.call_tool("cancel", {"order_id": "A2"})) == "stale"
    assert rig.shop.ran("cancel") == [{"order_id": "A1"}]


def test_a_lookup_that_fails_allows_nothing(rig):
    client = rig.connect(user=(user := User()))
    for order in ("missing", "malformed"):
        said = text_of(client.call_tool("cancel", {"order_id": order}))
        assert said.endswith("something that the rules check could not be looked up.")
    assert (rig.shop.ran("cancel"), user.asked) == ([], [])


def test_a_tool_that_says_it_writes_is_never_run_as_a_lookup(rig):
    client = rig.connect(user=User())
    rig.shop.pages[0][0].annotations.read_only_hint = False
    assert client.call_tool("cancel", {"order_id": "A1"}).is_error
    assert rig.shop.calls == []


@pytest.mark.parametrize(
    ("tool", "hints", "is_run"),
    [
        ("forget", {}, False),
        ("forget", {"title": "Forget", "destructiveHint": False}, False),
        ("forget", {"readOnlyHint": True}, True),
        ("photo", {}, True),  # The rulebook has it as an action with no effect.
        ("get_parcel", {}, True),
        ("get_parcel", {"destructiveHint": True}, False),
        ("get_parcel", None, False),  # The server does not list it.
    ],
)
def test_a_tool_is_a_lookup_only_if_it_is_known_to_only_read(rig, tool, hints, is_run):
    document = deepcopy(RULEBOOK)
    document["lookups"]["order"] |= {"tool": tool, "not_found": "tool" if hints is None else "not"}
    document["fields"]["status"] |= {"expr": "order == null ? 'pending' : 'sent'"}
    publish(document, "shop")
    client = rig.connect(user=User())
    listed = {"name": tool, "inputSchema": {"type": "object"}, "annotations": hints or None}
    rig.shop.pages = [[] if hints is None else [types.Tool.model_validate(listed)]]
    said = text_of(client.call_tool("cancel", {"order_id": "A1"}))
    assert [name for name, _ in rig.shop.calls] == [tool] * is_run
    assert said.startswith("It has been sent.") if is_run else said.endswith("could not be looked up.")


def test_a_conversation_is_a_session_or_what_the_operator_names(rig):
    def conversations(*clients):
        Request.objects.all().delete()
        for client in (*clients, *clients):
            client.call_tool("get_order", {"order_id": "A1"})
        return {events(one.pk)[0].data["conversation"] for one in Request.objects.all()}

    plain, named = rig.proxy(), rig.proxy(conversation_header="X-Chat")
    assert len(conversations(rig.client(plain, LEGACY), rig.client(plain, LEGACY))) == 2
    assert len(conversations(rig.client(plain, MODERN))) == 2
    chat = {"headers": {"X-Chat": "7"}}
    assert len(conversations(rig.client(named, MODERN, **chat), rig.client(named, LEGACY, **chat))) == 1
    assert len(conversations(rig.client(named, **chat), rig.client(named, key=OTHER_KEY, **chat))) == 2


def test_a_client_that_cannot_ask_gets_a_link_that_the_model_cannot_use(rig, agent, revision):
    client = rig.connect(revision)
    waiting = client.call_tool("refund", SMALL)
    link = text_of(waiting).splitlines()[-1].removeprefix(rig.url)
    assert Client().post(link, {"answer": "yes"}).url.startswith("/sign-in/")
    again = client.call_tool("refund", SMALL, input_responses=YES if revision == MODERN else None)
    assert (status_of(again), request_of(again)) == ("awaiting_confirmation", request_of(waiting))

    signed_in(person("ada", agent, "author")).post(link, {"answer": "yes"})
    assert rig.shop.calls == []
    assert not client.call_tool("refund", SMALL).is_error
    assert status_of(client.call_tool("refund", SMALL)) == "awaiting_confirmation"
    assert rig.shop.ran("refund") == [SMALL]


def test_an_argument_that_only_the_rules_need_is_listed_and_never_reaches_the_server(rig, agent):
    client = rig.connect()
    (swap,) = client.list_tools(cursor="3").tools
    assert swap.input_schema["properties"]["reason"]["enum"] == ["late", "unwanted"]
    assert status_of(client.call_tool("swap", {"order_id": "A1"})) == "asked"
    assert client.call_tool("swap", {"order_id": "A1", "reason": "unwanted"}).is_error
    assert not client.call_tool("swap", {"order_id": "A1", "reason": "late"}).is_error
    Agent.objects.update(observing=True)
    assert not rig.connect().call_tool("swap", {"order_id": "A2", "reason": "unwanted"}).is_error
    assert rig.shop.ran("swap") == [{"order_id": "A1"}, {"order_id": "A2"}]


def test_while_observing_every_call_goes_through_as_it_was_made(rig):
    Agent.objects.update(observing=True)
    user = User("decline")
    client = rig.connect(user=user)
    calls = [
        ("refund", LARGE | {"amount": 900.0}),
        ("refund", SMALL),
        ("unheard_of", {"text": "a\0b", "n": None}),
    ]
    assert not any(client.call_tool(*call).is_error for call in calls)
    assert (repr(rig.shop.calls), user.asked) == (repr(calls), [])


def test_while_observing_lookups_are_read_for_the_trail_and_a_pause_still_stops_effects(rig, agent, revision):
    Agent.objects.update(observing=True)
    client = rig.connect(revision)
    rig.shop.status = "sent"
    assert text_of(client.call_tool("cancel", {"order_id": "A1"})) == '{"done": "cancel"}'
    assert [name for name, _ in rig.shop.calls] == ["get_order", "cancel"]
    observed = events(Request.objects.get().pk)[0].data["observed"]
    assert observed["verdict"] == "refused"

    pause(actor="abe", agent=agent, reason="A drill")
    assert "staff have paused" in text_of(client.call_tool("note", {"order_id": "A1"}))
    assert rig.shop.ran("note") == []


def test_a_result_identifies_the_customer_and_one_about_a_second_customer_is_withheld(rig, revision):
    document = deepcopy(RULEBOOK)
    document["actions"]["ACT_GET"]["identifies"] = "result.status"
    publish(document, "shop")
    client = rig.client(rig.proxy(conversation_header="X-Chat"), revision, headers={"X-Chat": "7"})
    rig.shop.status = "c1"
    assert text_of(client.call_tool("get_order", {"order_id": "A1"})) == '{"status": "c1"}'
    client.call_tool("note", {"order_id": "A1", "customer_id": "c2"})
    assert rig.shop.ran("note") == [{"order_id": "A1", "customer_id": "c1"}]
    rig.shop.status = "stranger"
    withheld = client.call_tool("get_order", {"order_id": "A2"})
    assert withheld.is_error and "stranger" not in withheld.model_dump_json()


def test_an_identified_customers_approval_waits_for_that_customer(rig, approver):
    document = deepcopy(RULEBOOK)
    document["actions"]["ACT_GET"]["identifies"] = "result.status"
    publish(document, "shop")
    rig.open_shop(MODERN)

    def refund_as(customer):
        with ExitStack() as session:
            client = rig.connect(LEGACY, User(), session)
            if customer:
                rig.shop.status = customer
                client.call_tool("get_order", {"order_id": "A1"})
            return client.call_tool("refund", LARGE)

    decide_as(approver, refund_as("ada"))
    assert status_of(refund_as(None)) == "unidentified"
    bobs = refund_as("bob")
    assert (status_of(bobs), rig.shop.ran("refund")) == ("awaiting_approval", [])
    assert request_of(refund_as("bob")) == request_of(bobs)
    assert not refund_as("ADA").is_error
    assert rig.shop.ran("refund") == [LARGE]


def test_a_sequence_runs_each_step_and_stops_at_one_that_fails(rig):
    document = deepcopy(RULEBOOK)
    document["actions"]["ACT_BOTH"] = {"level": "none", "steps": ["ACT_CANCEL", "ACT_SWAP"]}
    document["rules"][-1]["action"] = "ACT_BOTH"
    publish(document, "shop")
    client = rig.connect()
    assert text_of(client.call_tool("swap", {"order_id": "A1", "reason": "late"})) == '{"done": "swap"}'
    assert status_of(client.call_tool("swap", {"order_id": "malformed", "reason": "late"})) == "failed"
    assert [name for name, _ in rig.shop.calls] == ["cancel", "swap", "cancel"]
