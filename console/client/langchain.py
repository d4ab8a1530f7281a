"""Middleware that puts every tool call of a LangChain agent through the guard."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ToolCallRequest
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.config import get_config
from langgraph.types import Command

from .answers import Answer, Data
from .clients import blocking
from .delegation import DelegatedCall, Scope, checked_scope, is_unchanged, kept_in, schemas_for
from .errors import NotCalled, NotDone
from .functions import Delegate, parameters_of
from .guards import AsyncGuard, Guard
from .messages import read_call
from .notes import write_note
from .results import GUARD_CALL_ID, Output
from .values import with_floats

Handler = Callable[[Any], Any]


class GuardMiddleware(AgentMiddleware[Any, Any]):
    """Runs a tool only if the gate grants it. Later middleware cannot change or repeat a granted call.

    `invoke` needs a `Guard`, and `ainvoke` an `AsyncGuard`. `scope` takes the run's context, and returns
    keywords of `Guard.run`. Unless it gives a `conversation_id`, that is the `thread_id`.
    """

    def __init__(self, guard: Guard | AsyncGuard, scope: Scope = lambda context: {}) -> None:
        if not isinstance(guard, Guard | AsyncGuard):
            raise TypeError("GuardMiddleware takes a Guard or an AsyncGuard.")
        self._guard, self._scope = guard, scope

    def wrap_model_call(self, request: ModelRequest[Any], handler: Handler) -> Any:
        self._require(Guard, "invoke")
        return handler(blocking(GuardMiddleware._with_added_arguments)(self, request))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Handler) -> Any:
        self._require(AsyncGuard, "ainvoke")
        return await handler(await self._with_added_arguments(request))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Handler) -> Any:
        self._require(Guard, "invoke")

        async def send(one: ToolCallRequest) -> Any:
            return handler(one)

        return blocking(GuardMiddleware._call)(self, request, send)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Handler) -> Any:
        self._require(AsyncGuard, "ainvoke")
        return await self._call(request, handler)

    def _require(self, kind: type, method: str) -> None:
        if not isinstance(self._guard, kind):
            raise TypeError(
                f"To `{method}` the agent, give GuardMiddleware a guard of class {kind.__name__}."
            )

    def _scope_of(self, runtime: Any) -> Data:
        thread = get_config().get("configurable", {}).get("thread_id")
        return checked_scope({"conversation_id": thread, **self._scope(runtime.context)})

    async def _with_added_arguments(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        tools = [one for one in request.tools if isinstance(one, BaseTool)]
        schemas = {one.name: convert_to_openai_function(one).get("parameters", {}) for one in tools}
        changed = await schemas_for(self._guard, schemas, self._scope_of(request.runtime))
        shown = [
            one.model_copy(update={"args_schema": changed[one.name]})
            if isinstance(one, BaseTool) and one.name in changed
            else one
            for one in request.tools
        ]
        return request.override(tools=shown)

    async def _call(self, request: ToolCallRequest, send: Callable[[Any], Awaitable[Any]]) -> Any:
        ran: list[Any] = []
        delegated: DelegatedCall

        async def run(tool: BaseTool | None, call: Any, arguments: Data) -> Any:
            bound = _BoundTool(tool, arguments, delegated.grant) if tool else None
            call = call | {"args": with_floats(arguments)}
            returned = await send(replace(request, tool=bound.stand_in() if bound else None, tool_call=call))
            if bound and bound.refusal and not bound.has_run:
                raise bound.refusal  # Other middleware may have made a message of it.
            return returned

        async def run_it(arguments: Data) -> Any:
            returned = await kept_in(ran, run(request.tool, request.tool_call, arguments))
            return _result_in(returned, request.tool_call["id"])

        async def run_other(tool: BaseTool, arguments: Data) -> Any:
            call = {"type": "tool_call", "id": GUARD_CALL_ID, "name": tool.name}
            return _result_in(await run(tool, call, arguments), GUARD_CALL_ID)

        def adopt(other: Any) -> Any:
            """Only the agent's tool node can supply a tool's runtime, state or store."""
            if isinstance(other, BaseTool) and _injected_arguments(other):
                return Delegate(partial(run_other, other), parameters_of(other))
            return other

        call = read_call(request.tool_call)
        delegated = DelegatedCall(self._guard, call, Delegate(run_it, parameters_of(request.tool)), adopt)
        # A summary of the conversation has the customer's role, but a model wrote it.
        said = [one for one in request.state["messages"] if not one.additional_kwargs.get("lc_source")]
        note = await delegated.note(said, self._scope_of(request.runtime))
        returned = ran[-1] if ran and not delegated.withheld else None
        if note.get("observed") and isinstance(returned, Exception) and not isinstance(returned, NotDone):
            raise returned
        own = _message_in(returned, call.id)
        message = own or ToolMessage("", tool_call_id=call.id, name=call.name)
        output = Output.of(message.content)
        if not (own and is_unchanged(note, output)):
            message.content = output.beside(write_note(note))
            message.status = "success" if note["status"] == "succeeded" else "error"
        is_command = isinstance(returned, Command | list)
        return returned if own or is_command else message


class _BoundTool:
    """Holds a tool to one grant, whatever the middleware between the guard and the tool does.

    With no `grant` the call is a lookup, which stays out of the events that the agent streams.
    """

    def __init__(self, tool: BaseTool, arguments: Data, grant: Answer | None) -> None:
        self._tool, self._arguments, self._grant = tool, arguments, grant
        self._error: Exception | None = None
        self._lock = Lock()
        self.has_run = False
        self.refusal: NotCalled | None = None

    def stand_in(self) -> BaseTool:
        copy = self._tool.model_copy()
        vars(copy).update(invoke=self._invoke, ainvoke=self._ainvoke)
        return copy

    def _invoke(self, call: Any, config: Any = None) -> Any:
        with self._attempt(call):
            return self._tool.invoke(call, self._config(config))

    async def _ainvoke(self, call: Any, config: Any = None) -> Any:
        with self._attempt(call):
            return await self._tool.ainvoke(call, self._config(config))

    def _config(self, config: Any) -> Any:
        return config if self._grant else {**(config or {}), "callbacks": []}

    @contextmanager
    def _attempt(self, call: Any) -> Iterator[None]:
        if not (self._grant and self._grant.let_through):
            self._check(call["args"])
        try:
            yield
        except Exception as error:
            self._error = error
            raise

    def _check(self, arguments: Data) -> None:
        injected = _injected_arguments(self._tool)
        given, granted = (
            {key: value for key, value in one.items() if key not in injected}
            for one in (arguments, with_floats(self._arguments))
        )
        with self._lock:
            if self.has_run and self._grant and self._grant.effect:
                raise self._error or RuntimeError(f"`{self._tool.name}` has run, and was granted only once.")
            if given != granted:
                self.refusal = NotCalled(
                    f"Other middleware changed the granted arguments of `{self._tool.name}`, so it was not "
                    "run. List that middleware before GuardMiddleware."
                )
                raise self.refusal
            self.has_run = True


def _injected_arguments(tool: BaseTool) -> set[str]:
    """A tool's runtime need not be in its schema."""
    hidden = getattr(tool.args_schema, "model_fields", {}).keys() - tool.args.keys()
    return {*hidden, *getattr(tool, "_injected_args_keys", ())}


def _message_in(returned: Any, call_id: str | None) -> ToolMessage | None:
    """The message that answers the call. A tool may return it alone, in a `Command`, or in a list."""
    if isinstance(returned, Command):
        update = returned.update
        return _message_in(update.get("messages") if isinstance(update, dict) else update, call_id)
    if isinstance(returned, list):
        return next(filter(None, (_message_in(one, call_id) for one in returned)), None)
    return returned if isinstance(returned, ToolMessage) and returned.tool_call_id == call_id else None


def _result_in(returned: Any, call_id: str | None) -> Any:
    if (message := _message_in(returned, call_id)) is None:
        return returned
    data = Output.of(message.content).data
    if message.status == "error":
        return {"isError": True, "content": data}
    return None if data == "null" else data  # LangChain has made text of `None`.
