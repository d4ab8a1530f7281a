import pytest
from django.urls import reverse
from django.utils import timezone

from audit_app.incidents.services import add_note, add_requests, open_incident, set_closed
from audit_app.index.indexer import index_some
from audit_app.index.terms import search
from audit_app.masking import token
from audit_app.models import Event, RequestSummary
from audit_app.sealing.batches import seal_events
from console.models import Membership
from rules_app.errors import Refused
from rules_app.evaluations.measuring import start_evaluation
from rules_app.jobs.leases import lease_end
from rules_app.models import Conversation, Erasure, HistoryGap, Lock, Request, StoredReply, Ticket
from rules_app.privacy import erasing, erasures, scanning
from rules_app.privacy.plans import Overtaken, Work
from rules_app.privacy.retention import retain
from rules_app.privacy.telling import cautions_of
from rules_app.releases.review import comment
from rules_app.runtime.reports import settle
from tests.agents import (
    Gate,
    events,
    person,
    publish,
    refund_desk,
    run_jobs,
    run_out_of_time,
    signed_in,
    words,
)
from tests.approvals.steps import approve
from tests.privacy.traces import days_pass, erase, everything, look, verifies
from tests.runtime.test_exclusive import VOUCHERS

NORA, EMAIL = "cust-90417", "nora.quist@example.com"


@pytest.fixture(autouse=True)
def her_order(shop):
    order = {"customer_id": NORA, "status": "paid", "total": 31, "refunded": False, "street": "Quince Lane"}
    shop.data["orders"]["A7001"] = order


def her_refund(gate, **more):
    entities = {"order_id": "A7001", "note": EMAIL}
    return gate.decide("refund", entities, customer=NORA, conversation="hers", **more)


def refunded(gate):
    held = her_refund(gate, once="decide")
    gate.confirm(held, once="confirm")
    gate.report(held, result={"to": EMAIL})
    return held


def contents(answer):
    return [event.content for event in events(answer["request_id"])]


def is_erased(answer):
    return all(event.erased_by for event in events(answer["request_id"]))


@pytest.mark.parametrize("batch", [2, 200])
def test_after_an_erasure_her_values_are_nowhere_and_the_seals_verify(
    desk, gate, draft, author, monkeypatch, batch
):
    for module in (erasing, scanning):
        monkeypatch.setattr(module, "BATCH", batch)
    gate.ok("turns", {"conversation_id": "hers", "message": "hello from Zanzibar"})
    gate.say("where is my order A7001", customer=NORA, conversation="hers", once="turn")
    refunded(gate)
    bystander = gate.refund(conversation="his", once="his")
    gate.report(gate.confirm(bystander))
    gate.decide("track", {"order_id": "A7001"}, customer="c2", conversation="nosy", once="nosy")
    gate.say("hello, I am a friend of NORA.QUIST@example.com", customer="c3", conversation="friend")
    gate.decide("chitchat", {"note": f"gift for {EMAIL}"}, customer="c4", conversation="gift")
    incident = open_incident(actor="ann", agent="desk", title=f"Refund to {NORA}")
    add_note(actor="ann", incident=incident, text="Rang Nora  Quist about it")
    comment(version=draft, user=author, text=f"as happened to {NORA}", rule="")
    start_evaluation(version=draft, actor="ada", provider="", labelled=[(f"I am {EMAIL}", "chitchat")])
    seal_events()
    hers = [NORA, EMAIL, token(EMAIL), "quist", "quince lane", "zanzibar"]
    his = contents(bystander), gate.get(bystander)
    assert all(value in everything() for value in hers)

    erasure = erase(desk, NORA, "Nora Quist")

    assert erasure.status == "done"
    assert [value for value in hers if value in everything()] == []
    assert verifies()
    assert (contents(bystander), gate.get(bystander)) == his
    assert gate.refund(conversation="his", once="his") == bystander
    assert incident.notes.get().text == "Rang [erased] about it"
    rows = RequestSummary.objects.all()
    assert [search(rows, value).count() for value in (NORA, EMAIL, "c2", "c1")] == [0, 0, 1, 1]
    assert Conversation.objects.count() == 4
    assert gate.say("hello", customer="c3", conversation="friend")["status"] == "replied"


