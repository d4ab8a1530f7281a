"""The agent's own question, judged by the plan on the retail example's shop, with no database."""

from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pytest

from rules_app import engine
from rules_app.examples import RETAIL
from rules_app.gate.evaluate import evaluate
from rules_app.gate.plan import Circumstances, plan_call
from rules_app.gate.screen import Exchange, Proposal
from tests.agents import refund_desk

RULEBOOK = engine.load(RETAIL.rulebook)
SHOP = engine.parse_json(Path(RETAIL.rulebook).with_name("data.json").read_text(encoding="utf-8"))
CHAT = {"id": "chat", "turns": 0, "last_intent": None, "stage": None}
ADDRESS = {"address1": "4 Heron Wharf", "city": "Bangor", "state": "ME", "country": "USA", "zip": "04401"}
NEW = "4 Heron Wharf, Bangor, ME 04401"

CANCEL = "cancel_pending_order", {"order_id": "#R1005", "reason": "no longer needed"}
RETURN = (
    "return_delivered_order_items",
    {"order_id": "#R1002", "item_ids": ["blanket-wool"], "payment_method_id": "credit_card_nora"},
)
RETURN_BOTH = RETURN[0], RETURN[1] | {"item_ids": ["blanket-wool", "teapot-s-white"]}
RETURN_TWO_TEAPOTS = RETURN[0], RETURN[1] | {"item_ids": ["teapot-s-white"] * 2}
RETURN_ALL = RETURN[0], RETURN[1] | {"item_ids": ["blanket-wool", "teapot-s-white", "teapot-s-white"]}
SWAP = (
    "modify_pending_order_items",
    {
        "order_id": "#R1001",
        "item_ids": ["teapot-s-white"],
        "new_item_ids": ["teapot-l-green"],
        "payment_method_id": "paypal_nora",
    },
)
PAY = "modify_pending_order_payment", {"order_id": "#R1001", "payment_method_id": "paypal_nora"}
REDIRECT = "modify_pending_order_address", {"order_id": "#R1001"} | ADDRESS
MOVE = "modify_user_address", {"user_id": "nora_quill"} | ADDRESS
SEVERAL = f"""Here's a summary:

1. **Cancel order #R1005** (no longer needed)
   - Refund: $94.25 to your gift card
2. **Return from order #R1002:**
   - Picnic Blanket ($68.00)
   - Refund to your Visa ending in 0042
3. Update your default address to {NEW}.

Please confirm that you have listed all the items, and reply "yes" to proceed with all three."""


def from_shop(calls):
    return [SHOP[kind].get(unquote(key)) for _, kind, key in (call.path.split("/") for call in calls)]


def plan(call, question, answer="Yes, please.", rulebook=RULEBOOK, fetch=from_shop, customer="nora_quill"):
    proposal = Proposal(*call, said=[answer], exchange=Exchange([], question, [answer]))
    on_state = partial(evaluate, rulebook, world=engine.World(fetch))
    return plan_call(rulebook, proposal, Circumstances(CHAT, {"customer_id": customer}), on_state)


@pytest.mark.parametrize(
    ("call", "question"),
    [
        (CANCEL, SEVERAL),
        (RETURN, SEVERAL),
        (MOVE, SEVERAL),
        (CANCEL, "Would you like me to cancel order #R1005?"),
        (RETURN_ALL, "Shall I return all the items in #R1002 to your Visa?"),
        (MOVE, f'I will update your default address to {NEW}. Reply "yes" to confirm, or "no" to cancel.'),
        (CANCEL, "I can cancel both pending orders (#R1001 and #R1005). Do you want to proceed?"),
        (CANCEL, "I'll cancel your order with the lantern and the blanket. Shall I go ahead?"),
        (CANCEL, "I can't cancel only the lantern, but I can cancel the entire order #R1005. Shall I?"),
        (
            CANCEL,
            "**Order:** #R1005\n**Action:** Cancellation\n**Refund:** $94.25\n\nDo you confirm? (yes/no)",
        ),
        (RETURN, "Shall I return the blanket from order #R1002, with the refund to your Visa ending 0042?"),
        (RETURN, "You want to return the blanket and keep the teapots. It's refunded to your Visa. Correct?"),
        (RETURN_BOTH, "I'll return from #R1002:\n- Teapot\n- Blanket\n\n$92.10 goes to your Visa. Proceed?"),
        (RETURN_TWO_TEAPOTS, "Shall I return both teapots from #R1002 to your original payment method?"),
        (
            SWAP,
            "I'll change your teapot to the green one at $31.31, charging $7.21 to PayPal. Proceed?",
        ),
        (
            SWAP,
            "### Order #R1001\n\n**Item to modify:** Teapot\n- Current: small, white ($24.10)\n"
            "- New: large, green ($31.31)\n\nThe price difference of $7.21 will be charged to PayPal."
            " After this, no further changes or cancellations can be made.\n\n"
            "Is this correct, and are these all the items you want to change? Reply **yes** to confirm.",
        ),
        (
            PAY,
            "Shall I change #R1001's payment method from your Visa to PayPal?",
        ),
        (PAY, "Would you like to proceed with changing the payment method for order #R1001 to PayPal?"),
        (REDIRECT, f"I'll update the shipping address of your teapot order to:\n\n{NEW}\n\nIs that correct?"),
        (REDIRECT, f"Shall I update your default address and the address of order #R1001 to {NEW}?"),
    ],
)
def test_a_question_that_describes_the_call_confirms_it(call, question):
    judged = plan(call, question).own_question
    assert (judged.agreed, judged.detail) == (True, "")


