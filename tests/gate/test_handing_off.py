"""An action with `hands_off` grants the agent's own transfer tool, once."""

import pytest

from rules_app import engine
from rules_app.authoring.simulator.chat import Chat, ChatOptions, say
from rules_app.models import Conversation
from rules_app.store.versions import rulebook_of
from tests.agents import Gate, at_once, publish, refund_desk


def with_transfer(**more):
    document = refund_desk()
    document["intents"]["transfer"] = {"examples": ["let me talk to a person", "I need a human"]}
    document["actions"]["ACT_TRANSFER"] = {"level": "none", "tool": "transfer", "hands_off": True} | more
    document["rules"].insert(0, {"id": "T1", "when": {"intent": "transfer"}, "action": "ACT_TRANSFER"})
    return document


def test_the_transfer_is_granted_once_and_the_conversation_is_with_staff(gate):
    publish(with_transfer())
    held, granted = gate.refund(), gate.decide("transfer")
    assert (granted["status"], granted["decision"]["tool"]) == ("granted", "transfer")
    assert str(Conversation.objects.get(handed_off_at__isnull=False).handed_off_by) == granted["request_id"]
    assert gate.report(granted)["status"] == "succeeded"
    assert gate.decide("transfer")["decision"]["reason"] == "handed_off"
    assert gate.confirm(held)["status"] == "stale"


def test_a_transfer_that_is_held_or_only_tried_hands_nothing_off(gate):
    publish(with_transfer(level="irreversible"))
    gate.decide("transfer", dry_run=True)
    held = gate.decide("transfer")
    assert not Conversation.objects.get().handed_off_at
    assert gate.confirm(held)["status"] == "granted"
    assert Conversation.objects.get().handed_off_at


def test_an_interrupted_transfer_can_be_claimed_again(gate):
    publish(with_transfer())
    granted = gate.decide("transfer")
    assert gate.report(granted, "interrupted")["status"] == "ready"
    assert gate.claim(granted)["status"] == "granted"


def test_of_transfers_made_at_once_one_is_granted(transactional_db, desk):
    gate = Gate(publish(with_transfer()))
    answers = at_once(3, lambda _: gate.decide("transfer"))
    (granted,) = (one for one in answers if one["status"] == "granted")
    gate.report(granted)
    assert "granted" not in [gate.claim(one)["status"] for one in answers]


def test_the_simulator_hands_off_too(desk):
    agent, chat = publish(with_transfer()), Chat()
    options = ChatOptions({"context": {"customer_id": "c1"}}, False, "succeeded", None)
    turn = say(agent, rulebook_of(agent.live), chat, options, "I need a human", None).turn
    assert (turn.answer["status"], chat.handed_off) == ("succeeded", True)


def test_a_sequence_cannot_hand_off():
    document = with_transfer()
    document["actions"]["ACT_BOTH"] = {"level": "none", "steps": ["ACT_TRANSFER", "ACT_REFUND"]}
    with pytest.raises(engine.InvalidRulebook, match="nothing runs after a hand-off"):
        engine.build(document)
