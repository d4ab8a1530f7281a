"""Finding requests and changes without typing an id, and reading them without decoding one."""

import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from audit_app.display.filters import moment
from audit_app.display.labels import Labels
from audit_app.models import Event, RequestSummary
from audit_app.models.index import SavedSearch
from audit_app.recording.events import Change, record_change
from audit_app.search.descriptions import Described
from audit_app.search.periods import limits_of
from tests.agents import Gate, database_dump, person, publish, refund_desk, signed_in, words
from tests.audit.lists import exported, ids_of, ids_on, listed
from tests.oversight.privacy.traces import erase

LONDON = "Europe/London"


def follow(client, page, text):
    links = re.findall(r'<a[^>]* href="([^"]+)"[^>]*>(.*?)</a>', page.text, re.S)
    read = [(href, " ".join(re.sub("<[^>]+>", "", inside).split())) for href, inside in links]
    return client.get(html.unescape(next(href for href, shown in read if shown == text)))


def test_a_request_is_listed_in_the_labels_of_the_version_that_decided_it(desk, viewer):
    document = refund_desk()
    document["fields"]["order_id"]["label"] = "Order"
    document["intents"]["refund"]["label"] = "Money back"
    answer = Gate(publish(document)).refund("A1006")
    document["actions"]["ACT_REFUND"]["name"] = "Pay out"
    publish(document)
    page = words(viewer.get("/audit/"))
    assert "Money back A1006 Order Refund an order Ordinary refund (R5) in version 2 500.00" in page
    assert "ACT_" not in page + words(viewer.get(f"/audit/requests/{answer['request_id']}/"))
    (line,) = exported(viewer, "/audit/requests.jsonl")
    assert (line["about"], line["about_values"]) == ("A1006", {"order_id": "A1006"})
    assert (line["rule_name"], line["action_name"]) == ("Ordinary refund", "Refund an order")


def test_what_a_request_was_about_is_masked_and_erased_with_its_record(desk, gate, viewer):
    gate.refund("A1004", customer="c2", conversation="other")
    document = refund_desk()
    document["fields"]["order_id"]["sensitive"] = True
    publish(document)
    gate.refund("A1006")
    assert "[masked] Order id" in words(viewer.get("/audit/"))
    assert [line["about"][:7] for line in exported(viewer, "/audit/requests.csv")] == ["[masked", "A1004"]
    erase(desk, "c2")
    assert "A100" not in viewer.get("/audit/").text + str(exported(viewer, "/audit/requests.csv"))


def test_menus_add_filters_and_chips_take_them_away(gate, viewer):
    small, large, tracked = gate.refund(), gate.refund("A1002"), gate.decide("track", {"order_id": "A1001"})
    page = follow(viewer, viewer.get("/audit/"), "Refund an order")
    assert ids_on(page) == ids_of(small, large)
    page = follow(viewer, follow(viewer, page, "Last hour"), "Large refund (R4)")
    assert ids_on(page) == ids_of(large)
    page = follow(viewer, page, "Remove Rule: Large refund (R4) ×")
    page = follow(viewer, page, "Remove Action: Refund an order ×")
    assert (ids_on(page), page.request["QUERY_STRING"]) == (ids_of(small, large, tracked), "period=1h")
    RequestSummary.objects.update(at=timezone.now() - timedelta(minutes=61))
    assert listed(viewer, period="1h") == []


def test_with_several_agents_a_menu_asks_which_and_opens_again(desk, gate):
    publish(refund_desk() | {"name": "Other desk"}, "other")
    client, large = signed_in(person("root", is_superuser=True)), gate.refund("A1002")
    page = client.get("/audit/?action=ACT_REFUND&period=1h")
    assert "Remove Action: Refund an order" in words(page)
    assert 'href="/audit/?period=1h&amp;agent=desk#menu-rule"' in page.text
    page = client.get("/audit/?agent=desk&period=1h")
    assert 'id="menu-rule"' in page.text
    assert ids_on(follow(client, page, "Large refund (R4)")) == ids_of(large)


def test_sums_over_several_agents_keep_their_labels(desk):
    document = refund_desk()
    document["fields"]["total"]["label"] = "Sum paid back"
    Gate(publish(document)).refund(), publish(document, "other")
    assert "Sum paid back 20.50" in words(signed_in(person("root", is_superuser=True)).get("/audit/totals/"))


def test_a_request_is_not_said_to_be_about_its_own_customer():
    labels, row = Labels(identifying=("user_id",)), RequestSummary(customer="c1")
    values = {"user_id": "c1", "street": "[masked:0123456789abcdef]", "city": "Leeds", "country": "UK"}
    assert Described(row, labels, {"entities": values}).about == {"city": "Leeds", "country": "UK"}
    assert Described(row, labels, {"entities": values | {"user_id": "c2"}}).about == {"user_id": "c2"}


