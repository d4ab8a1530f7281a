"""A model may stop a yes that code accepts. It can never turn anything else into one."""

from tests.agents import events
from tests.language.model_server import understood, words

OBJECTS, AGREES = words('{"objection": "delay"}'), words('{"objection": "none"}')
RESTATED, CHATTY = "Yes, please refund order A1001.", "Yes. Thanks for sorting out this whole saga."


def asked_for_a_veto(model):
    return [one for one in model.requests if "falls short of agreeing" in one.text]


def test_on_a_turn_a_veto_asks_again_and_a_bare_yes_needs_no_model(gate, model, shop):
    model.script(understood("refund", order_id="A1001"), OBJECTS)
    held = gate.say("refund A1001")
    assert (gate.say(CHATTY)["status"], shop.effects) == ("awaiting_confirmation", [])
    assert "delay" in [one.data.get("opinion") for one in events(held["request_id"])]
    assert gate.say("yes")["status"] == "succeeded"
    assert len(asked_for_a_veto(model)) == 1
