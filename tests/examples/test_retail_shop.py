from copy import deepcopy

import pytest

from rules_app import engine
from rules_app.examples import RETAIL
from tests.examples.retail_calls import ADDRESS, generate
from tests.examples.retail_oracle import objection
from tests.examples.shop_client import open_desk

NORA = "nora_quill"
SWAP = {
    "item_ids": ["teapot-s-white"],
    "new_item_ids": ["teapot-l-white"],
    "payment_method_id": "gift_card_nora",
}


@pytest.fixture
def desk():
    with open_desk(RETAIL) as desk:
        yield desk


def balance(desk):
    return desk.shop.data["users"][NORA]["payment_methods"]["gift_card_nora"]["balance"]


def test_a_reason_added_to_one_cell_is_accepted_by_the_scenarios_and_the_shop(desk):
    call = {"order_id": "#R1001", "reason": "found a better price"}
    assert desk.decide(NORA, "cancel_pending_order", **call).decision.reason == "refused"
    document = deepcopy(desk.rulebook.document)
    next(rule for rule in document["rules"] if rule["id"] == "R22")["when"]["reason"].append(call["reason"])
    desk.rulebook = engine.build(document)
    assert all(result.passed for result in desk.rulebook.run_scenarios())
    desk.run(desk.decide(NORA, "cancel_pending_order", **call))
    assert desk.shop.data["orders"]["#R1001"]["cancel_reason"] == call["reason"]


@pytest.mark.parametrize(
    ("customer", "intent", "entities", "said"),
    [
        (None, "find_user_id_by_email", {"email": "Nora.Quill@example.org"}, NORA),
        (
            None,
            "find_user_id_by_name_zip",
            {"first_name": "nora", "last_name": "Quill", "zip": "05601"},
            NORA,
        ),
        (NORA, "get_user_details", {"user_id": NORA}, "#R1005"),
        (NORA, "get_order_details", {"order_id": "#R1003"}, "processed"),
        (NORA, "list_all_product_types", {}, "Storm Lantern"),
        (NORA, "get_product_details", {"product_id": "teapot"}, "teapot-l-green"),
    ],
)
def test_a_read_runs_at_once_and_changes_nothing(desk, customer, intent, entities, said):
    evaluation = desk.decide(customer, intent, **entities)
    assert evaluation.decision.outcome == "execute"
    assert said in desk.run(evaluation)
    assert desk.shop.effects == []


def test_a_stranger_reaches_nothing_of_the_shop_but_the_search_for_themselves(desk):
    intents = desk.rulebook.catalog.intents
    unrefused = {intent for intent in intents if desk.decide(None, intent).decision.reason != "refused"}
    assert unrefused == {"find_user_id_by_email", "find_user_id_by_name_zip", "calculate", "think"}


def test_the_order_is_asked_for_before_the_reason(desk):
    assert desk.decide(NORA, "cancel_pending_order").reply == "Which order is this about?"


def test_a_cancellation_refunds_a_gift_card_at_once(desk):
    evaluation = desk.decide(NORA, "cancel_pending_order", order_id="#R1005", reason="no longer needed")
    assert "$94.25 goes back to gift_card_nora at once" in evaluation.reply
    desk.run(evaluation)
    assert balance(desk) == 101.45


def test_a_change_of_items_spends_the_gift_card_and_closes_the_order(desk):
    evaluation = desk.decide(NORA, "modify_pending_order_items", order_id="#R1001", **SWAP)
    assert "$7.20 is charged to gift_card_nora" in evaluation.reply
    assert "only once" in evaluation.reply
    desk.run(evaluation)
    assert balance(desk) == 0
    again = desk.decide(NORA, "modify_pending_order_address", order_id="#R1001", **ADDRESS)
    assert again.decision.reason == "refused"
    assert "pending (item modified)" in again.reply


def test_a_cheaper_replacement_is_paid_back(desk):
    swap = SWAP | {"item_ids": ["lantern-brass"], "new_item_ids": ["lantern-black"]}
    evaluation = desk.decide(NORA, "modify_pending_order_items", order_id="#R1005", **swap)
    assert "$7.50 goes back to gift_card_nora" in evaluation.reply
    desk.run(evaluation)
    assert balance(desk) == 14.70


def test_after_a_change_of_payment_a_cancellation_refunds_only_the_new_method(desk):
    desk.run(
        desk.decide(NORA, "modify_pending_order_payment", order_id="#R1005", payment_method_id="paypal_nora")
    )
    evaluation = desk.decide(NORA, "cancel_pending_order", order_id="#R1005", reason="no longer needed")
    assert "$94.25 goes back to paypal_nora in 5 to 7 business days" in evaluation.reply
    desk.run(evaluation)
    assert balance(desk) == 101.45


def test_an_exchange_rules_out_a_return(desk):
    desk.run(desk.decide(NORA, "exchange_delivered_order_items", order_id="#R1002", **SWAP))
    call = {"order_id": "#R1002", "item_ids": ["blanket-wool"], "payment_method_id": "gift_card_nora"}
    assert "exchange requested" in desk.decide(NORA, "return_delivered_order_items", **call).reply


def test_the_shop_applies_every_write_that_the_policy_allows(desk):
    lines = [line for line in generate(RETAIL.make_shop().data, 400, seed=3) if objection(line) is None]
    for line in lines:
        customer, state = line["context"]["customer_id"], line["state"]
        desk.shop.data = {
            "orders": {line["entities"].get("order_id"): state["order"]},
            "users": {customer: state["user"]},
            "products": state["products"],
        }
        desk.run(desk.decide(customer, line["intent"], **line["entities"]))
    assert len(desk.shop.effects) == len(lines)
    assert len({effect.name for effect in desk.shop.effects}) == 7


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("%23R1002/cancel", {"reason": "no longer needed"}, 409),
        ("%23R1001/cancel", {}, 400),
        ("%23R9999/cancel", {"reason": "no longer needed"}, 404),
        ("%23R1001/address", {"city": "Bangor"}, 400),
        ("%23R1001/payment", {"payment_method_id": "gift_card_nora"}, 409),
        ("%23R1001/payment", {"payment_method_id": "credit_card_nora"}, 409),
        ("%23R1001/payment", {"payment_method_id": "credit_card_theo"}, 404),
        ("%23R1001/items", SWAP | {"new_item_ids": ["teapot-l-green"]}, 409),
        ("%23R1001/items", SWAP | {"new_item_ids": ["teapot-s-green"]}, 409),
        ("%23R1002/exchange", SWAP | {"item_ids": ["teapot-s-white"] * 2}, 400),
        ("%23R1002/return", SWAP | {"item_ids": ["teapot-s-white"] * 3}, 409),
    ],
)
def test_an_impossible_write_is_refused_and_changes_nothing(desk, path, body, status):
    assert desk.client.post(f"/orders/{path}", json=body).status_code == status
    assert desk.shop.data == RETAIL.make_shop().data
    assert desk.shop.effects == []