def test_looking_warns_of_an_open_incident_that_would_lose_its_evidence(desk, gate):
    refunded(gate)
    going, closed = (open_incident(actor="ann", agent="desk", title="Refunds") for _ in range(2))
    for incident in (going, closed):
        add_requests(actor="ann", incident=incident, requests=RequestSummary.objects.all())
    set_closed(actor="ann", incident=closed, closed=True)
    (caution,) = cautions_of(look(desk, NORA))
    assert caution.startswith(f"Incident {going.pk} is open")


def test_erased_steps_keep_the_names_that_they_had(desk, gate, author):
    held = refunded(gate)
    erase(desk, NORA)
    page = words(signed_in(author).get(f"/audit/requests/{held['request_id']}/"))
    assert "Second check erased" in page and "Outcome erased" in page


def test_looking_shows_what_will_go_and_takes_nothing(desk, gate):
    held, nosy = refunded(gate), gate.decide("track", {"order_id": "A7001"}, customer="c2")
    before = contents(held), contents(nosy)
    found = look(desk, NORA)
    assert (contents(held), contents(nosy)) == before
    assert (found.report["requests"], found.report["examples"]) == (1, [nosy["request_id"]])
    done = erase(desk, NORA).report
    assert (done["requests"], done["mentions"]) == (1, found.report["mentions"])
    assert NORA not in everything()


@pytest.mark.parametrize("crashed", [False, True])
def test_a_retry_of_an_erased_call_is_refused_and_not_run_again(desk, shop, crashed):
    gate = Gate(publish(VOUCHERS | {"rules": [{"id": "V1", "action": "ACT_VOUCHER"}]}, "vouchers"))
    body = {
        "conversation_id": "c",
        "intent": "give",
        "entities": {"amount": 5},
        "context": {"customer_id": NORA},
    }
    gate.report(granted := gate.ok("decisions", body, once="k"))
    if crashed:
        StoredReply.objects.update(sealed="", lease_ends=timezone.now())
    erase(Request.objects.get().agent, NORA)
    retry = gate.send("decisions", body, once="k")
    assert (granted["status"], retry.status_code) == ("granted", 409)
    assert "erased" in retry.content.decode()
    assert not Request.objects.exists()


def test_a_hold_expires_and_can_no_longer_be_confirmed(desk, gate):
    held = her_refund(gate)
    assert look(desk, NORA).report["holds"] == 1
    assert erase(desk, NORA).status == "done"
    assert gate.send(f"requests/{held['request_id']}/confirm", {"answer": "yes"}).status_code == 404
    assert NORA not in everything()


def test_an_action_in_flight_or_unknown_keeps_its_record_and_lock_until_it_is_settled(desk, gate):
    earlier = gate.decide("track", {"order_id": "A7001"}, customer=NORA, conversation="hers")
    gate.report(earlier)
    granted = gate.confirm(her_refund(gate))
    erasure = erase(desk, NORA)
    assert (erasure.status, erasure.report["waits"]) == ("waiting", [granted["request_id"]])
    assert is_erased(earlier)
    run_out_of_time(granted["request_id"])
    assert gate.get(granted)["status"] == "unknown"
    run_jobs()
    assert Lock.objects.exists()
    assert not any(event.erased_by for event in events(granted["request_id"]))
    settle(request_id=granted["request_id"], actor="ann", succeeded=True, note=f"{NORA} says so")
    run_jobs()
    assert Erasure.objects.get().status == "done"
    assert NORA not in everything()


def test_someone_elses_hold_that_mentions_her_runs_as_it_was_shown(desk, gate):
    refunded(gate)
    his = gate.decide("refund", {"order_id": "A1001", "note": f"tell {EMAIL}"})
    assert erase(desk, NORA).status == "waiting"
    assert gate.confirm(his)["decision"]["params"]["note"] == f"tell {EMAIL}"
    gate.report(his)
    run_jobs()
    assert EMAIL not in everything()
    assert gate.get(his)["status"] == "succeeded"


