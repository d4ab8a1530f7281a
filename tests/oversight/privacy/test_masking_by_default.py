import logging
from decimal import Decimal

import pytest

from audit_app.incidents.services import add_note, open_incident
from audit_app.models import RequestSummary
from audit_app.recording.masks import token
from audit_app.sealing.batches import make_checkpoint
from audit_app.search.changes import changes_in
from audit_app.search.indexer import index_some
from audit_app.search.terms import search
from console.operations.logs import Plain
from rules_app.authoring.replay.recorded import decisions_of
from rules_app.authoring.review.services import comment
from rules_app.authoring.rollout.pauses import pause
from rules_app.examples import ORDER_ASSISTANT, RETAIL
from rules_app.gate import late_masks
from rules_app.models.adviser import Example
from tests.agents import (
    Gate,
    at_once,
    database_dump,
    events,
    last_change,
    person,
    publish,
    refund_desk,
    run_jobs,
)
from tests.audit.sealing.trails import findings
from tests.language.model_server import understood
from tests.oversight.inbox.steps import approve
from tests.oversight.privacy.examples import running
from tests.oversight.privacy.traces import erase, everything, verifies

PERSONAL = "Jo@Example.com, (415) 555-0132, 4111 1111 1111 1111, my password is hunter2"


def found_by(typed):
    index_some()
    return {str(one.pk) for one in search(RequestSummary.objects.all(), typed)}


def message_of(answer):
    return events(answer["request_id"])[0].data["message"]


def with_nothing_sensitive():
    document = refund_desk()
    del document["fields"]["note"]["sensitive"]
    return document


def test_personal_values_are_masked_though_no_field_is_sensitive_and_are_still_found(desk, shop):
    gate = Gate(agent := publish(with_nothing_sensitive()))
    shop.data["orders"]["A1001"] |= {"phone": "2025550177", "tracking": "794644790132"}
    said = gate.say(f"hello, {PERSONAL}", conversation="talk")
    held = gate.decide("refund", {"order_id": "A1001", "note": PERSONAL})
    assert gate.confirm(held)["decision"]["params"]["note"] == PERSONAL
    gate.report(held, result={"access_token": "a1b2c3d4e5"})
    stored = (database_dump() + str(gate.get(held))).lower()
    values = ["jo@example", "555-0132", "1111 1111", "hunter2", "2025550177", "a1b2c3d4e5"]
    assert [value for value in values if value in stored] == []
    assert "794644790132" in stored
    for typed in ("JO@example.com", "415-555-0132", "(415) 555-0132", "4111111111111111"):
        assert found_by(typed) == {said["request_id"], held["request_id"]}
    (recorded,) = decisions_of(agent, [held["request_id"]])
    assert recorded.situation.entities["note"] == PERSONAL


def test_what_investigators_need_stays_readable(gate):
    message = "refund A1001: item 1151293680, 20.50 on 2026-01-31, tracking 9400 1000 0000 0000 0000 00"
    assert message_of(gate.say(message)) == message


def test_an_address_that_the_rulebook_gives_everyone_stays_readable(desk):
    document = refund_desk()
    document["rules"][0]["params"]["content"] = "Write to help@shop.example."
    answer = Gate(publish(document)).refund("A9999")
    assert events(answer["request_id"])[0].data["reply"] == "Write to help@shop.example."


def test_a_customer_whose_id_is_an_email_address_is_masked_found_and_erased(desk, gate):
    asked = gate.decide("chitchat", customer="Jo@Example.com")
    assert "example.com" not in database_dump().lower()
    assert found_by("Jo@Example.com") == {asked["request_id"]}
    assert erase(desk, "Jo@Example.com").report["requests"] == 1
    assert "jo@example" not in everything()


def test_what_staff_write_is_masked_in_changes_and_in_logs(desk):
    pause(agent=desk, actor="ann@shop.example", reason="jo@example.com was refunded twice")
    change = last_change()
    assert change["actor"] == "ann@shop.example"
    assert change["changes"][0]["after"] == f"{token('jo@example.com')} was refunded twice"
    line = Plain().format(logging.makeLogRecord({"msg": "refused %s", "args": ("jo@example.com",)}))
    assert line.endswith(f"refused {token('jo@example.com')}")


