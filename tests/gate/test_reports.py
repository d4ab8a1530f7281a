from audit_app.models import RequestSummary
from tests.agents import events, run_out_of_time


def report(gate, held, status="succeeded"):
    return gate.send(f"requests/{held['request_id']}/executions", {"status": status})


def test_a_report_joins_its_decision(gate):
    held = gate.confirm(gate.refund())
    assert gate.report(held, result={"refund": "r-1"})["reply"] == "Order A1001 is refunded."
    record = gate.get(held)
    assert (record["status"], record["decision"]["rule"]) == ("succeeded", "R5")
    assert [(run["status"], run["result"]) for run in record["executions"]] == [
        ("succeeded", {"refund": "r-1"})
    ]


def test_a_call_that_was_not_granted_is_never_logged_as_a_success(gate):
    for held in (gate.refund("A1004"), gate.refund(), gate.refund(dry_run=True)):
        assert report(gate, held).json()["code"] == "not_granted"
        assert gate.get(held)["executions"] == []
        assert events(held["request_id"])[-1].data["refused"] == "not_granted"
    assert not RequestSummary.objects.filter(status="succeeded").exists()


def test_a_repeated_report_changes_nothing_and_a_contrary_one_is_refused(gate):
    held = gate.confirm(gate.refund())
    gate.report(held)
    assert len(gate.report(held)["executions"]) == 1
    assert report(gate, held, "failed").json()["code"] == "already_settled"
    assert gate.get(held)["status"] == "succeeded"


def test_a_caller_can_say_that_it_does_not_know_and_settle_it_later(gate):
    held = gate.confirm(gate.refund())
    assert gate.report(held, "unknown")["status"] == "unknown"
    assert [run["status"] for run in gate.report(held)["executions"]] == ["unknown", "succeeded"]


def test_an_unreported_read_expires_rather_than_becoming_unknown(gate):
    read = gate.decide("track", {"order_id": "A1001"})
    run_out_of_time(read["request_id"])
    assert gate.get(read)["status"] == "expired"


def test_a_result_with_unstorable_text_is_kept(gate):
    held = gate.confirm(gate.refund())
    answer = gate.ok(
        f"requests/{held['request_id']}/executions", r'{"status": "succeeded", "result": "a\u0000\ud800"}'
    )
    assert answer["executions"][0]["result"] == "a\ufffd\ufffd"
