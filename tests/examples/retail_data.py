"""τ-bench's retail data, read in place, and the lookups that a call makes on such data."""

import json
from functools import cache
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "retail"

RULE_FOR = {
    "not_signed_in": "R03",
    "unknown_user": "R04",
    "other_profile": "R05",
    "no_such_order": "R06",
    "other_order": "R07",
    "not_pending": "R08",
    "not_delivered": "R09",
    "no_items": "R10",
    "item_not_in_order": "R11",
    "unpaired_items": "R12",
    "same_item": "R13",
    "other_product": "R14",
    "unavailable_item": "R15",
    "unknown_payment_method": "R16",
    "refund_destination": "R17",
    "payment_changed": "R18",
    "same_payment_method": "R19",
    "short_of_total": "R20",
    "short_of_difference": "R21",
    "cancel_reason": "R23",
}


@cache
def _text(name):
    if not (FOLDER / name).exists():
        pytest.skip(f"τ-bench's retail data is absent: put {name} in ../shared/data/retail")
    return (FOLDER / name).read_text(encoding="utf-8")


def read_db():
    return json.loads(_text("db.json"))


def read_cases():
    return [json.loads(line) for line in _text("cases.jsonl").splitlines()]


def with_state(call, db):
    order = db["orders"].get(call["entities"].get("order_id"))
    items = order["items"] if order else []
    state = {
        "order": order,
        "user": db["users"].get(call["context"].get("customer_id")),
        "products": {item["product_id"]: db["products"][item["product_id"]] for item in items},
    }
    return call | {"state": state}
