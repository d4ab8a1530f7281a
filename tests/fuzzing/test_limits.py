"""The limits in docs/security.md, at their edges and just past them."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from rules_app.examples import REFUND_DESK
from rules_app.integrations.keys.services import create_key
from tests.processes import installation

CALL = {"conversation_id": "c", "intent": "chitchat"}
TEXT = json.dumps(CALL).encode()


def with_entity(text):
    return TEXT[:-1] + b', "entities": {"a": %s}}' % text


@pytest.mark.parametrize(
    ("route", "make", "most", "status"),
    [
        pytest.param("decisions", TEXT.ljust, 1_000_000, 413, id="body"),
        pytest.param("decisions", lambda n: CALL | {"conversation_id": "退" * n}, 200, 400, id="id"),
        pytest.param(
            "turns", lambda n: {"conversation_id": "c", "message": "退" * n}, 20_000, 400, id="text"
        ),
        pytest.param(
            "decisions", lambda n: CALL | {"messages": [{"role": "user"}] * n}, 10_000, 400, id="list"
        ),
        pytest.param(
            "decisions", lambda n: with_entity(b"[" * (n - 2) + b"1" + b"]" * (n - 2)), 64, 400, id="deep"
        ),
        pytest.param("decisions", lambda n: with_entity(b"9" * n), 225, 400, id="digits"),
        pytest.param("decisions", lambda n: with_entity(b"1e%d" % (n - 1)), 225, 400, id="exponent"),
    ],
)
def test_a_body_is_taken_at_its_limit_and_refused_past_it(gate, route, make, most, status):
    assert gate.send(route, make(most)).status_code == 200
    refusal = gate.send(route, make(most + 1))
    assert (refusal.status_code, refusal.json().keys()) == (status, {"error", "code"})


def test_so_is_an_idempotency_key(gate):
    assert [gate.send("decisions", CALL, "k" * length).status_code for length in (255, 256)] == [200, 400]


def test_a_refusal_lists_only_the_first_faults(gate):
    assert gate.send("scans", {"items": [1] * 500}).json()["error"].count("items") == 20


def test_a_refusal_names_only_the_first_bad_message(gate):
    refusal = gate.send("decisions", CALL | {"messages": [{}] * 500}).json()
    assert refusal["error"] == "messages: Message 1 has no `role` or `type`."


@pytest.fixture(scope="module")
def send(tmp_path_factory, migrated):
    """To a real server, since what follows happens before Django's test client would begin."""
    with installation(tmp_path_factory.mktemp("limits") / "home", copy_of=migrated) as install:
        install.output("load", REFUND_DESK.rulebook, "--agent", "desk", "--publish")
        key = install.output("key", "create", "--agent", "desk").strip()
        address = install.serve(INTERLOCK_METRICS_TOKEN="t" * 20)[0].removeprefix("http://")

        def send(body=None, headers=(), path="/api/v1/agents/desk/decisions", method=None):
            usual = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
            with closing(HTTPConnection(address, timeout=60)) as connection:
                connection.request(method or ("POST" if body else "GET"), path, body, usual | dict(headers))
                response = connection.getresponse()
                is_json = response.getheader("Content-Type") == "application/json"
                return response.status, json.load(response).get("code") if is_json else "not JSON"

        yield send


def test_a_body_in_chunks_has_the_same_limit(send):
    assert send(iter([TEXT[:9], TEXT[9:].ljust(1_000_000 - 9)])) == (200, None)
    assert send(iter([TEXT[:9], TEXT[9:].ljust(1_000_001 - 9)])) == (413, "too_large")


def test_a_body_that_is_announced_as_too_large_is_not_waited_for(send):
    assert send(TEXT, {"Content-Length": "99999999999"}) == (413, "too_large")


@pytest.mark.parametrize("parameter", ["charset=hex", "charset=utf-7", "a*=x'y'%ff"])
def test_all_text_is_read_as_utf_8(send, parameter):
    kind = {"Content-Type": f"application/json; {parameter}"}
    assert send(TEXT, kind, "/api/v1/agents/desk/decisions?a=%2B2AA-") == (200, None)
    assert send(None, kind, "/sign-in/?next=/%2B2AA-")[0] == 200


def test_long_addresses_and_odd_methods_are_refused(send):
    assert send(path="/api/" + "x" * (65_534 - 5)) == (404, "not_found")
    assert send(path="/api/" + "x" * (65_535 - 5))[0] == 414
    assert send(path="/api/v1/agents/desk/versions/" + "9" * 5000) == (404, "not_found")
    assert send(TEXT, path="/api/v1/agents/desk/decisions?" + "a&" * 26_000) == (200, None)
    assert send(TEXT, {"Authorization": "Bearer " + "k" * 60_000}) == (401, "authentication_failed")
    assert {send(method=method) for method in ("PUT", "TRACE", "BREW")} == {(405, "method_not_allowed")}


def test_only_readiness_and_metrics_answer_under_any_host_name(send):
    headers = {"Host": "node-3.example:8000", "Authorization": f"Bearer {'t' * 20}"}
    assert [send(None, headers, path)[0] for path in ("/healthz", "/metrics", "/sign-in/")] == [200, 200, 400]


def test_a_query_of_too_many_fields_is_refused_in_json(desk, client):
    key = create_key(actor="operator", agent=desk, name="reader", scope="read")
    url = "/api/v1/agents/desk/trail/requests?" + "a&" * 26_000
    response = client.get(url, headers={"Authorization": f"Bearer {key}"})
    assert (response.status_code, response.json()["code"]) == (400, "bad_request")
