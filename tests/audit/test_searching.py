from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from audit_app.models import RequestSummary
from audit_app.models.index import Selected, Selection, Term
from audit_app.search import indexer
from audit_app.search.filters import RequestFilter
from audit_app.search.summaries import forget
from rules_app.gate.reports import settle
from rules_app.oversight.inbox.verdicts import give_verdict
from tests.agents import Gate, events, person, publish, refund_desk, run_out_of_time, signed_in, words
from tests.audit.lists import ids_of, ids_on, listed
from tests.audit.sealing.trails import tamper
from tests.language.model_server import broken_json, understood

SECRET = "jo.bloggs@example.com"


def search(client, q="", **filters):
    """As the form sends it: the requests, and the address that the browser ends at."""
    response = client.post("/audit/", {"q": q, **filters}, follow=True)
    return ids_on(response), "".join(url for url, _ in response.redirect_chain)


def test_the_box_finds_a_request_by_each_of_its_ids_however_it_is_typed(gate, viewer):
    gate.refund("A1002", conversation="another")
    wanted = gate.refund("A1004", customer="c2", conversation="Chat 7")
    whole = wanted["request_id"]
    ids = (whole, whole.upper(), whole.replace("-", ""), whole[:8], f" {whole}\n")
    for typed in (*ids, "A1004", "a1004", "#A1004", "\uff211004", "A 1004", "c2", "chat 7"):
        assert search(viewer, typed)[0] == [whole], typed
    for typed in ("A100", whole[:7], "A10044", "%", "_", "' OR 1=1 --", "#", "[masked:0000000000000000]"):
        assert search(viewer, typed)[0] == listed(viewer, q=typed) == [], typed


def test_a_request_is_not_found_by_what_only_its_customers_earlier_requests_held(gate, viewer):
    first = gate.report(gate.confirm(gate.refund("A1001")))
    gate.refund("A1006")
    assert listed(viewer, q="A1001") == ids_of(first)


def test_a_sensitive_value_is_found_and_never_reaches_an_address(gate, viewer):
    wanted = gate.decide("refund", {"order_id": "A1001", "note": SECRET})
    gate.decide("refund", {"order_id": "A1006", "note": "someone@else.example"}, conversation="other")
    for typed in (SECRET, SECRET.upper(), f" {SECRET} "):
        found, address = search(viewer, typed)
        assert (found, "masked" in address, "bloggs" in address.lower()) == (ids_of(wanted), True, False)
    assert SECRET not in viewer.get(address).text
    assert search(viewer, "unheard.of@example.com") == ([], "")


def test_a_masked_customer_is_filtered_by_their_plain_id(desk, viewer):
    document = refund_desk()
    document["fields"]["customer_id"]["sensitive"] = True
    gate = Gate(publish(document))
    wanted, _ = gate.decide("chitchat", customer=SECRET), gate.decide("chitchat", conversation="other")
    for form in ({"customer": SECRET}, {"q": SECRET}):
        found, address = search(viewer, **form)
        assert (found, "bloggs" in address) == (ids_of(wanted), False)


def test_a_value_that_only_a_later_step_held_is_found(gate, viewer):
    granted = gate.confirm(gate.refund())
    assert listed(viewer, q=SECRET) == []
    gate.report(granted, result={"note": SECRET})
    assert listed(viewer, q=SECRET) == ids_of(granted)


def test_a_search_tells_nothing_of_another_agents_requests(gate, viewer):
    theirs = Gate(publish(refund_desk(), "other")).decide("refund", {"order_id": "A1001", "note": SECRET})
    indexer.index_some()
    for typed in (theirs["request_id"], "A1001", SECRET):
        assert (search(viewer, typed), listed(viewer, q=typed)) == (([], ""), [])


