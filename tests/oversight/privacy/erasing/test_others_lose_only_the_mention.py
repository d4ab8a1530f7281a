import pytest

from audit_app.models import RequestSummary
from audit_app.sealing.batches import make_checkpoint, seal_events
from audit_app.search.terms import search
from rules_app.assistants.runs.journal import Task
from rules_app.authoring.replay.recorded import decisions_of
from rules_app.authoring.review.publication import publish_version
from rules_app.authoring.review.services import submit
from rules_app.authoring.rollout.pauses import pause
from rules_app.models import Erasure, Run, Version
from rules_app.oversight.privacy import places
from rules_app.oversight.privacy.erasures import confirm
from rules_app.oversight.privacy.report import cautions_of
from tests.agents import events, run_jobs, words
from tests.audit.sealing.trails import findings, tamper
from tests.oversight.privacy.erasing.nora import NORA, contents, is_erased, refunded
from tests.oversight.privacy.traces import erase, everything, look, verifies


def test_a_word_in_a_sentence_is_no_mention_of_an_id(desk, gate):
    his = gate.say("hello", customer="bill", conversation="his")
    others = [
        gate.say("hello, here is the restaurant bill", customer="ann"),
        gate.say("hello, I have paid the customer bill", customer="kim", conversation="kim"),
        gate.decide("chitchat", {"note": "bill"}, customer="joy", conversation="joy"),
    ]
    before = list(map(contents, others))
    erasure = erase(desk, "bill")
    assert (is_erased(his), erasure.report["mentions"]) == (True, {})
    assert list(map(contents, others)) == before
    assert "ordinary word" in cautions_of(erasure)[0]


def test_an_id_that_is_a_word_goes_where_it_stands_as_an_id(desk, gate, shop):
    shop.data["orders"]["A1001"] |= {"manager": "bill", "paper": "bill"}
    other = gate.say("refund A1001, as employee bill has paid the bill")
    gate.say("yes")
    erase(desk, "bill")
    data = events(other["request_id"])[0].data
    assert data["message"] == "refund A1001, as employee [erased] has paid the bill"
    assert (data["state"]["order"]["manager"], data["state"]["order"]["paper"]) == ("[erased]", "bill")


def test_anothers_refund_keeps_all_but_the_mention(desk, gate):
    refunded(gate)
    asked = gate.say(f"refund A1001, {NORA} told me to ask", once="his")
    gate.say("yes")
    before, checkpoint = events(asked["request_id"])[0].data, make_checkpoint()

    erase(desk, NORA)

    assert events(asked["request_id"])[0].data == before | {
        "message": "refund A1001, [erased] told me to ask"
    }
    assert findings(checkpoint) == []
    (row,) = search(RequestSummary.objects.all(), "A1001")
    assert (row.customer, row.erased, row.largest) == ("c1", False, 20.5)
    assert gate.say(f"refund A1001, {NORA} told me to ask", once="his") == asked
    assert not next(decisions_of(desk, [row.pk])).fault


def test_her_order_in_anothers_lookup_loses_her_details_and_keeps_the_rest(desk, gate, shop):
    shop.data["orders"]["A7001"] |= {"shipping": {"zip": "05601"}, "items": [{"name": "Kettle"}]}
    nosy = gate.decide("track", {"order_id": "A7001"}, customer="c2")
    erase(desk, NORA)
    gone = {"customer_id": "[erased]", "street": "[erased]", "shipping": {"zip": "[erased]"}}
    assert events(nosy["request_id"])[0].data["state"]["order"] == shop.data["orders"]["A7001"] | gone


def test_anothers_run_stays(desk, gate):
    body = {"goal": f"Thank {NORA}", "context": {"customer_id": "c2"}, "drive": False}
    run = gate.ok("runs", body)
    erase(desk, NORA)
    assert NORA not in everything()
    assert Task.of(Run.objects.get(pk=run["run_id"])).goal == "Thank [erased]"


def test_a_pause_that_names_her_stays_in_changes(desk, gate, admin):
    pause(agent=desk, actor="pat", action="ACT_REFUND", reason=f"{NORA} was refunded twice")
    erase(desk, NORA)
    page = words(admin.get("/audit/changes/"))
    assert "pat" in page and "Paused" in page and "[erased] was refunded twice" in page
    assert NORA not in everything()
    assert verifies()


def test_a_published_versions_note_loses_her_name(desk, gate, draft, author):
    submit(version=draft, user=author, note="After Nora Quist's complaint")
    draft.refresh_from_db()
    publish_version(version=draft, actor="pat", revision=str(draft.revision), past_review=True)
    assert look(desk, NORA, "Nora Quist").report["mentions"]["notes on versions"] == 1
    erase(desk, NORA, "Nora Quist")
    assert Version.objects.get(pk=draft.pk, status="published").note == "After [erased]'s complaint"
    assert "quist" not in everything()


@pytest.mark.parametrize("content", [f"replace(content, 'hello', '{NORA}')", f"'{NORA}'"])
def test_an_event_that_was_tampered_with_is_erased_whole(desk, gate, content):
    other = gate.say("hello")
    tamper(f"UPDATE audit_app_event SET content = {content} WHERE kind = 'decision'")
    erase(desk, NORA)
    assert is_erased(other)


def test_the_page_says_that_others_lose_only_the_mention(desk, gate, admin):
    gate.say("hello from Bill Murray")
    erasure = look(desk, "bill", "Bill Murray")
    assert "lose only the mention" in words(admin.get(f"/agents/desk/privacy/{erasure.group}/"))


def test_sealed_events_that_the_preview_cleared_are_not_read_again(desk, gate, monkeypatch):
    refunded(gate)
    cleared, earlier = (gate.say(text, conversation=text[:2]) for text in ("hello", f"hi, I am not {NORA}"))
    seal_events()
    found = Erasure.objects.filter(pk=look(desk, NORA).pk)
    later, read = gate.say(f"hello from {NORA}", conversation="later"), set()
    seal_events()
    parts = places.maskable_parts
    monkeypatch.setattr(places, "maskable_parts", lambda step: read.add(str(step.request_id)) or parts(step))
    confirm(actor="root", erasures=found)
    run_jobs()
    assert read == {earlier["request_id"], later["request_id"]}
    assert NORA not in everything() and not is_erased(cleared)