def test_a_value_that_is_not_on_record_reaches_no_link_and_no_saved_search(gate, viewer):
    gate.refund()
    page = viewer.post("/audit/", {"q": "4111-secret", "rule": "R5"})
    assert page.text.count("4111-secret") == 1
    viewer.post("/audit/saved/", {"name": "Mine", "query": "q=4111-secret"})
    assert not SavedSearch.objects.exists()


def test_a_saved_search_is_its_owners_alone(desk, gate, viewer):
    _, large = gate.refund(), gate.refund("A1002")
    for query in ("rule=R5", "rule=R4&period=7d"):
        viewer.post("/audit/saved/", {"name": "Big ones", "query": query})
    assert ids_on(follow(viewer, viewer.get("/audit/"), "Big ones")) == ids_of(large)
    other = signed_in(person("oli", desk, "viewer"))
    assert "Big ones" not in words(other.post("/audit/saved/", {"forget": "Big ones"}, follow=True))
    assert SavedSearch.objects.count() == 1
    assert "Give the search a name" in words(viewer.post("/audit/saved/", {"query": "rule=R4"}, follow=True))
    viewer.post("/audit/saved/", {"forget": "Big ones"})
    assert not SavedSearch.objects.exists()


@pytest.mark.parametrize("customer", ["nora smith/77", "bill", "42"])
def test_an_erasure_removes_the_saved_searches_for_that_customer(desk, gate, viewer, customer):
    gate.decide("chitchat", customer=customer)
    queries = (f"customer={customer}", f"agent=desk&q={customer}", f"q={customer.upper()}", "version=42")
    for number, query in enumerate(queries):
        viewer.post("/audit/saved/", {"name": f"Search {number}", "query": query})
    assert SavedSearch.objects.count() == 4
    erase(desk, customer)
    assert [search.query for search in SavedSearch.objects.all()] == ["version=42"]
    assert "nora smith" not in database_dump().lower()


def test_the_hour_that_the_clocks_repeat_is_told_apart_and_can_be_filtered(gate, viewer, settings):
    settings.TIME_ZONE = LONDON
    first, second = answers = [gate.decide("chitchat") for _ in range(2)]
    for hour, answer in enumerate(answers):
        at = datetime(2026, 10, 25, hour, 30, tzinfo=UTC)
        RequestSummary.objects.filter(pk=answer["request_id"]).update(at=at)
    assert re.findall(r"01:30:00 (\w+)", words(viewer.get("/audit/"))) == ["GMT", "BST"]
    both = {"since": "2026-10-25T01:15", "until": "2026-10-25T01:45"}
    assert listed(viewer, **both) == ids_on(viewer.post("/audit/", both, follow=True)) == ids_of(*answers)
    assert listed(viewer, since="2026-10-25T01:15+00:00") == ids_of(second)
    assert listed(viewer, since="2026-03-29T01:30", until="2026-10-25T01:45+01:00") == ids_of(first)


def test_a_day_of_25_hours_is_one_day(settings, monkeypatch):
    settings.TIME_ZONE = LONDON
    monkeypatch.setattr(timezone, "now", lambda: datetime(2026, 10, 26, 9, tzinfo=UTC))
    start, end = limits_of("yesterday").values()
    assert (moment(start), end - start) == ("25 Oct 2026, 00:00 BST", timedelta(hours=25))


def test_changes_are_found_by_their_words_their_person_and_their_date(desk, viewer):
    rule = {"when": {"total": {"gt": 500}, "status": "paid"}, "action": "ACT_REFUND"}
    raised = Change("rule R4", rule, rule | {"when": {"total": {"gt": 5000}, "status": "paid"}})
    record_change(actor="zoë", agent="desk", version=1, summary="Changed rule R4", changes=[raised])
    record_change(actor="zoë b", agent="desk", summary="Paused ACT_REFUND")
    record_change(actor="hidden", agent="other", summary="Paused ACT_REFUND")

    def found(**filters):
        page = viewer.get("/audit/changes/", filters).context["page"]
        assert len(exported(viewer, "/audit/changes.csv", **filters)) == len(page.rows)
        return [event.data["actor"] for event in page.rows]

    assert (
        found(q="LARGE refund 5000") == found(person="zoë") == found(person="zoë", period="today") == ["zoë"]
    )
    assert found(q="paused refund an order") == found(q="act_refund zoë") == ["zoë b"]
    assert found(q="paid zoë") == found(q="summary") == found(period="yesterday") == []
    assert found(until=Event.objects.earliest("pk").at.isoformat()) == []
    page = viewer.get("/audit/changes/")
    assert "hidden" not in words(page) and "Paused “Refund an order”" in words(page)
    assert len(follow(viewer, page, "zoë b").context["page"].rows) == 1