def test_each_filter_picks_its_own_requests(gate, viewer):
    small, large = gate.refund(conversation="a"), gate.refund("A1002", conversation="b")
    publish(refund_desk() | {"name": "Renamed"})
    refused = gate.refund("A1004", conversation="c")
    tracked = gate.decide("track", {"order_id": "A1004"}, customer="c2", conversation="d")
    dry = gate.decide("chitchat", conversation="e", dry_run=True)
    for filters, expected in [
        ({"version": 1}, [small, large]),
        ({"reason": "refused"}, [refused]),
        ({"level": "irreversible"}, [small, large]),
        ({"intent": "TRACK"}, [tracked]),
        ({"customer": "c2"}, [tracked]),
        ({"customer": "C2"}, []),
        ({"conversation": "b"}, [large]),
        ({"least": "800"}, [large]),
        ({"most": "20.5"}, [small]),
        ({"least": "20.51", "most": "799.99"}, []),
        ({"flag": "real"}, [small, large, refused, tracked]),
        ({"flag": "fallback"}, [dry]),
        ({"flag": ["fallback", "real"]}, []),
        ({"q": "A1004", "version": 2, "outcome": "reply"}, [refused]),
    ]:
        assert listed(viewer, **filters) == search(viewer, **filters)[0] == ids_of(*expected), filters


def test_flags_tell_what_the_model_got_wrong(gate, viewer, model):
    def say(*script):
        model.script(*script)
        return gate.say("where is A1001", conversation=str(len(model.requests)))

    agreed = say(understood("track", suggestion="ACT_TRACK", order_id="A1001"))
    overruled = say(understood("refund", suggestion="ACT_TRACK", order_id="A1001"))
    invented = say(understood("track", order_id="A1002"))
    malformed = say(broken_json())
    assert listed(viewer, flag="suggested") == ids_of(agreed, overruled)
    assert listed(viewer, flag="overruled") == ids_of(overruled)
    assert listed(viewer, flag="dropped") == ids_of(invented)
    assert listed(viewer, flag="malformed") == ids_of(malformed)


def test_a_request_is_found_by_who_settled_it(gate, viewer):
    granted = gate.confirm(gate.refund())
    gate.decide("chitchat", customer="rex", conversation="other")
    run_out_of_time(granted["request_id"])
    gate.get(granted)
    settle(request_id=granted["request_id"], actor="rex", succeeded=True, note="Seen at the bank")
    assert (listed(viewer, approver="Rex"), listed(viewer, approver="c1")) == (ids_of(granted), [])


def test_a_request_is_found_by_its_approver_whom_its_timeline_names(gate, viewer, desk):
    held = gate.confirm(gate.refund("A1002"))
    assert listed(viewer, approver="pat") == []
    approver = person("pat", desk, "approver")
    give_verdict(request_id=held["request_id"], user=approver, answer="approve", explanation="Damaged")
    assert listed(viewer, approver="pat", status="ready") == ids_of(held)
    assert "pat approved it. Damaged" in words(viewer.get(f"/audit/requests/{held['request_id']}/"))


def test_a_selection_lists_its_members_and_only_to_its_agents_people(gate, viewer):
    chosen, _ = gate.decide("chitchat"), gate.decide("chitchat")
    ours, theirs = (Selection.objects.create(agent=slug, title="Picked") for slug in ("desk", "other"))
    Selected.objects.create(selection=ours, request_id=chosen["request_id"])
    assert listed(viewer, selection=ours.pk) == ids_of(chosen)
    assert "no such selection" in words(viewer.get("/audit/", {"selection": theirs.pk}))


def test_times_are_in_the_sites_zone_and_the_end_is_left_out(gate, viewer, settings):
    settings.TIME_ZONE = "Asia/Kathmandu"
    answer = gate.decide("chitchat")
    RequestSummary.objects.update(at=datetime(2026, 3, 1, 6, 15, tzinfo=UTC))
    assert (
        listed(viewer, since="2026-03-01T12:00") == listed(viewer, until="2026-03-01T12:01") == ids_of(answer)
    )
    assert listed(viewer, until="2026-03-01T12:00") == listed(viewer, since="2026-03-01T06:16Z") == []


@pytest.mark.parametrize(
    "value", ["\0", "9" * 30, "-1e999", "NaN", "0001-01-01T00:00+09:00", "\U0001f600" * 3000], ids=len
)
def test_no_value_of_any_filter_breaks_a_page(gate, viewer, value):
    gate.refund()
    for name in RequestFilter.base_filters:
        assert viewer.post("/audit/", {name: value}, follow=True).status_code == 200, name
    for name in ("older", "newer", "page", "q", "customer", "rule"):
        assert viewer.get("/audit/totals/" if name == "page" else "/audit/", {name: value}).status_code == 200
    for name in ("agent", "version", "older", "page"):
        for path in ("/audit/changes/", "/audit/incidents/", "/audit/reconciliation/"):
            assert viewer.get(path, {name: value}).status_code == 200, name


