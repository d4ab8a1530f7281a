from uuid import uuid4

import pytest
from django.db.models import QuerySet

from audit_app.models import Event
from audit_app.recording.erasure import erase_events
from audit_app.recording.events import record_step
from audit_app.recording.masks import EventParts, Mask
from audit_app.search.summaries import forget
from tests.agents import events, publish, refund_desk, words
from tests.language.model_server import broken_json, understood
from tests.language.model_server import words as worded


def page(client, answer):
    response = client.get(f"/audit/requests/{answer['request_id']}/")
    assert response.status_code == 200
    return words(response)


def transcript(client, answer):
    response = client.get(f"/audit/requests/{answer['request_id']}/conversation/")
    assert response.status_code == 200
    return words(response)


def assert_in_order(text, *parts):
    for part in parts:
        assert part in text
        text = text.partition(part)[2]


def record(answer, kind, status, to_mask=None, **unmasked):
    where = {"agent": "desk", "version": 1, "request_id": answer["request_id"]}
    record_step(kind, **where, status=status, parts=EventParts(unmasked, to_mask or {}), mask=Mask())


@pytest.fixture
def refunded(gate):
    gate.say("please refund A1001")
    return gate.say("yes")


def test_a_request_reads_from_its_message_to_its_reply(gate, model, viewer):
    model.script(broken_json(), understood("refund", order_id="A1001"))
    gate.say("please refund <b>A1001</b>")
    assert_in_order(
        page(viewer, gate.say("yes")),
        *("Look first at the understanding", "Message", "please refund <b>A1001</b>"),
        *("Understanding 240 tokens", '"intent": "refund"', "Evidence", "Order id A1001"),
        *("Lookups", "GET /orders/A1001", "The table", "Rule R5", "Prechecks passed", "Shall I refund 20.5"),
        *("The customer said yes", "Second check", "POST /refunds", "Response succeeded", " ms", "HTTP 20"),
        *("Reply 120 tokens", "Order A1001 is refunded."),
    )


def test_dropped_evidence_is_shown_with_its_reason(gate, model, viewer):
    model.script(understood("refund", order_id="A1001"))
    answer = gate.say("What time do you close?")
    (why,) = events(answer["request_id"])[0].data["dropped"]
    assert_in_order(
        page(viewer, answer), "the understanding: the value given for “Order id”", f"dropped {why}"
    )


def test_a_hold_that_went_stale_shows_the_table_both_times(gate, shop, viewer):
    held = gate.refund()
    shop.data["orders"]["A1001"]["status"] = "shipped"
    gate.confirm(held)
    assert "Look first at the state" in page(viewer, held)
    assert page(viewer, held).count("Loading the table") == 2


def test_an_approval_shows_who_why_and_what_was_advised(gate, viewer):
    held = gate.confirm(gate.refund("A1002"))
    verdict = {"approver": "pat", "verdict": "rejected", "needed": 2, "advised": "approve"}
    record(held, "approval", "rejected", {"explanation": "Third this week"}, **verdict, corrected="answer")
    assert_in_order(
        page(viewer, held),
        *("Look first at the rule", "pat rejected it", "The request needs 2 approvers", "Third this week"),
        "The advice was to approve. The approver overruled it.",
    )


def test_a_canary_a_shadow_and_a_pause_are_told(viewer):
    answer = {"request_id": uuid4()}
    record(
        *(answer, "decision", "replied", {"shadow_params": {"total": 7}, "facts": {}}),
        reason="paused",
        canary=True,
        halted={"outcome": "hold", "action": "ACT_REFUND", "requires": ["confirmation"], "reason": "matched"},
        shadow={"version": 3, "result": "different", "explanation": "Rule R9 matches."},
    )
    assert_in_order(
        page(viewer, answer),
        *("a pause stopped", "“Refund an order” would have been held for confirmation", "canary"),
        *("Version 3 also decided this request", "different Rule R9 matches.", "Total 7.00"),
    )


def test_a_kind_of_event_with_no_template_yet_is_still_shown(gate, viewer):
    held = gate.refund()
    record(held, "hand_over", "awaiting_confirmation", to="billing")
    assert "to billing" in page(viewer, held)
    assert "Hand over." in transcript(viewer, held)


