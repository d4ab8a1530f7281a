"""Middleware that puts every tool call of a LangChain agent through the guard."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ToolCallRequest
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.config import get_config
from langgraph.types import Command

from .answers import Data
from .clients import blocking
from .delegation import DelegatedCall, Scope, checked_scope, is_unchanged, schemas_for
from .errors import NotDone
from .functions import Delegate, parameters_of
from .guards import AsyncGuard, Guard
from .messages import read_call
from .notes import write_note
from .results import GUARD_CALL_ID, Output
from .values import with_floats

Handler = Callable[[Any], Any]


class GuardMiddleware(AgentMiddleware[Any, Any]):
    """Runs a tool only if the gate grants it. List it last, so that nothing changes a granted call.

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

        async def run_it(arguments: Data) -> Any:
            call: Any = request.tool_call | {"args": with_floats(arguments)}
            try:
                ran.append(await send(request.override(tool_call=call)))
            except Exception as error:
                ran.append(error)
                raise
            return _result_in(ran[-1], call["id"])

        async def run_other(tool: BaseTool, arguments: Data) -> Any:
            call: Any = {"id": GUARD_CALL_ID, "name": tool.name, "args": with_floats(arguments)}
            returned = await send(replace(request, tool=tool, tool_call=call | {"type": "tool_call"}))
            return _result_in(returned, GUARD_CALL_ID)

        def adopt(other: Any) -> Any:
            """Only the agent's tool node can supply a tool's runtime, state or store."""
            if isinstance(other, BaseTool) and _takes_injected_arguments(other):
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


def _takes_injected_arguments(tool: BaseTool) -> bool:
    return bool(getattr(tool.args_schema, "model_fields", {}).keys() - tool.args.keys())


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
