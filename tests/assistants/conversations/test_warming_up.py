from rules_app.assistants.conversations import warm_up
from rules_app.language.understanding import classifier
from tests.agents import signed_in


def until_warm():
    warm_up._background.submit(int).result()


def test_only_an_agent_that_took_a_turn_lately_is_warmed_up_at_a_start(gate, desk, monkeypatch):
    gate.refund()
    assert warm_up.versions_in_conversation() == []
    gate.say("hello")
    assert warm_up.versions_in_conversation() == [desk.live]
    monkeypatch.setattr(warm_up, "RECENT_EVENTS", 1)
    gate.decide("chitchat")
    assert warm_up.versions_in_conversation() == []


def test_opening_the_chat_trains_its_classifier(desk, author):
    until_warm()
    classifier._train.cache_clear()
    signed_in(author).get(desk.live.url("chat"))
    until_warm()
    assert classifier._train.cache_info().currsize == 1