@pytest.mark.parametrize("position", range(5))
def test_any_one_event_may_be_erased(refunded, viewer, position):
    erased = events(refunded["request_id"])[position]
    erase_events(event_ids=[erased.pk], actor="dee", summary="On the customer's request", agent="desk")
    for text in (page(viewer, refunded), transcript(viewer, refunded)):
        assert_in_order(text, "erased by dee", "On the customer's request")
        assert "Missing" not in text
    assert "the steps that would give one have been erased" in page(viewer, refunded)


@pytest.mark.parametrize(
    ("kind", "named"),
    [
        ("decision", "the decision"),
        ("confirmation", "the confirmation"),
        ("release", "the second check"),
        ("attempt", "an attempt"),
        ("execution", "the last step"),
    ],
)
def test_any_one_event_may_be_missing(refunded, viewer, monkeypatch, kind, named):
    assert "Missing" not in page(viewer, refunded)
    monkeypatch.setattr(Event.objects, "get_queryset", lambda: QuerySet(Event).exclude(kind=kind))
    assert_in_order(page(viewer, refunded), "No hint", f"Missing from the record: {named}.")
    assert ("is missing" in transcript(viewer, refunded)) == (kind == "decision")


@pytest.mark.parametrize(
    ("content", "salt", "told"),
    [("not json", "s", "cannot be read"), ("[1]", "", "cannot be read"), ('{"erased":99}', "", "no erasure")],
)
def test_an_event_that_was_tampered_with_is_said_to_be(gate, viewer, content, salt, told):
    held = gate.refund()
    at = events(held["request_id"])[0].at
    Event.objects.create(at=at, kind="reply", request_id=held["request_id"], content=content, salt=salt)
    assert told in page(viewer, held)
    assert told in transcript(viewer, held)


def test_a_conversation_reads_as_a_transcript_across_its_requests(gate, viewer):
    odd = "a/b?c=<d> 你好"
    first = gate.say("I want a refund", conversation=odd)
    gate.say("where is A1003", conversation="another")
    for message in ("A1001", "yes"):
        last = gate.say(message, conversation=odd)
    for answer in (first, last):
        assert_in_order(
            transcript(viewer, answer),
            *(odd, "Customer: I want a refund", "Agent: Which order is this about?", "Customer: A1001"),
            *("Agent: Shall I refund 20.5", "Customer: yes", "Agent: Order A1001 is refunded."),
        )
    assert "A1003" not in transcript(viewer, first)


def test_a_transcript_has_the_reply_that_was_sent_and_not_its_template(gate, model, viewer):
    model.script(understood("refund"), phrasing=[worded("Which order do you mean?")])
    text = transcript(viewer, gate.say("I want a refund"))
    assert "Agent: Which order do you mean?" in text
    assert "Which order is this about?" not in text


def test_a_long_conversation_is_read_in_parts(gate, viewer, monkeypatch, django_assert_max_num_queries):
    monkeypatch.setattr("audit_app.timeline.views.REQUESTS_EACH_SIDE", 3)
    made = [gate.decide("chitchat")["request_id"] for _ in range(10)]
    with django_assert_max_num_queries(11):
        shown = viewer.get(f"/audit/requests/{made[4]}/conversation/").context["transcript"]
    assert [str(one.summary.pk) for one in shown.timelines] == made[1:8]
    assert (str(shown.earlier.pk), str(shown.later.pk)) == (made[0], made[8])


def test_requests_whose_conversation_was_erased_are_not_taken_for_one(gate, viewer):
    one, other = gate.say("where is A1001", conversation="a"), gate.say("where is A1003", conversation="b")
    forget([one["request_id"], other["request_id"]])
    assert "conversation was erased" in transcript(viewer, one)
    assert "A1003" not in transcript(viewer, one)


def test_only_a_value_that_is_no_parameter_is_said_to_be_shown_but_not_sent(gate, viewer):
    assert "Shown, but not sent" not in page(viewer, gate.refund())
    document = refund_desk()
    document["actions"]["ACT_REFUND"]["shows"] = ["status"]
    publish(document)
    assert "Shown, but not sent Status paid Every value" in page(viewer, gate.refund())
