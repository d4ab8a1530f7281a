from copy import deepcopy

import httpx2
import pytest
from mcp import MCPError

from console.mcp.open_calls import OpenCalls
from tests.agents import database_dump, publish
from tests.mcp.conftest import KEY, OTHER_KEY
from tests.mcp.parts import Bare, decide_as, status_of, text_of
from tests.mcp.shop import LEGACY, RULEBOOK
from tests.processes import wait_for

HELLO = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def post(endpoint, *headers, method="initialize", key=KEY):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": HELLO}
    sent = [("Accept", "application/json, text/event-stream"), *headers]
    sent += [("Authorization", f"Bearer {key}")] if key else []
    return httpx2.post(endpoint, json=body, headers=sent, trust_env=False, verify=False)


def test_a_request_needs_a_key_and_an_allowed_origin(rig):
    endpoint = rig.proxy(origins=["https://chat.example.com"])
    assert [post(endpoint, key=key).status_code for key in ("", "wrong", rig.key)] == [401] * 3
    for origin in ("https://elsewhere.example", "null", "http://localhost.example"):
        assert post(endpoint, ("Origin", origin)).status_code == 403
    assert post(endpoint, ("Host", "elsewhere.example")).status_code == 421
    assert post(endpoint.replace("/mcp", "/sse")).status_code == 404
    assert rig.shop.headers == []
    for origin in ("https://chat.example.com", "http://localhost:6274"):
        assert post(endpoint, ("Origin", origin)).status_code == 200


def test_a_session_belongs_to_the_key_and_context_that_opened_it(rig):
    endpoint, first = rig.proxy(context_headers={"customer_id": "X-Customer"}), ("X-Customer", "c1")
    assert post(endpoint).status_code == post(endpoint, first, ("X-Customer", "c2")).status_code == 400
    session = ("Mcp-Session-Id", post(endpoint, first).headers["Mcp-Session-Id"])
    assert post(endpoint, session, first, method="ping").status_code == 200
    assert post(endpoint, session, first, method="ping", key=OTHER_KEY).status_code == 404
    assert post(endpoint, session, ("X-Customer", "c2"), method="ping").status_code == 404


def test_context_comes_only_from_the_named_header_and_no_header_is_passed_on(rig, revision):
    endpoint = rig.proxy(context_headers={"customer_id": "X-Customer"}, headers={"X-Shop-Key": "s3"})
    client = rig.client(
        endpoint, revision, headers={"X-Customer": "Zoë".encode(), "Tier": "9", "Cookie": "a=b"}
    )
    assert not client.call_tool("note", {"order_id": "A1"}, meta={"tier": 9, "context": {"tier": 9}}).is_error
    assert rig.shop.ran("note") == [{"order_id": "A1", "customer_id": "Zoë"}]
    assert {headers["x-shop-key"] for headers in rig.shop.headers} == {"s3"}
    assert not {"authorization", "x-customer", "cookie", "tier"} & set().union(*rig.shop.headers)
    assert KEY not in database_dump()


@pytest.fixture
def let_go(monkeypatch):
    """The calls that a session has left for another, which shows that a hang-up has been noticed."""
    calls, original = [], OpenCalls.let_go
    monkeypatch.setattr(OpenCalls, "let_go", lambda self, one: (original(self, one), calls.append(one)))
    return calls


def test_a_call_whose_connection_dropped_is_not_run_again(rig, let_go):
    endpoint, order = rig.proxy(), {"order_id": "slow"}
    with Bare(endpoint, KEY) as first, Bare(endpoint, KEY) as second:
        with first.calling("note", order):
            wait_for(lambda: rig.shop.calls, 5)
        wait_for(lambda: let_go, 5)
        assert status_of(second.call_tool("note", order)) == "running"
    assert (len(rig.shop.calls), rig.shop.cancelled) == (1, [])


def test_a_client_that_left_without_ending_its_session_continues_its_hold(rig, approver, let_go):
    document = deepcopy(RULEBOOK)
    next(rule for rule in document["rules"] if rule["id"] == "R6")["approval"] = True
    publish(document, "shop")
    endpoint, order = rig.proxy(), {"order_id": "A1"}
    with Bare(endpoint, KEY) as first, first.stream("GET", ""):
        decide_as(approver, first.call_tool("note", order))
    wait_for(lambda: let_go, 5)
    with Bare(endpoint, KEY) as second:
        assert not second.call_tool("note", order).is_error
        assert status_of(second.call_tool("note", order)) == "awaiting_approval"
    assert rig.shop.ran("note") == [order]


def test_a_wrong_address_is_named(rig):
    wrong_console = rig.connect(url=f"{rig.url}/agents/shop/")
    assert "Check INTERLOCK_URL" in text_of(wrong_console.call_tool("photo"))
    rig.shop_fault = 404
    with pytest.RaisesGroup(pytest.RaisesExc(MCPError, match="Check --upstream"), flatten_subgroups=True):
        rig.connect(LEGACY)
