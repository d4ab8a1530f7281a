import html
import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from math import comb
from uuid import uuid4

import pytest
from django.core import mail
from django.utils import timezone

from audit_app.models import RequestSummary
from rules_app.models import Alert, Delivery, Job, Watch, Webhook
from rules_app.oversight.alerts.jumps import Rate, chance_of, is_a_jump
from rules_app.oversight.alerts.watches import set_watch
from rules_app.oversight.alerts.watching import check_watches
from rules_app.worker.chores import start_chores
from rules_app.worker.runner import run_job
from tests.agents import last_change, person, publish, refund_desk, run_jobs, signed_in, words
from tests.audit.lists import ids_of, ids_on
from tests.integrations.webhooks.test_webhooks import add_slack, receiver  # noqa: F401
from tests.oversight.inbox.test_telling_people import mailbox  # noqa: F401

PAGE = "/agents/desk/alerts/"
HITS = {
    "refusals": {"action": "ACT_REFUSE", "reason": "refused"},
    "fallbacks": {"reason": "no_match"},
    "unknown": {"status": "unknown"},
}


@pytest.fixture(autouse=True)
def wait(monkeypatch):
    """Stops the clock at a noon, but for a tick at each reading, and lets a test move it on."""
    clock = [datetime(2030, 6, 3, 12, tzinfo=UTC)]

    def move(**span):
        clock[0] += timedelta(**span)
        return clock[0]

    monkeypatch.setattr(timezone, "now", lambda: move(microseconds=1))
    return move


def traffic(count, hours_ago=0, **columns):
    row = {"agent": "desk", "version": 1, "reason": "matched", "status": "replied", "stale": False} | columns
    at = timezone.now() - timedelta(hours=hours_ago)
    made = RequestSummary.objects.bulk_create(RequestSummary(uuid4(), at=at, **row) for _ in range(count))
    return {str(one.pk) for one in made}


def watch(agent, kind, **more):
    set_watch(agent=agent, actor="root", kind=kind, **{"emailed": []} | more)


def members(alert):
    return {str(pk) for pk in alert.selection.members.values_list("request", flat=True)}


def alerts_now():
    check_watches()
    return list(Alert.objects.order_by("pk"))


def pay(gate, order, status="succeeded", **more):
    return gate.report(gate.confirm(gate.refund(order, conversation=order, **more)), status)


@pytest.mark.parametrize(
    ("recent", "usual", "expected"),
    [
        ((4, 20), (0, 9000), False),
        ((19, 19), (0, 9000), False),
        ((100, 100), (0, 19), False),
        ((5, 20), (0, 9000), True),
        ((5, 20), (1, 40), False),
        ((6, 30), (1000, 10_000), False),
        ((1500, 10_000), (1000, 10_000), False),
        ((30, 100), (1000, 10_000), True),
    ],
)
def test_a_jump_is_large_sure_and_on_enough_requests(recent, usual, expected):
    assert is_a_jump(Rate(*recent), Rate(*usual)) is expected


def test_the_chance_is_that_of_drawing_so_many():
    exact = Fraction(sum(comb(25, n) * comb(300, 19 - n) for n in range(7, 20)), comb(325, 19))
    assert chance_of(Rate(7, 25), Rate(12, 300)) == pytest.approx(float(exact))


@pytest.mark.parametrize("kind", HITS)
def test_a_jump_raises_one_alert_that_lists_its_requests(desk, kind):
    for each in HITS:
        watch(desk, each)
    traffic(300, 30), traffic(3, 30, **HITS[kind]), traffic(15)
    traffic(20, **HITS[kind] | {"status": "dry_run"}), traffic(20, observed="refused", **HITS[kind])
    traffic(20, agent="other", **HITS[kind])
    assert alerts_now() == []
    hits = traffic(10, **HITS[kind])
    (alert,) = alerts_now()
    assert alert.watch.kind == kind
    assert alert.detail.startswith("10 of 25 requests (40.0%) in the last hour, against 3 of 303")
    RequestSummary.objects.update(status="succeeded")
    assert set(ids_on(signed_in(person("vic", desk, "viewer")).get(alert.get_absolute_url()))) == hits


def test_a_jump_that_lasts_is_one_alert_and_a_later_one_is_another(desk, wait):
    watch(desk, "fallbacks")
    traffic(2000, 30)
    hits = set()
    for _ in range(8):
        hits |= traffic(20, reason="no_match")
        (alert,) = alerts_now()
        wait(hours=1)
    assert members(alert) == hits
    wait(hours=7), traffic(30)
    assert len(alerts_now()) == 1
    again = traffic(40, reason="no_match")
    assert members(alerts_now()[1]) == again


def test_a_quiet_agent_is_judged_over_a_day(desk):
    watch(desk, "unknown")
    traffic(200, 50)
    for hours in range(1, 9):
        traffic(2, hours), traffic(1, hours, status="unknown")
    assert "8 of 24 requests (33.3%) in the last 24 hours" in alerts_now()[0].detail


