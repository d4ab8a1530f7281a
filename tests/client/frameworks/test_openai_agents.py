"""What is particular to the OpenAI Agents SDK."""

import asyncio
import json
import sys

import agents
import pytest
from agents.tool_context import ToolContext

from console.client import Client, Guard
from tests.agents import database_dump, publish
from tests.bookshop import bookshop
from tests.client.frameworks import talks
from tests.client.frameworks.talks import SCOPE, refund
from tests.client.frameworks.test_each_framework import instead
from tests.client.frameworks.test_every_framework import statuses, unconfirmed
from tests.client.guard.chats import call
from tests.gate.test_observing import observe

openai = pytest.mark.parametrize("kind", [talks.OpenAI])
PIXELS = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


@openai
def test_a_blocking_guard_runs_a_function_tool_within_a_running_loop(talk):
    publish(unconfirmed())

    async def main():
        with Client(talk.url, "desk", talk.key) as client:
            Guard(client, talk.tools).run([call("refund_order", order_id=1001)], [("user", "1001")], **SCOPE)

    talk.run(main())
    assert talk.shop.refunds == 1


@openai
def test_parameters_that_the_tool_does_not_take_are_a_failure(talk):
    instead(
        talk, agents.function_tool(lambda order_id, till: 0, name_override="refund_order", strict_mode=False)
    )
    assert talk.statuses("Refund 1001", refund()) == ["failed"]


@openai
def test_a_tools_timeout_is_an_unknown_outcome(talk):
    @agents.function_tool(timeout=0.01)
    async def refund_order(order_id: int):
        await asyncio.Event().wait()

    instead(talk, refund_order)
    assert talk.statuses("Refund 1001", refund()) == statuses() == ["unknown"]


@openai
def test_tools_and_lookups_get_the_runs_context_and_the_agents_hooks_still_run(talk):
    seen = []

    class Hooks(agents.AgentHooks):
        async def on_llm_start(self, *_):
            seen.append("model")

        async def on_tool_end(self, context, agent, tool, result):
            seen.append(tool.name)

    @agents.function_tool
    def get_customer(run: ToolContext, customer_id: str):
        seen.append((run.tool_name, run.context))
        return {"refunds": 0}

    instead(talk, get_customer)
    talk.options["hooks"] = Hooks()
    assert talk.statuses("Refund 1001", refund()) == ["succeeded"]
    assert seen == ["model", *[("get_customer", SCOPE)] * 2, "refund_order", "model"]


@openai
def test_an_image_reaches_the_model_and_not_the_record(talk):
    @agents.function_tool
    def refund_order(order_id: int):
        image = agents.ToolOutputImage(image_url=f"data:image/png;base64,{PIXELS}")
        return [agents.ToolOutputText(text="The receipt"), image]

    instead(talk, refund_order)
    assert talk.say("Refund 1001", refund())[0]["result"] == "The receipt"
    assert PIXELS in json.dumps(talk.sent) and PIXELS not in database_dump()


@openai
def test_while_observing_an_error_is_handled_as_the_tool_says(talk):
    @agents.function_tool(failure_error_function=lambda run, error: f"Sorry: {error}")
    def refund_order(order_id: int):
        raise ValueError("no till")

    instead(talk, refund_order)
    observe(publish(bookshop()))
    assert talk.say("Refund 1001", refund()) == ["Sorry: no till"]


@openai
def test_the_input_of_an_agent_that_is_a_tool_is_not_the_customers(talk):
    publish(unconfirmed())

    async def ask(inner, text):
        outer = agents.Agent(name="outer", model=inner.model, tools=[inner.as_tool("clerk", "A clerk")])
        await agents.Runner.run(outer, text, context=SCOPE)

    talk.ask = ask
    steps = [[("a", "clerk", {"input": "Refund 1001"})], [("b", *refund())], []]
    talk.model.script(*(talk.wire.reply("Done.", calls) for calls in steps))
    talk.run(talk.connected("Hello"))
    assert (statuses(), talk.shop.refunds) == (["asked"], 0)


@openai
@pytest.mark.parametrize("way", ["handoff", "handoff object", "second handoff", "tool"])
def test_an_agent_that_leads_to_ungated_tools_does_not_start(talk, way):
    plain = agents.Agent(name="till", tools=talk.tools[2:])
    talk.options = {
        "handoff": {"handoffs": [plain]},
        "handoff object": {"handoffs": [agents.handoff(plain)]},
        "second handoff": {"handoffs": [agents.Agent(name="triage", handoffs=[plain])]},
        "tool": {"tools": [plain.as_tool("till", "The till")]},
    }[way]
    with pytest.raises(TypeError, match="`till` would run `refund_order` ungated"):
        talk.say("Hello")
    assert talk.model.requests == []


@openai
@pytest.mark.parametrize("nested", [False, True])
def test_the_customers_words_outlast_a_handoff(talk, nested):
    publish(unconfirmed())

    async def ask(till, text):
        front = till.clone(name="front", tools=[], handoffs=[till, agents.Agent(name="chatter")])
        till.handoffs = [front]
        config = agents.RunConfig(nest_handoff_history=nested)
        await agents.Runner.run(front, text, context=SCOPE, run_config=config)

    talk.ask = ask
    steps = [[("a", "transfer_to_shop", {})], [("b", *refund())], [("c", *refund())], []]
    talk.model.script(*(talk.wire.reply("Done.", calls) for calls in steps))
    talk.run(talk.connected("Refund 1001"))
    assert (statuses()[0], talk.shop.refunds) == ("succeeded", 1)


@openai
def test_the_sdks_own_approval_pauses_a_call_that_is_then_still_gated(talk):
    instead(talk, agents.function_tool(talk.shop.functions()[2], needs_approval=True))

    async def ask(agent, text):
        state = (paused := await agents.Runner.run(agent, text, context=SCOPE)).to_state()
        assert talk.shop.ran == []
        for one in paused.interruptions:
            state.approve(one)
        await agents.Runner.run(agent, state)

    talk.ask = ask
    assert talk.statuses("Refund 1001 and 7", refund(), refund(7)) == ["succeeded", "replied"]


@openai
def test_the_tools_of_an_mcp_server_are_gated(talk):
    publish(unconfirmed())
    program = """
from mcp.server import MCPServer
server = MCPServer("till")
@server.tool()
def refund_order(order_id: int) -> dict:
    return {"refunded": order_id}
server.run()
"""
    del talk.tools[2]

    async def ask(agent, text):
        started = {"command": sys.executable, "args": ["-c", program]}
        async with agents.mcp.MCPServerStdio(started, client_session_timeout_seconds=60) as server:
            await agents.Runner.run(agent.clone(mcp_servers=[server]), text, context=SCOPE)

    talk.ask = ask
    done, refused = talk.say("Refund 1001 and 7", refund(), refund(7))
    assert (done["result"], refused["status"]) == ({"refunded": 1001}, "replied")


@openai
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tools": [agents.LocalShellTool(executor=print)]}, "A LocalShellTool cannot be guarded"),
        ({"scope": lambda _: {}}, "must give a `conversation_id`"),
        (
            {"scope": lambda _: {"conversation_id": "c", "customer_id": "c1"}},
            "Put `customer_id` in its `context`",
        ),
    ],
)
def test_an_agent_that_cannot_be_guarded_does_not_start(talk, options, words):
    talk.options = options
    with pytest.raises(TypeError, match=words):
        talk.say("Hello")
    assert talk.model.requests == []
