"""Tools as each framework defines them, and the manual's programs."""

import inspect
import json
import sys
from types import SimpleNamespace

import agents
import claude_agent_sdk
import pytest
from langchain_core.tools import StructuredTool

from console.client import NotDone
from tests.agents import Gate, publish
from tests.bookshop import bookshop
from tests.client.frameworks import talks
from tests.client.frameworks.talks import SCOPE, refund
from tests.client.frameworks.test_every_framework import unconfirmed, with_a_reason
from tests.client.guard.chats import call
from tests.gate.test_observing import observe
from tests.manual.pages import blocks_of

CLAUDE = pytest.param(talks.Claude, marks=pytest.mark.slow)
each = pytest.mark.parametrize("kind", [talks.OpenAI, talks.LangChain, CLAUDE])


def instead(talk, replacement):
    """Refunds need no confirmation from now on, and this tool takes the place of the one of its name."""
    publish(unconfirmed())
    talk.tools = [replacement if one.name == replacement.name else one for one in talk.tools]


@each
def test_the_manuals_program_refunds_on_a_yes(talk, kind, monkeypatch):
    programs = dict(
        zip([talks.OpenAI, talks.LangChain, talks.Claude], blocks_of("frameworks.md", "python"), strict=True)
    )
    model = "m" if kind is talks.OpenAI else "openai:m"
    monkeypatch.setitem(sys.modules, "shop", SimpleNamespace(TOOLS=talk.tools, MODEL=model))
    monkeypatch.setenv("INTERLOCK_URL", talk.url)
    monkeypatch.setenv("INTERLOCK_KEY", Gate(publish(bookshop(), "shop")).key)
    exec(programs[kind], program := {})
    chat = SimpleNamespace(id="chat", customer_id="c1", messages=[], session_id=None)

    def answer(text):
        talk.script([refund()])
        reply = program["answer"](text, chat)
        return talk.run(reply) if inspect.iscoroutine(reply) else reply

    assert (answer("Refund 1001"), talk.shop.refunds) == ("Shall I refund order 1001, for $24.00?", 0)
    assert (answer("yes"), talk.shop.refunds) == ("That's done.", 1)


@each
def test_a_result_that_names_a_second_customer_is_withheld(talk):
    document = unconfirmed()
    document["intents"]["get_order"], document["levels"]["none"] = {}, {"effect": False}
    found = {"level": "none", "tool": "get_order", "params": ["order_id"], "identifies": "result.customer_id"}
    document["actions"]["ACT_FIND"] = found
    document["rules"].append({"id": "R5", "when": {"intent": "get_order"}, "action": "ACT_FIND"})
    publish(document)
    talk.shop.orders[1003]["customer_id"] = "someone-else"
    assert talk.statuses("Show 1003", ("get_order", {"order_id": 1003})) == ["failed"]
    assert "someone-else" not in json.dumps(talk.model.requests[-1].body)


@pytest.mark.parametrize("kind", [talks.OpenAI, talks.LangChain])
def test_the_plain_guard_takes_a_frameworks_tools(talk, connect):
    publish(unconfirmed())
    guard, said = connect(talk.url, talk.key, talk.tools), [{"role": "user", "content": "1001 and 1003"}]

    def note(order_id):
        return json.loads(guard.run([call("refund_order", order_id=order_id)], said, **SCOPE)[0]["content"])

    assert note(1001)["result"] == {"refunded": 1001}
    talk.shop.orders[1003]["total"], talk.shop.error = 5, KeyError()
    assert note(1003)["status"] == "unknown"


@pytest.mark.parametrize("kind", [talks.OpenAI, talks.LangChain])
@pytest.mark.parametrize("observing", [False, True])
def test_a_tool_that_takes_anything_still_gets_no_added_argument(talk, kind, observing):
    """These frameworks would themselves drop an argument that a typed tool does not take."""
    schema = {"type": "object", "properties": {"order_id": {"type": "integer"}}}
    named, given = {"name": "refund_order", "description": "Refund."}, []

    async def invoke(run, text):
        given.append(json.loads(text))

    instead(
        talk,
        agents.FunctionTool(**named, params_json_schema=schema, on_invoke_tool=invoke)
        if kind is talks.OpenAI
        else StructuredTool(**named, args_schema=schema, func=lambda **all: given.append(all)),
    )
    observe(publish(with_a_reason()), observing)
    talk.say("Refund 1001, it came damaged", refund(reason="damaged"))
    assert given == [{"order_id": 1001}]


@pytest.mark.parametrize("kind", [talks.OpenAI, talks.LangChain])
def test_a_tool_that_did_nothing_has_failed(talk):
    publish(unconfirmed())
    talk.shop.error = NotDone("The till is closed.")
    (note,) = talk.say("Refund 1001", refund())
    assert (note["status"], note["detail"]) == ("failed", "The till is closed.")


@each
def test_a_tool_that_says_it_writes_is_no_lookup(talk, kind):
    if kind is talks.OpenAI:
        talk.tools[0].needs_approval = True
    elif kind is talks.LangChain:
        talk.tools[0].metadata = {"destructiveHint": True}
    else:
        talk.tools[0].annotations = claude_agent_sdk.ToolAnnotations(readOnlyHint=False)
    assert (talk.statuses("Refund 1001", refund()), talk.shop.ran) == (["replied"], [])