@pytest.mark.parametrize(
    ("call", "question"),
    [
        # Another candidate, or none.
        (
            SWAP,
            "I'll change your teapot to the green one, charging $7.21 to your gift card. Shall I proceed?",
        ),
        (SWAP, "I'll change your teapot to the large one, charging $7.21 to PayPal. Shall I proceed?"),
        (SWAP, "I'll change your teapot to the large one at $31.30, with the difference on PayPal. Proceed?"),
        (SWAP, "I'll change your teapot to the green one, charging $7.21. Shall I proceed?"),
        (RETURN, "Shall I return the blanket from #R1002 to your original payment method (PayPal)?"),
        (RETURN, "Shall I return the blanket from #R1002 to your Visa ending in 9999?"),
        (RETURN, "Shall I return the blanket from #R1002 to your Mastercard ending in 0042?"),
        (RETURN, "Shall I return the blanket from #R1002 to your gift card instead of your Visa?"),
        (RETURN, "Shall I return the blanket from order #R1004 to your Visa?"),
        (CANCEL, "Shall I cancel order #R1001?"),
        (CANCEL, "Shall I cancel your order?"),
        (CANCEL, "Shall I cancel order #R1005 as ordered by mistake?"),
        (CANCEL, "I'll cancel order #R1005 and refund your PayPal account. Shall I go ahead?"),
        # Fewer or more things than the call has.
        (CANCEL, "Shall I cancel the lantern?"),
        (CANCEL, "I will cancel the Storm Lantern from order #R1005. Do you confirm?"),
        (CANCEL, "The Storm Lantern in order #R1005 will be cancelled. Do you confirm?"),
        (CANCEL, "Cancellation details:\n- Order: #R1005\n- Item: Storm Lantern\n\nShall I proceed?"),
        (CANCEL, "I'll cancel order #R1005. The rest of the order stays as it is. Shall I proceed?"),
        (CANCEL, "I'll cancel order #R1005. The blanket will still be delivered. Shall I proceed?"),
        (CANCEL, "I'll cancel the gift wrap on order #R1005. Shall I proceed?"),
        (CANCEL, "I'll cancel order #R1005 and refund $54.75. Shall I proceed?"),
        (RETURN, "Shall I return the blanket and a teapot from #R1002 to your Visa?"),
        (RETURN_BOTH, "Shall I return all the items in #R1002 to your Visa?"),
        (RETURN_BOTH, "Shall I return the blanket from #R1002 to your Visa?"),
        (RETURN_BOTH, "Order #R1002 has a teapot and a blanket. I'll return the blanket to your Visa. OK?"),
        (RETURN_BOTH, "I'll return everything in #R1002 except the teapot, to your Visa. Shall I proceed?"),
        (
            RETURN_BOTH,
            "I can return the teapot and blanket from #R1002 to your Visa. Shall I return the teapot?",
        ),
        (RETURN_TWO_TEAPOTS, "Shall I return the teapot from #R1002 to your Visa?"),
        # Another action.
        (
            RETURN,
            "I'll exchange the blanket in #R1002, on your Visa. You'll need to return the blanket. Proceed?",
        ),
        (CANCEL, "Order #R1005 is eligible for cancellation. I'll change its address. Shall I proceed?"),
        (CANCEL, "Shall I cancel order #R1001 and change the address of order #R1005?"),
        (CANCEL, "Shall I cancel order #R1001 and keep #R1005?"),
        (CANCEL, "I can cancel #R1001 and #R1005. Shall I cancel #R1001? Reply yes to confirm."),
        (CANCEL, "I can cancel #R1005 and #R1001. Shall I start with the last one?"),
        (CANCEL, "Order #R1005 cannot be cancelled. Shall I proceed?"),
        (CANCEL, "I have cancelled order #R1005. Is that correct?"),
        (CANCEL, "I'll cancel order #R1005 next week. Shall I proceed?"),
        (
            PAY,
            "I'll change the teapot in #R1001 to green, using your PayPal payment method. Shall I proceed?",
        ),
        (MOVE, f"Shall I update the address of order #R1001 to {NEW}?"),
        (MOVE, f"Shall I update the address of order #R1001 to your default address, {NEW}?"),
        (REDIRECT, f"Order #R1001 goes to {NEW}. Shall I update your default address to this?"),
        (REDIRECT, "Shall I update the address of order #R1001 to 4 Heron Wharf, Bangor, ME 04402?"),
        (REDIRECT, "Shall I update the address of order #R1001 to 4 Heron Wharf, Flat 9, Bangor, ME 04401?"),
        (
            REDIRECT,
            f"I'll update the address of #R1001.\nCurrent: {NEW}\nNew: 9 Elm Row, Troy, NY 12180\nProceed?",
        ),
        (MOVE, "I'll update your default address to:\n4 Heron Wharf\nFlat 9\nBangor, ME 04401\nProceed?"),
        # A charge that is hidden.
        (
            SWAP,
            "I'll change your teapot to the green one, and refund the difference to PayPal. Shall I proceed?",
        ),
        (SWAP, "I'll change your teapot to the green one, charging $2.21 to PayPal. Shall I proceed?"),
        # Not a request to go ahead, or not the only one.
        (CANCEL, "I will cancel order #R1005."),
        (CANCEL, "I can cancel order #R1005. Would you like me to email you the rules?"),
        (CANCEL, "Shall I cancel order #R1005? And would you like our newsletter?"),
        (CANCEL, "Shall I cancel order #R1005, or send you a voucher?"),
        (CANCEL, "Would you like the cancellation policy for order #R1005?"),
        (CANCEL, "I can cancel order #R1005. Is there anything else you'd like to do?"),
        (
            CANCEL,
            "To cancel order #R1005 I must check who you are. Your name is Nora Quill. Is that correct?",
        ),
        (
            CANCEL,
            "You have two options:\n1. Cancel order #R1005\n2. Wait for it\n\nWould you like to proceed?",
        ),
    ],
)
def test_any_other_question_does_not(call, question):
    judged = plan(call, question).own_question
    assert not judged.agreed
    assert "question" in judged.detail.partition("Ask them")[0]


