import re
from uuid import uuid4

import pytest
from django.utils import timezone

from rules_app import engine
from rules_app.authoring.review import services as review
from rules_app.authoring.rollout.canaries import roll_back_canary, start_canary
from rules_app.authoring.rollout.pauses import pause, resume
from rules_app.authoring.versions.drafts import copy_version
from rules_app.labels import labelled
from rules_app.models import Request, Run
from rules_app.models.approvals import Referral
from tests.agents import person, publish, refund_desk, signed_in, words
from tests.oversight.inbox.steps import large_refund, page_of
from tests.oversight.privacy.traces import days_pass

LIMITS = {"share": 1, "most_failures": 100, "most_fallbacks": 100, "least_requests": 1000}


def kinds_on(page):
    return re.findall(r'<h2 id="waiting-([^"]+)"', page.content.decode())


def count_on(page):
    return int((re.findall(r"Inbox (\d+) waiting", words(page)) or [0])[0])


def submitted(desk, author):
    version = copy_version(source=desk.live, user=author)
    review.submit(version=version, user=author, note="Tighter")
    return version


def approved(desk, author, reviewer):
    version = submitted(desk, author)
    review.approve(version=version, user=reviewer, revision=str(version.revision))
    return version


def canary(version):
    return start_canary(version=version, actor="ada", revision=str(version.revision), limits=LIMITS)


def with_hand_offs(**customer):
    document = refund_desk()
    document["fields"]["customer_id"] |= customer
    document["intents"]["complain"] = {"examples": ["let me speak to a person"]}
    document["rules"].insert(0, {"id": "R9", "when": {"intent": "complain"}, "action": "ACT_HANDOFF"})
    return publish(document)


def test_each_person_is_shown_what_their_roles_let_them_deal_with(gate, author, reviewer, ann):
    desk = with_hand_offs()
    boss = person("boss", desk, "administrator")
    large_refund(gate)
    gate.decide("complain", conversation="angry")
    held = gate.refund(conversation="of a run")
    limits = dict.fromkeys(("max_steps", "max_tokens", "max_seconds", "max_repeats"), 9)
    run = Run.objects.create(agent=desk, started_by="boss", in_console=True, **limits)
    Request.objects.filter(pk=held["request_id"]).update(run=run)
    gate.report(gate.confirm(gate.refund(conversation="lost")), "unknown")
    roll_back_canary(trial=canary(approved(desk, author, reviewer)), actor="rex")
    submitted(desk, author)
    approved(desk, author, reviewer)
    review.send_back(version=submitted(desk, author), user=reviewer, reason="Ask finance.")
    pause(agent=desk, actor="ada", action="ACT_REFUND", reason="Paid twice, says kim@example.com")
    elsewhere = person("eve", publish(refund_desk(), "other"), "administrator")
    expected = {
        ann: ["hand-offs", "approvals", "unknown"],
        author: ["rollbacks", "sent-back", "approved"],
        reviewer: ["pauses", "rollbacks", "reviews"],
        boss: ["pauses", "hand-offs", "runs", "approvals", "unknown", "rollbacks", "reviews"],
        person("vic", desk, "viewer"): [],
        elsewhere: [],
    }
    for user, kinds in expected.items():
        home, inbox = (signed_in(user).get(path) for path in ("/", "/inbox/"))
        assert kinds_on(home) == kinds
        assert kinds_on(inbox) == [kind for kind in kinds if kind != "approvals"]
        assert count_on(home) == count_on(inbox) == len(kinds)
        assert ("Nothing is waiting for you" in words(inbox)) == (user == elsewhere)
    client = signed_in(boss)
    home = words(client.get("/"))
    assert "ada: Paid twice, says" in home
    assert "Customer c1 is waiting for a person" in home
    assert not re.search("ACT_|kim@example", home)
    assert f'href="{run.get_absolute_url()}"' in client.get("/").content.decode()
    assert f"{reviewer.username}: Ask finance." in words(signed_in(author).get("/inbox/"))
    resume(agent=desk, actor="rex", pause_id=desk.pauses.get().pk)
    assert "pauses" not in kinds_on(client.get("/agents/desk/inbox/"))


