"""Hooks that put the tool calls of the Claude Agent SDK through the guard.

The SDK runs a tool between two hooks. So the guard handles each call in a task, in which running the tool
means answering `PreToolUse` and then waiting for the hook that brings its result.
"""

import asyncio
import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from claude_agent_sdk import HookMatcher, SdkMcpTool, _build_input_schema

from .answers import Data
from .delegation import DelegatedCall, checked_scope, is_unchanged, schemas_for
from .errors import NotDone
from .functions import Delegate, call_async, parameters_of, prepare
from .guards import AsyncGuard
from .messages import ToolCall
from .notes import write_note
from .results import Output
from .values import dumps, with_floats

logger = logging.getLogger("console.client")

# Longer than the guard can take, with its retries and its wait for locks.
TIMEOUT_SECONDS = 600
NOT_GRANTED = "The tool was not run, since no call with this input was granted."


class ToolFailed(Exception):
    """The SDK reports an error, an exception and a timeout alike, so the tool may have had its effect."""


class InputChanged(Exception):
    """The tool ran, but not with the input that was granted."""


def _future() -> asyncio.Future[Any]:
    return asyncio.get_running_loop().create_future()


@dataclass
class _Call:
    """`granted` gets the tool's input, and `returned` its result. `note` is the guard's task.

    `tool` is the SDK's name for it. `has_run` is known only of the tools that `GuardHooks.tools` made.
    """

    tool: str
    has_run: bool = False
    is_binding: bool = True
    granted: asyncio.Future[Data] = field(default_factory=_future)
    returned: asyncio.Future[Any] = field(default_factory=_future)
    note: asyncio.Future[Data] = field(init=False)

    def allows(self, arguments: object) -> bool:
        """A permission callback or another hook may have changed the input since it was granted."""
        if not self.granted.done() or self.granted.cancelled():
            return False
        return not self.is_binding or arguments == self.granted.result()


