"""What is particular to LangChain."""

import json

import pytest
from langchain.agents.middleware import SummarizationMiddleware, ToolRetryMiddleware, wrap_tool_call
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import ToolMessage
from langgraph.types import Command, interrupt

from console.client import AsyncClient, AsyncGuard
from tests.agents import publish
from tests.client.frameworks import talks
from tests.client.frameworks.talks import refund
from tests.client.frameworks.test_each_framework import instead
from tests.client.frameworks.test_every_framework import statuses, unconfirmed
from tests.gate.test_observing import observe

langchain = pytest.mark.parametrize("kind", [talks.LangChain, talks.AsyncLangChain])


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
