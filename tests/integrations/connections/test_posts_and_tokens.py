"""Lookups by POST, further headers and OAuth2, against a server on loopback."""

import json
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from urllib.parse import parse_qsl

import pytest

from audit_app.models import Event
from console.cli import main
from console.operations.rotation import reencrypt
from rules_app import engine
from rules_app.authoring.versions.drafts import copy_version
from rules_app.errors import Refused
from rules_app.gate.sender import send
from rules_app.integrations.connections import tokens
from rules_app.integrations.connections.lookups import LiveLookups
from rules_app.integrations.connections.transport import exchange, prepare
from rules_app.models import Agent, Connection
from tests.agents import Gate, connect, person, publish, signed_in

from .remote import serving_remote

QUERY = "query($id: ID!) { order(id: $id) { total } }"
BOOK = {
    "fields": {
        "id": {"type": "string", "from": "user", "sensitive": True},
        "is_blocked": {
            "type": "boolean",
            "from": "state",
            "expr": "found != null && found.data.order != null",
        },
    },
    "lookups": {
        "found": {
            "connection": "remote",
            "post": "/graphql",
            "body": {"query": QUERY, "variables": {"id": "{id}"}},
        }
    },
    "actions": {"ACT_USE": {"level": "none"}},
    "rules": [{"id": "R1", "when": {"is_blocked": False}, "action": "ACT_USE"}],
}
SECRET = "s3cret-of-the-client"
PAY = {"connection": "remote", "method": "post", "path": "/pay", "in_path": []}


@pytest.fixture
def remote(db):
    with serving_remote() as server:
        connect("remote", server.url, post_lookups=True)
        yield server


@pytest.fixture
def issuer(remote):
    """The server also gives numbered tokens, and takes those that are `good`."""
    remote.good, remote.asked, remote.more = [], [], {"expires_in": 3600}

    def behave(call):
        if call.path != "/token/":
            token = call.headers["Authorization"].removeprefix("Bearer ")
            return call.answer(200 if token in remote.good else 401, json.dumps({"saw": token}).encode())
        remote.asked.append((call.headers["Authorization"], dict(parse_qsl(call.body.decode()))))
        remote.good.append(f"t0ken-number-{len(remote.asked)}")
        return call.answer(body=json.dumps({"access_token": remote.good[-1]} | remote.more).encode())

    remote.behave = behave
    oauth = {"token_url": f"{remote.url}/token/", "client_id": "me", "client_secret": SECRET, "scope": "a  b"}
    connect("remote", remote.url, credential="", oauth=oauth)
    remote.agent = publish(BOOK)
    return remote


def read(server):
    return LiveLookups(server.agent)([engine.Call("remote", "/orders")])[0]


def answering(remote, body, status=200):
    remote.behave = lambda call: call.answer(status, json.dumps(body).encode())


def test_a_graphql_lookup_decides_and_its_sensitive_values_are_masked(remote):
    answering(remote, {"data": {"order": None}, "errors": []})
    assert Gate(publish(BOOK)).decide("use", {"id": 'pri"vate'})["status"] == "granted"
    assert json.loads(remote.bodies[0]) == {"query": QUERY, "variables": {"id": 'pri"vate'}}
    assert Event.objects.latest("pk").data["calls"][0].startswith('remote: POST /graphql {"id": "[masked:')


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, {"data": {"order": None}, "errors": [{"message": "Order not found"}]}),
        (200, {"errors": [{"message": "not found"}]}),
        (200, {"data": None}),
        (200, None),
        (404, {}),
    ],
)
def test_a_graphql_failure_is_never_null(remote, status, body):
    answering(remote, body, status)
    assert Gate(publish(BOOK)).decide("use", {"id": "1"})["decision"]["reason"] == "state_unavailable"


@pytest.mark.parametrize(
    ("status", "body", "is_null"),
    [
        (404, {"error": "No such customer"}, True),
        (404, {"error": "index_not_found_exception"}, False),
        (200, {"hits": [], "timed_out": True}, False),
        (200, {"hits": [], "_shards": {"failed": 1}}, False),
    ],
)
def test_a_search_is_null_only_in_the_words_given(remote, status, body, is_null):
    answering(remote, body, status)
    call = engine.Call("remote", "/search", post=engine.Post("{}", not_found="no such customer"))
    (result,) = LiveLookups(publish(BOOK))([call])
    assert result is None if is_null else isinstance(result, engine.Unavailable)


