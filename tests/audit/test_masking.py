import pytest

from audit_app.recording.masks import Mask, token
from rules_app.authoring.editor.entries import save_entry
from tests.agents import Gate, database_dump, events, last_change, publish, refund_desk

SECRET = "jo.bloggs@example.com"


def test_a_sensitive_value_is_masked_by_every_route_but_granted_whole(gate, shop):
    shop.data["orders"]["A1001"]["contact"] = f"write to {SECRET.upper()} please"
    held = gate.decide(
        "refund", {"order_id": "A1001", "note": SECRET}, conversation=f"chat-{SECRET}", once="a"
    )
    assert gate.confirm(held, once="b")["decision"]["params"]["note"] == SECRET
    gate.report(held, result={"echo": [f"sent to {SECRET}"], SECRET: 1, "note": "another private note"})
    dump = database_dump().lower()
    assert SECRET not in dump
    assert "another private note" not in dump
    assert events(held["request_id"])[0].data["params"] == {
        "order_id": "A1001",
        "total": 20.5,
        "note": token(SECRET),
    }
    assert SECRET not in str(gate.get(held))


@pytest.mark.parametrize("note", [4111111111111111, ["4111111111111111"], {"card": "4111111111111111"}])
def test_a_sensitive_value_that_was_dropped_is_masked_too(gate, note):
    assert gate.decide("refund", {"order_id": "A1001", "note": note})["status"] == "asked"
    assert "4111111111111111" not in database_dump()


def test_a_refused_call_keeps_no_value_that_cannot_be_told_from_a_sensitive_one(gate):
    for arguments in (f'{{"note": "{SECRET}', f'{{"notes": "{SECRET}"}}', f'{{"note": "{SECRET}", "x": 1}}'):
        call = {"function": {"name": "refund_order", "arguments": arguments}}
        assert gate.ok("decisions", {"conversation_id": "c", "tool_call": call})["status"] == "replied"
    gate.decide("chitchat", context={"undeclared": SECRET})
    assert SECRET not in database_dump()


@pytest.mark.parametrize(
    "expr",
    [
        "order.email",
        "order.?email.orValue('')",
        "order['email'].lowerAscii()",
        "order.email + note",
        "order[note]",
    ],
)
def test_a_sensitive_field_masks_its_source_even_when_it_gets_no_value(desk, shop, expr):
    document = refund_desk()
    document["fields"]["contact"] = {"type": "integer", "from": "state", "expr": expr, "sensitive": True}
    shop.data["orders"]["A1001"] |= {"email": SECRET, "log": [f"mailed {SECRET}"]}
    Gate(publish(document)).refund()
    assert SECRET not in database_dump()


def test_a_sensitive_value_is_masked_as_a_key(gate, shop):
    shop.data["orders"]["A1001"]["by_person"] = {"alice_wong": 1}
    gate.decide("refund", {"order_id": "A1001", "note": "alice_wong"})
    assert "alice_wong" not in database_dump()


def test_the_record_of_a_new_scenario_is_masked(draft, author):
    scenario = {"given": {"intent": "chitchat", "entities": {"note": SECRET}}, "expect": {"outcome": "reply"}}
    save_entry(version=draft, user=author, section="scenarios", name="", data=scenario)
    assert last_change()["changes"][0]["after"]["given"]["entities"] == {"note": token(SECRET)}


def test_a_sensitive_value_in_a_path_is_masked_in_its_encoded_form(desk):
    document = refund_desk()
    document["lookups"]["order"]["get"] += "?by={note}"
    Gate(publish(document)).decide("refund", {"order_id": "A1001", "note": SECRET})
    assert "bloggs" not in database_dump()


@pytest.mark.parametrize("note", ["refund", "R5", "a", "order", "status", "hold"])
def test_a_customer_cannot_blot_out_the_record_by_choosing_a_note(gate, note):
    (event,) = events(gate.decide("refund", {"order_id": "A1001", "note": note})["request_id"])
    assert (event.data["intent"], event.data["rule"], event.data["outcome"]) == ("refund", "R5", "hold")
    assert event.data["facts"]["status"] == "paid"
    assert "paid" in event.data["state"]["order"].values()


def test_short_values_are_masked_as_whole_words_and_empty_ones_not_at_all():
    mask = Mask(["pin"], ["42", "", None, True])
    assert mask.apply({"text": "42 of 1420", "n": 42, "flag": True, "pin": ""}) == {
        "text": f"{token('42')} of 1420",
        "n": token(42),
        "flag": True,
        "pin": "",
    }
