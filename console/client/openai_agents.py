"""An agent of the OpenAI Agents SDK whose function tools all go through the guard."""

from collections.abc import Container
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import agents
from agents import Agent, AgentHooks, FunctionTool, ModelResponse, RunContextWrapper, Tool
from agents.tool import with_function_tool_failure_error_handler
from agents.tool_context import ToolContext

from . import function_tools
from .answers import Data
from .delegation import DelegatedCall, Scope, checked_scope, extended, is_unchanged, kept_in
from .functions import Delegate, parameters_of
from .guards import AsyncGuard
from .messages import ToolCall, calls_among
from .notes import write_note
from .results import Output
from .transcripts import Transcript

T = TypeVar("T")

# The provider runs these, and they reach nothing of yours.
_HOSTED = (
    agents.WebSearchTool,
    agents.FileSearchTool,
    agents.CodeInterpreterTool,
    agents.ImageGenerationTool,
    agents.ToolSearchTool,
)
# A tool's context has only the run's first input, so the hooks keep what the model has seen since.
_seen: WeakKeyDictionary[RunContextWrapper[Any], list[Any]] = WeakKeyDictionary()
# A handoff may fold the conversation into an assistant's summary. This is the last input from before that.
_unfolded: WeakKeyDictionary[RunContextWrapper[Any], list[Any]] = WeakKeyDictionary()


@dataclass
class GuardedAgent(Agent[T]):
    """An `Agent` whose tools run only if the gate grants them.

    `scope` takes the run's context, and returns `conversation_id` and any other keywords of `Guard.run`.
    Set `server_history` if OpenAI keeps the conversation, so that the gate keeps it too.
    """

    guard: AsyncGuard = field(kw_only=True)
    scope: Scope = field(kw_only=True)
    server_history: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()  # type: ignore[no-untyped-call]
        if not isinstance(self.guard, AsyncGuard):
            raise TypeError("The Agents SDK is async, so a GuardedAgent takes an AsyncGuard.")

    def __setattr__(self, name: str, value: Any) -> None:
        is_new = name == "hooks" and not isinstance(value, _Listener)
        super().__setattr__(name, _Listener(value or AgentHooks()) if is_new else value)

    async def get_all_tools(self, run_context: RunContextWrapper[T]) -> list[Tool]:
        tools, scope = await super().get_all_tools(run_context), self._scope_of(run_context)
        if other := next((one for one in tools if not isinstance(one, (FunctionTool, *_HOSTED))), None):
            raise TypeError(f"A {type(other).__name__} cannot be guarded. Make it a function tool.")
        _check_others(self, self.guard._functions.keys(), set())
        functions = [one for one in tools if isinstance(one, FunctionTool)]
        definitions = [
            {"name": one.name, "parameters": one.params_json_schema, "strict": one.strict_json_schema}
            for one in functions
        ]
        schemas = (one["parameters"] for one in await extended(self.guard, definitions, scope))
        return [
            self._guarded(one, next(schemas), run_context, scope) if isinstance(one, FunctionTool) else one
            for one in tools
        ]

    def _scope_of(self, run: RunContextWrapper[T]) -> Data:
        return checked_scope(self.scope(run.context))

    def _guarded(self, tool: FunctionTool, schema: Data, run: RunContextWrapper[T], scope: Data) -> Tool:
        guarded = copy(tool)
        guarded.params_json_schema = schema
        # The timeout is for the tool itself, and a note does not have the shape of the tool's output.
        guarded.timeout_seconds = guarded.output_json_schema = guarded._output_type_adapter = None
        guarded.on_invoke_tool = with_function_tool_failure_error_handler(
            partial(self._call, tool, run, scope), lambda *_: None
        )
        return copy(guarded)  # Copying binds the handler to the tool's own `failure_error_function`.

    async def _call(
        self, tool: FunctionTool, run: RunContextWrapper[T], scope: Data, context: ToolContext[T], text: str
    ) -> Any:
        ran: list[Any] = []

        async def run_it(arguments: Data) -> Any:
            return Output.of(await kept_in(ran, function_tools.invoke(tool, arguments, context))).data

        def adopt(other: Any) -> Any:
            if not isinstance(other, FunctionTool):
                return other
            return Delegate(partial(function_tools.result_of, other, run=context), parameters_of(other))

        # The gate keeps the messages of a Responses call, and only such a call has a namespace.
        kind = "function_call" if self.server_history or context.tool_namespace else None
        call = ToolCall(context.tool_call_id, tool.name, text, kind, context.tool_namespace or "")
        delegated = DelegatedCall(self.guard, call, Delegate(run_it, parameters_of(tool)), adopt)
        note = await delegated.note(_messages_of(run), scope)
        if not ran or delegated.withheld:
            return write_note(note)
        if note.get("observed") and isinstance(ran[-1], Exception):
            raise ran[-1]
        output = Output.of(ran[-1])
        if is_unchanged(note, output) and tool.output_json_schema is None:
            return ran[-1]
        return output.beside(write_note(note))