@pytest.mark.parametrize(
    ("message", "hidden"),
    [
        ("I've moved to 12 Alder Road, ship SO1002 there", True),
        ("change the address of SO1002, it should be Rose Cottage, Alder", True),
        ("where is my parcel SO1002? I am at 12 Alder Road", True),
        ("我搬家了，SO1002 请寄到桤木路12号", True),
        ("cancel SO1002, I now live in Alder Cottage, Leeds", True),
        ("cancel SO1002. I am at Alderstraße 77 these days", True),
        ("where is my parcel SO1002? It should have come to 9 Alder Row", True),
        ("where is my parcel SO1002? I have asked 3 times in a row", False),
        ("I need to change the delivery address of SO1002", False),
        ("where is my parcel SO1002? It is two weeks late", False),
    ],
)
def test_a_message_that_may_hold_an_address_is_not_recorded_in_clear(db, message, hidden):
    with running(ORDER_ASSISTANT) as (_, gate):
        answer = gate.say(message, customer="lin")
    assert (message_of(answer) != message) == hidden
    assert not any(word in database_dump() for word in ("Alder", "桤木"))
    assert found_by("SO1002") == {answer["request_id"]}


def test_a_street_address_is_masked_in_another_fields_free_text(db):
    with running(ORDER_ASSISTANT) as (_, gate):
        entities = {"order_id": "SO1004", "return_reason": "left outside 16 Alder Road in the rain"}
        held = gate.decide("return_request", entities, customer="lin")
        assert gate.confirm(held)["decision"]["params"] == entities
    assert "Alder" not in database_dump() and "in the rain" in database_dump()


def test_a_message_that_only_speaks_of_a_sensitive_field_stays_readable(db):
    message = "Cancel order #R1001. I don't know what email is on my account. Is there a way round?"
    with running(RETAIL) as (_, gate):
        assert message_of(gate.say(message, customer="nora_quill")) == message


def test_an_email_address_is_masked_before_it_is_asked_for(db):
    with running(RETAIL) as (_, gate):
        body = {"conversation_id": "chat", "message": "my email is jo.bloggs@example.org"}
        answer = gate.ok("turns", body)
    assert "bloggs" not in database_dump()
    assert found_by("jo.bloggs@example.org") == {answer["request_id"]}


def test_a_value_that_proves_sensitive_goes_from_the_earlier_events(desk, gate, shop):
    shop.data["orders"]["A1001"]["gift"] = "for Zanzibar House"
    said, looked = gate.say("hello from Zanzibar House"), gate.refund()
    elsewhere = gate.say("hello from Zanzibar House", customer="c2", conversation="other")
    index_some()
    checkpoint = make_checkpoint()

    later = gate.decide("chitchat", {"note": "zanzibar house"})

    assert message_of(said) == f"hello from {token('zanzibar house')}"
    assert "Zanzibar" not in events(looked["request_id"])[0].content
    assert message_of(elsewhere) == "hello from Zanzibar House"
    assert found_by("Zanzibar House") == {one["request_id"] for one in (said, looked, later)}
    assert findings(checkpoint) == []
    (recorded,) = decisions_of(desk, [looked["request_id"]])
    assert recorded.situation.state["order"]["gift"] == "for Zanzibar House"
    assert not changes_in(["desk"]).filter(kind="erasure").exists()


def test_a_result_that_shows_a_value_to_be_sensitive_masks_the_steps_before_it(gate, shop):
    shop.data["orders"]["A1001"]["gift"] = "for Zanzibar House"
    held = gate.confirm(gate.refund())
    gate.report(held, result={"note": "Zanzibar House"})
    assert "Zanzibar" not in database_dump()
    assert verifies()


def test_the_start_of_a_long_conversation_is_masked_by_a_job(gate, monkeypatch):
    monkeypatch.setattr(late_masks, "AT_ONCE", 2)
    for message in ("hello from Zanzibar House", "hello", "hello again"):
        gate.say(message)
    gate.decide("chitchat", {"note": "Zanzibar House"})
    run_jobs()
    assert "Zanzibar" not in database_dump()


@pytest.mark.parametrize("note", ["450", "450000", "1001", "A1001", "2027", "paid"])
@pytest.mark.parametrize("comes_later", [False, True])
def test_a_note_that_equals_an_amount_or_an_id_hides_neither(gate, shop, note, comes_later):
    total = shop.data["orders"]["A1001"]["total"] = 450000 if note == "450000" else 450
    held = gate.decide("refund", {"order_id": "A1001"} | ({} if comes_later else {"note": note}))
    if comes_later:
        gate.decide("chitchat", {"note": note})
    data = events(held["request_id"])[0].data
    assert data["params"] | {"note": 0} == {"order_id": "A1001", "total": total, "note": 0}
    assert data["params"].get("note") == (None if comes_later else token(note))
    assert (data["state"]["order"]["total"], data["facts"]["status"]) == (total, "paid")
    assert "[masked" not in data["now"]
    assert RequestSummary.objects.get(pk=held["request_id"]).named_amounts == [("total", Decimal(total))]
    assert gate.get(held)["decision"]["params"]["total"] == total