def test_post_on_a_connection_that_does_not_allow_it_is_not_published_or_sent(remote):
    agent, root = publish(BOOK), person("root", is_superuser=True)
    connect("remote", remote.url, post_lookups=False)
    assert Gate(agent).decide("use", {"id": "1"})["decision"]["reason"] == "state_unavailable"
    assert remote.seen == []
    review = signed_in(root).get(copy_version(source=agent.live, user=root).url("review"))
    assert "The lookup found needs POST" in review.text
    assert "The lookup found needs POST" in signed_in(root).get("/agents/desk/").text
    with pytest.raises(Refused) as refusal:
        publish(BOOK, "other")
    assert "needs POST" in refusal.value.details[0] and Agent.objects.count() == 1
    assert publish(deepcopy(BOOK) | {"name": "Another change"}).live.number == 3


def test_threads_share_one_token_and_no_secret_is_kept_in_clear(issuer):
    requests = [prepare(Connection.objects.get(), "GET", "/orders") for _ in range(8)]
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda one: exchange([one], seconds=5, limit=1000)[0], requests))
    assert {(answer.status, answer.body) for answer in answers} == {(200, b'{"saw": "[secret]"}')}
    basic = f"Basic {b64encode(f'me:{SECRET}'.encode()).decode()}"
    assert issuer.asked == [(basic, {"grant_type": "client_credentials", "scope": "a b"})]
    assert "s3cret" not in str([vars(Connection.objects.get()), [one.data for one in Event.objects.all()]])


def test_changed_settings_get_a_new_token(issuer):
    read(issuer)
    connect("remote", issuer.url, oauth={"secret_in_body": True, "audience": "shop", "scope": ""})
    read(issuer)
    form = {
        "grant_type": "client_credentials",
        "audience": "shop",
        "client_id": "me",
        "client_secret": SECRET,
    }
    assert issuer.asked[1:] == [(None, form)]


def test_an_expired_token_is_never_sent(issuer):
    issuer.more = {"expires_in": "0"}
    read(issuer), read(issuer)
    assert [headers["Authorization"][-1] for path, headers in issuer.seen if path == "/orders"] == ["1", "2"]


def test_a_token_is_renewed_early_and_used_while_that_fails(issuer, monkeypatch):
    monkeypatch.setattr(tokens, "_RENEW_AFTER", 0)
    read(issuer)
    issuer.more = {"error": "temporarily_unavailable"}
    while len(issuer.asked) < 3 and len(issuer.seen) < 500:
        assert read(issuer) == {"saw": "[secret]"}
        time.sleep(0.005)
    assert len(issuer.asked) >= 3


def test_after_a_401_a_read_is_sent_again_and_an_action_is_not(issuer):
    read(issuer)
    issuer.good.clear()
    assert read(issuer) == {"saw": "[secret]"}
    issuer.good.clear()
    assert [send(issuer.agent, PAY, {}, key).status for key in "12"] == ["failed", "succeeded"]
    assert [headers["Idempotency-Key"] for path, headers in issuer.seen if path == "/pay"] == ["1", "2"]
    assert len(issuer.asked) == 3


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (
            401,
            {"error": "invalid_client", "error_description": SECRET},
            "refused the request (invalid_client)",
        ),
        (400, {"error": SECRET}, "refused the request"),
        (307, {"access_token": "a"}, "answered with status 307"),
        (503, "down", "answered with status 503"),
        (200, {"access_token": "a\r\nb"}, "gave no bearer token"),
        (200, {"access_token": "a", "token_type": "mac"}, "gave no bearer token"),
        (200, [], "gave no bearer token"),
    ],
)
def test_with_no_token_nothing_is_sent(issuer, status, body, words):
    issuer.behave = lambda call: call.answer(status, json.dumps(body).encode(), Location="/elsewhere")
    assert str(read(issuer)).endswith(f"got no OAuth2 token: its token server {words}")
    sent = send(issuer.agent, PAY, {}, "1")
    assert (sent.status, sent.response.startswith("Not sent")) == ("failed", True)
    assert {path for path, _ in issuer.seen} == {"/token/"}


