import json
import re
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import uuid4

import pytest
from django.db import transaction
from django.utils import timezone

from rules_app.authoring.review.publication import restore_version
from rules_app.integrations.webhooks import deliveries
from rules_app.integrations.webhooks.deliveries import signed_headers
from rules_app.integrations.webhooks.notices import EVENTS, notify
from rules_app.integrations.webhooks.services import save_webhook
from rules_app.models import Agent, Job
from rules_app.models.webhooks import Delivery, Webhook
from rules_app.worker.sweep import sweep
from tests.agents import (
    at_once,
    database_dump,
    last_change,
    person,
    publish,
    refund_desk,
    run_jobs,
    run_out_of_time,
    signed_in,
    words,
)

UNKNOWN = "request.unknown"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append((self.path, self.headers, body))
        if self.path == "/slow":
            self.server.reached.set()
            self.server.released.wait(30)
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(len(self.server.answer)))
        self.end_headers()
        self.wfile.write(self.server.answer)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def receiver(db):
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.seen, server.status, server.answer = [], 200, b""
        server.reached, server.released = threading.Event(), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def agent(db):
    return Agent.objects.create(slug="desk", name="Desk")


@pytest.fixture
def admin(db):
    return signed_in(person("root", is_superuser=True))


def add(url, events=EVENTS, **more):
    return save_webhook(actor="root", webhook=Webhook(), name="Pager", url=url, events=events, **more)


def is_signed(secret, seen):
    _, headers, body = seen
    expected = signed_headers(secret, headers["webhook-id"], int(headers["webhook-timestamp"]), body)
    return headers["webhook-signature"] == expected["webhook-signature"]


def test_a_signature_matches_the_one_that_standard_webhooks_publishes():
    secret, message = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek"
    headers = signed_headers(secret, message, 1614265330, b'{"test": 2432232314}')
    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_a_notice_arrives_signed_at_the_whole_address_with_a_link(receiver, agent, settings):
    settings.INTERLOCK_URL = "https://rules.example.com"
    secret, request_id = add(receiver.url + "/in/?code=a%20b"), uuid4()
    notify(agent, UNKNOWN, {"request_id": request_id})
    assert receiver.seen == []
    run_jobs()
    [seen] = receiver.seen
    assert seen[0] == "/in/?code=a%20b"
    assert is_signed(secret, seen)
    assert json.loads(seen[2])["type"] == UNKNOWN
    assert json.loads(seen[2])["data"] == {
        "agent": "desk",
        "request_id": str(request_id),
        "url": "https://rules.example.com/agents/desk/unknown/",
    }
    assert not Job.objects.exists()
    assert secret not in database_dump()


def test_a_webhook_hears_only_what_it_asked_for(receiver, agent):
    add(receiver.url + "/all")
    add(receiver.url + "/mine", agent=agent)
    add(receiver.url + "/other", agent=Agent.objects.create(slug="other"))
    add(receiver.url + "/off", enabled=False)
    add(receiver.url + "/rollbacks", events=["release.rolled_back"])
    notify(agent, UNKNOWN, {})
    run_jobs()
    assert sorted(seen[0] for seen in receiver.seen) == ["/all", "/mine"]
    notify(None, "audit.verification_failed", {})
    run_jobs()
    assert sorted(seen[0] for seen in receiver.seen[2:]) == ["/all", "/mine", "/other"]


def test_with_no_webhook_a_notice_costs_one_query(agent, django_assert_num_queries):
    with django_assert_num_queries(1):
        notify(agent, UNKNOWN, {})


def test_nothing_is_sent_of_what_was_rolled_back(receiver, agent):
    add(receiver.url)
    with transaction.atomic():
        notify(agent, UNKNOWN, {})
        transaction.set_rollback(True)
    run_jobs()
    assert receiver.seen == []


@pytest.mark.parametrize("status", [307, 400, 503])
def test_it_is_tried_for_a_day_under_one_id_then_given_up_and_can_be_sent_again(
    receiver, agent, admin, status
):
    add(receiver.url)
    receiver.status, waited = status, 0
    notify(agent, UNKNOWN, {})
    delivery = Delivery.objects.get()
    while wait := deliveries.deliver(str(delivery.pk)):
        tries = len(receiver.seen)
        assert deliveries.deliver(str(delivery.pk)) <= wait
        assert len(receiver.seen) == tries
        waited += wait
        Delivery.objects.update(next_try_at=timezone.now())
    assert 24 < waited / 3600 < 28
    page = f"/webhooks/{delivery.webhook_id}/"
    assert re.search(rf"given up The receiver answered {status}: [^.]+\. 9 tries", words(admin.get(page)))
    assert "1 given up" in words(admin.get("/webhooks/"))
    receiver.status = 204
    admin.post(f"{page}{delivery.pk}/again/")
    run_jobs()
    assert "delivered The receiver answered 204." in words(admin.get(page))
    assert {(path, headers["webhook-id"]) for path, headers, _ in receiver.seen} == {("/", str(delivery))}