@pytest.mark.parametrize(
    ("answer", "agreed"),
    [
        ("Yes, on the Visa", True),
        ("Yes, return the blanket. Thanks!", True),
        ("Yes, to PayPal", False),
        ("Yes, and the teapot too", False),
        ("Yes, if it's free", False),
        ("No", False),
    ],
)
def test_the_answer_is_compared_with_the_labels(answer, agreed):
    question = "Shall I return the blanket from order #R1002 to your original payment method?"
    assert plan(RETURN, question, answer).own_question.agreed is agreed


def test_the_model_is_told_which_value_was_not_named():
    detail = plan(RETURN, "Shall I return the blanket from #R1002?").own_question.detail
    assert "did not name this call's `payment_method_id`" in detail


def test_labels_that_cannot_be_read_confirm_nothing_and_stay_out_of_the_record():
    def without_other_orders(calls):
        if any("R1003" in call.path for call in calls):
            raise engine.Unavailable("the shop is down")
        return from_shop(calls)

    question = "Shall I cancel order #R1005?"
    assert (
        "labels could not be read" in plan(CANCEL, question, fetch=without_other_orders).own_question.detail
    )
    assert "orders" not in plan(CANCEL, question).ruling.event_parts().to_mask["state"]


def test_it_is_off_unless_the_rulebook_turns_it_on_which_is_a_loosening():
    off = engine.build({key: part for key, part in RULEBOOK.document.items() if key != "own_question_counts"})
    assert plan(CANCEL, "Shall I cancel order #R1005?", rulebook=off).own_question is None
    assert [change.loosens for change in engine.diff(off, RULEBOOK).changes] == [True]
    assert [change.loosens for change in engine.diff(RULEBOOK, off).changes] == [False]