def _check_others(
    agent: Agent[Any], guarded: Container[str], seen: set[tuple[int, bool]], is_tool: bool = False
) -> None:
    """Raises if the model could get round the guard by way of another agent.

    An agent that `is_tool` runs under the grant for that tool, so it may have tools of its own.
    """
    if (id(agent), is_tool) in seen:
        return
    seen.add((id(agent), is_tool))
    if not isinstance(agent, GuardedAgent):
        tools = [one for one in agent.tools if not isinstance(one, _HOSTED)]
        names = [one.name for one in (*tools, *agent.mcp_servers)]
        if ungated := [name for name in names if name in guarded or not is_tool]:
            raise TypeError(
                f"The agent `{agent.name}` would run `{ungated[0]}` ungated. Make it a GuardedAgent."
            )
    for handoff in agent.handoffs:
        target = handoff if isinstance(handoff, Agent) else handoff._agent_ref and handoff._agent_ref()
        if isinstance(target, Agent):
            _check_others(target, guarded, seen, is_tool)
    for tool in agent.tools:
        if isinstance(inner := getattr(tool, "_agent_instance", None), Agent):
            _check_others(inner, guarded, seen, is_tool=True)


def _messages_of(run: RunContextWrapper[Any]) -> list[Any]:
    """An agent that is used as a tool gets its input from a model, which must not pass for the customer."""
    messages = Transcript.of(_seen.get(run, run.turn_input)).messages
    return [one for one in messages if one.role != "user"] if isinstance(run, ToolContext) else messages


class _Listener(AgentHooks[Any]):
    """Notes what the model sees, and passes every event on to the agent's own hooks."""

    def __init__(self, own: AgentHooks[Any]) -> None:
        self.own = own
        for name in dir(AgentHooks):
            if name.startswith("on_") and name not in vars(_Listener):
                setattr(self, name, getattr(own, name))

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "own"), name)

    async def on_llm_start(
        self, context: RunContextWrapper[Any], agent: Any, system_prompt: str | None, input_items: list[Any]
    ) -> None:
        if getattr(agent, "server_history", False):
            earlier = _seen.get(context, [])
        elif any(one.role == "user" for one in Transcript.of(input_items).messages):
            earlier, _unfolded[context] = [], list(input_items)
        else:
            earlier = _unfolded.get(context, [])
        _seen[context] = [*earlier, *input_items]
        await self.own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: RunContextWrapper[Any], agent: Any, response: ModelResponse) -> None:
        if getattr(agent, "server_history", False):
            _seen[context] = [*_seen.get(context, []), *response.output]
            if not calls_among(response.output) and not isinstance(context, ToolContext):
                await agent.guard.run(response.output, _seen[context], **agent._scope_of(context))
        await self.own.on_llm_end(context, agent, response)
