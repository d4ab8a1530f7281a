import pytest

from console.cli import main
from rules_app.models import Connection
from tests.agents import Gate, connect, events, last_change, person, publish, signed_in
from tests.integrations.connections.remote import serving_remote

BLOCKLIST = {
    "lookups": {"entry": {"connection": "remote", "get": "/blocked/{id}"}},
    "fields": {
        "id": {"type": "string", "from": "user"},
        "blocked": {"type": "boolean", "from": "state", "expr": "entry != null && has(entry.since)"},
    },
    "actions": {"ACT_PAY": {"level": "reversible"}},
    "rules": [{"id": "R1", "when": {"blocked": False}, "action": "ACT_PAY"}],
}
PAGE = b"<html><h1>404 Not Found</h1>nginx</html>"


@pytest.fixture
def remote(db):
    with serving_remote() as server:
        yield server


@pytest.fixture
def pay(remote):
    gate = Gate(publish(BLOCKLIST))

    def pay(status, body, content_type=None):
        headers = {"Content_Type": content_type} if content_type else {}
        remote.behave = lambda r: r.answer(status, body, **headers)
        return gate.decide("pay", {"id": "1"})

    return pay


@pytest.mark.parametrize(
    "answer",
    [
        (404, PAGE, "text/html"),
        (404, PAGE),
        (404, PAGE, "application/json"),
        (404, b"404 page not found\n", "text/plain"),
        (404, b"404", "text/html"),
        (404, b"default backend - 404"),
        (200, b'{"statusCode": 503, "message": "later"}'),
        (200, b'{"success": false, "message": "Rate limit exceeded"}'),
        (200, b'{"message": "Internal server error"}'),
        (200, b'{"error": "upstream host not found"}'),
        (410, b"{}", "application/json"),
        (200, PAGE, "text/html"),
        (200, b'{"ok": false, "error": "the database is down"}'),
        (200, b'{"errors": [{"message": "throttled"}], "data": null}'),
    ],
)
def test_an_error_is_no_all_clear(pay, answer):
    assert pay(*answer)["decision"]["reason"] == "state_unavailable"


@pytest.mark.parametrize(
    "answer",
    [
        (404, b'{"error": "no such entry"}', "application/json"),
        (404, b'{"error": "no such entry"}', "text/html"),
        (404, b"", "text/html"),
        (200, b'{"error": "Not found"}'),
        (200, b'{"ok": false}'),
        (200, b'{"success": false, "message": "The coupon has expired"}'),
        (200, b'{"statusCode": 404, "message": "nothing"}'),
        (200, b'{"status": "unavailable", "reason": "internal"}'),
        (200, b'{"code": 450, "message": "spring sale"}'),
        (200, b'{"id": 1, "status": "failed", "error": "card declined"}'),
    ],
)
def test_the_shops_own_answer_is_read(pay, answer):
    assert pay(*answer)["status"] == "granted"


def test_an_administrator_can_say_that_the_shop_answers_with_a_page(pay, remote):
    assert "can say that on the connection" in events(pay(404, PAGE)["request_id"])[0].data["why"]
    form = {"base_url": remote.url, "header": "Authorization", "html_404": "on"}
    admin = signed_in(person("root", is_superuser=True))
    admin.post(f"/connections/{Connection.objects.get().pk}/", form)
    assert last_change()["changes"][0]["after"]["a 404 page means"] == "not found"
    connect("remote", remote.url + "/v2")
    assert pay(404, PAGE)["status"] == "granted"
    assert pay(200, PAGE)["decision"]["reason"] == "state_unavailable"


def test_so_can_the_command(db, settings, tmp_path):
    settings.INTERLOCK_HOME = tmp_path
    for flags, stored in (([], False), (["--html-404"], True), ([], True), (["--no-html-404"], False)):
        assert main(["connection", "add", "shop", "http://127.0.0.1:1", *flags]) == 0
        assert Connection.objects.get().html_404 == stored
