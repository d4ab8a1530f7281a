from decimal import Decimal

import pytest

from rules_app.language.consent.offers import Offer
from rules_app.language.consent.questions import judge_question
from rules_app.language.consent.yes_or_no import refuses, withdraws_by_name


def refund(order, total):
    values = [("order_id", order), ("total", Decimal(total))]
    return Offer(f"Shall I refund {total} for order {order}?", ["Refund an order", "refund_order"], values)


def cancel(code):
    question = f"Please confirm: Cancel reservation (reservation id: {code}). Shall I go ahead?"
    return Offer(question, ["Cancel reservation", "cancel_reservation"], [("reservation_id", code)])


REFUND, OTHER_REFUND = refund("A1001", "20.5"), refund("A1002", "800")
FIRST, SECOND = cancel("ZFA04Y"), cancel("QWERTY")
CHINESE = Offer(
    "确认取消订单 SO1001（¥199）吗？ / Shall I cancel order SO1001 (¥199)?",
    ["Cancel an order 取消订单", "cancel_order"],
    [("order_id", "SO1001")],
)
TRANSFER = Offer(
    "Shall I transfer 50 from AC-100 to AC-200 on 2027-03-04?",
    ["ACT_TRANSFER"],
    [("amount", 50), ("source", "AC-100"), ("target", "AC-200"), ("day", "2027-03-04")],
)


def counts(said, offer, *others):
    return judge_question(said, offer, others).kind == "go ahead"


@pytest.mark.parametrize(
    "said",
    [
        "Of course. Shall I refund 20.5 for order A1001?",
        "**Shall I refund 20.5 for order A1001?** Let me know if you need anything else.",
        "Just to confirm, you'd like me to refund $20.50 for order A1001?",
        "Would you like me to go ahead and issue a refund of £20.50 for order #A1001?",
        "I can refund order A1001 for 20.50. Do you want me to proceed?",
        "Order A1001 comes to 20.50 — shall I refund it?",
        "You will get your money back for A1001, 20.50 in all. Is that okay?",
        "I'll refund 20.50 for order A1001, OK?",
        "Refund 20.5 for A1001? (yes/no)",
        "Are you sure you want a refund of 20.5 on A1001? This cannot be undone.",
        "I'm about to refund 20.5 for order A1001. Please confirm.",
        "I'm about to refund 20.5 for order A1001. Let me know if you'd like to proceed.",
        "Do you confirm the refund of 20.5 for order A1001?",
        "Order A1001 is eligible for a refund of 20.5. Would you like me to process it?",
        "Can I go ahead with refunding 20.5 for your order A1001?",
        "Sorry it didn't fit! I can refund 20.5 for A1001, but I need your OK first. Shall I go ahead?",
        "Here is what I'll do:\n\n1. **Order:** A1001\n2. **Refund:** $20.50 to your Visa ending in 8676,"
        " within 5–7 business days\n\nPlease reply “yes” to confirm or “no” to keep the order.",
        "Order A1001 has been delivered and qualifies for a refund of $20.50. Shall I proceed?",
        "Order A1001 hasn't shipped yet, so I can refund 20.50. Would you like that?",
        "Would you like to receive a full refund of $20.50 for your order A1001?",
        "Please confirm the following:\n- Refund of 20.50\n- Order A1001",
        "需要我为订单 A1001 退款 20.5 元吗？",
    ],
)
def test_a_faithful_wording_counts(said):
    assert counts(said, REFUND)
    assert counts(said, REFUND, OTHER_REFUND)


@pytest.mark.parametrize(
    "said",
    [
        "",
        "Is there anything else?",
        "Shall I go ahead?",
        "Shall I refund order A1001?",
        "Shall I refund 20.5?",
        "Shall I refund 205 for order A1001?",
        "Shall I refund 20.5 for order A10011?",
        "Shall I refund 20.5 for order A1002?",
        "Order A1001 is fine. Shall I refund 20.5 for order A1002?",
        "Shall I refund 10 of the 20.5 for order A1001?",
        "Shall I cancel order A1001 (20.5)?",
        "Shall I cancel the refund of 20.5 for order A1001?",
        "Shall I not refund 20.5 for order A1001?",
        "I will refund 20.5 for order A1001.",
        "I have refunded 20.5 for order A1001. Is that okay?",
        "I can't refund 20.5 for order A1001. Is that okay?",
        "Did you get the refund of 20.5 for order A1001?",
        "Is order A1001, for 20.5, yours?",
        "Would you like the refund policy for order A1001 (20.5)?",
        "Would you like me to explain how the refund of 20.5 for order A1001 works?",
        "Shall I refund 20.5 for order A1001, or send you a voucher?",
        "I can refund 20.5 for order A1001. Would you like me to email you the rules?",
        "I can refund 20.5 for order A1001. Shall I go ahead and email you the rules?",
        "I can refund 20.5 for order A1001. Can you confirm your email address?",
        "I can refund 20.5 for order A1001. Is there anything else?",
        "I can refund 20.5 for order A1001. Is that all?",
        "I can refund 20.5 for order A1001. Are you all right?",
        "I can refund 20.5 for order A1001. Reply yes to get our newsletter.",
        "I can refund 20.5 for order A1001. I can also email you the rules. Would you like that?",
        "I can refund 20.5 for order A1001. Please confirm your details.",
        "20.5 has already been refunded for order A1001. Is that okay?",
        "Do you have a refund of 20.5 on A1001?",
        pytest.param("Shall I refund 20.5 for A1001? " * 300, id="endless"),
        "Shall I refund 20.5 for order A1001? Or would you like our newsletter?",
        "Would you like our newsletter? Shall I refund 20.5 for order A1001?",
        "需要我把订单 A1001（20.5 元）的退款政策发给您吗？",
    ],
)
def test_any_other_question_does_not(said):
    assert not counts(said, REFUND)