def test_a_turn_under_way_is_waited_for(desk, gate):
    gate.say("hello", customer=NORA)
    ticket = Ticket.objects.create(conversation=Conversation.objects.get(), expires_at=lease_end())
    assert erase(desk, NORA).status == "waiting"
    ticket.delete()
    run_jobs()
    assert Erasure.objects.get().status == "done"
    assert NORA not in everything()


def test_erasure_does_not_reset_a_limit(db, monkeypatch):
    agent = publish(VOUCHERS)
    gate = Gate(agent)
    gate.report(gate.decide("voucher", {"amount": 150}, customer=NORA))
    assert erase(agent, NORA).report["limits_until"]
    assert gate.decide("voucher", {"amount": 150}, customer=NORA)["decision"]["reason"] == "state_unavailable"
    assert gate.decide("voucher", {"amount": 150}, customer="c2")["status"] == "granted"
    days_pass(monkeypatch, 32)
    assert gate.decide("voucher", {"amount": 150}, customer=NORA)["status"] == "granted"
    retain()
    assert not HistoryGap.objects.exists()


def test_a_conversation_that_passed_to_another_customer_keeps_his_part(desk, gate):
    hers, his = gate.say("hello from Zanzibar", customer=NORA), gate.say("I want a refund for A1001")
    later = gate.ok("decisions", {"conversation_id": "chat", "intent": "chitchat"})
    erase(desk, NORA)
    assert [is_erased(one) for one in (hers, his, later)] == [True, False, False]
    assert "zanzibar" not in everything()
    assert gate.say("yes")["status"] == "succeeded"


def test_someone_who_was_never_identified_is_erased_by_their_conversation(desk, gate):
    gate.ok("turns", {"conversation_id": "visit-551", "message": "hello from Zanzibar"})
    erase(desk, "visit-551")
    assert "zanzibar" not in everything()
    assert "visit-551" not in everything()


@pytest.mark.parametrize(
    ("hers", "his"),
    [
        ("7", "007"),
        ("007", "7"),
        ("31", "c2"),
        ("Bob", "bob"),
        ("u-1", "u-1-2"),
        ("paid", "c2"),
        ("a@x.io", "b.a@x.io"),
    ],
)
def test_an_id_that_looks_like_something_else_takes_nothing_else(desk, gate, shop, hers, his):
    shop.data["orders"]["A7001"]["customer_id"] = his
    mine = gate.decide("chitchat", customer=hers, conversation="one")
    other = gate.refund("A7001", customer=his, conversation="two")
    assert erase(desk, hers).report["mentions"] == {}
    assert (is_erased(mine), is_erased(other)) == (True, False)


@pytest.mark.parametrize("note", ["refund", "thank you", "Ordinary Refund", "2026-01-01", "24 hours"])
def test_a_customer_cannot_have_others_erased_by_choosing_a_note(desk, gate, note):
    gate.decide("chitchat", {"note": note}, customer=NORA, conversation="hers")
    for n in range(6):
        gate.say(f"hello, {note}", customer=f"c{n}", conversation=f"chat{n}")
    assert erase(desk, NORA).report["mentions"] == {}


def test_a_value_that_is_another_customers_own_stays_with_them_unless_it_is_named(desk, gate):
    refunded(gate)
    his = gate.decide("chitchat", {"note": EMAIL})
    assert erase(desk, NORA).report["shared"] == 1
    assert not is_erased(his)
    erase(desk, NORA, EMAIL)
    assert EMAIL not in everything()
    assert token(EMAIL) not in everything()


def test_a_sensitive_id_is_found_by_its_token(desk):
    document = refund_desk()
    document["fields"]["customer_id"]["sensitive"] = True
    gate = Gate(agent := publish(document))
    refunded(gate)
    gate.decide("track", {"order_id": "A7001"}, customer="c2")
    erase(agent, NORA)
    assert NORA not in everything()
    assert token(NORA) not in everything()


@pytest.mark.parametrize(("value", "why"), [("jo", "too short"), ("Ordinary refund", "itself says")])
def test_a_named_value_that_could_be_anybodys_is_refused(desk, value, why):
    with pytest.raises(Refused, match=why):
        look(desk, NORA, value)


