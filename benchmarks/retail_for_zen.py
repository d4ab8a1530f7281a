"""The retail example's table, written for zen-engine with its own expressions.

Each condition is in its row, so zen works out only what the rows for an intent need, as Interlock does.
"""

import json
import re
from typing import Any

from matching import graph_of

from rules_app import engine

_METHOD = "state.user.payment_methods[entities.payment_method_id]"
_ORIGINAL = "state.order.payment_history[0].payment_method_id"
_PLACES = "[0..len(entities.item_ids) - 1]"
_NAMED = "filter(state.order.items as item, item.item_id == entities.item_ids[n])[0]"
_VARIANT = f"state.products[{_NAMED}.product_id].variants[entities.new_item_ids[n]]"
_TOTAL = "sum(map(state.order.payment_history, #.transaction_type == 'refund' ? -#.amount : #.amount))"
_DIFFERENCE = f"sum(map({_PLACES} as n, {_VARIANT}.price - {_NAMED}.price))"
_SAME = "entities.new_item_ids[n] == entities.item_ids[n]"
_FAULT = f"{_SAME} ? 'same' : {_VARIANT} == null ? 'other' : {_VARIANT}.available ? '' : 'sold out'"
_FIRST_FAULT = f"filter(map({_PLACES} as n, {_FAULT}), # != '')[0]"

# What each rule tests besides the intent.
CONDITIONS = {
    "R03": "(context.customer_id ?? '') == ''",
    "R04": "state.user == null",
    "R05": "entities.user_id != context.customer_id",
    "R06": "state.order == null",
    "R07": "state.order.user_id != context.customer_id",
    "R08": "state.order.status != 'pending'",
    "R09": "state.order.status != 'delivered'",
    "R10": "len(entities.item_ids) == 0",
    "R11": "some(entities.item_ids as id, "
    "count(entities.item_ids, # == id) > count(state.order.items, #.item_id == id))",
    "R12": "len(entities.new_item_ids) != len(entities.item_ids)",
    "R13": f"some({_PLACES} as n, {_SAME}) and {_FIRST_FAULT} == 'same'",
    "R14": f"some({_PLACES} as n, {_VARIANT} == null) and {_FIRST_FAULT} == 'other'",
    "R15": f"some({_PLACES} as n, not {_VARIANT}.available)",
    "R16": f"{_METHOD} == null",
    "R17": f"entities.payment_method_id != {_ORIGINAL} and {_METHOD}.source != 'gift_card'",
    "R18": "count(state.order.payment_history, #.transaction_type == 'payment') > 1",
    "R19": f"entities.payment_method_id == {_ORIGINAL}",
    "R20": f"{_METHOD}.source == 'gift_card' and {_METHOD}.balance < round({_TOTAL}, 2)",
    "R21": f"{_METHOD}.source == 'gift_card' and {_METHOD}.balance < round({_DIFFERENCE}, 2)",
    "R22": "entities.reason in ['no longer needed', 'ordered by mistake']",
}


def graph(rulebook: engine.Rulebook) -> dict[str, Any]:
    """The rows' intents, actions and parameters are copied from the rulebook."""
    table = {
        "hitPolicy": "first",
        "inputs": [{"id": "intent", "name": "intent", "field": "intent"}, {"id": "when", "name": "when"}],
        "outputs": [{"id": name, "name": name, "field": name} for name in ("rule", "action", "params")],
        "rules": [_row(rule) for rule in rulebook.rules],
    }
    return graph_of(table)


def _row(rule: engine.Rule) -> dict[str, str]:
    action, content = rule.instruction.action, rule.instruction.content
    params = [f"{name}: {_path(name)}" for name in action.spec.params]
    if content:
        params = [
            "content: `" + re.sub(r"\{(\w+)\}", lambda name: f"${{{_path(name[1])}}}", content.source) + "`"
        ]
    return {
        "_id": rule.id,
        "intent": ", ".join(map(json.dumps, rule.cells["intent"].terms)) if "intent" in rule.cells else "",
        "when": CONDITIONS.get(rule.id, ""),
        "rule": json.dumps(rule.id),
        "action": json.dumps(action.name),
        "params": "{" + ", ".join(params) + "}",
    }


def _path(field: str) -> str:
    return "state.order.status" if field == "order_status" else f"entities.{field}"