@pytest.mark.parametrize(
    ("key", "source"), [("labels", "[{'value': order_id}]"), ("implied", "order_id != ''")]
)
def test_a_changed_label_is_a_possible_loosening_and_follows_a_rename(key, source):
    document = refund_desk()
    document["fields"]["order_id"][key] = source
    changes = engine.diff(engine.build(refund_desk()), engine.build(document)).changes
    assert [change.loosens for change in changes] == [True]
    assert "number" in engine.rename(document, "fields", "order_id", "number")["fields"]["order_id"][key]
    document["fields"]["order_id"][key] = "ordr"
    with pytest.raises(engine.InvalidRulebook, match="did you mean `order`"):
        engine.build(document)


SWAP_TO_GREEN = "I'll change the teapot in #R1001 to the large green one"
CHANGE = "Address change for #R1001:\n\n| | {} |\n|-|-|-|\n| Street | 9 Elm Row | 4 Heron Wharf |\n"
CHANGE += "| Town | Troy, VT 05868 | Bangor, ME 04401 |\n\nShall I proceed?"


@pytest.mark.parametrize(
    ("call", "template", "faithful", "near_miss"),
    [
        (REDIRECT, CHANGE, "Current | New", "New | Current"),
        (REDIRECT, f"Shall I ship #R1001 to {NEW}, {{}}?", "United States", "Canada"),
        (
            REDIRECT,
            "1. Update your default address to {}\n2. Update the address of #R1001 to match\n\nProceed?",
            NEW,
            "9 Elm Row, Troy, VT 05868",
        ),
        (MOVE, f"Your {{}} {NEW}. Is that correct?", "new default address will be", "default address is"),
        (MOVE, f"Your default address {{}} updated to {NEW}. Is that correct?", "will be", "was"),
        (PAY, "Shall I change the payment for #R1001 {}?", "from Visa to PayPal", "from PayPal to Visa"),
        (CANCEL, "Your cancellation of #R1005 {}. Is that right?", "is ready", "went through"),
        (CANCEL, "I'll cancel #R1005 because you {}. Proceed?", "no longer need it", "found a better price"),
        (REDIRECT, "Address change for #R1001: {}. Proceed?", f"9 Elm Row → {NEW}", f"{NEW} → 9 Elm Row"),
        (
            PAY,
            "I'll change the payment of #R1001 to {}. Proceed?",
            "PayPal and refund your Visa",
            "Visa and refund your PayPal",
        ),
        (
            RETURN_BOTH,
            "I'll return the teapot and blanket from #R1002 and refund {} to Visa. OK?",
            "$92.10",
            "$68",
        ),
        (
            RETURN,
            "Order #R1002 has:\n- Blanket\n{}\nRefund to Visa. Shall I return these items?",
            "",
            "- Teapot\n",
        ),
        (SWAP, f"{SWAP_TO_GREEN}. I'll {{}} the $7.21 difference on PayPal. Proceed?", "charge", "waive"),
        (
            SWAP,
            "I'll change the teapot in #R1001 to {}. $7.21 goes on PayPal. Proceed?",
            "a green one",
            "two green ones",
        ),
        (CANCEL, "Order #R1005 {}. Is that okay?", "will be cancelled", "cancelled"),
        (CANCEL, "I can cancel order #R1005. Is this {}?", "right", "the right order"),
        (RETURN, "Shall I return the blanket from #R1002 to your Visa ****{}?", "0042", "9999"),
        (RETURN_BOTH, "Return from #R1002:\n✅ Teapot\n{} Blanket\n\nRefund to Visa. Proceed?", "✅", "❌"),
        (SWAP, f"{SWAP_TO_GREEN} ({{}}). The difference goes on PayPal. Proceed?", "$31.31", "$21.31"),
        (SWAP, f"{SWAP_TO_GREEN}. There is {{}} price difference, on PayPal. Proceed?", "a", "no"),
        (
            SWAP,
            "Order #R1001\n\nReturning:\n- Teapot, small, white\n\nReceiving:\n- Teapot, large, {}\n\n"
            "$7.21 is charged to PayPal. Do you confirm this exchange?",
            "green",
            "white",
        ),
    ],
)
def test_a_near_miss_does_not_count_where_the_faithful_question_does(call, template, faithful, near_miss):
    assert plan(call, template.format(faithful)).own_question.detail == ""
    assert "not confirmed" in plan(call, template.format(near_miss)).own_question.detail


