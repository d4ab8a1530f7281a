import gzip
from decimal import Decimal

import pytest

from rules_app.errors import Refused
from rules_app.integrations.connections.services import delete_connection, save_connection
from rules_app.models import Connection
from tests.agents import Gate, connect, events, last_change, publish
from tests.integrations.connections.remote import serving_remote

BOOK = {
    "lookups": {"thing": {"connection": "remote", "get": "/things/{id}"}},
    "fields": {
        "id": {"type": "string", "from": "user"},
        "found": {"type": "boolean", "from": "state", "expr": "thing != null"},
    },
    "actions": {"ACT_USE": {"level": "reversible"}},
    "rules": [{"id": "R1", "when": {"found": True}, "action": "ACT_USE"}],
}


@pytest.fixture
def remote(db):
    with serving_remote() as server:
        yield server


@pytest.fixture
def use(remote):
    gate = Gate(publish(BOOK))
    return lambda value="1": gate.decide("use", {"id": value})


@pytest.mark.parametrize(
    ("behave", "why"),
    [
        (lambda r: r.answer(500), "status 500"),
        (lambda r: r.answer(401), "status 401"),
        (lambda r: r.answer(302, Location=r.server.url + "/elsewhere"), "status 302"),
        (lambda r: r.answer(body=b"<html>"), "not valid JSON"),
        (lambda r: r.answer(body=b"[" * 5000 + b"]" * 5000), "nested"),
        (lambda r: r.answer(body=b'"' + b"x" * 2_000_000 + b'"'), "more than 1,000,000 bytes"),
        (lambda r: r.answer(body=gzip.compress(b"{}"), Content_Encoding="gzip"), "compressed"),
        (lambda r: r.drip(b"HTTP/1.1 200 OK\r\nX-Slow: a"), "in time"),
        (lambda r: r.drip(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n"), "in time"),
        (lambda r: r.hang_up(), "broke off"),
    ],
)
def test_a_bad_answer_leaves_state_unavailable(remote, use, settings, behave, why):
    settings.INTERLOCK_LOOKUP_SECONDS = 0.5 if why == "in time" else 20
    remote.behave = behave
    answer = use()
    assert (answer["status"], answer["decision"]["reason"]) == ("replied", "state_unavailable")
    assert why in events(answer["request_id"])[0].data["why"]
    assert {path for path, _ in remote.seen} == {"/api/things/1"}


@pytest.mark.parametrize(
    "body",
    [
        rb'["a\u0000", 0.10]',
        rb'["a\ud800", 0.10]',
        b'["a\xed\xa0\x80", 0.10]',
        r'["a\u0000", 0.10]'.encode("utf-16"),
    ],
)
def test_an_answer_is_recorded_with_exact_numbers_and_storable_text(remote, use, body):
    remote.behave = lambda r: r.answer(body=body)
    assert events(use()["request_id"])[0].data["state"] == {"thing": ["a\ufffd", Decimal("0.10")]}


def test_a_404_is_null(remote, use):
    remote.behave = lambda r: r.answer(404, b"")
    assert use()["decision"]["reason"] == "no_match"


@pytest.mark.parametrize(
    ("value", "segment"),
    [
        ("a/b", "a%2Fb"),
        ("#W1?x=1", "%23W1%3Fx%3D1"),
        ("@localhost", "%40localhost"),
        ("//localhost/x", "%2F%2Flocalhost%2Fx"),
        ("a\r\nHost: b", "a%0D%0AHost%3A%20b"),
        ("100%", "100%25"),
        ("订单", "%E8%AE%A2%E5%8D%95"),
    ],
)
def test_a_value_stays_in_its_segment(remote, use, value, segment):
    use(value)
    assert [path for path, _ in remote.seen] == [f"/api/things/{segment}"]


@pytest.mark.parametrize("value", ["..", ".", "", "../admin", "..\\admin", "%2e%2e"])
def test_a_value_that_could_climb_is_never_sent(remote, use, value):
    assert use(value)["status"] == "replied"
    assert remote.seen == []


def test_the_credential_is_sent_but_neither_stored_nor_recorded_in_clear(remote, use):
    assert "s3cret" not in str(vars(Connection.objects.get()))
    remote.behave = lambda r: r.answer(Set_Cookie="who=first")
    use()
    use()
    assert [(h["Authorization"], h["Cookie"]) for _, h in remote.seen] == [("Bearer s3cret-token", None)] * 2
    connect("remote", remote.url, credential="Bearer s3cret-again")
    assert "s3cret" not in str(last_change())


def test_a_credential_does_not_follow_a_connection_to_another_host(remote):
    with pytest.raises(Refused, match="Enter the credential again"):
        connect("remote", "http://127.0.0.1:1")


def test_a_connection_can_be_kept_from_an_agent(remote, use):
    other = publish(BOOK, "other")
    save_connection(
        actor="operator", connection=Connection.objects.get(), base_url=remote.url, agents=[other]
    )
    assert use()["decision"]["reason"] == "state_unavailable"
    assert Gate(other).decide("use", {"id": "1"})["status"] == "granted"


def test_a_connection_in_use_names_its_users_and_is_not_deleted(use):
    with pytest.raises(Refused) as refusal:
        delete_connection(actor="operator", connection=Connection.objects.get())
    assert refusal.value.details == ("desk, version 1",)


@pytest.mark.parametrize(
    "url",
    [
        "shop",
        "ftp://localhost",
        "http://",
        "http://u:p@localhost",
        "http://localhost?a=1",
        "http://localhost:99999",
    ],
)
def test_an_unusable_address_is_refused(db, url):
    with pytest.raises(Refused, match="address"):
        connect("remote", url)