class GuardHooks:
    """The hooks for one conversation. Give `hooks` to `ClaudeAgentOptions`.

    The tools of the MCP server named `server` go by their own names in the rulebook, and others by the SDK's.
    `messages` is JSON data, which the hooks append to. Keep it, to resume in another process.
    The other keywords are those of `Guard.run`.
    """

    def __init__(
        self, guard: AsyncGuard, *, server: str = "", messages: list[Data] | None = None, **scope: Any
    ) -> None:
        if not isinstance(guard, AsyncGuard):
            raise TypeError("The Claude Agent SDK is async, so GuardHooks takes an AsyncGuard.")
        self._guard, self._scope, self._prefix = guard, checked_scope(scope), f"mcp__{server}__"
        self._calls: dict[str, _Call] = {}
        self._own: set[str] = set()
        self.messages = [] if messages is None else messages
        callbacks: Data = {
            "UserPromptSubmit": self._on_prompt,
            "PreToolUse": self._before,
            "PostToolUse": self._after,
            "PostToolUseFailure": self._after,
            "PostToolBatch": self._after_all,
            "Stop": self._on_stop,
        }
        # By default, the SDK goes on to run the tool if a hook raises or times out.
        self.hooks: dict[Any, list[HookMatcher]] = {
            event: [HookMatcher(hooks=[callback], timeout=TIMEOUT_SECONDS, on_failure="block")]
            for event, callback in callbacks.items()
        }

    async def tools(self, tools: Iterable[SdkMcpTool[Any]]) -> list[SdkMcpTool[Any]]:
        """Copies of your tools, with the arguments that only the rules need. Make the server of these.

        Each runs only on a grant from these hooks, once, and with the granted arguments.
        """
        listed = list(tools)
        schemas = {one.name: _build_input_schema(one) for one in listed}
        changed = await schemas_for(self._guard, schemas, self._scope)
        self._own |= schemas.keys()
        return [
            replace(
                one, input_schema=changed.get(one.name, one.input_schema), handler=partial(self._run, one)
            )
            for one in listed
        ]

    async def _run(self, tool: SdkMcpTool[Any], arguments: Data) -> Data:
        for call in self._calls.values():
            if call.tool.endswith(f"__{tool.name}") and not call.has_run and call.allows(arguments):
                call.has_run = True
                return await tool.handler(arguments)
        logger.error(
            "`%s` was called without a grant, and not run. Check that the options have these `hooks`, and "
            "that no other hook or callback changes a tool's input.",
            tool.name,
        )
        return {"content": [{"type": "text", "text": NOT_GRANTED}], "is_error": True}

    async def _on_prompt(self, event: Data, *_: object) -> Data:
        self.messages.append({"role": "user", "content": event["prompt"]})
        return {}

    async def _on_stop(self, event: Data, *_: object) -> Data:
        self.messages.append({"role": "assistant", "content": event.get("last_assistant_message") or ""})
        return {}

    async def _before(self, event: Data, *_: object) -> Data:
        """A grant is not an `allow`, so the SDK's own permissions still apply."""
        name = event["tool_name"].removeprefix(self._prefix)
        made, call = (
            ToolCall(event["tool_use_id"], name, dumps(event["tool_input"])),
            _Call(event["tool_name"]),
        )
        call.note = asyncio.create_task(self._handle(made, call))
        self._calls[made.id] = call
        try:
            await asyncio.wait([call.granted, call.note], return_when=asyncio.FIRST_COMPLETED)
        finally:
            call.granted.cancel()  # If it is not granted by now, the SDK will not run it.
        if not call.granted.cancelled():
            return _output(event, updatedInput=call.granted.result())
        del self._calls[made.id]
        reason = write_note(call.note.result())
        return _output(event, permissionDecision="deny", permissionDecisionReason=reason)

    async def _handle(self, made: ToolCall, call: _Call) -> Data:
        async def run_it(arguments: Data) -> Any:
            if call.granted.cancelled():
                raise NotDone("The SDK stopped waiting for the gate.")
            if call.granted.done():  # A later step of a sequence, with the same tool
                return await call_async(prepare(self._guard._functions, made.name, arguments, awaited=True))
            call.is_binding = not (delegated.grant and delegated.grant.let_through)
            call.granted.set_result(with_floats(arguments))
            return await call.returned

        own = Delegate(run_it, parameters_of(self._guard._functions.get(made.name)))
        delegated: DelegatedCall = DelegatedCall(self._guard, made, own)
        note = await delegated.note(self.messages, self._scope)
        self.messages += [
            {"role": "assistant", "tool_calls": [made.to_json()]},
            {"role": "tool", "tool_call_id": made.id, "content": write_note(note)},
        ]
        return note

    async def _after(self, event: Data, *_: object) -> Data:
        output, has_failed = Output.of(event.get("tool_response")), "error" in event
        notes = await self._end([event["tool_use_id"]], self._result_of(event, output))
        if not notes or is_unchanged(notes[0], output):
            return {}
        text = write_note(notes[0])
        if has_failed or not event["tool_name"].startswith("mcp__"):
            # A hook cannot replace an error, and a built-in tool's output must keep its shape.
            return {} if notes[0]["status"] == "succeeded" else _output(event, additionalContext=text)
        attachments = output.attachments if notes[0]["status"] == "succeeded" else []
        return _output(event, updatedToolOutput=[{"type": "text", "text": text}, *attachments])

    def _result_of(self, event: Data, output: Output) -> Any:
        call, name = self._calls.get(event["tool_use_id"]), event["tool_name"]
        is_own = name.startswith(self._prefix) and name.removeprefix(self._prefix) in self._own
        # The SDK itself rewrites the input of its built-in tools.
        if call and name.startswith("mcp__") and not call.allows(event["tool_input"]):
            return NotDone(NOT_GRANTED) if is_own and "error" in event else InputChanged()
        return ToolFailed() if "error" in event else output.data

    async def _after_all(self, event: Data, *_: object) -> Data:
        """A granted call that has had no result by now was stopped by a permission, or by another hook."""
        ended = [one["tool_use_id"] for one in event["tool_calls"]]
        await self._end(ended, NotDone("The SDK did not permit the call."))
        return {}

    async def _end(self, call_ids: list[str], result: Any) -> list[Data]:
        """Gives the guard the result of each of these calls that is still open, and returns their notes."""
        calls = [self._calls.pop(one) for one in call_ids if one in self._calls]
        for call in calls:
            call.returned.set_result(result)
        return [await asyncio.shield(call.note) for call in calls]


def _output(event: Data, **fields: Any) -> Data:
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], **fields}}