def test_a_long_answer_does_not_undo_a_delivery(receiver, agent):
    add(receiver.url)
    receiver.answer = b"x" * 100_000
    notify(agent, UNKNOWN, {})
    run_jobs()
    assert Delivery.objects.get().delivered


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_a_slow_receiver_holds_up_one_worker_and_not_another_receivers_notices(receiver, agent, monkeypatch):
    monkeypatch.setattr(deliveries, "ANSWER_SECONDS", 2)
    add(receiver.url + "/slow")
    for _ in range(15):
        notify(agent, UNKNOWN, {})
    add(receiver.url + "/quick")
    notify(agent, UNKNOWN, {})
    first, *_, last = map(str, Delivery.objects.order_by("created_at").values_list("pk", flat=True))

    def work(number):
        if number == 0:
            return deliveries.deliver(first)
        assert receiver.reached.wait(30)
        return deliveries.deliver(last), Delivery.objects.filter(tries=1).count()

    assert at_once(2, work)[1] == (1, 0)
    assert Delivery.objects.get(delivered=True).webhook.url.endswith("/quick")
    assert Delivery.objects.filter(result="The receiver did not answer in time.").count() == 10


@pytest.mark.parametrize(("seconds", "sent"), [(3600, 5), (-1, 2)])
def test_one_job_goes_on_through_a_backlog_until_its_time_is_up(receiver, agent, monkeypatch, seconds, sent):
    monkeypatch.setattr(deliveries, "AT_ONCE_PER_WEBHOOK", 2)
    monkeypatch.setattr(deliveries, "SENDING_SECONDS", seconds)
    add(receiver.url)
    for _ in range(5):
        notify(agent, UNKNOWN, {})
    deliveries.deliver(str(Delivery.objects.first().pk))
    assert len(receiver.seen) == Delivery.objects.filter(delivered=True).count() == sent


def test_turning_a_webhook_off_stops_what_waits(receiver, agent, admin):
    add(receiver.url)
    notify(agent, UNKNOWN, {})
    page = f"/webhooks/{Webhook.objects.get().pk}/"
    admin.post(page, {"name": "Pager", "url": receiver.url, "events": [UNKNOWN]})
    assert last_change()["changes"][0]["after"]["enabled"] is False
    assert "Turn it on first" in words(admin.post(page + "test/", follow=True))
    run_jobs()
    assert receiver.seen == []


def test_the_secret_is_shown_once_and_can_be_replaced(receiver, admin):
    form = {"name": "Pager", "url": receiver.url + "/token123", "events": [UNKNOWN], "enabled": "on"}
    first = re.search(r"whsec_\S+", words(admin.post("/webhooks/new/", form)))[0]
    assert "token123" not in str(last_change())
    page = f"/webhooks/{Webhook.objects.get().pk}/"
    assert "whsec_" not in words(admin.get(page))
    second = re.search(r"whsec_\S+", words(admin.post(page + "secret/")))[0]
    admin.post(page + "test/")
    run_jobs()
    assert [is_signed(secret, receiver.seen[0]) for secret in (first, second)] == [False, True]
    admin.post(page + "delete/")
    assert last_change()["summary"] == "Deleted the webhook Pager"


@pytest.mark.parametrize(
    "url", ["example.com", "ftp://example.com", "https://u:p@example.com", "https://example.com/?a#b"]
)
def test_a_bad_address_is_refused_and_what_was_typed_is_kept(admin, url):
    response = admin.post("/webhooks/new/", {"name": "Pager", "url": url, "events": [UNKNOWN]})
    assert "The address must look like" in words(response)
    assert 'value="Pager"' in response.content.decode()
    assert not Webhook.objects.exists()


def test_an_agents_administrator_cannot_choose_an_address(receiver, agent):
    client = signed_in(person("ann", agent, "administrator"))
    form = {"name": "Pager", "url": receiver.url, "events": [UNKNOWN], "agent": agent.pk}
    assert client.post("/webhooks/new/", form).status_code == 403


def test_only_old_deliveries_that_are_over_are_cleared(receiver, agent):
    add(receiver.url)
    notify(agent, UNKNOWN, {"is": "old"})
    run_jobs()
    notify(agent, UNKNOWN, {"is": "waiting"})
    Delivery.objects.update(created_at=timezone.now() - timedelta(days=31))
    notify(agent, UNKNOWN, {"is": "new"})
    Delivery.objects.filter(body__contains="new").update(next_try_at=None)
    deliveries.clear_deliveries("")
    assert sorted(json.loads(each.body)["data"]["is"] for each in Delivery.objects.all()) == [
        "new",
        "waiting",
    ]