def test_a_number_that_is_made_from_a_sensitive_one_is_not_spared(desk):
    document = refund_desk()
    document["fields"]["salary"] = {"type": "number", "from": "user", "sensitive": True}
    document["fields"]["total"]["expr"] = "salary"
    held = Gate(publish(document)).decide("refund", {"order_id": "A1001", "salary": 431})
    assert events(held["request_id"])[0].data["params"]["total"] == token(431)


def test_what_a_model_repeats_of_a_message_that_is_masked_whole_is_masked_too(db, model):
    with running(ORDER_ASSISTANT) as (_, gate):
        model.script(understood("address_change", order_id="SO1002", suggestion="They live at Rose Cottage."))
        gate.say("send SO1002 to Rose Cottage", customer="lin")
    assert "They live at" in database_dump()
    assert "Cottage" not in database_dump()


def test_a_correction_in_answer_to_a_confirmation_is_masked_and_a_yes_is_not(db):
    with running(ORDER_ASSISTANT) as (_, gate):
        held = gate.decide(
            "address_change", {"order_id": "SO1002", "new_address": "1 Elm Row"}, customer="lin"
        )
        for message in ("make that Rose Cottage", "yes, go ahead"):
            gate.ok(f"requests/{held['request_id']}/confirm", {"message": message})
    assert "Cottage" not in database_dump()
    assert "yes, go ahead" in database_dump()


def test_an_incident_keeps_no_personal_value(desk):
    incident = open_incident(actor="ann", agent="desk", title="Refund to jo@example.com")
    add_note(actor="ann", incident=incident, text="Rang 415-555-0132 about A1001")
    assert incident.title == f"Refund to {token('jo@example.com')}"
    assert incident.notes.get().text == f"Rang {token('4155550132')} about A1001"


@pytest.mark.django_db(transaction=True)
def test_calls_that_each_mask_the_others_events_all_finish(gate):
    names = [f"Zanzibar House {letter}" for letter in "ABCD"]
    holds = [gate.decide("track", {"order_id": "A1001"}) for _ in names]
    gate.say(f"hello from {', '.join(names)}")
    at_once(4, lambda n: gate.report(holds[n], result={"note": names[n], "neighbours": names}))
    run_jobs()
    assert "Zanzibar" not in database_dump()
    assert verifies()


def test_what_one_request_shows_is_masked_in_the_later_steps_of_any_other(gate):
    first, second = (gate.decide("track", {"order_id": "A1001"}) for _ in range(2))
    for _ in range(4):
        gate.decide("chitchat")
    gate.report(first, result={"note": "Zanzibar House"})
    gate.report(second, result={"near": "Zanzibar House"})
    gate.say("hello from Zanzibar House")
    assert "Zanzibar" not in database_dump()


def test_a_value_that_proves_sensitive_goes_from_the_advisers_example(desk, gate, shop):
    shop.data["orders"]["A1001"]["total"] = 900
    gate.say("refund A1001, it never came to Zanzibar House")
    approve(gate.say("yes"), person("bob", desk, "approver"), "Zanzibar House is hard to find.")
    run_jobs()
    assert "Zanzibar" in Example.objects.get().text
    gate.decide("chitchat", {"note": "Zanzibar House"})
    assert "Zanzibar" not in database_dump()


def test_a_review_comment_keeps_no_personal_value(draft, author):
    comment(version=draft, user=author, rule="", text="as happened to jo@example.com")
    assert "jo@example.com" not in database_dump()


def test_post_office_boxes_and_abbreviated_streets_are_addresses(db):
    places = ["PO Box 4471", "p.o. box 4471", "Postfach 4471", "4471 Elm Dr", "4471 Oak Ct", "Ringstr. 4471"]
    with running(ORDER_ASSISTANT) as (_, gate):
        said = [gate.say(f"where is SO1002? {place}, Reno", conversation=place[:4]) for place in places]
        assert [message for message in map(message_of, said) if "Reno" in message] == []
        shoes = "where is SO1002, with 2 black Dr Martens"
        assert message_of(gate.say(shoes)) == shoes
