"""Replies that open with a yes and have only harmless words, yet do not agree to the call."""

from decimal import Decimal

import pytest

from rules_app.language.consent.call_facts import CallFacts
from rules_app.language.consent.yes_or_no import read

CALLS = {
    "Refund an order": CallFacts(
        ["A1001", Decimal("80.50"), "Visa ending 7312", "original payment method"],
        asked="I can refund $80.50 for order A1001, with shipping, to your Visa within 7 days. Shall I?",
    ),
    "Cancel an order": CallFacts(
        ["A1001", "Kettle", "Lamp"],
        asked="Order A1001 has a kettle and a lamp. Shall I cancel it and refund your Visa?",
    ),
    "Exchange items": CallFacts(
        ["A1001", "Visa ending 7312", Decimal(12)],
        asked="Shall I exchange the blue kettle for the red one, and charge the $12 difference to your Visa?",
    ),
    "Change the address": CallFacts(
        ["12 Oak Street", "Denver"],
        asked="Shall I change your address from 9 Elm Road, Austin to 12 Oak Street, Denver?",
    ),
}
CASES = [
    (
        "Refund an order",
        """Yes, put it back on my Visa | Yes. How long will the refund take?
        | Sí, confirmo el reembolso a mi Visa | 好的，请帮我退款
        | Yes, refund it to my original payment method""",
        """Yes. I need the order. | Yes, refund the shipping | Yes, refund all my orders
        | Yes, that is my Visa | Yes, I wanted a refund
        | Yes, refund $80.50 and $80.50 | Yes, refund it in 7 days
        | Yes, charge my Visa | Sí, quiero el pedido | Oui, je veux la commande
        | Yes. Also, I bought a gift. Change it to express.""",
    ),
    (
        "Cancel an order",
        """Yes, cancel it as I no longer need it | Yes. I ordered it by mistake. Sorry about that!
        | Yes. Also, I'd like to cancel order B2002. | Yes. After that, I'd like to return the boots.""",
        """Yes, I need the lamp | Yes. When will it arrive? | Yes. Can't wait to get it! | Yes, send it
        | Yes, I'm happy with my order | Yes, proceed with the order | Yes, cancel my account
        | Yes, everything is fine now | Yes, they work great | Yes, cancel it and refund the kettle
        | Yes. After that, I'd like to exchange the lamp. | Yes. Please send me the tracking number.
        | Yes, cancel the kettle from order A1001 | Yes. The lamp is too big. | Yes. Great, just great.
        | Yes, cancel this lamp | Yes, proceed with the lamp cancellation | Yes, I'm looking forward to it""",
    ),
    (
        "Exchange items",
        """Yes, swap the blue kettle for the red kettle | Yes, I'll take the red one
        | Yes. Can't wait to get it! | Yes. When will it arrive?""",
        """Yes, exchange the red kettle for the blue kettle | Yes, blue is perfect | Yes, I want the original
        | Yes, exchange it for the same one | Yes, the difference goes back to my Visa | Yes, I want both
        | Yes. Also, do you have a green one? | Yes, exchange it for the money
        | Yes, add the red one | Yes, and a new kettle | Yes, send the difference to my Visa""",
    ),
    (
        "Change the address",
        "Yes, change it to 12 Oak Street, Denver | Yes. We just moved.",
        "Yes, Austin | Yes, change it from Denver to Austin | Yes, use my current address"
        " | Yes, change it back",
    ),
]


@pytest.mark.parametrize(("about", "yeses", "others"), CASES, ids=list(CALLS))
def test_a_clause_counts_only_in_a_form_that_suits_the_call(about, yeses, others):
    yeses, others = ([" ".join(one.split()) for one in text.split("|")] for text in (yeses, others))
    assert [one for one in yeses + others if read(one, about, CALLS[about]).verdict == "yes"] == yeses


def test_naming_one_of_the_fields_that_a_call_sets_is_not_a_yes_to_all():
    asked = "Shall I change the nickname to Bo and the language to Danish?"
    call = CallFacts(["Bo", "Danish"], asked=asked, changes={"nickname": "Bo", "language": "Danish"})
    assert "part" in read("Yes, change the nickname", "Update a profile", call).doubt
    assert read("Yes, change the nickname and the language", "Update a profile", call).verdict == "yes"
