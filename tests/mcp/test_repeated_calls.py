"""A call that is made again after an approval, a restart or a timeout."""

from contextlib import ExitStack

import anyio

from console.mcp.calls import GatedCall
from rules_app.gate.reports import settle
from tests.agents import run_out_of_time
from tests.mcp.conftest import OTHER_KEY
from tests.mcp.parts import User, decide_as, request_of, status_of, text_of
from tests.mcp.shop import LEGACY, MODERN
from tests.mcp.test_gating import LARGE, statuses
from tests.processes import wait_for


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
