"""What the proxy gives the rules: lookups, the conversation and its customer."""

from contextlib import ExitStack
from copy import deepcopy

import mcp_types as types
import pytest

from rules_app.models import Request
from tests.agents import events, publish
from tests.mcp.conftest import OTHER_KEY
from tests.mcp.parts import User, decide_as, request_of, status_of, text_of
from tests.mcp.shop import LEGACY, MODERN, RULEBOOK
from tests.mcp.test_gating import LARGE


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