def test_paging_neither_skips_nor_repeats_requests_of_one_instant(gate, viewer, monkeypatch):
    monkeypatch.setattr("audit_app.search.pages.PAGE_SIZE", 2)
    made = [gate.decide("chitchat")["request_id"] for _ in range(5)]
    RequestSummary.objects.update(at=timezone.now() - timedelta(hours=1))
    seen = listed(viewer)
    gate.decide("chitchat")
    while more := listed(viewer, older=seen[-1]):
        seen += more
    assert sorted(seen) == sorted(made)


def test_a_page_says_when_the_index_is_behind_and_no_export_is_made(gate, viewer, monkeypatch):
    monkeypatch.setattr(indexer, "BATCH", 1)
    for _ in range(3):
        gate.decide("chitchat")
    assert "still being indexed" in words(viewer.get("/audit/"))
    assert viewer.get("/audit/requests.csv").status_code == 503
    assert "still being indexed" not in words(viewer.get("/audit/"))


def test_a_step_that_overtakes_the_indexer_is_not_lost(gate, viewer):
    granted = gate.confirm(gate.refund())
    readings = indexer.read_stale(RequestSummary.objects.all())
    gate.report(granted, result={"note": SECRET})
    indexer.write(readings)
    assert listed(viewer, q=SECRET) == ids_of(granted)


def test_an_erasure_that_overtakes_the_indexer_leaves_no_term(gate):
    answer = gate.refund()
    readings = indexer.read_stale(RequestSummary.objects.all())
    forget([answer["request_id"]])
    indexer.write(readings)
    indexer.index_some()
    assert (Term.objects.count(), indexer.is_behind()) == (0, False)


@pytest.mark.parametrize("content", ["{", "[1]", '{"model_calls":7}', '{"total_milliseconds":"x"}'])
def test_one_event_that_was_tampered_with_does_not_stop_the_search(gate, viewer, content):
    broken, sound = gate.refund(), gate.refund("A1002", conversation="other")
    tamper(
        f"UPDATE audit_app_event SET content = '{content}' WHERE id = {events(broken['request_id'])[0].pk}"
    )
    assert listed(viewer, q="A1002") == ids_of(sound)
    assert "does not match what was recorded" in words(viewer.get(f"/audit/requests/{broken['request_id']}/"))


@pytest.mark.parametrize("content", ['{"place":"live version"', '{"place":"canary","changes":7}'])
def test_a_change_that_was_tampered_with_breaks_no_page(gate, viewer, content):
    gate.refund()
    tamper(f"UPDATE audit_app_event SET content = '{content}' WHERE kind = 'change'")
    assert "does not match what was recorded" in words(viewer.get("/audit/changes/"))
    assert viewer.get("/agents/desk/dashboard/").status_code == 200
    assert viewer.get("/audit/changes.csv").getvalue().count(b"does not match") > 0


@pytest.mark.parametrize(
    ("query", "why"),
    [
        ("rules=R4", "There is no filter “rules”. Did you mean “rule”?"),
        ("rule=R4&rule=R5", "The filter “rule” is given more than once"),
    ],
)
def test_a_misspelt_or_repeated_filter_lists_and_exports_nothing(gate, viewer, query, why):
    gate.refund()
    page, export = (viewer.get(f"{path}?{query}") for path in ("/audit/", "/audit/requests.csv"))
    assert (ids_on(page), export.status_code) == ([], 400)
    assert why in words(page) and why in words(export)


def test_a_search_that_finds_one_agents_requests_can_be_added_to_an_incident(gate):
    gate.refund()
    Gate(publish(refund_desk(), "other")).refund("A1002")
    client, offer = signed_in(person("root", is_superuser=True)), "Add these to an incident"
    assert offer in words(client.get("/audit/?q=A1001"))
    assert offer not in words(client.get("/audit/?q=c1"))