def test_a_grant_that_is_never_reported_and_a_rollback_reach_the_receiver(receiver, desk, gate):
    secret = add(receiver.url)
    granted = gate.confirm(gate.decide("refund", {"order_id": "A1001", "note": "private"}))
    run_out_of_time(granted["request_id"])
    sweep()
    run_jobs()
    publish(refund_desk() | {"name": "Second"})
    restore_version(version=desk.live, actor="rex", replacing="2")
    run_jobs()
    unknown, rollback = (json.loads(body) for _, _, body in receiver.seen)
    assert (unknown["type"], unknown["data"]["request_id"]) == (UNKNOWN, granted["request_id"])
    assert unknown["data"].keys() == {"agent", "request_id", "action", "url"}
    assert rollback["type"] == "release.rolled_back"
    assert (rollback["data"]["from_version"], rollback["data"]["to_version"]) == (2, 1)
    assert all(is_signed(secret, seen) for seen in receiver.seen)


def test_the_manuals_check_accepts_a_notice_and_refuses_a_changed_or_old_one(receiver, agent):
    manual, names = (Path(__file__).parents[3] / "docs/webhooks.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    secret = add(receiver.url)
    notify(agent, UNKNOWN, {})
    run_jobs()
    ((_, headers, body),) = receiver.seen
    assert names["is_genuine"](secret, headers, body)
    assert not names["is_genuine"](secret, headers, body + b" ")
    assert not names["is_genuine"](secret, signed_headers(secret, "msg_1", 1_000_000, body), body)


def test_a_test_is_sent_once_and_says_at_once_how_it_went(receiver, admin, settings):
    settings.INTERLOCK_URL = "https://rules.example.com"
    add(receiver.url + "/token123")
    test = f"/webhooks/{Webhook.objects.get().pk}/test/"
    assert "The test was delivered to Pager" in words(admin.post(test, follow=True))
    receiver.status = 401
    assert "Check that it has the current secret" in words(admin.post(test, follow=True))
    run_jobs()
    assert len(receiver.seen) == 2 and "token123" not in words(admin.get("/webhooks/"))


def add_slack(admin, url):
    form = {"name": "Support", "url": url, "events": list(EVENTS), "enabled": "on"}
    return admin.post("/webhooks/new/slack/", form).url, form


def test_slack_gets_labels_and_a_link_and_peoples_words_stay_text(receiver, admin, desk, gate, settings):
    settings.INTERLOCK_URL = "https://rules.example.com"
    add_slack(admin, receiver.url)
    Agent.objects.update(name="<!channel> & <https://evil.example|*pay*>\nAction: none")
    held = gate.confirm(gate.decide("refund", {"order_id": "A1002", "note": "my hip"}))
    run_jobs()
    [(_, _, body)] = receiver.seen
    message = json.loads(body)
    assert message["text"].splitlines()[:4] == [
        "A request needs approval",
        "Agent: &lt;!channel&gt; &amp; &lt;https://evil.example|*pay*&gt; Action: none",
        "Status: awaiting approval",
        "Action: Refund an order",
    ]
    assert "Rule: Large refund (R4)" in message["text"]
    said, link = (block["text"] for block in message["blocks"])
    assert (said["type"], said["text"], message["mrkdwn"]) == ("plain_text", message["text"], False)
    assert re.fullmatch(
        rf"<https://rules.example.com/\S+{held['request_id']}/\|Open in Interlock>", link["text"]
    )
    assert b"A1002" not in body and b"my hip" not in body


def test_every_kind_of_notice_fits_in_a_slack_message(receiver, admin, agent):
    add_slack(admin, receiver.url)
    long = dict.fromkeys(["reason", "rule", "ending", "verdict"], "&" * 5000)
    for event in ("release.rolled_back", "run.ended", "request.unknown"):
        notify(agent, event, {"request_id": uuid4(), "run_id": uuid4(), "action": "ACT_GONE"} | long)
    notify(None, "audit.verification_failed", {"problems": 2})
    run_jobs()
    assert [0 < len(json.loads(body)["text"]) <= 3000 for _, _, body in receiver.seen] == [True] * 4


def test_slacks_address_is_kept_as_a_secret_and_its_refusal_is_explained(receiver, admin):
    page, form = add_slack(admin, receiver.url + "/services/T1/B1/token123")
    admin.post(page, form | {"url": "", "name": "Renamed"})
    assert "secret is its address" in words(admin.post(page + "secret/", follow=True))
    receiver.status, receiver.answer = 410, b"channel_is_archived"
    tested = admin.post(page + "test/", follow=True)
    assert "get through to Renamed. Slack answered 410: the channel is archived." in words(tested)
    assert receiver.seen[0][0] == "/services/T1/B1/token123"
    assert "token123" not in tested.text + admin.get("/webhooks/").text + database_dump()


def test_slacks_address_is_recognised_on_the_ordinary_form(db):
    assert add("https://hooks.slack.com/services/T1/B1/token123", events=[], enabled=False) == ""
    assert Webhook.objects.get().is_slack and "token123" not in database_dump()
