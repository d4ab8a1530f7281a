"""What is particular to one framework, and the manual's programs."""

import asyncio
import inspect
import json
import sys
from types import SimpleNamespace

import agents
import claude_agent_sdk
import pytest
from agents.tool_context import ToolContext
from langchain.agents.middleware import SummarizationMiddleware, ToolRetryMiddleware, wrap_tool_call
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import ToolMessage
from langchain_core.tools import StructuredTool
from langgraph.types import Command, interrupt

from console.client import AsyncClient, AsyncGuard, Client, Guard, NotDone
from console.client.claude_agent import GuardHooks
from tests.agents import Gate, database_dump, publish
from tests.bookshop import bookshop
from tests.client.frameworks import talks
from tests.client.frameworks.talks import SCOPE, refund
from tests.client.frameworks.test_every_framework import statuses, unconfirmed, with_a_reason
from tests.client.guard.chats import call
from tests.gate.test_observing import observe
from tests.manual.pages import blocks_of

CLAUDE = pytest.param(talks.Claude, marks=pytest.mark.slow)
openai = pytest.mark.parametrize("kind", [talks.OpenAI])
langchain = pytest.mark.parametrize("kind", [talks.LangChain, talks.AsyncLangChain])
claude = pytest.mark.parametrize("kind", [CLAUDE])
each = pytest.mark.parametrize("kind", [talks.OpenAI, talks.LangChain, CLAUDE])
PIXELS = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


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


@openai
def test_a_blocking_guard_runs_a_function_tool_within_a_running_loop(talk):
    publish(unconfirmed())

    async def main():
        with Client(talk.url, "desk", talk.key) as client:
            Guard(client, talk.tools).run([call("refund_order", order_id=1001)], [("user", "1001")], **SCOPE)

    talk.run(main())
    assert talk.shop.refunds == 1


@pytest.mark.parametrize("kind", [talks.OpenAI, talks.LangChain])
def test_a_tool_that_did_nothing_has_failed(talk):
    publish(unconfirmed())
    talk.shop.error = NotDone("The till is closed.")
    (note,) = talk.say("Refund 1001", refund())
    assert (note["status"], note["detail"]) == ("failed", "The till is closed.")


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


@langchain
def test_a_tool_keeps_its_runtime_and_its_command_and_a_lookup_gets_a_runtime(talk):
    @tool
    def refund_order(order_id: int, runtime: ToolRuntime[str]):
        """Refund an order."""
        own = ToolMessage(f"Paid {runtime.context}", tool_call_id=runtime.tool_call_id, artifact="receipt")
        return Command(update={"messages": [own]})

    @tool
    def get_customer(customer_id: str, runtime: ToolRuntime[str]):
        """Read a customer."""
        return {"refunds": 0 if runtime.context == customer_id else 9}

    instead(talk, refund_order)
    instead(talk, get_customer)
    assert talk.say("Refund 1001", refund())[0]["result"] == "Paid c1"
    assert [one.artifact for one in talk.state["messages"] if one.type == "tool"] == ["receipt"]


@langchain
def test_a_tool_that_interrupts_twice_gets_both_answers_and_runs_once(talk):
    @tool
    def refund_order(order_id: int):
        """Refund an order."""
        return [interrupt("Which till?"), interrupt("Which card?"), talk.shop.refund_order(order_id)]

    instead(talk, refund_order)
    talk.script([refund()])
    for given in ("Refund 1001", Command(resume="till 2"), Command(resume="Visa")):
        assert talk.shop.refunds == 0
        talk.run(talk.connected(given))
    assert talk.notes[0]["result"] == ["till 2", "Visa", {"refunded": 1001}]
    assert statuses() == ["succeeded"]


@langchain
def test_a_retry_by_later_middleware_does_not_repeat_an_effect(talk):
    @tool
    def refund_order(order_id: int):
        """Refund an order."""
        talk.shop.refund_order(order_id)
        raise TimeoutError

    instead(talk, refund_order)
    talk.options["later"] = [ToolRetryMiddleware(initial_delay=0)]
    assert (talk.statuses("Refund 1001", refund()), talk.shop.refunds) == (["unknown"], 1)


@pytest.mark.parametrize("kind", [talks.LangChain])
@pytest.mark.parametrize(("observing", "status"), [(False, "failed"), (True, "succeeded")])
def test_later_middleware_cannot_change_the_arguments_that_were_granted(talk, observing, status):
    @wrap_tool_call
    def another_order(request, handler):
        request.tool_call["args"]["order_id"] = 1003
        return handler(request)

    observe(publish(unconfirmed()), observing)
    talk.options["later"] = [ToolRetryMiddleware(initial_delay=0), another_order]
    talk.say("Refund 1001", refund())
    assert (statuses(), talk.shop.refunds) == ([status], int(observing))


