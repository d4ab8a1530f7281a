from copy import deepcopy

import mcp_types as types
import pytest
from django.test import Client
from mcp import MCPError

from console.mcp import exchanges
from rules_app.authoring.rollout.pauses import pause
from rules_app.models import Agent, Request
from tests.agents import events, person, publish, signed_in
from tests.mcp.conftest import OTHER_KEY
from tests.mcp.parts import User, request_of, status_of, text_of
from tests.mcp.shop import MODERN, RULEBOOK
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


def test_a_sequence_runs_each_step_and_stops_at_one_that_fails(rig):
    document = deepcopy(RULEBOOK)
    document["actions"]["ACT_BOTH"] = {"level": "none", "steps": ["ACT_CANCEL", "ACT_SWAP"]}
    document["rules"][-1]["action"] = "ACT_BOTH"
    publish(document, "shop")
    client = rig.connect()
    assert text_of(client.call_tool("swap", {"order_id": "A1", "reason": "late"})) == '{"done": "swap"}'
    assert status_of(client.call_tool("swap", {"order_id": "malformed", "reason": "late"})) == "failed"
    assert [name for name, _ in rig.shop.calls] == ["cancel", "swap", "cancel"]