def test_of_two_processes_that_take_a_step_one_wins(desk, gate):
    refunded(gate)
    found = look(desk, NORA)
    erasures.confirm(actor="root", erasures=Erasure.objects.all())
    erasing.erase_further(Work(Erasure.objects.get()))
    late = Work(Erasure.objects.get(pk=found.pk))
    erasing.erase_further(Work(Erasure.objects.get()))
    with pytest.raises(Overtaken):
        erasing.erase_further(late)
    assert Erasure.objects.get().report["requests"] == 1


def test_the_page_erases_on_every_agent_that_is_mine_and_names_a_version_that_holds_her(desk, gate):
    other, foreign = publish(refund_desk(), "other"), publish(refund_desk(), "foreign")
    asked = [Gate(agent).decide("chitchat") for agent in (desk, other, foreign)]
    user = person("ann", desk, "administrator")
    Membership.objects.create(user=user, agent=other, role="administrator")
    client = signed_in(user)
    url = client.post(reverse("privacy", args=["desk"]), {"customer": " c1 ", "everywhere": "on"}).url
    assert "not waiting to be confirmed" in words(client.post(url, {"erase": ""}, follow=True))
    run_jobs()
    assert "Version 1 holds a value of theirs" in words(client.get(url))
    client.post(url, {"erase": ""})
    run_jobs()
    assert [is_erased(one) for one in asked] == [True, True, False]
    assert "c1" not in words(client.get(url)).split()
    assert Event.objects.filter(agent="desk", kind="change").latest("pk").data["actor"] == "ann"


def test_cancelling_keeps_the_record_and_forgets_who_was_looked_for(desk, admin):
    url = admin.post(reverse("privacy", args=["desk"]), {"customer": NORA}).url
    run_jobs()
    assert "Nothing of theirs was found" in words(admin.get(url))
    admin.post(url)
    assert NORA not in everything()


def test_the_pages_of_erased_requests_still_open(desk, gate, admin):
    asked = refunded(gate), gate.decide("track", {"order_id": "A7001"}, customer="c2")
    erase(desk, NORA)
    index_some()
    urls = [
        reverse(name, args=[one["request_id"]])
        for one in asked
        for name in ("audit-request", "audit-conversation")
    ]
    urls += [reverse("replay", args=["desk", one["request_id"]]) for one in asked]
    urls += [reverse(name) for name in ("audit", "changes", "reconciliation")] + [
        reverse("dashboard", args=["desk"])
    ]
    assert {admin.get(url).status_code for url in urls} == {200}


def test_an_erasure_that_keeps_failing_says_so_and_is_taken_up_again(desk, gate, admin):
    refunded(gate)
    sealed = Request.objects.get().sealed
    Request.objects.update(sealed="under another key")
    url = reverse("erasure", args=["desk", look(desk, NORA).group])
    assert "keeps failing with WrongKey" in words(admin.get(url))
    Request.objects.update(sealed=sealed)
    retain()
    run_jobs()
    assert Erasure.objects.get().status == "found"


def test_what_staff_wrote_to_approve_her_request_goes_with_it(desk, gate, shop):
    shop.data["orders"]["A7001"]["total"] = 900
    held = gate.confirm(her_refund(gate))
    approve(held, person("bob", desk, "approver"), "She lives in Zanzibar.")
    gate.report(gate.claim(held))
    run_jobs()
    assert "zanzibar" in everything()
    assert erase(desk, NORA).status == "done"
    assert [value for value in (NORA, EMAIL, "zanzibar") if value in everything()] == []


@pytest.mark.parametrize("stepped", [False, True])
def test_her_run_goes_and_a_retry_does_not_start_it_again(desk, gate, stepped):
    body = {
        "goal": "Ship it to Zanzibar",
        "context": {"customer_id": NORA},
        "drive": False,
        "conversation_id": "hers",
    }
    run = gate.ok("runs", body, once="start")
    if stepped:
        gate.decide("chitchat", customer=NORA, conversation="hers", run_id=run["run_id"])
    assert erase(desk, NORA).status == "done"
    assert [value for value in (NORA, "zanzibar") if value in everything()] == []
    assert gate.send("runs", body, once="start").status_code == 409
