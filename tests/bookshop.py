"""A bookshop whose state only its own tools can read."""

from copy import deepcopy
from pathlib import Path

from rules_app import engine

_RULEBOOK = engine.load(Path(__file__).with_suffix(".yaml")).document


def bookshop():
    return deepcopy(_RULEBOOK)


def with_a_sequence():
    """Its refund is followed by a restocking, which is done only if the order then reads as refunded."""
    document = bookshop()
    check = {"expr": 'order.status == "refunded"'}
    document["actions"] |= {
        "ACT_RESTOCK": {"level": "money", "tool": "restock", "params": ["order_id"], "prechecks": [check]},
        "ACT_BOTH": {"level": "money", "steps": ["ACT_REFUND", "ACT_RESTOCK"]},
    }
    document["rules"][1]["action"] = "ACT_BOTH"
    return document


class Tools:
    def __init__(self):
        self.orders = {
            1001: {"customer_id": "c1", "status": "delivered", "total": 24},
            1003: {"customer_id": "c1", "status": "delivered", "total": 340},
        }
        self.ran = []

    def get_order(self, order_id):
        self.ran.append("get_order")
        return self.orders.get(order_id)

    def get_customer(self, customer_id):
        self.ran.append("get_customer")
        return {"refunds": 0}

    def refund_order(self, order_id):
        self.ran.append("refund_order")
        self.orders[order_id]["status"] = "refunded"
        return {"refunded": order_id}

    def restock(self, order_id):
        self.ran.append("restock")
        return {"restocked": order_id}

    def results_for(self, answer):
        return {
            one["id"]: {"result": getattr(self, one["tool"])(**one["arguments"])} for one in answer["lookups"]
        }
