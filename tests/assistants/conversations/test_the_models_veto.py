"""A model may stop a yes that code accepts. It can never turn anything else into one."""

import pytest

from tests.agents import events
from tests.language.model_server import error, understood, words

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


def confirm(gate, held, message):
    return gate.ok(f"requests/{held['request_id']}/confirm", {"message": message})


def test_at_the_gate_a_veto_is_explained_and_a_repeat_does_not_undo_it(gate, model):
    model.script(OBJECTS, AGREES)
    held = gate.refund()
    assert "it asks to wait" in confirm(gate, held, RESTATED)["detail"]
    assert confirm(gate, held, RESTATED)["status"] == "awaiting_confirmation"
    assert confirm(gate, held, "Yes, if it is free")["status"] == "awaiting_confirmation"
    assert confirm(gate, held, CHATTY)["status"] == "granted"


@pytest.mark.parametrize(("message", "status"), [(RESTATED, "granted"), (CHATTY, "awaiting_confirmation")])
def test_in_an_outage_only_a_yes_with_free_text_is_asked_again(gate, model, message, status):
    model.script(error(401))
    assert confirm(gate, gate.refund(), message)["status"] == status
