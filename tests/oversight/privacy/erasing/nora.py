"""The customer whom these tests erase, and her refund."""

from tests.agents import (
    events,
)

NORA, EMAIL = "cust-90417", "nora.quist@example.com"


def her_refund(gate, **more):
    entities = {"order_id": "A7001", "note": EMAIL}
    return gate.decide("refund", entities, customer=NORA, conversation="hers", **more)


def refunded(gate):
    held = her_refund(gate, once="decide")
    gate.confirm(held, once="confirm")
    gate.report(held, result={"to": EMAIL})
    return held


def contents(answer):
    return [event.content for event in events(answer["request_id"])]


def is_erased(answer):
    return all(event.erased_by for event in events(answer["request_id"]))
