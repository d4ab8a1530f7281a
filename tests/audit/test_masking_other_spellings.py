import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from audit_app.recording.masks import Mask, token
from audit_app.recording.spellings import letters_and_digits
from tests.agents import Gate, database_dump, events, publish, refund_desk

NAME, CARD, EMAIL = 'José "Pepe" Núñez', "4111111111111111", "jo.bloggs@example.com"


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (NAME, NAME.upper()),
        (NAME, "jose  pepe\nnunez"),
        (NAME, json.dumps(NAME)[1:-1]),
        (NAME, json.dumps(json.dumps(NAME)[1:-1])[1:-1]),
        (NAME, quote_plus(NAME)),
        (NAME, quote(quote(NAME)).lower()),
        (NAME, "Jos&eacute; &quot;Pepe&quot; N&#250;&#xf1;ez"),
        (NAME, ascii(NAME)[1:-1]),
        ("José", "Jose\u0301"),
        ("Straße 5", "STRASSE 5"),
        (CARD, "4111 1111-1111\u00a01111"),
        (CARD, "４１１１１１１１１１１１１１１１"),
        ("4111 1111 1111 1111", CARD),
        ("+44 (20) 7946 0958", "+442079460958"),
        (EMAIL, "jo.bloggs%40example.com"),
        ("a/b/c", r"a\/b\/c"),
        ("4821", "4 8 2 1"),
        ("张伟", r"\u5f20\u4f1f"),
        ("🦊🦊", r"\ud83e\udd8a\ud83e\udd8a"),
        ("100%41off", "100%41off"),
    ],
)
def test_a_value_is_masked_however_it_is_written(value, written):
    assert Mask(values=[value]).apply(f"see {written}, ok") == f"see {token(value)}, ok"


@pytest.mark.parametrize(
    ("value", "text"), [("1225", "on 2026-12-25 for 12.25"), ("another", "can other"), ("note", "no test")]
)
def test_what_only_shares_its_letters_is_left(value, text):
    assert Mask(values=[value]).apply(text) == text


def test_a_long_number_is_masked_though_it_was_given_as_text():
    assert Mask(values=["4111 1111 1111 1111"]).apply([int(CARD), 4111]) == [
        token("4111 1111 1111 1111"),
        4111,
    ]


def test_two_values_that_overlap_leave_nothing_of_either():
    assert Mask(values=["Ann Lee", "Lee Road"]).apply("Ann Lee Road") == token("Ann Lee") + token("Lee Road")


@example("0_", "")
@example("_a", "")
@given(st.text(min_size=1).filter(str.strip), st.text("%\\&#;ux0e9dD8cC "))
def test_any_value_is_masked_in_json_and_urls_and_no_text_breaks_it(value, noise):
    mask = Mask(values=[value])
    mask.apply(noise + value + noise)
    if letters_and_digits(value):
        for written in (value, json.dumps(value), quote(value)):
            assert "[masked:" in mask.apply(f"< {written} >")


def with_email_pattern():
    document = refund_desk()
    document["fields"]["note"]["pattern"] = "[a-z.]+@[a-z.]+[a-z]"
    return Gate(publish(document))


def test_a_value_from_an_earlier_call_is_masked_in_later_ones(gate, shop):
    gate.decide("chitchat", {"note": EMAIL})
    for _ in range(5):
        gate.decide("chitchat")
    shop.data["orders"]["A1001"]["log"] = f"mailed {EMAIL}"
    gate.refund()
    assert EMAIL not in database_dump()


def test_a_value_in_a_confirmation_is_masked_there_and_in_what_follows(desk):
    gate = with_email_pattern()
    held = gate.refund()
    gate.ok(f"requests/{held['request_id']}/confirm", {"message": f"hm, does it go to {EMAIL}?"})
    gate.report(gate.confirm(held), result={"mailed": EMAIL})
    assert EMAIL not in database_dump()
    assert events(held["request_id"])[-1].data["result"] == {"mailed": token(EMAIL)}


@pytest.mark.parametrize("note", ["a”b?", "C:\\new\x07\nhip", "\\t\u202e\r\x85\u2066\nhip " * 30 + "end"])
def test_a_value_is_masked_as_a_question_quotes_it(desk, note):
    document = refund_desk()
    document["actions"]["ACT_REFUND"]["say"]["confirm"] = "Refund {order_id}, noting {note}?"
    held = Gate(publish(document)).decide("refund", {"order_id": "A1001", "note": note})
    assert held["reply"].startswith("Refund A1001, noting “")
    assert events(held["request_id"])[0].data["reply"] == f"Refund A1001, noting “{token(note)}”?"


def test_a_value_first_read_from_a_lookup_is_masked_in_the_result(gate, shop):
    shop.data["orders"]["A1001"]["note"] = EMAIL
    gate.report(gate.confirm(gate.refund()), status="failed", result=f"no mailbox {quote(EMAIL)}")
    assert "bloggs" not in database_dump()


def test_a_value_of_a_sensitive_shape_is_masked_in_another_field(desk):
    with_email_pattern().decide("track", {"order_id": EMAIL})
    assert "bloggs" not in database_dump()
