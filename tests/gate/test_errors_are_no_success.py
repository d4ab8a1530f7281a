import pytest

from rules_app.integrations.connections.results import error_in_effect, error_in_read
from rules_app.models import Lock
from tests.agents import Gate, events, person, publish, signed_in, words
from tests.integrations.connections.remote import Remote, serving_remote

PAGE = "<!DOCTYPE html>\n<html><body>Please sign in</body></html>"
RETURNED = []


def book(run, level="reversible", **more):
    action = {"level": level, "params": ["id"], "exclusive": ["id"], "run": run} | more
    return {
        "fields": {"id": {"type": "string", "from": "user"}},
        "actions": {"ACT_USE": action},
        "rules": [{"id": "R1", "action": "ACT_USE"}],
    }


def use(document, **more):
    gate = Gate(publish(document))
    return gate, gate.decide("use", {"id": "1"}, **more)


def handler(params, idempotency_key):
    return RETURNED.pop()


@pytest.fixture
def remote(db, monkeypatch):
    def post(request):
        request.rfile.read(int(request.headers["Content-Length"]))
        request.do_GET()

    monkeypatch.setattr(Remote, "do_POST", post, raising=False)
    with serving_remote() as server:
        yield server


@pytest.mark.parametrize(
    "result",
    [
        {"ok": False},
        {"OK": "false", "error": "already refunded"},
        {"success": False, "order": "A1"},
        {"success": 0},
        {"status": "failed", "message": "no funds"},
        {"status": "DECLINED"},
        '{"ok": false}',
    ],
)
def test_a_result_that_says_that_nothing_was_done_is_a_plain_failure(result):
    assert error_in_effect(result).plain


@pytest.mark.parametrize(
    "result",
    [
        PAGE,
        "\ufeff<h1>Back soon</h1>",
        {"error": "oops"},
        {"errors": [{"message": "oops"}], "data": None},
        {"errorCode": 17},
        {"status": "error"},
        {"statusCode": 502},
        {"status": False, "message": "no"},
        {"status": "PAYMENT_FAILED"},
        {"code": 500, "msg": "busy"},
        {"id": "re_1", "status": "failed"},
        {"ok": False, "error": "upstream timed out"},
        {"ok": True, "status": "failed"},
        {"isError": True, "content": [{"type": "text", "text": "no"}]},
        {"is_error": True},
        {"isError": False, "content": [{"type": "text", "text": '{"ok": false}'}]},
        {"type": "tool", "status": "error", "content": "no", "tool_call_id": "1"},
        {"data": {"success": False}},
        [{"ok": True}, {"ok": False}],
        {"data": {"refundCreate": {"refund": None, "userErrors": [{"message": "no"}]}}},
        {"data": {"orderCancel": {"job": None, "orderCancelUserErrors": [{"message": "no"}]}}},
        {"Ack": "Failure", "Build": "7"},
        {"return_code": "SUCCESS", "result_code": "FAIL"},
        {"resultCode": "Refused", "pspReference": "1"},
        {"refund": {"id": 1, "status": "failed"}},
        "FAIL",
        {"meta": {"error": "no"}},
        {"status": {"code": 500, "message": "busy"}},
        {"result": "Error: no such order"},
        {"message": "Internal Server Error"},
        {"content": [{"type": "text", "text": "Error: no such order"}]},
        {"type": "error", "message": "no"},
        {"status": "not_ok"},
        "<!-- cached --><table><tr><td>Back soon</td></tr></table>",
        "False",
        "Error: order not found",
        "ValueError('no such order')",
        '{"ok": fal',
        '{\n  "ok": fal',
        '[{"ok": fal',
        pytest.param({"data": f'{{"ok": false, "count": {"9" * 5000}}}'}, id="a vast number"),
        "<?xml version='1.0'?><reply><error>no</error></reply>",
        False,
    ],
)
def test_any_other_error_leaves_it_open_whether_something_was_done(result):
    assert not error_in_effect(result).plain


@pytest.mark.parametrize(
    "result",
    [
        None,
        {},
        [],
        True,
        0,
        "OK",
        "Errors in the invoice were corrected",
        "<receipt><id>7</id><error></error></receipt>",
        {"error": None},
        {"ok": True, "errors": [], "error": ""},
        {"errcode": 0, "errmsg": "ok"},
        {"error_code": "0000", "error_message": "Successful"},
        {"errorCode": 200, "errorMsg": "No error"},
        "<reply><error>0</error></reply>",
        {"id": 3, "message": "Error: the lid is missing"},
        {"data": {"refund": {"id": 1, "status": "failed"}, "userErrors": []}},
        {"error": {"code": 0, "message": ""}},
        {"isError": False, "content": [{"type": "text", "text": "Done"}]},
        {"status": "cancelled"},
        {"id": 4, "ack": False, "resultCode": "Authorised"},
        {"ticket": {"id": 4, "status": "solved", "error": "cannot sign in"}},
        {"data": {"orderCancel": {"job": {"done": False}, "orderCancelUserErrors": []}}},
        {"status": "NO_ERROR", "state": False},
        {"result": 450, "code": 482},
        {"status": 200, "failed": 0},
        {"refund": "re_1", "code": "404", "earlier": {"status": "failed"}},
        {"id": 3, "body": PAGE, "text": "Error: the lid is missing"},
    ],
)
def test_an_ordinary_success_stays_one(result):
    assert (error_in_effect(result), error_in_read(result)) == (None, None)


