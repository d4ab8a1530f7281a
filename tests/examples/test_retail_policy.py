import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from rules_app.examples import RETAIL
from tests.examples.retail_calls import WRITES, generate
from tests.examples.retail_data import RULE_FOR, read_cases, read_db, with_state
from tests.examples.retail_oracle import objection
from tests.examples.shop_client import load, open_desk

# The cases name some objections more broadly than the table does.
BROADER = {
    "other_user": ("other_profile", "other_order"),
    "order_status": ("not_pending", "not_delivered"),
    "gift_card_balance": ("short_of_total", "short_of_difference"),
}


def assert_follows(decision, call, objections):
    if objections:
        assert (decision["outcome"], decision["reason"]) == ("reply", "refused"), call
        assert decision["rule"] in [RULE_FOR[name] for name in objections], call
    else:
        assert (decision["outcome"], decision["requires"]) == ("hold", ["confirmation"]), call
        assert decision["params"] == call["entities"]
        assert load(RETAIL.rulebook).catalog.actions[decision["action"]].spec.tool == call["intent"]


def labelled(case):
    return () if case["allowed"] else BROADER.get(case["breaks"], (case["breaks"],))


def test_every_case_agrees_through_the_command():
    db, cases = read_db(), read_cases()
    lines = "".join(json.dumps(with_state(case["call"], db)) + "\n" for case in cases)
    command = [Path(sys.executable).with_name("interlock"), "decide", RETAIL.rulebook]
    output = subprocess.run(command, input=lines, capture_output=True, encoding="utf-8", check=True).stdout
    assert len(cases) == 576
    for case, decision in zip(cases, output.splitlines(), strict=True):
        assert_follows(json.loads(decision), case["call"], labelled(case))


@pytest.mark.slow
def test_every_case_agrees_when_state_is_read_from_a_shop():
    with open_desk(RETAIL, read_db()) as desk:
        for case in read_cases():
            call = case["call"]
            evaluation = desk.decide(call["context"]["customer_id"], call["intent"], **call["entities"])
            assert_follows(evaluation.decision.to_data(), call, labelled(case))


@pytest.mark.parametrize("read", [read_db, lambda: RETAIL.make_shop().data], ids=["τ-bench", "demo"])
def test_generated_calls_agree_with_the_policy_in_plain_python(read):
    rulebook, seen = load(RETAIL.rulebook), Counter()
    for line in generate(read(), 3000, seed=1):
        found = objection(line)
        decision = rulebook.evaluate(rulebook.situation(line)).decision
        assert_follows(decision.to_data(), line, [found] if found else [])
        seen[found or line["intent"]] += 1
    assert set(seen) == {*RULE_FOR, *WRITES}


@pytest.mark.parametrize(
    ("intent", "lookups"),
    [
        ("cancel_pending_order", ["order"]),
        ("modify_pending_order_address", ["order"]),
        ("modify_pending_order_payment", ["order", "user"]),
        ("return_delivered_order_items", ["order", "user"]),
        ("modify_user_address", ["user"]),
    ],
)
def test_lookups_that_an_intent_does_not_need_may_be_left_out(intent, lookups):
    rulebook = load(RETAIL.rulebook)
    lines = [line for line in generate(RETAIL.make_shop().data, 300, seed=2) if line["intent"] == intent]
    assert any(objection(line) is None for line in lines)
    for line in lines:
        found = objection(line)
        slim = line | {"state": {name: line["state"][name] for name in lookups}}
        decision = rulebook.evaluate(rulebook.situation(slim)).decision
        assert_follows(decision.to_data(), line, [found] if found else [])
