import json
import pickle
import subprocess
import sys
import traceback
from datetime import date
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

import pytest

import console.client
from console.client import ApiError, Client, Unavailable, transport
from rules_app.models import Request
from tests.processes import free_port

ROOT = Path(__file__).parents[2]
KEY = "ilk_0123456789abcdef"
WHO = {"conversation_id": "chat", "context": {"customer_id": "c1"}}
DECISION = {"outcome": "execute", "reason": "matched", "params": {}, "requires": [], "missing": [], "new": 1}
DECISION |= dict.fromkeys(["rule", "action", "tool"])
GRANT = json.dumps(
    {"request_id": str(uuid4()), "status": "granted", "decision": DECISION, "executions": [], "reply": ""}
)


def refused(status, code, words="No.", **headers):
    return status, json.dumps({"error": words, "code": code}), headers


def test_it_imports_no_django_in_a_fresh_interpreter():
    code = "import sys, console.client; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True
    ).stdout.split()
    assert "httpx2" in loaded
    assert not {"django", "celery", "rules_app", "audit_app", "openai"} & set(loaded)


def test_its_public_names_are_those_that_the_manual_promises():
    promise = (ROOT / "docs/architecture.md").read_text().partition("From `console.client`:")[2]
    assert set(promise.partition(", as [")[0].split("`")[1::2]) == set(console.client.__all__)


def test_a_hold_is_confirmed_reported_and_read_with_exact_numbers(connect, live_server, gate):
    client, exact = connect(live_server.url + "/", gate.key + "\n"), Decimal("0.1234567890123456789012")
    held = client.decide("refund", {"order_id": "A1001"}, **WHO)
    assert (held.granted, held.reply) == (False, "Shall I refund 20.5 for order A1001?")
    assert held.expires_at.tzinfo
    grant = client.confirm(held.request_id, "yes please")
    assert grant.granted
    assert repr(grant.decision.params["total"]) == "Decimal('20.5')"
    assert client.claim(held.request_id).status == "running"
    client.report(held.request_id, "succeeded", {"fee": exact, "id": 2**70, "on": date(2030, 1, 31)})
    (execution,) = client.get(held.request_id).executions
    assert execution["result"] == {"fee": exact, "id": 2**70, "on": "2030-01-31"}
    assert client.turn("where is my order A1003", **WHO).reply == "Order A1003 is shipped."
    with pytest.raises(ApiError, match="409 already_settled") as caught:
        client.report(held.request_id, "failed")
    assert pickle.loads(pickle.dumps(caught.value)).code == "already_settled"


def test_a_lost_answer_is_fetched_again_but_a_replay_under_your_own_key_grants_nothing(connect, relay, gate):
    client, relay.faults["decisions"] = connect(relay.url, gate.key), ["answer lost"]
    assert client.decide("track", {"order_id": "A1001"}, **WHO).granted
    assert Request.objects.count() == 1
    first, again = (client.decide("track", {"order_id": "A1001"}, idempotency_key="k", **WHO) for _ in "12")
    assert (first.granted, again.granted, again.replayed) == (True, False, True)
    with pytest.raises(ApiError) as caught:
        client.decide("track", {"order_id": "A1002"}, idempotency_key="k", **WHO)
    assert (caught.value.code, caught.value.request_id) == ("key_reused", first.request_id)


def test_passing_faults_are_retried_under_one_key_for_each_call(connect, dead_end):
    faults = [
        "never arrives",
        "hang",
        refused(503, "unavailable"),
        (429,),
        refused(409, "in_progress"),
        (502,),
    ]
    dead_end.faults["claim"] = [*faults, *[(200, GRANT)] * 9]
    assert connect(dead_end.url, KEY, retries=9, timeout=1).claim(uuid4()).granted
    assert len(dead_end.seen) >= 7
    assert len({key for _, key, _ in dead_end.seen}) == 1
    connect(dead_end.url, KEY).claim(uuid4())
    assert len({key for _, key, _ in dead_end.seen}) == 2


def test_retry_after_is_honoured_unless_it_is_too_long(connect, dead_end, monkeypatch):
    pauses = []

    async def pause(_, seconds):
        pauses.append(seconds)

    for kind in (transport.BlockingTransport, transport.AsyncTransport):
        monkeypatch.setattr(kind, "pause", pause)
    waits = ("7", "soon", "Fri, 31 Dec 2100 23:59:59 GMT")
    dead_end.faults["claim"] = [(429, "", {"Retry-After": wait}) for wait in waits]
    with pytest.raises(Unavailable, match="429"):
        connect(dead_end.url, KEY).claim(uuid4())
    assert (pauses[0], pauses[1] < 1, len(pauses)) == (7, True, 2)


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ((307, GRANT, {"Location": "/elsewhere"}), Unavailable, "redirect"),
        ((200, "<html>Sign in</html>"), Unavailable, "Check the address"),
        ((200, '{"status": "granted"}'), Unavailable, "Check the address"),
        ((200, "[]"), Unavailable, "Check the address"),
        (refused(500, "server_error"), Unavailable, "console failed"),
        (refused(401, "authentication_failed", f"Who is {KEY}?"), ApiError, "401 authentication_failed"),
    ],
)
def test_any_other_response_is_an_error_at_once_that_never_shows_the_key(
    connect, dead_end, fault, kind, words
):
    dead_end.faults["claim"] = [fault]
    with pytest.raises(kind, match=words) as caught:
        connect(dead_end.url, KEY).claim(uuid4())
    assert len(dead_end.seen) == 1
    assert KEY not in repr(caught.value) + "".join(traceback.format_exception(caught.value))


def test_a_console_that_is_down_is_unavailable(connect):
    with pytest.raises(Unavailable, match="ConnectError"):
        connect(f"http://127.0.0.1:{free_port()}", KEY).decide("track", **WHO)


def test_bad_settings_are_refused_without_repeating_them():
    url = "http://127.0.0.1:8000"
    for arguments in [
        (KEY, "desk", KEY),
        (f"http://me:{KEY}@127.0.0.1", "desk", KEY),
        (url, "../other", KEY),
        (url, "desk", f"{KEY}\nX: y"),
        (url, "desk", ""),
    ]:
        with pytest.raises(ValueError, match=r"^The ") as caught:
            Client(*arguments)
        assert KEY not in str(caught.value)
    with Client(url, "desk", KEY) as client:
        assert repr(client) == f"<Client {url}/api/v1/agents/desk/>"
        with pytest.raises(ValueError, match="UUID"):
            client.claim("../decisions")
