import pytest

from audit_app.recording.masks import token
from rules_app.errors import Refused
from tests.agents import (
    Gate,
    publish,
    refund_desk,
)
from tests.oversight.privacy.erasing.nora import EMAIL, NORA, is_erased, refunded
from tests.oversight.privacy.traces import erase, everything, look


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
