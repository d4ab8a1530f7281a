"""Seeded retail writes, most of them nearly right, on state that is pushed to the policy's edges."""

from copy import deepcopy
from random import Random

from tests.examples.retail_data import with_state
from tests.examples.retail_oracle import cents, difference_in_cents

ADDRESS = {"address1": "4 Heron Wharf", "city": "Bangor", "state": "ME", "country": "USA", "zip": "04401"}
WRITES = {
    "cancel_pending_order": ("order_id", "reason"),
    "modify_pending_order_address": ("order_id", "address2", *ADDRESS),
    "modify_pending_order_payment": ("order_id", "payment_method_id"),
    "modify_pending_order_items": ("order_id", "item_ids", "new_item_ids", "payment_method_id"),
    "return_delivered_order_items": ("order_id", "item_ids", "payment_method_id"),
    "exchange_delivered_order_items": ("order_id", "item_ids", "new_item_ids", "payment_method_id"),
    "modify_user_address": ("user_id", "address2", *ADDRESS),
}
_STATUSES = ("pending (item modified)", "return requested", "exchange requested", "Pending", "lost", "")
_REASONS = ("no longer needed", "ordered by mistake") * 2 + ("No longer needed", "too slow", "")


def generate(db, count, seed):
    random = Random(seed)
    orders = list(db["orders"].values())
    by_status = {name: [o for o in orders if o["status"] == name] for name in ("pending", "delivered")}
    for _ in range(count):
        intent = random.choice(list(WRITES))
        fitting = by_status["delivered" if "delivered" in intent else "pending"]
        order = random.choice(_usually(random, fitting, orders))
        arguments = _arguments(random, db, order)
        call = {
            "intent": intent,
            "entities": {name: arguments[name] for name in WRITES[intent]},
            "context": {"customer_id": _usually(random, order["user_id"], _stranger(random, db))},
        }
        line = deepcopy(with_state(call, db))
        if line["state"]["order"] and line["state"]["user"]:
            _change_order(random, line["state"])
            _change_balances(random, line)
        elif not line["state"]["order"]:
            line["state"]["products"] = random.choice([{}, None])
        yield line


def _usually(random, usual, odd):
    return odd if random.random() < 0.08 else usual


def _stranger(random, db):
    return random.choice([None, "nobody", random.choice(list(db["users"]))])


def _arguments(random, db, order):
    items = random.sample(order["items"], random.randint(1, min(3, len(order["items"]))))
    other = random.choice(list(db["orders"].values()))["items"][0]
    items = _usually(random, items, random.choice([[], [*items, items[0]], [*items, other], items * 60]))
    new_ids = [_replacement(random, db, item, other) for item in items]
    methods = list(db["users"][order["user_id"]]["payment_methods"])
    return ADDRESS | {
        "order_id": _usually(random, order["order_id"], random.choice(["#X1", order["order_id"][1:]])),
        "user_id": _usually(random, order["user_id"], _stranger(random, db) or "nobody"),
        "reason": random.choice(_REASONS),
        "address2": random.choice(["", "Flat 2"]),
        "item_ids": [item["item_id"] for item in items],
        "new_item_ids": _usually(random, new_ids, random.choice([[], new_ids[1:], new_ids * 2])),
        "payment_method_id": _usually(random, random.choice(methods), "gift_card_of_nobody"),
    }


def _replacement(random, db, item, other):
    variants = db["products"][item["product_id"]]["variants"]
    good = [key for key, variant in variants.items() if variant["available"] and key != item["item_id"]]
    bad = [item["item_id"], other["item_id"], "no-such-item", random.choice(list(variants))]
    return random.choice(_usually(random, good, bad) or bad)


def _change_order(random, state):
    order = state["order"]
    order["status"] = _usually(random, order["status"], random.choice(_STATUSES))
    if random.random() < 0.2:
        order["items"] *= 2
    if random.random() < 0.1:
        first, method = order["payment_history"][0], random.choice(list(state["user"]["payment_methods"]))
        order["payment_history"] += [
            first | {"payment_method_id": method},
            first | {"transaction_type": "refund"},
        ]
    variants = [variant for product in state["products"].values() for variant in product["variants"].values()]
    share = random.choice([0, 0, 0.5, 1])
    for record in (*order["items"], *variants, *order["payment_history"]):
        key = "price" if "price" in record else "amount"
        if random.random() < share:
            record[key] = int(record[key])


def _change_balances(random, line):
    state = line["state"]
    swapping = "new_item_ids" in line["entities"]
    due = difference_in_cents(line) if swapping else cents(state["order"]["payment_history"][0]["amount"])
    for method in state["user"]["payment_methods"].values():
        if "balance" in method:
            balance = max(0, random.choice([due - 1, due, due, due + 1, 0, cents(method["balance"])]))
            method["balance"] = balance / 100 if balance % 100 else balance // 100
