import pytest

from audit_app.models import RequestSummary
from rules_app import engine
from rules_app.authoring.versions.drafts import copy_version
from rules_app.models import Conversation
from tests.agents import document_of, person, publish, signed_in, words
from tests.authoring.versions.steps import change, step
from tests.gate.test_exclusive import VOUCHERS
from tests.language.model_server import understood

BY_HAND = {
    "mode": "hand",
    "field:order_exists": "true",
    "field:own_order": "true",
    "field:status": "paid",
    "field:total": "7",
}


class Chat:
    def __init__(self, version, user, **setting):
        self.version, self.client, self.state = version, signed_in(user), ""
        self.setting = {"mode": "live", "field:customer_id": "c1", "status": "succeeded"} | setting

    def say(self, message, **more):
        self.page = self.client.post(
            self.version.url("chat-send"), self.setting | {"message": message, "chat": self.state} | more
        )
        self.state = self.page.context.get("state", self.state)
        return [exchange.turn.answer["status"] for _, exchange in self.page.context.get("sides", [])]

    def save(self, name="Kept"):
        return words(self.client.post(self.version.url("chat-save"), {"chat": self.state, "name": name}))


@pytest.mark.parametrize("status", ["succeeded", "failed", "unknown"])
def test_an_effect_is_only_pretended_with_the_chosen_result_and_nothing_is_stored(
    draft, author, shop, status
):
    chat = Chat(draft, author, status=status)
    assert chat.say("I want a refund") + chat.say("A1001") == ["asked", "awaiting_confirmation"]
    for text in (
        "Understood Refund",
        "Order id A1001 from “A1001”",
        "Rule R5",
        "Refund an order Order id A1001 Total 20.50",
        "Large refund Total: over 500 20.50 passed over",
        "Ordinary refund Status: paid or delivered paid fits",
    ):
        assert text in words(chat.page)
    assert chat.say("yes") == [status]
    assert {request.method for request in shop.requests} == {"GET"}
    assert not RequestSummary.objects.exists()
    assert not Conversation.objects.exists()


def test_a_read_is_real_on_live_state_and_pretended_by_hand(draft, author, shop):
    chat = Chat(draft, author, result="status: lost at sea")
    chat.say("where is my order A1003")
    assert "Order A1003 is shipped." in words(chat.page)
    shop.requests.clear()
    chat.say("where is my order A1003", **BY_HAND)
    assert ("Order A1003 is lost at sea." in words(chat.page), shop.requests) == (True, [])


def test_state_changed_by_hand_before_the_yes_makes_it_stale(draft, author):
    chat = Chat(draft, author, **BY_HAND)
    assert chat.say("please refund A1001") + chat.say("yes", **{"field:total": "8"}) == [
        "awaiting_confirmation",
        "stale",
    ]


def test_two_versions_run_side_by_side(draft, author):
    change(draft, author, "R4", "when:total", "> 10")
    chat = Chat(draft, author, beside=1)
    chat.say("please refund A1001")
    assert "the versions differ" in words(chat.page)
    assert chat.say("yes") == ["awaiting_approval", "succeeded"]


def test_a_saved_conversation_replays_with_no_model_or_shop_and_guards_publishing(
    draft, author, model, shop_server
):
    model.script(understood("refund"), understood("refund", order_id="A1001", note="private words"))
    chat = Chat(draft, author, use_model="on")
    assert "has been decided by the rules" in chat.save()
    for message in ("gimme my cash", "A1001, private words", "yes"):
        chat.say(message)
    shop_server.stop()
    model.requests.clear()
    assert "Saved the scenario" in chat.save()
    saved = document_of(draft)["scenarios"][-1]
    assert [turn["expect"]["outcome"] for turn in saved["turns"]] == ["ask", "hold"]
    assert "private words" not in engine.dump_json(saved)
    entry = draft.entries.filter(section="scenarios").last()
    assert "gimme my cash" in words(chat.client.get(draft.url("entry", "scenarios", entry.pk)))
    change(draft, author, "R4", "when:total", "> 10")
    assert "at turn 2, expected" in step("submit", draft, author)
    assert "Rule R4" in words(chat.client.get(draft.url("simulator"), {"scenario": 2}))
    assert model.requests == []


@pytest.mark.parametrize("mode", ["hand", "live"])
def test_pretended_actions_count_in_history(db, model, mode):
    agent = publish(VOUCHERS | {"intents": {"voucher": {}}})
    user = person("ada", agent, "author")
    model.script(understood("voucher", amount=150))
    chat = Chat(copy_version(source=agent.live, user=user), user, mode=mode, use_model="on")
    assert chat.say("150 please") + chat.say("another 150") == ["succeeded", "replied"]
    assert "Saved the scenario" in chat.save()


def test_bad_input_is_named_and_the_conversation_is_kept(draft, author):
    chat = Chat(draft, author, **BY_HAND)
    chat.say("please refund A1001")
    for bad, cause in (
        ({"field:total": "x"}, "Total: expected a number"),
        ({"result": "a: ["}, "YAML"),
        ({"chat": "é"}, "Start again"),
    ):
        chat.say("yes", **bad)
        assert cause in words(chat.page)
    assert chat.say("yes") == ["succeeded"]
