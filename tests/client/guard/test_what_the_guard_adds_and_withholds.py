import pytest

from rules_app import engine
from rules_app.models import Agent
from tests.agents import publish
from tests.client.guard.chats import Chat, call

RULEBOOK = engine.parse_yaml("""
intents: {cancel: {}, find: {}}
fields:
  customer_id: {type: string, from: context, subject: true, optional: true}
  booking: {type: string, from: user}
  reason: {type: enum, values: [health, other], from: user, description: Why they cancel., ask: "Why?"}
actions:
  ACT_CANCEL: {level: reversible, tool: cancel, params: [booking]}
  ACT_FIND: {level: none, tool: find, identifies: result.id}
rules:
  - {id: covered, when: {intent: cancel, reason: health}, action: ACT_CANCEL}
  - {id: not_covered, when: {intent: cancel}, action: ACT_REFUSE}
  - {id: find, when: {intent: find}, action: ACT_FIND}
""")
SCHEMA = {"type": "object", "properties": {"booking": {"type": "string"}}}
TOOLS = [{"name": name, "input_schema": SCHEMA} for name in ("cancel", "find")]


@pytest.fixture
def desk(db):
    return publish(RULEBOOK)


@pytest.fixture
def chat(connect, relay, gate):
    chat = Chat(connect, relay.url, gate.key).say("Cancel B12. It is my health.")
    chat.functions["cancel"] = chat.recorder("cancel")
    return chat


def test_the_model_is_asked_for_a_fact_that_the_tool_never_gets(chat):
    cancel, find = chat.guard().tools(TOOLS)
    reason = cancel["input_schema"]["properties"]["reason"]
    assert reason["enum"] == ["health", "other"] and reason["description"].startswith("Why they cancel.")
    assert find == TOOLS[1]
    assert chat.propose(call("cancel", booking="B12", reason=None))[0]["reply"] == "Why?"
    assert chat.propose(call("cancel", booking="B12", reason="health"))[0]["status"] == "succeeded"
    assert chat.ran == [("cancel", {"booking": "B12"})]


def test_while_observing_a_tool_loses_only_what_it_does_not_take(chat):
    Agent.objects.update(observing=True)
    chat.propose(call("cancel", booking="B12", reason="other", unheard_of=1))
    chat.functions["cancel"] = lambda booking, reason: chat.ran.append(reason) or {}
    chat.propose(call("cancel", booking="B12", reason="other"))
    assert chat.ran == [("cancel", {"booking": "B12", "unheard_of": 1}), "other"]


def test_a_second_customers_record_never_reaches_the_model(chat, relay):
    def find(found):
        chat.functions["find"] = lambda: {"id": found, "address": f"the home of {found}"}
        return chat.propose(call("find"), context=None)[0]

    relay.faults["executions"] = ["never arrives"] * 2
    assert [find(one)["status"] for one in ("eve_3", "ada_1", "bob_2")] == ["failed", "succeeded", "failed"]
    assert [one in repr(chat.messages) for one in ("eve_3", "ada_1", "bob_2")] == [False, True, False]


def test_the_client_gets_a_link_for_a_hold(connect, relay, gate):
    publish(RULEBOOK | {"rules": [RULEBOOK["rules"][0] | {"confirm": True}]})
    client = connect(relay.url, gate.key)
    held = client.decide("cancel", {"booking": "B12", "reason": "health"}, conversation_id="chat")
    assert "/confirm/" in client.link(held.request_id) != client.link(held.request_id, sign_in=False)
