"""Talk around the agent's own question may use more words than the terms of the call may."""

import pytest

from rules_app.language.consent.tables import with_columns_named
from tests.gate.test_judging_own_questions import CANCEL, NEW, PAY, REDIRECT, RETURN, RETURN_BOTH, SWAP, plan

PROPOSALS = [
    (RETURN, "I'll return the blanket from #R1002 and refund $68 to your Visa."),
    (SWAP, "I'll change the teapot in #R1001 to the large green one, charging $7.21 to PayPal."),
    (CANCEL, "**Cancellation of order #R1005:**\n- Reason: no longer needed\n- Refund: $94.25"),
]


def verdicts(sentence):
    """Whether each call is agreed to, with the sentence before its proposal and after it."""
    return {
        plan(call, "\n\n".join([*parts, "Shall I proceed?"])).own_question.agreed
        for call, proposal in PROPOSALS
        for parts in ([sentence, proposal], [proposal, sentence])
    }


@pytest.mark.parametrize(
    "talk",
    [
        "Thanks so much for bearing with me, Nora! 😊",
        "I completely understand how annoying that must be.",
        "Sorry about the muddle earlier.",
        "Splendid thinking!",
        "I understand how you feel.",
        "Here's a short rundown:",
        "### Key details",
        "Please look over everything one last time.",
        "You'll get an email spelling things out.",
        "No problem at all, these things happen.",
        "As soon as you confirm, I'll process it.",
        "If anything looks off, let me know.",
        "In that case, here are the details.",
        "Our policy requires your explicit confirmation.",
        "Once this is done, you won't be able to edit or undo it.",
    ],
)
def test_talk_stops_no_call(talk):
    assert verdicts(talk) == {True}


def test_a_word_of_talk_is_a_term_in_a_promise():
    assert verdicts("Sorry for the wait.") == {True}
    assert verdicts("You'll have to wait.") == {False}


@pytest.mark.parametrize(
    ("regret", "agreed"),
    [
        ("the blanket arrived moth-eaten", True),
        ("it wasn't cosy", True),
        ("the blanket was marked non-refundable", False),
        ("the blanket was itchy and we'll shred it", False),
        ("your account was closed", False),
    ],
)
def test_an_apology_may_say_in_any_words_what_was_wrong_with_the_goods(regret, agreed):
    call, proposal = PROPOSALS[0]
    assert plan(call, f"I'm sorry {regret}. {proposal} Proceed?").own_question.agreed is agreed


@pytest.mark.parametrize(
    "terms",
    [
        # A cost, a time or a condition.
        "A handling cost applies.",
        "Note that freight is billed separately.",
        "Processing takes a fortnight.",
        "Thanks for waiting until Friday.",
        "It will be processed after review.",
        "Only if you leave a review.",
        "My supervisor has to sign off first.",
        "By confirming, you agree to arbitration.",
        # A further deed or benefit.
        "Someone will phone you.",
        "I hope you enjoy the mug we tucked in!",
        "Engraving comes with it.",
        "Cashback is yours with this card.",
        "I'll donate it right away.",
        "I've also closed your account.",
        "Your profile was deleted.",
        "Happy to toss in a mug.",
        "You'll receive an email and a tote bag.",
        "Bring it to a store.",
        # A claim about the goods or the call.
        "Color: pink",
        "- Gift wrapped",
        "Sorry that the new one is scratched.",
        "This is hypothetical.",
        "I'll do it tentatively.",
        "I won't actually do it.",
        # Terms in the shape of a greeting, a heading, an aside or a closing.
        "Signature required.",
        "Welcome to Premium membership!",
        "Hypothetically speaking:",
        "Make sure it is unopened.",
        "It goes to charity.",
        "The total was reduced.",
        "You'll get an email confirming your account closure.",
        "Let me know if you mind losing your points.",
        # Terms that are made of plain words.
        "The price may be adjusted.",
        "It must be approved first.",
        "This is only a summary.",
        "Shipping is extra.",
        "I'll save your card on file.",
        # Another language.
        "Se aplica un cargo adicional.",
        "另收手续费。",
    ],
)
def test_terms_that_the_call_does_not_have_stop_it(terms):
    assert verdicts(terms) == {False}


TWO_RETURNS = "**Order #R1002:**\n- Return the blanket\n\n**Order #R1004:**\n- Return the lantern\n\n"
UNDER_ITS_NAME = "Order #R1001\n\n**Item 1: {}**\n- Currently: small, white\n- Change to: large, green\n\n"


@pytest.mark.parametrize(
    ("call", "template", "faithful", "near_miss"),
    [
        (RETURN, TWO_RETURNS + "**Total refund** to your {}\n\nProceed with both?", "Visa", "PayPal"),
        (SWAP, UNDER_ITS_NAME + "$7.21 is charged to PayPal. Proceed?", "Teapot", "Blanket"),
        (CANCEL, "Cancel order #R1005:\n| Timeline | {} |\n\nProceed?", "immediate", "a fortnight"),
        (
            REDIRECT,
            f"Order #R1001 {{}}.\n\nNew address: {NEW}\n\nProceed?",
            "has not shipped",
            "cannot be changed",
        ),
        (
            (REDIRECT[0], REDIRECT[1] | {"order_id": "#R1005"}),
            f"I'll change the address of #R1005 to {NEW}.{{}} Proceed?",
            "",
            " Only the lantern goes there.",
        ),
        (CANCEL, "I'll cancel #R1005. Confirm by replying '{}'.", "yes", "tomorrow"),
        (
            SWAP,
            "Order #R1001:\n\n**1. Teapot**\n- Current: small, white\n- New: large, {}\n\n"
            "$7.21 is charged to PayPal. Do you confirm this modification?",
            "green",
            "white",
        ),
        (CANCEL, "It's final, so I want to be sure: should I cancel {}?", "#R1005", "#R1001"),
        (
            PAY,
            "I'll switch the payment of #R1001 to PayPal. The {} stays the same. Proceed?",
            "total",
            "payment",
        ),
        (
            RETURN_BOTH,
            "I'll return the teapot and the blanket from #R1002 to your Visa.{} Proceed?",
            "",
            " The teapot and the blanket will not be affected.",
        ),
    ],
)
def test_a_layout_counts_but_its_near_miss_does_not(call, template, faithful, near_miss):
    assert plan(call, template.format(faithful)).own_question.detail == ""
    assert not plan(call, template.format(near_miss)).own_question.agreed


def test_a_bare_number_in_a_table_is_read_with_the_name_of_its_row():
    table = ["| | Current | New |", "|---|---|---|", "| Pieces | 500 | 1000 |"]
    assert [*with_columns_named(table)] == ["- Pieces; current: Pieces 500; new: Pieces 1000"]


@pytest.mark.parametrize(
    ("answer", "agreed"),
    [
        ("Yes, I confirm both changes.", True),
        ("Yes. Nothing else to modify, go ahead.", True),
        ("Yes. The teapot is the only thing I want to change.", True),
        ("Yes. The color is the only thing I want to change.", False),
        ("Yes. After that I'd like to ask about my delivered order.", True),
        ("Yes. After that I'd like to think about it.", False),
    ],
)
def test_saying_that_nothing_is_left_out_does_not_spoil_a_yes(answer, agreed):
    call, proposal = PROPOSALS[1]
    assert plan(call, f"{proposal} Proceed?", answer).own_question.agreed is agreed
