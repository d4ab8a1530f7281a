import socket

import pytest

from rules_app.integrations.connections.check import check_connection
from rules_app.models import Connection
from tests.agents import connect, person, publish, refund_desk, signed_in, words
from tests.integrations.connections.remote import serving_remote

SECRET = b'{"error": "s3cret-token"}'


@pytest.fixture
def remote(db):
    with serving_remote() as server:
        yield server


def check():
    return check_connection(Connection.objects.get(name="remote"))


@pytest.mark.parametrize(
    ("status", "body", "worked", "said"),
    [
        (200, SECRET, True, "works: it answered, and did not refuse the credential"),
        (200, b"<html>Sign in</html>", None, "not JSON"),
        (404, SECRET, None, "does not show that the path and any credential are right"),
        (401, SECRET, False, "refused the credential (status 401)"),
        (302, SECRET, False, "follows no redirect"),
        (503, SECRET, False, "a fault of its own"),
    ],
)
def test_it_says_what_the_answer_means_and_repeats_none_of_it(remote, status, body, worked, said):
    remote.behave = lambda handler: handler.answer(status, body, Location="/s3cret")
    result = check()
    assert result.worked is worked and said in result.words and "s3cret" not in result.words
    assert [(path, headers["Authorization"]) for path, headers in remote.seen] == [
        ("/api", "Bearer s3cret-token")
    ]


def test_it_reads_what_a_live_lookup_reads(remote):
    document = refund_desk()
    document["lookups"]["order"]["connection"] = "remote"
    publish(document)
    remote.behave = lambda handler: handler.answer(404)
    assert check().worked
    remote.behave = lambda handler: handler.answer(404, b"<html>nginx</html>")
    assert "as a proxy or a wrong address does" in check().words
    assert ({path for path, _ in remote.seen}, remote.bodies) == ({"/api/orders/0"}, [])


def test_an_address_to_which_an_action_is_sent_is_not_read(remote):
    document = refund_desk()
    document["actions"]["ACT_REFUND"]["run"] = {"connection": "remote", "get": "/?refund={order_id}"}
    publish(document)
    assert "was reached. An action is sent to its address" in check().words
    assert remote.seen == []


def test_the_pages_say_why_nothing_could_be_sent(remote):
    root, stored = signed_in(person("root", is_superuser=True)), Connection.objects.get()
    Connection.objects.update(credential="under another key")
    assert "Enter it again" in words(root.post(f"/connections/{stored.pk}/test/", follow=True))
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        form = {"name": "new", "base_url": url, "header": "Authorization", "test": ""}
        assert "nothing listens on that port" in words(root.post("/connections/new/", form, follow=True))
    assert (
        "TLS could not be started" in check_connection(connect("tls", remote.url.replace(":", "s:", 1))).words
    )