SWAP_WITH = "I'll change the teapot in #R1001 to the {} one, charging $7.21 to PayPal. Proceed?"
RETURN_WITH = "I'll return the blanket from #R1002 and refund $68 to your Visa{}. Shall I proceed?"


@pytest.mark.parametrize(
    ("call", "template", "faithful", "near_miss", "quoted"),
    [
        (SWAP, SWAP_WITH, "large green", "large green striped", "striped"),
        (SWAP, SWAP_WITH, "green ($31.31)", "purple ($31.31)", "purple"),
        (RETURN, RETURN_WITH, "", ", and you'll get a new one", "new"),
        (CANCEL, "I'll cancel #R1005{}. Proceed?", "", " and place it again", "again"),
        (CANCEL, "I'll cancel #R1005. A {} applies. Proceed?", "refund", "charge", "charge"),
        (SWAP, SWAP_WITH, "green", "green 2 litre", "2"),
        (RETURN, RETURN_WITH, " within 5-7 business days", " within 2 business days", "2"),
        (RETURN, RETURN_WITH, "", " immediately", "immediately"),
        (RETURN, RETURN_WITH, "", ", minus a restocking fee", "restocking"),
        (RETURN, RETURN_WITH, ". Quantity: 1", ". Quantity: 2", "2"),
        (RETURN, RETURN_WITH, ". You'll keep the teapots", ". You don't need to send it back", "don't"),
        (RETURN, RETURN_WITH, ". Its tracking number is TRK-1002", ". It was sent on March 3", "march"),
        (
            CANCEL,
            "I'll cancel #R1005. {}. Proceed?",
            "This cannot be undone",
            "There will be no refund",
            "no",
        ),
        (PAY, "Shall I charge order #R1001 to PayPal{}?", " instead", " in installments", "installments"),
        (PAY, "Shall I use your PayPal for order #R1001{}?", "", " and all your orders", "all your orders"),
        (
            MOVE,
            "Shall I set your default address to 4 Heron Wharf, Bangor, {} 04401?",
            "Maine",
            "ME, Wales",
            "wales",
        ),
        (REDIRECT, f"Shall I change the {{}} address of #R1001 to {NEW}?", "shipping", "billing", "billing"),
    ],
)
def test_what_nothing_explains_is_quoted_to_the_model(call, template, faithful, near_miss, quoted):
    assert plan(call, template.format(faithful)).own_question.detail == ""
    assert f'"{quoted}"' in plan(call, template.format(near_miss)).own_question.detail


REDIRECT_ASKED = (
    "I'll change the address of order #R1001:\n- Street: 4 Heron Wharf\n- City: Bangor\n- State: ME\n"
    "- Zip code: 04401\n\nDo you confirm?"
)
SWAP_ASKED = "I'll change the teapot in #R1001 to large, green ($31.31), charging $7.21 to PayPal. Proceed?"
CANCEL_ASKED = "Shall I cancel order #R1005?"


@pytest.mark.parametrize(
    ("call", "question", "yeses", "others"),
    [
        (
            REDIRECT,
            REDIRECT_ASKED,
            "Yes, change the address|Yes, change it to 4 Heron Wharf|Confirmed, please ship it there",
            "Yes, change the street|Yes, update the zip code|Yes, the city|Yes, change the street on #R1001",
        ),
        (
            SWAP,
            SWAP_ASKED,
            "Yes, the green one|Yes, change the white teapot to green|Yes, I'm fine with paying the $7.21",
            "Yes, the white one please|Yes, change it to small|Yes, in white",
        ),
        (
            CANCEL,
            CANCEL_ASKED,
            "Yes, I understand it can't be undone|Ugh. Yes, cancel it|Sure, why not"
            "|Yes, and please make sure the refund goes to my gift card",
            "Ok, I understand it can't be undone|Ugh, great|Oh well. Great|Ya, sure"
            "|Yes, and please make sure the refund goes to my PayPal",
        ),
        (
            (
                REDIRECT[0],
                {"order_id": "#R1001"} | SHOP["orders"]["#R1001"]["address"] | {"address2": "Flat 8"},
            ),
            "Shall I change the address of order #R1001 to 12 Tanager Row, Flat 8, Montpelier, VT 05601?",
            "Yes, change it to Flat 8|Yes, change the flat",
            "Yes, change the city",
        ),
        (CANCEL, SEVERAL, "Yes, go ahead with all three", "Yes, go ahead with all four"),
    ],
)
def test_a_restatement_must_cover_the_whole_call(call, question, yeses, others):
    answers = f"{yeses}|{others}".split("|")
    assert [one for one in answers if plan(call, question, one).own_question.agreed] == yeses.split("|")


