import json

import pytest

from rules_app import engine
from rules_app.examples import RETAIL, start_shop
from tests.agents import Gate, connect, publish
from tests.examples.retail_data import read_cases, read_db


@pytest.mark.sweep
def test_every_retail_case_agrees_through_the_gate(db):
    cases, wrong = read_cases(), []
    with start_shop(RETAIL.make_shop(read_db())) as server:
        connect(RETAIL.connection, server.url)
        gate = Gate(publish(engine.load(RETAIL.rulebook).document))
        for number, case in enumerate(cases):
            call = case["call"]
            function = {"name": call["intent"], "arguments": json.dumps(call["entities"])}
            body = {
                "conversation_id": str(number),
                "context": call["context"],
                "tool_call": {"function": function},
            }
            answer = gate.ok("decisions", body)
            expected = ("awaiting_confirmation", "matched") if case["allowed"] else ("replied", "refused")
            if (answer["status"], answer["decision"]["reason"]) != expected or not answer["reply"]:
                wrong.append((case, answer))
        assert server.shop.effects == []
    assert (len(cases), wrong) == (576, [])