def test_a_draft_that_was_sent_back_leaves_once_it_is_submitted_again(desk, author, reviewer):
    version, client = submitted(desk, author), signed_in(author)
    for reason in ("Ask finance.", "Ask legal."):
        review.send_back(version=version, user=reviewer, reason=reason)
        page = client.get("/inbox/")
        assert (count_on(page), reason in words(page)) == (1, True)
        review.submit(version=version, user=author, note="Done.")
        assert count_on(client.get("/inbox/")) == 0


def test_a_rollback_stays_until_it_is_dismissed_or_another_release_follows(desk, author, reviewer):
    trial = canary(approved(desk, author, reviewer))
    roll_back_canary(trial=trial, actor="rex")
    pause(agent=desk, actor="ada")
    ada, rex = signed_in(author), signed_in(reviewer)
    assert "The canary of version 2" in words(ada.get("/inbox/"))
    assert kinds_on(ada.post("/inbox/dismiss/", {"item": f"rollbacks {trial.pk}"}, follow=True)) == []
    page = rex.post("/inbox/dismiss/", {"item": f"pauses {desk.pauses.get().pk}"}, follow=True)
    assert "That cannot be dismissed" in words(page)
    assert kinds_on(page) == ["pauses", "rollbacks"]
    publish(refund_desk() | {"name": "Mended"})
    assert kinds_on(rex.get("/inbox/")) == ["pauses"]


def test_a_long_list_is_cut_short_and_has_a_page_of_its_own(gate, ann):
    with_hand_offs()
    client = signed_in(ann)
    seen = re.search(r"seen=(\w+)", client.get("/inbox/").content.decode())[1]
    for _ in range(5):
        gate.decide("complain", conversation=str(uuid4()))
    polled = client.get(f"/inbox/?seen={seen}", headers={"HX-Request": "true"})
    assert (words(polled).count("is waiting for a person"), "See all 5" in words(polled)) == (3, True)
    links = re.findall(r'id="hand-offs-\w+" href="([^"]+)"', client.get("/inbox/?kind=hand-offs").text)
    assert len(links) == 5
    assert words(client.get(links[4])).count("Return to the agent") == 1


@pytest.mark.parametrize("only", ["", "x", "%00", "1f7d9f3a-165a-4fec-acc5-e603c607eb17"])
def test_an_unknown_outcome_leads_with_the_customer_and_the_order(gate, ann, only):
    gate.report(gate.confirm(gate.refund("A1001")), "unknown")
    page = words(signed_in(ann).get(f"/agents/desk/unknown/?only={only}"))
    assert re.search(r"what you find\. Customer c1 · Order( id)? A1001: ", page)


def test_a_sensitive_customer_id_is_in_no_list(gate, ann):
    with_hand_offs(sensitive=True)
    large_refund(gate)
    gate.decide("complain", conversation="angry")
    gate.report(gate.confirm(gate.refund(conversation="lost")), "unknown")
    client = signed_in(ann)
    assert count_on(client.get("/")) == 3
    for path in ("/", "/inbox/", "/agents/desk/unknown/"):
        assert not re.search(r"\bc1\b", words(client.get(path)))


def test_values_are_labelled_and_only_money_looks_like_money():
    types = {"total": "number", "total_cents": "number", "payment_id": "number", "gift": "boolean"}
    fields = {name: {"type": kind, "from": "context"} for name, kind in types.items()}
    fields["total"]["label"] = "Amount paid"
    catalog = engine.build({"fields": fields, "rules": []}).catalog
    values = dict.fromkeys(types, 1200) | {"gift": True, "gone": {"a": "true"}}
    values["lines"] = [{"unit_price": 1200, "payment_id": 1200, "refund_count": 2}]
    assert labelled(values, catalog) == [
        ("Amount paid", "1,200.00"),
        ("Total cents", "1200"),
        ("Payment id", "1200"),
        ("Gift", "yes"),
        ("Gone › a", "true"),
        ("Lines › 1 › unit price", "1,200.00"),
        ("Lines › 1 › payment id", "1200"),
        ("Lines › 1 › refund count", "2"),
    ]