def test_no_secret_follows_a_change_of_host(issuer):
    with pytest.raises(Refused, match="client secret again"):
        connect("remote", "https://other.example")
    with pytest.raises(Refused, match="client secret again"):
        connect("remote", issuer.url, oauth={"token_url": "https://other.example/token"})
    connect("remote", issuer.url, oauth={"token_url": ""}, headers=[("X-Key", "s3cret")])
    assert Connection.objects.get().client_secret == ""
    with pytest.raises(Refused, match="headers again, or remove them: X-Key"):
        connect("remote", "https://other.example")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"headers": [("Host", "a")]}, "sets the header Host itself"),
        ({"headers": [("X-A", "a\r\nX-B: b")]}, "one line"),
        ({"headers": [("X-A", "a"), ("x-a", "b")]}, "given twice"),
        ({"headers": [("authorization", "a")]}, "given twice"),
        ({"headers": [("X-A", "")]}, "no header X-A"),
        ({"oauth": {"client_id": "me"}}, "needs the address"),
        ({"oauth": {"token_url": "https://a.example"}}, "client ID and a client secret"),
        (
            {"oauth": {"token_url": "https://a.example", "client_id": "a", "client_secret": "b"}},
            "Remove the cred",
        ),
    ],
)
def test_settings_that_cannot_work_are_refused(db, change, words):
    with pytest.raises(Refused, match=words):
        connect("remote", "https://shop.example", credential="Bearer a", **change)


def test_secrets_are_encrypted_again_under_a_new_key(issuer, settings):
    connect("remote", issuer.url, headers=[("X-Key", "s3cret")])
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "new" * 20, [settings.SECRET_KEY]
    reencrypt(actor="operator")
    settings.SECRET_KEY_FALLBACKS = []
    assert read(issuer) == {"saw": "[secret]"}
    assert issuer.seen[-1][1]["X-Key"] == "s3cret"


def test_the_form_keeps_replaces_and_removes_headers_without_showing_them(issuer):
    root, url = signed_in(person("root", is_superuser=True)), f"/connections/{Connection.objects.get().pk}/"
    form = {
        "base_url": issuer.url,
        "header": "Authorization",
        "token_url": f"{issuer.url}/token/",
        "client_id": "me",
    }
    new = {"header-1": "X-A", "value-1": "s3cret-a", "header-2": "X-B", "value-2": "b", "header-3": "Accept"}
    assert "Give both a name and a value" in (refused := root.post(url, form | new).text)
    assert root.post(url, form | new | {"value-3": "application/vnd.shop+json"}).status_code == 302
    assert "s3cret" not in refused + root.get(url).text and "gAAAA" not in root.get(url).text
    assert root.post(url, form | {"remove:X-B": "on", "value:X-A": "new"}).status_code == 302
    read(issuer)
    sent = issuer.seen[-1][1]
    assert (sent["X-A"], sent["X-B"], sent.get_all("Accept")) == ("new", None, ["application/vnd.shop+json"])


def test_the_command_sets_them_and_keeps_what_it_is_not_told(db, monkeypatch):
    monkeypatch.setattr("console.startup.database.prepare", lambda **_: None)
    monkeypatch.setenv("HIDDEN", "s3cret")
    add = "connection add shop https://shop.example"
    oauth = "--token-url https://login.example/token?p=1 --client-id me --client-secret-from HIDDEN"
    assert main(f"{add} --post-lookups --header-from X-A=HIDDEN {oauth}".split()) == main(add.split()) == 0
    stored = Connection.objects.get()
    assert (stored.post_lookups, stored.more_headers) == (True, {"X-A": "s3cret"})
    assert stored.token_url == "https://login.example/token?p=1"
    assert main(f"{add} --no-oauth --remove-header x-a".split()) == 0
    assert list(Connection.objects.values_list("headers", "token_url", "client_secret")) == [("", "", "")]