@pytest.mark.parametrize(("result", "status"), [("courier", "succeeded"), ("no such parcel", "unknown")])
def test_a_parameter_that_the_shop_gives_back_is_no_error(db, result, status):
    document = book({"python": "use"}, params=["id", "fault"])
    document["fields"]["fault"] = {"type": "string", "from": "user"}
    gate = Gate(publish(document))
    grant = gate.decide("use", {"id": "1", "fault": "courier"})
    assert gate.report(grant, result={"id": "1", "fault": result})["status"] == status


def test_a_status_that_the_action_was_meant_to_set_is_no_error():
    assert error_in_effect({"status": "rejected"}, ["ACT_REJECT_CLAIM"]) is None
    assert error_in_effect({"status": "failed"}, ["ACT_SET_STATUS", "failed"]) is None
    assert error_in_effect({"job": {"status": "failed"}}, ["ACT_SET_STATUS", "failed"]) is None
    assert error_in_effect({"status": "failed"}, ["ACT_REJECT_CLAIM"]).plain


@pytest.mark.parametrize(
    ("level", "body", "status"),
    [
        ("reversible", PAGE, "unknown"),
        ("reversible", '{"ok": false}', "failed"),
        ("reversible", '{"error": null}', "succeeded"),
        ("reversible", "", "succeeded"),
        ("reversible", f'"{"x" * 1_000_001}"', "unknown"),
        ("none", PAGE, "failed"),
        ("none", '{"error": "no such order"}', "failed"),
        ("none", '{"id": 1, "status": "failed", "error": "card declined"}', "succeeded"),
        ("none", '{"jsonrpc": "2.0", "id": 1, "error": {"code": -32000}}', "failed"),
        ("none", '{"status": "failed"}', "succeeded"),
    ],
    ids=lambda value: value[:30],
)
def test_a_200_is_judged_by_its_body(remote, level, body, status):
    remote.behave = lambda r: r.answer(body=body.encode())
    _, answer = use(book({"connection": "remote", "post": "/use"}, level), execute=True)
    assert (answer["status"], answer["executions"][0]["status"]) == (status, status)
    assert Lock.objects.exists() == (status == "unknown")
    assert (events(answer["request_id"])[-1].data["response"] == "HTTP 200") == (status == "succeeded")


@pytest.mark.parametrize(
    ("level", "more", "result", "status"),
    [
        ("reversible", {}, {"ok": False}, "failed"),
        ("reversible", {}, {"isError": True}, "unknown"),
        ("reversible", {}, PAGE, "unknown"),
        ("reversible", {}, {"receipt": 1}, "succeeded"),
        ("none", {}, PAGE, "succeeded"),
        ("none", {}, {"isError": True}, "failed"),
        (
            "reversible",
            {"success": "result.state == 'paid'"},
            {"state": "paid", "error": "late"},
            "succeeded",
        ),
        ("reversible", {"success": "result.state == 'paid'"}, {"state": "queued"}, "unknown"),
        ("reversible", {"success": "result.state == 'paid'"}, None, "unknown"),
        ("reversible", {"success": "result.state == 'paid'"}, {"ok": False}, "failed"),
    ],
)
def test_a_handlers_result_and_a_callers_report_are_judged_alike(db, settings, level, more, result, status):
    settings.INTERLOCK_HANDLERS = {"use": f"{__name__}:handler"}
    gate, grant = use(book({"python": "use"}, level, **more))
    assert [gate.report(grant, result=result)["status"] for _ in range(2)] == [status] * 2
    RETURNED.append(result)
    assert gate.decide("use", {"id": "2"}, execute=True)["status"] == status


def test_a_handlers_error_is_seen_although_it_is_not_json(db, settings):
    settings.INTERLOCK_HANDLERS = {"use": f"{__name__}:handler"}
    RETURNED.append({"ok": False, "by": object()})
    assert use(book({"python": "use"}), execute=True)[1]["status"] == "unknown"


def test_the_trail_says_why_a_reported_success_does_not_count_and_a_later_report_settles_it(db):
    agent = publish(book(None))
    gate = Gate(agent)
    grant = gate.decide("use", {"id": "1"})
    gate.report(grant, result={"error": "oops"})
    page = words(signed_in(person("pat", agent, "viewer")).get(f"/audit/requests/{grant['request_id']}/"))
    assert "reported a success, which counts as unknown. The result is no success: it holds an error." in page
    assert gate.report(grant, result={"receipt": 1})["status"] == "succeeded"


def test_a_sequence_stops_at_a_step_whose_result_is_an_error(remote):
    document = book({"connection": "remote", "post": "/use"})
    document["actions"] |= {
        "ACT_NEXT": document["actions"]["ACT_USE"],
        "ACT_BOTH": {"level": "none", "steps": ["ACT_USE", "ACT_NEXT"]},
    }
    document["rules"][0]["action"] = "ACT_BOTH"
    remote.behave = lambda r: r.answer(body=b'{"success": false}')
    _, answer = use(document, execute=True)
    assert ([step["status"] for step in answer["steps"]], len(remote.seen)) == (["failed", "not_run"], 1)
