"""The refund desk, with a sequence that stops a parcel and then refunds it."""

from tests.agents import refund_desk


def recall_desk(**changes):
    document = refund_desk()
    document["intents"]["recall"] = {"examples": ["stop my parcel and give me my money back"]}
    document["actions"]["ACT_STOP"] = {
        "name": "Stop the parcel",
        "level": "reversible",
        "params": ["order_id"],
        "prechecks": [{"expr": "order.status == 'shipped'", "message": "It is not on its way."}],
        "tool": "stop_parcel",
        "run": {"connection": "shop", "post": "/stops"},
        "say": {"done": "The parcel is stopped."},
    }
    document["actions"]["ACT_REFUND"]["prechecks"].append(
        {"expr": "order.status != 'shipped'", "message": "The parcel is still on its way."}
    )
    steps = {"name": "Recall an order", "level": "none", "steps": ["ACT_STOP", "ACT_REFUND"]}
    document["actions"]["ACT_RECALL"] = steps | changes
    when = {"intent": "recall", "own_order": True, "status": "shipped", "total": {"lte": 500}}
    document["rules"].append({"id": "R6", "when": when, "action": "ACT_RECALL"})
    return document
