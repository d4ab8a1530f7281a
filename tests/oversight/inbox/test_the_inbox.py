import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from rules_app.models.adviser import Example
from tests.agents import events, publish, refund_desk, run_out_of_time, signed_in, words
from tests.oversight.inbox.steps import approve, desk_with_two_approvers, large_refund, page_of, post, reject

INBOX = "/agents/desk/inbox/"
HTMX = {"HX-Request": "true"}


def listed(user, query="", path=INBOX):
    return re.findall(r'id="row-([^"]+)"', signed_in(user).get(f"{path}?{query}").content.decode())


def ids(*held):
    return [one["request_id"] for one in held]


def test_the_queue_holds_what_this_person_can_decide(gate, ann, bob):
    plain, own, decided, overdue = (
        large_refund(gate, **more) for more in ({}, {"requested_by": "ann"}, {}, {})
    )
    publish(desk_with_two_approvers())
    half = large_refund(gate)
    approve(half, ann)
    reject(decided, bob)
    run_out_of_time(overdue["request_id"])
    assert listed(ann) == listed(ann, path="/inbox/") == ids(plain)
    assert listed(bob) == listed(ann, "show=waiting") == ids(plain, own, half)
    assert listed(bob, "order=newest") == ids(half, own, plain)
    assert listed(ann, "show=closed") == ids(decided)
    assert listed(bob, "rule=R5") == listed(bob, "action=ACT_TRACK") == []
    assert listed(bob, "rule=R4&action=ACT_REFUND") == ids(plain, own, half)
    assert "Inbox 3 waiting" in words(signed_in(bob).get("/agents/desk/"))
    assert "Waiting for you Approvals 3" in words(signed_in(bob).get("/"))


@pytest.mark.parametrize("query", ["show=x&order=y", "rule=%00", "page=-1", "page=x", f"action={'a' * 500}"])
def test_a_bad_filter_is_passed_over(gate, ann, query):
    held = large_refund(gate)
    assert listed(ann, query) == ids(held)
    assert signed_in(ann).get(f"{page_of(held)}?{query}").status_code == 200


def test_another_agents_requests_are_not_shown(gate, ann, expenses):
    held = large_refund(gate)
    ann.memberships.update(agent=expenses)
    assert listed(ann, path="/inbox/") == []
    assert signed_in(ann).get(page_of(held, "expenses")).status_code == 404


def test_ignoring_is_for_one_person_and_teaches_nothing(gate, ann, bob):
    held = large_refund(gate)
    before = len(events(held["request_id"]))
    post(held, ann, "ignore", explanation="Not mine.")
    assert (listed(ann), listed(ann, "show=ignored"), listed(bob)) == ([], ids(held), ids(held))
    assert (len(events(held["request_id"])), Example.objects.count()) == (before, 0)
    post(held, ann, "unignore")
    assert listed(ann) == ids(held)


def test_a_verdict_leads_to_the_next_request_and_the_last_to_the_inbox(gate, ann):
    first, second = large_refund(gate), large_refund(gate)
    page = post(first, ann, "approve")
    assert page.redirect_chain == [(page_of(second), 302)]
    assert "Here is the next request." in words(page)
    assert post(second, ann, "approve").redirect_chain == [(INBOX, 302)]


@pytest.mark.parametrize(("answer", "text"), [("maybe", "Kept"), ("approve", "Kept" * 1001)])
def test_a_refused_verdict_keeps_what_was_typed(gate, ann, answer, text):
    held = large_refund(gate)
    page = post(held, ann, answer, explanation=text)
    assert f"{text}</textarea>" in page.content.decode()
    assert gate.get(held)["status"] == "awaiting_approval"


def test_a_poll_brings_the_list_only_when_it_has_changed(gate, ann):
    client = signed_in(ann)
    poll = re.search(r'id="queue"\s+hx-get="([^"]+)"', client.get(INBOX).content.decode())[1]
    assert client.get(poll, headers=HTMX).status_code == 204
    held = large_refund(gate)
    fresh = client.get(poll, headers=HTMX).content.decode()
    assert held["request_id"] in fresh
    assert client.get(re.search(r'hx-get="([^"]+)"', fresh)[1], headers=HTMX).status_code == 204


def test_a_request_shows_the_words_the_rule_and_what_came_before(gate, ann):
    for message in ("please refund A1001", "yes", "I want a refund <b>now</b>", "It's A1002", "Yes, please"):
        held = gate.say(message)
    text = words(signed_in(ann).get(page_of(held)))
    for expected in (
        "Order id A1002 Total 800.00",
        "shop: POST /refunds",
        "from c1 I want a refund <b>now</b> It's A1002",
        "Shall I refund 800 for order A1002?” Yes, please",
        "Held by rule R4, “Large refund”",
        "Refund an order done a moment ago Order id A1001",
    ):
        assert expected in text
    assert "please refund A1001" not in text


def test_all_but_the_three_newest_of_their_requests_are_folded_away(gate, ann):
    held = [large_refund(gate) for _ in range(6)][-1]
    page = signed_in(ann).get(page_of(held)).content.decode()
    assert [part.count('class="gist"') for part in page.split("<summary>2 more</summary>")] == [3, 2]


def test_a_gated_call_shows_the_customers_messages_and_not_the_assistants(gate, ann):
    said = [{"role": "user", "content": "Refund A1002, it broke"}, {"role": "assistant", "content": "Gladly"}]
    text = words(signed_in(ann).get(page_of(large_refund(gate, messages=said))))
    assert "Refund A1002, it broke" in text
    assert "The calling program reported that they confirmed" in text
    assert "Gladly" not in text


def test_a_sensitive_value_is_shown_on_its_request_and_in_no_list(gate, ann):
    held = gate.confirm(gate.decide("refund", {"order_id": "A1002", "note": "my hip operation"}))
    assert "my hip operation" in words(signed_in(ann).get(page_of(held)))
    assert "hip operation" not in words(signed_in(ann).get(INBOX))


def test_the_live_facts_show_what_changed_and_that_it_would_not_run(gate, shop, ann):
    client, facts = signed_in(ann), page_of(large_refund(gate)) + "facts/"
    assert not re.search("would not run|null", words(client.get(facts)))
    shop.data["orders"]["A1002"]["total"] = 900
    assert "would not run: its parameters have changed" in words(client.get(facts))
    assert "<del>800.00</del> <ins>900.00</ins>" in client.get(facts).content.decode()


def test_the_queue_makes_no_more_queries_for_more_rows(gate, ann, bob):
    publish(desk_with_two_approvers())
    client, counts = signed_in(ann), []
    for more in (1, 5):
        for _ in range(more):
            held = large_refund(gate)
            approve(held, bob)
        with CaptureQueriesContext(connection) as queries:
            client.get(INBOX)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_sequence_shows_each_of_its_steps_and_runs_them_on_approval(gate, shop, ann):
    document = refund_desk()
    document["actions"]["ACT_BOTH"] = {"level": "none", "steps": ["ACT_TRACK", "ACT_REFUND"]}
    document["rules"][3]["action"] = "ACT_BOTH"
    publish(document)
    held = large_refund(gate, execute=True)
    text = words(signed_in(ann).get(page_of(held)))
    assert re.search(
        "1. Track an order .* GET /orders/A1002 .* 2. Refund an order .* 800.00 .* POST /refunds", text
    )
    assert (approve(held, ann), len(shop.effects)) == ("succeeded", 1)