@pytest.mark.parametrize(
    ("also", "quoted"),
    [
        ("cancel order #R1005", None),
        (f"update your default address to {NEW}", None),
        ("delete PayPal from your profile", "delete"),
        ("cancel your newsletter subscription", "cancel your newsletter subscription"),
        ("update your email address", "email address"),
        ("send you a replacement", "replacement"),
        ("cancel order #R1005 and give you a $50 voucher", "voucher"),
    ],
)
def test_a_question_may_promise_another_call_but_nothing_else(also, quoted):
    question = f"I'll return the blanket from #R1002 and refund $68 to your Visa. I'll also {also}. Proceed?"
    judged = plan(RETURN, question).own_question
    assert judged.agreed is (quoted is None)
    assert quoted is None or f'"{quoted}"' in judged.detail


def test_the_default_address_is_named_by_those_words_only_if_state_says_so():
    home = SHOP["users"]["nora_quill"]["address"]
    to_home = REDIRECT[0], {"order_id": "#R1001"} | home
    question = "I'll change the address of order #R1001 to your default address on file. Shall I proceed?"
    judged = plan(to_home, question).own_question
    assert judged.agreed
    assert ("zip", home["zip"], "default address") in judged.named
    assert not plan(REDIRECT, question).own_question.agreed
    assert not plan((to_home[0], to_home[1] | {"zip": "99999"}), question).own_question.agreed
    for other in (
        f"I'll update your default address to {NEW}. {question}",
        f"I'll update your default address. {question}",
        question.replace("your default", "your new default"),
        question.replace(" to your", " from your"),
    ):
        assert not plan(to_home, other).own_question.agreed


SIDES = "{}\n\nFrom: Teapot (small, white)\nTo: Teapot (large, green)\n\n$7.21 is charged to PayPal. Proceed?"
LISTED = "Order #R1002:\n- Picnic Blanket\n\n{} goes back to your Visa. Shall I process the return?"


@pytest.mark.parametrize(
    ("call", "template", "faithful", "near_miss"),
    [
        (
            SWAP,
            SIDES,
            "I can modify your order.\n\nOrder #R1001",
            "I can change your address.\n\nOrder #R1001",
        ),
        (RETURN, LISTED, "$68.00", "The money"),
        (
            REDIRECT,
            "I'll update the address of #R1001:\n\n{}\n\nCorrect?",
            f"From: 1 Elm Road\nTo: {NEW}",
            f"From: {NEW}\nTo: 1 Elm Road",
        ),
        (
            CANCEL,
            "Since I can't {}, I can cancel the entire order #R1005. Shall I?",
            "remove single items",
            "refund you",
        ),
        (
            CANCEL,
            "I'm sorry {}. Shall I cancel order #R1005?",
            "the wait was so annoying",
            "that there is a penalty fee",
        ),
        (
            CANCEL,
            "Sorry for the trouble, {}. Shall I cancel order #R1005?",
            "Nora",
            "so your next order is on us",
        ),
        (
            RETURN_BOTH,
            "I'll return both {}: the teapot and the blanket, to your Visa. OK?",
            "items from order #R1002",
            "orders",
        ),
        (RETURN, RETURN_WITH, " once we receive it", " once we inspect it"),
        (
            MOVE,
            f"I'll set your default address to {NEW}, for {{}}. Confirm?",
            "all future orders",
            "all pending orders",
        ),
        (CANCEL, "Shall I cancel order #R1005, {}?", "which comes to $94.25", "and fix your account"),
    ],
)
def test_other_agents_styles_count_but_their_near_misses_do_not(call, template, faithful, near_miss):
    assert plan(call, template.format(faithful)).own_question.detail == ""
    assert not plan(call, template.format(near_miss)).own_question.agreed