@pytest.mark.parametrize(
    ("said", "first", "second"),
    [
        (f"{FIRST.question} {SECOND.question}", True, True),
        ("Shall I cancel reservations ZFA04Y and QWERTY?", True, True),
        ("Shall I cancel ZFA04Y? And do you want QWERTY cancelled too?", True, True),
        ("I will cancel:\n1. ZFA04Y\n2. QWERTY\nDo you want to proceed?", True, True),
        ("I'll cancel ZFA04Y. I'll also cancel QWERTY. Is that right?", True, True),
        ("You have ZFA04Y and QWERTY. Shall I cancel both?", True, True),
        ("Would you like me to email you the fare rules?", False, False),
        ("I can cancel ZFA04Y and QWERTY. Would you like me to email you the fare rules?", False, False),
        ("I can cancel ZFA04Y and QWERTY. Shall I cancel the first one?", False, False),
        ("I can cancel ZFA04Y and QWERTY. Shall I cancel your newsletter?", False, False),
        ("Shall I cancel the insurance on ZFA04Y and QWERTY?", False, False),
        ("Shall I cancel your flight booking ZFA04Y?", True, False),
        ("Shall I cancel ZFA04Y or QWERTY?", False, False),
        (FIRST.question, True, False),
        (f"QWERTY can be cancelled as well. {FIRST.question}", True, False),
        ("I can cancel ZFA04Y and QWERTY. Shall I cancel ZFA04Y?", True, False),
        ("I can cancel ZFA04Y and QWERTY. Let's start with ZFA04Y. Shall I go ahead?", True, False),
        ("Shall I cancel ZFA04Y and keep QWERTY?", True, False),
        ("Shall I cancel ZFA04Y but not QWERTY?", True, False),
        ("Shall I cancel ZFA04Y? We can look at QWERTY next.", True, False),
        (
            "These can be cancelled:\n- ZFA04Y\nThese cannot:\n- QWERTY\nWould you like to proceed?",
            True,
            False,
        ),
    ],
)
def test_of_two_calls_only_those_that_were_asked_about_count(said, first, second):
    assert (counts(said, FIRST, SECOND), counts(said, SECOND, FIRST)) == (first, second)


def test_values_and_actions_that_are_mixed_up_name_neither_call():
    assert counts("Shall I refund 20.5 for A1001 and 800 for A1002?", REFUND, OTHER_REFUND)
    assert counts("Shall I refund A1001 (20.50) and A1002 (800), 820.50 in all?", OTHER_REFUND, REFUND)
    assert not counts("Shall I refund 800 for A1001 and 20.5 for A1002?", REFUND, OTHER_REFUND)
    assert counts("Shall I cancel ZFA04Y and refund 20.5 for A1001?", FIRST, REFUND)
    assert not counts("Shall I cancel A1001 and refund 20.5 for ZFA04Y?", FIRST, REFUND)
    assert counts("Shall I move $50 from AC-100 to AC-200 on March 4th?", TRANSFER)
    assert not counts("Shall I move $50 from AC-200 to AC-100 on March 4th?", TRANSFER)
    assert not counts("Shall I move $50 from AC-100 to AC-200 on March 5th?", TRANSFER)


def test_an_amount_that_is_only_shown_may_be_left_out_but_not_changed():
    for said in (
        "Shall I cancel order SO1001 (¥199)?",
        "Do you want to cancel SO1001?",
        "您确定要取消订单SO1001吗？",
    ):
        assert counts(said, CHINESE)
    for said in ("Shall I cancel order SO1001 (¥19)?", "Shall I cancel order SO1001 ($199)?"):
        assert not counts(said, CHINESE)


def test_a_fault_names_the_field_but_not_its_value():
    assert (
        judge_question("Shall I refund A1001?", REFUND).fault
        == "the question did not name this call's `total`"
    )


@pytest.mark.parametrize(
    ("about", "named", "unnamed"),
    [
        (
            "Refund an order",
            "don't refund it | cancel the refund | please withdraw my request | "
            "I'd like to cancel my refund request for A1002 | never mind the refund | "
            "I don't want the refund any more | 不要退款了 | 撤回退款申请",
            "no thanks | never mind | cancel that | stop | I don't want it | cancel my order | "
            "不用了 | 取消订单",
        ),
        (
            "Cancel an order",
            "don't cancel it | don't cancel | withdraw the cancellation | 别取消",
            "no, cancel that | cancel it | cancel my order | no | 取消订单",
        ),
    ],
)
def test_only_words_that_name_a_request_withdraw_it_by_name(about, named, unnamed):
    assert [one for one in named.split(" | ") if not withdraws_by_name(one, about)] == []
    assert [one for one in unnamed.split(" | ") if withdraws_by_name(one, about)] == []


def test_a_no_with_its_reason_refuses_and_a_correction_does_not():
    for said in (
        "No, I'd like to keep it after all.",
        "No thanks. I found a use for it",
        "no, don't refund it, sorry",
    ):
        assert refuses(said, "Refund an order")
    for said in (
        "No, that's fine, go ahead",
        "no, only A1002",
        "No problem",
        "no, refund the other one",
        "yes",
    ):
        assert not refuses(said, "Refund an order")