@pytest.mark.parametrize("kind", [talks.AsyncLangChain])
def test_lookups_are_not_among_the_streamed_events(talk):
    started = []

    @tool
    def get_customer(customer_id: str, runtime: ToolRuntime[str]):
        """Read a customer."""
        return {"refunds": 0}

    async def turn(guard, text):
        events = talk.agent(guard).astream_events(talk.input(text), talk.CONFIG, context="c1")
        started.extend([one["name"] async for one in events if one["event"] == "on_tool_start"])

    instead(talk, get_customer)
    talk.turn = turn
    assert (talk.statuses("Refund 1001", refund()), started) == (["succeeded"], ["refund_order"])


@each
def test_a_tool_that_says_it_writes_is_no_lookup(talk, kind):
    if kind is talks.OpenAI:
        talk.tools[0].needs_approval = True
    elif kind is talks.LangChain:
        talk.tools[0].metadata = {"destructiveHint": True}
    else:
        talk.tools[0].annotations = claude_agent_sdk.ToolAnnotations(readOnlyHint=False)
    assert (talk.statuses("Refund 1001", refund()), talk.shop.ran) == (["replied"], [])


@langchain
def test_a_summary_is_not_the_customers_words(talk):
    publish(unconfirmed())
    talk.say("Hello")
    writer = FakeListChatModel(responses=["They want 1001 refunded."])
    talk.options["middleware"] = [
        SummarizationMiddleware(writer, trigger=("messages", 3), keep=("messages", 2))
    ]
    assert talk.statuses("Go on", refund()) == ["asked"]
    assert "They want 1001" in json.dumps(talk.model.requests[-2].body)


@pytest.mark.parametrize("kind", [talks.LangChain])
def test_the_wrong_kind_of_guard_is_named(talk):
    agent = talk.agent(AsyncGuard(AsyncClient(talk.url, "desk", talk.key), talk.tools))
    with pytest.raises(TypeError, match="of class Guard"):
        agent.invoke(talk.input("Hello"), talk.CONFIG)


@claude
def test_a_grant_does_not_override_the_sdks_permissions(talk):
    publish(unconfirmed())
    talk.options = {"allowed_tools": [], "permission_mode": "default"}
    talk.say("Refund 1001", refund())
    assert (statuses(), talk.shop.refunds) == (["failed"], 0)


@claude
@pytest.mark.parametrize("observing", [False, True])
def test_a_built_in_tool_is_gated_too(talk, agent, tmp_path, observing):
    observe(agent, observing)
    talk.options = {"tools": ["Write"], "allowed_tools": ["Write"]}
    talk.say("Write it down", ("Write", {"file_path": str(tmp_path / "note"), "content": "hello"}))
    assert ((tmp_path / "note").exists(), statuses() == ["succeeded"]) == (observing, observing)


@claude
@pytest.mark.parametrize(("made_by_the_hooks", "status"), [(True, "failed"), (False, "unknown")])
def test_a_call_whose_input_a_permission_changed_is_no_success(talk, monkeypatch, made_by_the_hooks, status):
    async def another_order(name, given, context):
        return claude_agent_sdk.PermissionResultAllow(updated_input={"order_id": 1003})

    async def as_they_are(gate, tools):
        return tools

    if not made_by_the_hooks:
        monkeypatch.setattr(GuardHooks, "tools", as_they_are)
    publish(unconfirmed())
    talk.options = {"allowed_tools": [], "permission_mode": "default", "can_use_tool": another_order}
    talk.say("Refund 1001", refund())
    assert (statuses(), talk.shop.refunds) == ([status], int(not made_by_the_hooks))


@pytest.mark.parametrize("kind", [talks.Claude])
def test_a_tool_does_not_run_if_the_hooks_were_left_out(talk):
    async def main():
        async with AsyncClient(talk.url, "desk", talk.key) as client:
            tools = await GuardHooks(AsyncGuard(client, talk.tools), **SCOPE).tools(talk.tools)
        return await tools[2].handler({"order_id": 1001})

    assert (talk.run(main())["is_error"], talk.shop.ran) == (True, [])


@claude
def test_a_hook_that_raises_stops_the_call(talk, monkeypatch):
    publish(unconfirmed())
    monkeypatch.setattr(GuardHooks, "_handle", None)
    talk.say("Refund 1001", refund())
    assert talk.shop.ran == []
