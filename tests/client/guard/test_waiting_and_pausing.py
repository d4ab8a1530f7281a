import asyncio
import json
import threading

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import ParentCommand
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from console.client import AsyncClient, AsyncGuard
from rules_app.models import Lock, Request
from tests.agents import events
from tests.client.guard.chats import WHO, both, call


@both
def test_a_confirmed_call_waits_for_a_lock_and_claims_it(chat, gate, connect, relay):
    other = gate.confirm(gate.refund(conversation="other"))
    chat.refund()
    chat.guard = lambda: connect(relay.url, gate.key, chat.functions, wait=30)

    class Claims(list):
        """The other action ends only once the guard has been turned away twice."""

        def append(self, seen):
            super().append(seen)
            if [route for route, *_ in self].count("claim") == 3 and seen[0] == "claim":
                reporter = threading.Thread(target=gate.report, args=(other, "failed"))
                reporter.start()
                reporter.join()

    relay.seen = Claims()
    assert (chat.say("yes").refund()["status"], len(chat.ran)) == ("succeeded", 1)


def test_it_gives_up_on_a_lock_that_is_never_freed(chat, gate, connect, relay):
    gate.confirm(gate.refund(conversation="other"))
    chat.refund()
    chat.guard = lambda: connect(relay.url, gate.key, chat.functions, wait=0.1)
    assert (chat.say("yes").refund()["status"], chat.ran) == ("ready", [])


@both
def test_an_interrupt_passes_through_and_the_resumed_call_runs_once(chat, flavour, relay, gate):
    def refund_order(**params):
        chat.ran.append(interrupt("Go on?"))
        return {"refunded": True}

    chat.functions["refund_order"] = refund_order
    request_id, again = chat.refund()["interlock"], call("refund_order", order_id="A1001")
    messages = [*chat.say("yes").messages, {"role": "assistant", "content": "", "tool_calls": [again]}]

    def act(state):
        return {"messages": chat.guard().run(state["messages"][-1].tool_calls, state["messages"], **WHO)}

    async def act_async(state):
        async with AsyncClient(relay.url, "desk", gate.key) as client:
            guard = AsyncGuard(client, chat.functions)
            return {"messages": await guard.run(state["messages"][-1].tool_calls, state["messages"], **WHO)}

    graph = StateGraph(MessagesState).add_node("act", act if flavour == "blocking" else act_async)
    graph = graph.add_edge(START, "act").compile(checkpointer=InMemorySaver())

    def invoke(given):
        config = {"configurable": {"thread_id": "1"}}
        return (
            graph.invoke(given, config)
            if flavour == "blocking"
            else asyncio.run(graph.ainvoke(given, config))
        )

    assert invoke({"messages": messages})["__interrupt__"][0].value == "Go on?"
    assert (Request.objects.get(pk=request_id).status, Lock.objects.count()) == ("ready", 0)
    told = json.loads(invoke(Command(resume="go"))["messages"][-1].content)
    assert (told["status"], told["interlock"], chat.ran) == ("succeeded", request_id, ["go"])
    assert [one.data["reported"] for one in events(request_id) if one.kind == "execution"] == ["succeeded"]


def test_a_command_for_the_parent_graph_passes_through_as_a_success(chat):
    def track_order(order_id):
        raise ParentCommand(Command(goto="staff", graph=Command.PARENT))

    chat.functions["track_order"] = track_order
    with pytest.raises(ParentCommand):
        chat.call("track_order")
    assert Request.objects.get().status == "succeeded"


def test_only_a_live_grant_can_be_interrupted(gate):
    held = gate.refund()
    route = f"requests/{held['request_id']}/executions"
    assert gate.send(route, {"status": "interrupted"}).status_code == 409
    gate.report(gate.confirm(held))
    assert gate.send(route, {"status": "interrupted"}).status_code == 409


@pytest.mark.parametrize("by_id", [False, True])
@pytest.mark.parametrize("first_goes_stale", [False, True])
def test_each_interrupt_of_a_node_gets_its_own_answer(chat, shop, by_id, first_goes_stale):
    got = {}

    def ask(name):
        got[name] = interrupt(name)

    chat.functions["refund_order"] = lambda **_: ask("refund") or ask("refund, really") or {}
    chat.functions["track_order"] = lambda **_: ask("track") or {}
    chat.refund()
    calls = [call("refund_order", order_id="A1001"), call("track_order", order_id="A1001")]
    messages = [*chat.say("yes").messages, {"role": "assistant", "content": "", "tool_calls": calls}]

    def act(state):
        ask("before")
        results = chat.guard().run(state["messages"][-1].tool_calls, state["messages"], **WHO)
        ask("after")
        return {"messages": results}

    graph = StateGraph(MessagesState).add_node(act).add_edge(START, "act").compile(InMemorySaver())
    config, asked = {"configurable": {"thread_id": "1"}}, []
    state = graph.invoke({"messages": messages}, config)
    while (pause := state.get("__interrupt__", [None])[0]) and len(asked) < 9:
        asked.append(pause.value)
        if first_goes_stale and pause.value == "refund":
            shop.data["orders"]["A1001"]["refunded"] = True
        state = graph.invoke(Command(resume={pause.id: pause.value} if by_id else pause.value), config)
    assert asked == ["before", "refund", *["refund, really"] * (not first_goes_stale), "track", "after"]
    assert list(got) == list(got.values())
