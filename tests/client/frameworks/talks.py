"""One customer's conversation with a real agent of each framework."""

import json
from contextlib import suppress
from functools import wraps

import agents
import claude_agent_sdk as claude
from langchain.agents import create_agent
from langchain_core.tools import tool as langchain_tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from openai import AsyncOpenAI

from console.client import AsyncClient, AsyncGuard, Client, Guard
from console.client.claude_agent import GuardHooks
from console.client.langchain import GuardMiddleware
from console.client.openai_agents import GuardedAgent
from tests.bookshop import Tools
from tests.client.frameworks import wires

SCOPE = {"conversation_id": "chat", "context": {"customer_id": "c1"}}


class Shop(Tools):
    """The bookshop's tools, with the annotations from which a framework makes schemas."""

    error = None

    def functions(self):
        def get_order(order_id: int):
            """Read an order."""
            return self.get_order(order_id)

        def get_customer(customer_id: str):
            """Read a customer."""
            return self.get_customer(customer_id)

        def refund_order(order_id: int):
            """Refund an order."""
            if self.error:
                raise self.error
            return self.refund_order(order_id)

        def restock(order_id: int):
            """Restock an order."""
            return self.restock(order_id)

        return [get_order, get_customer, refund_order, restock]

    @property
    def refunds(self):
        return self.ran.count("refund_order")


def refund(order_id=1001, **more):
    return "refund_order", {"order_id": order_id, **more}


def read(text):
    """A note, or whatever else the model got. Claude's SDK puts words of its own before a denial."""
    with suppress(ValueError):
        return json.JSONDecoder().raw_decode(text[text.index("{") :])[0]
    return text


class Talk:
    """`tools` and `options` may be changed between turns. The agent is made anew for each."""

    def __init__(self, model, runner, url, key):
        self.model, self.run, self.url, self.key = model, runner.run, url, key
        self.shop, self.options, self.history = Shop(), {}, []
        self.tools = [self.tool(function) for function in self.shop.functions()]

    def script(self, *steps, reply=None):
        """The model makes each step's calls, and then says `reply`, or else that of the last note."""
        made = [[(wires.new_id("call"), *call) for call in step] for step in steps]
        self.sent = {}

        def answering(calls):
            def answer(body):
                self.sent |= self.wire.results(body)
                self.schemas = self.wire.schemas(body)
                if calls:
                    return self.wire.reply(None, calls)
                self.notes = [read(wires.text_in(self.sent[id])) for step in made for id, *_ in step]
                last = self.notes[-1] if self.notes and isinstance(self.notes[-1], dict) else {}
                return self.wire.reply(reply or last.get("reply", "All right."), [])

            return answer

        self.model.script(*map(answering, [*made, []]))

    def say(self, text, *calls, then=(), reply=None):
        """The customer writes, and the model makes these calls at once. Returns what it gets for them."""
        self.script(*filter(None, [calls, then]), reply=reply)
        self.run(self.connected(text))
        return self.notes

    def statuses(self, *arguments, **options):
        return [note["status"] for note in self.say(*arguments, **options)]

    async def connected(self, text):
        async with AsyncClient(self.url, "desk", self.key) as client:
            await self.turn(AsyncGuard(client, self.tools), text)


class OpenAI(Talk):
    wire, model_class = wires.Responses(), agents.OpenAIResponsesModel
    tool = staticmethod(agents.function_tool)

    def agent(self, guard, api):
        given = {"tools": self.tools, "scope": lambda context: context} | self.options
        return GuardedAgent(name="shop", model=self.model_class("m", api), guard=guard, **given)

    async def turn(self, guard, text):
        async with AsyncOpenAI(base_url=self.model.url, api_key="sk-loopback") as api:
            await self.ask(self.agent(guard, api), text)

    async def ask(self, agent, text):
        result = await agents.Runner.run(
            agent, [*self.history, {"role": "user", "content": text}], context=SCOPE
        )
        self.history = result.to_input_list()


class OpenAIChat(OpenAI):
    wire, model_class = wires.Chat(), agents.OpenAIChatCompletionsModel


class OpenAIServerHistory(OpenAI):
    previous = None

    async def ask(self, agent, text):
        agent = agent.clone(server_history=True)
        result = await agents.Runner.run(
            agent, text, context=SCOPE, previous_response_id=self.previous, auto_previous_response_id=True
        )
        self.previous = result.last_response_id


class AsyncLangChain(Talk):
    wire, tool = wires.Chat(), staticmethod(langchain_tool)
    CONFIG = {"configurable": {"thread_id": "chat"}}

    def agent(self, guard):
        self.saver = getattr(self, "saver", None) or InMemorySaver()
        middleware = GuardMiddleware(guard, lambda customer: {"context": {"customer_id": customer}})
        model = ChatOpenAI(model="m", base_url=self.model.url, api_key="sk-loopback", disable_streaming=True)
        listed = [*self.options.get("middleware", []), middleware, *self.options.get("later", [])]
        return create_agent(model, self.tools, middleware=listed, checkpointer=self.saver)

    def input(self, text):
        return {"messages": [("user", text)]} if isinstance(text, str) else text

    async def turn(self, guard, text):
        self.state = await self.agent(guard).ainvoke(self.input(text), self.CONFIG, context="c1")


class LangChain(AsyncLangChain):
    async def connected(self, text):
        with Client(self.url, "desk", self.key) as client:
            self.state = self.agent(Guard(client, self.tools)).invoke(
                self.input(text), self.CONFIG, context="c1"
            )


class Claude(Talk):
    """Each turn is a new process of the SDK's own command, which resumes the session."""

    wire, session = wires.Messages(), None

    @staticmethod
    def tool(function):
        @wraps(function)
        async def handler(arguments):
            return {"content": [{"type": "text", "text": json.dumps(function(**arguments))}]}

        return claude.tool(function.__name__, function.__doc__, dict(function.__annotations__))(handler)

    async def turn(self, guard, text):
        self.history = json.loads(json.dumps(self.history))
        gate = GuardHooks(guard, server="shop", messages=self.history, **SCOPE)
        server = claude.create_sdk_mcp_server("shop", tools=await gate.tools(self.tools))
        given = {"tools": [], "allowed_tools": ["mcp__shop"], "setting_sources": []} | self.options
        options = claude.ClaudeAgentOptions(
            mcp_servers={"shop": server}, hooks=gate.hooks, resume=self.session, **given
        )
        async with claude.ClaudeSDKClient(options) as client:
            await client.query(text)
            *_, ending = [message async for message in client.receive_response()]
        assert not ending.is_error, ending
        self.session = ending.session_id