def test_a_days_sum_raises_one_alert_once_it_is_past_the_limit(desk, gate, wait):
    watch(desk, "sum", summed=("ACT_REFUND", "total"), limit=Decimal("520.5"))
    paid = [pay(gate, "A1001"), pay(gate, "A1006")]
    pay(gate, "A1004", "failed", customer="c2"), gate.refund("A1002")
    assert alerts_now() == []
    paid.append(pay(gate, "A1004", "unknown", customer="c2"))
    (alert,) = alerts_now()
    assert alert.detail == "“Total” of “Refund an order” passed 520.50 on 3 Jun 2030."
    assert members(alert) == set(ids_of(*paid))
    wait(hours=12, minutes=1)
    assert alerts_now() == [alert]


def test_a_hold_counts_on_the_day_that_it_runs_and_the_last_minute_counts(desk, gate, wait):
    watch(desk, "sum", summed=("", "total"), limit=Decimal(10))
    wait(hours=11, minutes=59)
    held = gate.refund("A1006")
    late = pay(gate, "A1001")
    wait(minutes=2)
    gate.report(gate.confirm(held))
    found = [(alert.day.day, members(alert)) for alert in alerts_now()]
    assert found == [(3, {late["request_id"]}), (4, {held["request_id"]})]


def test_currencies_are_not_added_together(desk, gate):
    watch(desk, "sum", summed=("", "total"), limit=Decimal(510))
    pay(gate, "A1006")
    RequestSummary.objects.update(currency="EUR")
    pay(gate, "A1001")
    assert alerts_now() == []
    RequestSummary.objects.update(currency="EUR")
    assert len(alerts_now()) == 1


def test_an_alert_reaches_webhooks_email_and_the_inbox_once_with_a_link(desk, gate, author, settings):
    settings.EMAIL_HOST, settings.INTERLOCK_URL = "127.0.0.1", "https://rules.example.com"
    Webhook.objects.create(name="one", url="http://127.0.0.1:9/", events="alert.raised")
    told, gone = (person(name, desk, "viewer", email=f"{name}@example.com") for name in ("vic", "gone"))
    watch(desk, "sum", summed=("", "total"), limit=Decimal(10), emailed=[told, gone])
    gone.memberships.all().delete()
    pay(gate, "A1001"), start_chores()
    for kind in ("alerts", "email-alert"):
        for job in Job.objects.filter(kind=kind):
            run_job(job.pk)
    (alert,) = alerts_now()
    link, (message,), body = (
        settings.INTERLOCK_URL + alert.get_absolute_url(),
        mail.outbox,
        Delivery.objects.get().body,
    )
    assert (message.to, json.loads(body)["data"]["url"]) == (
        ["vic@example.com"],
        link,
    ) and link in message.body
    assert "A1001" not in body + message.body and "20.50" not in body + message.body
    client = signed_in(author)
    assert "A day's sum passed its limit" in words(client.get("/inbox/"))


def test_an_alert_gets_through_to_slack_and_a_mail_server(mailbox, receiver, desk, gate):  # noqa: F811
    add_slack(signed_in(person("root", is_superuser=True)), receiver.url)
    told = person("vic", desk, "viewer", email="vic@example.com")
    watch(desk, "sum", summed=("ACT_REFUND", "total"), limit=Decimal(10), emailed=[told])
    pay(gate, "A1001")
    (alert,) = alerts_now()
    run_jobs()
    [(_, _, body)], [(recipients, message)] = receiver.seen, mailbox.received
    detail, slack = "“Total” of “Refund an order” passed 10.00 on 3 Jun 2030.", json.loads(body)
    assert slack["text"].splitlines() == [
        "An alert was raised",
        "Agent: Refund desk",
        "Alert: A day's sum passed its limit",
        f"Detail: {detail}",
        "Requests: 1",
    ]
    link = "https://rules.example.com" + alert.get_absolute_url()
    assert html.unescape(slack["blocks"][1]["text"]["text"]) == f"<{link}|Open in Interlock>"
    assert recipients == ["vic@example.com"]
    assert detail in message.get_content() and link in message.get_content()


def test_an_administrator_adds_and_stops_a_watch_and_is_told_if_its_amount_is_gone(desk):
    client = signed_in(person("adm", desk, "administrator", email="adm@example.com"))
    assert "give its limit" in words(client.post(PAGE, {"kind": "sum", "summed": ":total"}))
    assert "valid choice" in words(client.post(PAGE, {"kind": "sum", "summed": ":note", "limit": 5}))
    for _ in range(2):
        page = words(client.post(PAGE, {"kind": "sum", "summed": ":total", "limit": "2500"}, follow=True))
    assert page.count("“Total” of all actions passing 2,500.00 in a day") == 1
    assert "valid choice" in str(
        client.post(PAGE, {"kind": "unknown", "emailed": "9" * 30}).context["form"].errors
    )
    again = {"kind": "sum", "summed": ":total", "limit": "2500.00", "emailed": "adm"}
    assert "in a day Emails adm" in words(client.post(PAGE, again, follow=True))
    document = refund_desk()
    document["fields"]["total"]["sensitive"] = True
    publish(document)
    assert "nothing is added up" in words(client.get(PAGE))
    client.post(f"{PAGE}watches/{Watch.objects.get().pk}/stop/")
    assert not Watch.objects.exists() and last_change()["summary"].startswith("Stopped a watch")
