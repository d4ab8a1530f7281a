"""Small rulebooks, and short ways to ask them."""

import pytest

from rules_app import engine

DESK = """
timezone: Europe/London
intents:
  refund: {aliases: [refund_order]}
  track: {}
  chitchat: {}
lookups:
  order: {connection: shop, get: "/orders/{order_id}"}
fields:
  order_id: {type: string, from: user, pattern: "A[0-9]{4}", ask: "Which order?"}
  note: {type: string, from: user, optional: true}
  customer_id: {type: string, from: context, subject: true}
  order_exists: {type: boolean, from: state, expr: order != null}
  own_order: {type: boolean, from: state, expr: order.customer_id == customer_id}
  status: {type: enum, values: [paid, shipped], from: state, expr: order.status}
  total: {type: number, from: state, expr: order.total}
levels:
  none: {effect: false}
  irreversible: {effect: true, requires: [confirmation]}
actions:
  ACT_TRACK: {level: none, params: [order_id]}
  ACT_REFUND:
    level: irreversible
    params: [order_id, total, note]
    exclusive: [order_id]
    prechecks: [{expr: "!order.refunded", message: "Order {order_id} is already refunded."}]
    run: {connection: shop, post: "/orders/{order_id}/refunds"}
    say: {confirm: "Refund {total} for {order_id}?"}
rules:
  - {id: R1, when: {intent: [refund, track], order_exists: false}, action: ACT_SEND_MESSAGE,
     params: {content: "There is no order {order_id}."}}
  - {id: R2, when: {intent: [refund, track], own_order: false}, action: ACT_REFUSE}
  - {id: R3, when: {intent: track, own_order: true}, action: ACT_TRACK, fallback: ASK_ORDER_ID}
  - {id: R4, when: {intent: refund, status: paid, total: {gt: 500}}, action: ACT_REFUND, approval: true}
  - {id: R5, when: {intent: refund, status: paid}, action: ACT_REFUND}
fallback: {content: I can track or refund an order.}
invariants:
  - {name: Owner only, when: {own_order: false}, never: [ACT_REFUND]}
  - {name: Large, when: {status: paid, total: {gt: 500}}, action: ACT_REFUND, requires: [approval]}
scenarios:
  - name: Small refund
    given:
      intent: refund
      entities: {order_id: A1001}
      context: {customer_id: c1}
      state: {order: {customer_id: c1, status: paid, total: 20, refunded: false}}
    expect: {rule: R5, outcome: hold, action: ACT_REFUND, params: {order_id: A1001}}
  - name: No order named
    given: {intent: track, context: {customer_id: c1}}
    expect: {action: ASK_ORDER_ID, missing: [order_id]}
  - name: Shipped
    given: {facts: {intent: refund, order_exists: true, own_order: true, status: shipped}}
    expect: {rule: null, reason: no_match}
"""


def book(text):
    return engine.build(engine.read_document(text.encode(), "book.yaml"))


def problems(document):
    with pytest.raises(engine.InvalidRulebook) as refusal:
        book(document) if isinstance(document, str) else engine.build(document)
    return [str(problem) for problem in refusal.value.problems]


def evaluate(rulebook, world=None, **line):
    return rulebook.evaluate(rulebook.situation(line), world or engine.World())


def refund(**order):
    """A line that asks the desk to refund a small order of the customer's own."""
    return {
        "intent": "refund",
        "entities": {"order_id": "A1001"},
        "context": {"customer_id": "c1"},
        "state": {"order": {"customer_id": "c1", "status": "paid", "total": 20, "refunded": False} | order},
    }


def gist(decision):
    return decision.rule, decision.outcome, decision.action, decision.reason, decision.missing


def spec(kind, **keys):
    return engine.TypeSpec(type=kind, **keys)
