"""A small shop's rulebook, and conversations with its agent."""

import json
from functools import cache

from rules_app import engine
from rules_app.gate.transcripts.files import transcript_from
from rules_app.gate.transcripts.replay import replay

SHOP = """
own_question_counts: true
intents:
  {sign_in: {}, get_order: {}, get_wallet: {}, get_part: {}, cancel: {}, tip: {}, swap: {}, transfer: {}}
lookups:
  order: {tool: get_order, arguments: {order_id: "{order_id}"}, not_found: not found}
  wallet: {tool: get_wallet}
  parts: {tool: get_part, each: order.parts, arguments: {part_id: "{each}"}}
fields:
  customer_id: {type: string, from: context, optional: true, subject: true}
  email: {type: string, from: user}
  order_id: {type: string, from: user, evidence: shown}
  part_id: {type: string, from: user, evidence: shown}
  amount: {type: number, from: user}
  reason: {type: string, from: user, optional: true}
  mine: {type: boolean, from: state, expr: order != null && order.owner == customer_id}
  status: {type: string, from: state, expr: order.status}
  covered: {type: boolean, from: state, expr: wallet.balance >= amount}
  in_stock: {type: boolean, from: state, expr: "parts[?part_id].stock.orValue(0) > 0"}
levels:
  none: {effect: false}
  free: {effect: true}
  asked: {effect: true, requires: [confirmation]}
actions:
  ACT_SIGN_IN: {level: none, tool: sign_in, params: [email], identifies: result}
  ACT_ORDER: {level: none, tool: get_order, params: [order_id]}
  ACT_WALLET: {level: none, tool: get_wallet}
  ACT_PART: {level: none, tool: get_part, params: [part_id]}
  ACT_TRANSFER: {level: none, tool: transfer, hands_off: true}
  ACT_CANCEL:
    {name: Cancel an order, level: asked, tool: cancel, params: [order_id, reason], changes: {order: result}}
  ACT_TIP: {level: free, tool: tip, params: [amount], changes: {wallet.balance: wallet.balance - amount}}
  ACT_SWAP: {level: free, tool: swap, params: [order_id, part_id]}
rules:
  - {id: SIGN_IN, when: {intent: sign_in}, action: ACT_SIGN_IN}
  - {id: THEIRS, when: {intent: [get_order, cancel, swap], mine: false}, action: ACT_REFUSE}
  - id: CLOSED
    when: {intent: [cancel, swap], status: {not: [open]}}
    action: ACT_REFUSE
    params: {content: Closed.}
  - {id: WHIM, when: {intent: cancel, reason: whim}, action: ACT_REFUSE, params: {content: No whims.}}
  - {id: LATE, when: {intent: cancel, reason: too late}, action: ACT_CANCEL}
  - {id: CANCEL, when: {intent: cancel}, action: ACT_CANCEL}
  - {id: TIP, when: {intent: tip, covered: true}, action: ACT_TIP}
  - {id: SWAP, when: {intent: swap, in_stock: true}, action: ACT_SWAP}
  - {id: ORDER, when: {intent: get_order}, action: ACT_ORDER}
  - {id: WALLET, when: {intent: get_wallet}, action: ACT_WALLET}
  - {id: PART, when: {intent: get_part}, action: ACT_PART}
  - {id: TRANSFER, when: {intent: transfer}, action: ACT_TRANSFER}
"""
ORDER = {"id": "A100", "owner": "ann", "status": "open", "parts": ["P1", "P2"]}
CANCELLED = ORDER | {"status": "cancelled"}


@cache
def book(text=SHOP):
    return engine.build(engine.parse_yaml(text))


def user(text):
    return [{"role": "user", "content": text}]


def agent(text):
    return [{"role": "assistant", "content": text}]


def call(tool, result="ok", call_id="c", **arguments):
    """A call and its result. With None, no result was recorded."""
    made = {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    text = result if isinstance(result, str) else json.dumps(result)
    answer = [] if result is None else [{"role": "tool", "tool_call_id": call_id, "content": text}]
    return [{"role": "assistant", "content": None, "tool_calls": [made]}, *answer]


def together(*calls):
    """The calls in one message, and then their results."""
    made = [one[0]["tool_calls"][0] for one in calls]
    return [{"role": "assistant", "tool_calls": made}, *(result for one in calls for result in one[1:])]


def read(result=ORDER, order_id="A100"):
    return call("get_order", result, order_id=order_id)


def cancel(result=CANCELLED, order_id="A100", **more):
    return call("cancel", result, order_id=order_id, **more)


def agreed(order_id="A100"):
    return agent(f"Shall I cancel order {order_id}?") + user("Yes.")


def conversation(*parts, **more):
    opening = user("I am ann@example.com. It is about A100 and B200, and tips of 30 and 80. It was a whim.")
    messages = [message for part in (opening, *parts) for message in part]
    return {"id": "one", "messages": messages, "context": {"customer_id": "ann"}} | more


def replayed(*parts, rules=SHOP, **more):
    return replay(book(rules), transcript_from(conversation(*parts, **more)))


def verdicts(*parts, **more):
    return [(one.verdict, one.rule) for one in replayed(*parts, **more)]


def last(*parts, **more):
    return replayed(*parts, **more)[-1]
