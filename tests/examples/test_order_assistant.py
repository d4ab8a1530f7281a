import re

import pytest

from rules_app.examples import ORDER_ASSISTANT
from tests.examples.shop_client import load, open_desk

CHINESE = re.compile(r"[\u4e00-\u9fff]")
NEW_ADDRESS = "杭州市青石巷 5 号"


@pytest.fixture
def desk():
    with open_desk(ORDER_ASSISTANT) as desk:
        yield desk


def is_only_in(language, text):
    words = re.sub(r'".*?"', "", text)  # An address may be in either.
    found = {"zh": CHINESE.search(words), "en": re.search(r"[a-z]{2}", words)}
    return [one for one in found if found[one]] == [language] and "—" not in text


def test_every_intent_has_a_dozen_examples_in_each_language():
    for intent in load(ORDER_ASSISTANT.rulebook).catalog.intents.values():
        chinese = {text for text in intent.examples if CHINESE.search(text)}
        assert min(len(chinese), len(set(intent.examples) - chinese)) >= 12


@pytest.mark.parametrize("intent", load(ORDER_ASSISTANT.rulebook).catalog.intents)
@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_request_about_every_order_is_answered_in_the_customers_language(desk, intent, language):
    desk.language = language
    for order_id in (*desk.shop.data["orders"], "SO9999", None):
        evaluation = desk.decide("lin", intent, order_id=order_id, new_address=NEW_ADDRESS)
        texts = [evaluation.reply] if evaluation.reply else []
        if evaluation.decision.outcome in ("execute", "hold"):
            texts.append(desk.run(evaluation))
        assert texts
        assert all(is_only_in(language, text) for text in texts), texts


def test_a_recent_delivery_is_returned_once(desk):
    desk.run(desk.decide("lin", "return_request", order_id="SO1004"))
    assert desk.shop.data["orders"]["SO1004"]["status"] == "returning"
    assert desk.decide("lin", "return_request", order_id="SO1004").decision.outcome == "reply"
    assert desk.client.post("/orders/SO1004/return").status_code == 409


def test_an_old_delivery_is_past_the_window(desk):
    assert desk.decide("lin", "return_request", order_id="SO1005").decision.reason == "precheck_failed"


def test_an_address_changes_only_before_shipping(desk):
    desk.run(desk.decide("lin", "address_change", order_id="SO1002", new_address=NEW_ADDRESS))
    assert desk.shop.data["orders"]["SO1002"]["address"] == NEW_ADDRESS
    shipped = desk.decide("lin", "address_change", order_id="SO1003", new_address=NEW_ADDRESS)
    assert shipped.decision.reason == "precheck_failed"
    assert desk.client.post("/orders/SO1003/address", json={"new_address": NEW_ADDRESS}).status_code == 409