def with_a_long_refund(extras):
    """A refund whose total is only shown, after the customer's own account and many other values."""
    document, names = refund_desk(), [f"extra_{number}" for number in range(extras)]
    document["fields"] |= {name: {"type": "string", "from": "state", "expr": "'x'"} for name in names}
    document["fields"]["account_id"] = {"type": "string", "from": "state", "expr": "order.customer_id"}
    sent = ["account_id", "order_id", *names, "note"]
    document["actions"]["ACT_REFUND"] |= {"params": sent, "shows": ["total"]}
    return publish(document | {"scenarios": []})


def test_a_card_has_the_amount_however_many_values_there_are_and_the_customer_once(gate, ann):
    with_a_long_refund(8)
    large_refund(gate)
    assert "Customer c1 Order id A1002 Total 800.00 Extra 0 x" in words(signed_in(ann).get("/inbox/"))


def test_an_unknown_outcome_shows_its_amount_and_no_hash(gate, ann):
    with_a_long_refund(0)
    gate.report(gate.confirm(gate.decide("refund", {"order_id": "A1001", "note": "my hip"})), "unknown")
    assert "Total 20.50 Account id c1 Note [masked] " in words(signed_in(ann).get("/agents/desk/unknown/"))


@pytest.mark.parametrize(("extras", "is_folded"), [(1, False), (13, True)])
def test_many_facts_are_folded_apart_from_those_that_the_rule_tests(gate, ann, extras, is_folded):
    with_a_long_refund(extras)
    page = words(signed_in(ann).get(page_of(large_refund(gate)) + "facts/"))
    leading, _, folded = page.partition("more facts, none of which has changed")
    assert "Total 800.00" in leading and "Status " in leading
    assert ("Extra 0 x" in folded, "Extra 0 x" in leading) == (is_folded, not is_folded)


def test_an_outside_agents_hand_off_says_who_and_what(gate, ann):
    with_hand_offs()
    gate.decide("complain", {"order_id": "A1001", "note": "my hip"})
    page = words(signed_in(ann).get("/agents/desk/handed-off/"))
    assert "Customer c1 Return to the agent" in page and "Complain Order id A1001" in page


def test_the_count_follows_the_clock_and_the_persons_roles(desk, gate, ann, monkeypatch):
    large_refund(gate)
    client = signed_in(ann)
    assert count_on(client.get("/")) == 1
    role = ann.memberships.get()
    role.agent = publish(refund_desk(), "other")
    role.save()
    assert count_on(client.get("/")) == 0
    role.agent = desk
    role.save()
    assert count_on(client.get("/")) == 1
    days_pass(monkeypatch, 30)
    assert count_on(signed_in(ann).get("/")) == 0


@pytest.mark.parametrize("order", ["", "newest", "expiring"])
def test_previous_and_next_follow_the_list_even_through_equal_times(gate, ann, order):
    held = [large_refund(gate, conversation=name) for name in "abc"]
    Referral.objects.exclude(pk=held[0]["request_id"]).update(since=timezone.now())
    client = signed_in(ann)
    listed = client.get("/agents/desk/inbox/", {"order": order}).context["page"]
    links = ["", *(f"{one.get_absolute_url()}?order={order}" for one in listed), ""]
    pages = [client.get(link).context for link in links[1:-1]]
    assert [(page["previous"], page["next"]) for page in pages] == [
        (links[n], links[n + 2]) for n in range(3)
    ]
