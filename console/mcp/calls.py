"""One tool call's way through the gate: the guard's steps, with MCP's ways of asking and of running."""

import json
import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from mcp import MCPError
from mcp_types import (
    HEADER_MISMATCH,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    MISSING_REQUIRED_CLIENT_CAPABILITY,
    URL_ELICITATION_REQUIRED,
)

from console.client import Answer, ApiError, AsyncClient, InterlockError, NotDone
from console.client.answers import Data, Lookup
from console.client.errors import NotCalled
from console.client.functions import call_async
from console.client.guards import WAIT_SECONDS, BaseGuard, Outcome
from console.client.interrupts import Interrupts
from console.client.lookups import hint_in, only_reads
from console.client.messages import ToolCall
from console.client.notes import make_note
from console.client.tools import AddedArguments
from console.client.transcripts import WAITING
from console.client.values import loads, with_floats

from .connections import Connection
from .exchanges import Abandoned, Exchange
from .open_calls import OpenCall, OpenCalls
from .results import data_in, result_for
from .revisions import object_at, without
from .upstreams import Lost, NotSent

logger = logging.getLogger("console.mcp")

# With these errors a server turns a call down before its tool runs.
_TURNED_DOWN = (
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    HEADER_MISMATCH,
    MISSING_REQUIRED_CLIENT_CAPABILITY,
    URL_ELICITATION_REQUIRED,
)


@dataclass(frozen=True)
class Asker:
    """Who makes a call. `identity` is the same after a restart, and `conversation_id` is not."""

    identity: str
    conversation_id: str
    context: Data
    capabilities: Data
    open_calls: OpenCalls
    added: AddedArguments

    @property
    def can_confirm(self) -> bool:
        """Whether the client can show its user a form. An empty `elicitation` means that it can."""
        modes = self.capabilities.get("elicitation")
        return isinstance(modes, dict) and ("form" in modes or "url" not in modes)


class GatedCall(BaseGuard):
    def __init__(self, client: AsyncClient, asker: Asker, exchange: Exchange, connection: Connection) -> None:
        super().__init__(client, {}, call_async, WAIT_SECONDS)
        self._asker, self._exchange, self._connection = asker, exchange, connection
        arguments = json.dumps(exchange.params.get("arguments") or {})
        self._tool_call = ToolCall("mcp", exchange.params["name"], arguments)
        self._same = f"{asker.identity} {self._tool_call.signature}"
        self._open: OpenCall | None = None
        self._returned: Data | MCPError | None = None
        self._latest: Answer | None = None

    async def result(self) -> Data:
        """The server's own result if the call ran, and otherwise the reason why it did not."""
        try:
            answer = await self._continue_open_call() or await self._propose_call()
            if answer.status == "awaiting_confirmation":
                answer = await self._ask_the_user(answer)
            note = await self._run_if_granted(answer, Interrupts(self._tool_call.id))
            if note["status"] in WAITING and not answer.let_through:
                self._remember(answer)
            if (
                note.get("detail", "").startswith("unknown tool")
                and self._tool_call.name in self._connection.tools
            ):
                # The model did not misspell it, and must not be steered to a tool with a similar name.
                note["detail"] = f"No rule covers the tool `{self._tool_call.name}`."
            if note["status"] == "awaiting_confirmation":
                note["link"] = await self._client._link(answer.request_id)
        except InterlockError as error:
            if isinstance(error, ApiError) and error.code == "unidentified":
                return result_for(make_note("unidentified", None))
            logger.error("A call of %r was not run: %s", self._tool_call.name, error)
            return result_for(make_note("error", None, detail=_cause(error)))
        returned = self._what_the_server_returned(note["status"])
        if self._open:
            is_over = returned is not None or note["status"] not in (*WAITING, "unknown")
            self._exchange.when_over(partial(self._close, self._open, is_over))
        if isinstance(returned, MCPError):
            raise returned
        return result_for(note, answer.decision.reason) if returned is None else returned

    def _close(self, open_call: OpenCall, is_over: bool, was_delivered: bool) -> None:
        """Once the client has heard how a call ended, the same call is a new one."""
        open_call.is_running = False
        if not was_delivered:
            self._asker.open_calls.let_go(open_call)
        elif is_over:
            self._asker.open_calls.remove(open_call)

    def _what_the_server_returned(self, status: str) -> Data | MCPError | None:
        latest = self._latest
        if latest is None or latest.withheld or (latest.steps and status != "succeeded"):
            return None
        return self._returned

    async def _propose_call(self) -> Answer:
        """A context value is text, until the gate says that its field has another type."""
        asker = self._asker
        while True:
            try:
                return await self._decide(
                    tool_call=self._tool_call, conversation_id=asker.conversation_id, context=asker.context
                )
            except ApiError as error:
                named = re.match(r"context\.([\w.]+)", error.message) if error.code == "invalid" else None
                if not (named and _read_as_json(asker.context, named[1])):
                    raise

    async def _continue_open_call(self) -> Answer | None:
        """The request that this call repeats. With none to tell of, the call is new."""
        asker, tried = self._asker, set[str]()
        while earlier := asker.open_calls.find(self._same, other_than=tried):
            tried.add(earlier.request_id)
            try:
                answer = await self._client._claim(earlier.request_id, conversation_id=asker.conversation_id)
            except ApiError as error:
                is_gone = error.code in ("not_found", "erased")
                (asker.open_calls.remove if is_gone else asker.open_calls.let_go)(earlier)
                if is_gone or error.code == "other_customer":
                    continue
                raise
            is_partly_done = any(step["status"] == "succeeded" for step in answer.steps)
            if is_partly_done or answer.status not in ("expired", "failed"):
                self._open = earlier
                return answer
            asker.open_calls.remove(earlier)
        return None

    async def _ask_the_user(self, held: Answer) -> Answer:
        """Only the client's answer to this very question confirms. Without one, the hold goes on waiting."""
        if not self._asker.can_confirm:
            return held
        form = {"message": held.reply, "requestedSchema": {"type": "object", "properties": {}}}
        try:
            said = await self._exchange.ask("elicitation/create", form)
        except MCPError as error:
            logger.warning("The client did not ask its user: %s", error)
            return held
        agrees = said.get("action") == "accept" and False not in object_at(said, "content").values()
        return await self._client._confirm(held.request_id, answer="yes" if agrees else "no")

    def _remember(self, answer: Answer) -> OpenCall:
        self._open = self._asker.open_calls.add(self._same, answer.request_id)
        return self._open

    async def _execute(self, grant: Answer, interrupts: Interrupts) -> Outcome:
        self._returned, has_effect = None, grant.effect
        if not self._exchange.has_client:
            return Outcome("failed", error="The client cancelled the call, or left, before it was sent.")
        try:
            params = await self._params_for(grant)
        except (NotDone, MCPError, Abandoned) as error:
            return Outcome("failed", error=str(error))
        if has_effect and not grant.let_through:
            running = self._remember(grant)
            running.is_running = True
            # A client that gives up may try again at once, before this call's outcome has been reported.
            self._exchange.when_over(partial(self._close, running, False))
        try:
            self._returned = await self._connection.complete("tools/call", params, self._exchange)
        except NotSent as error:
            return Outcome("failed", error=error.message)
        except (Lost, Abandoned) as error:
            why = error.message if isinstance(error, Lost) else "The client cancelled the call while it ran."
            return Outcome("unknown" if has_effect else "failed", error=why)
        except MCPError as error:
            self._returned = error
            is_certain = error.code in _TURNED_DOWN or not has_effect
            return Outcome(
                "failed" if is_certain else "unknown", error=f"Error {error.code}: {error.message}"
            )
        return Outcome("succeeded", data_in(self._returned))

    async def _params_for(self, grant: Answer) -> Data:
        """The request for the server: the decision's tool and values, which may differ from the proposed."""
        decision, sent = grant.decision, without(self._exchange.params, "task")
        if not grant.let_through:
            return sent | {"name": decision.tool or decision.action, "arguments": _sendable(decision.params)}
        name, given, added = sent["name"], object_at(sent, "arguments"), self._asker.added
        if decision.added:
            # The tool's definition tells `added` which arguments are its own.
            added.extend([await self._connection.tool(name, self._exchange)], {})
        own = added.strip(name, given, decision.added)
        return sent if own == given else sent | {"arguments": own}

    async def _report(self, grant: Answer, outcome: Outcome) -> Answer:
        self._latest = await super()._report(grant, outcome)
        return self._latest

    async def _look_up(self, lookup: Lookup) -> Any:
        """Runs a lookup. The client sees neither the call nor its progress.

        Only the tool's own error may mean that there is no such thing, so any other is `NotCalled`.
        """
        try:
            params = await self._params_to_read(lookup)
        except (NotDone, MCPError) as error:
            raise NotCalled(str(error)) from None
        try:
            return await self._connection.complete("tools/call", params, self._exchange)
        except MCPError as error:
            if isinstance(error, NotSent | Lost) or error.code == METHOD_NOT_FOUND:
                raise NotCalled(error.message) from None
            raise

    async def _params_to_read(self, lookup: Lookup) -> Data:
        if not (tool := await self._connection.tool(lookup.tool, self._exchange)):
            raise NotDone(f"The server has no tool named `{lookup.tool}`.")
        if not only_reads(lookup, hint_in(object_at(tool, "annotations"))):
            raise NotDone(
                f"`{lookup.tool}` is not known to only read, so it was not run. It needs `readOnlyHint` or, "
                "if the server gives no hint, an action with no effect in the rulebook."
            )
        return {"name": lookup.tool, "arguments": _sendable(lookup.arguments)}


def _sendable(values: Data) -> Data:
    """The SDK would write a `Decimal` as text, and a float would change it."""
    plain: Data = with_floats(values)
    try:
        json.dumps(plain)
    except TypeError:
        raise NotDone("A number has more digits than can be sent to an MCP server.") from None
    return plain


def _read_as_json(context: Data, name: str) -> bool:
    with suppress(ValueError, RecursionError):
        if isinstance(text := context.get(name), str) and not isinstance(value := loads(text), str):
            context[name] = value
            return True
    return False


def _cause(error: InterlockError) -> str:
    """What the model may tell the user. An error's own message can quote the context."""
    if not isinstance(error, ApiError):
        return "Interlock's console cannot be reached. Try again later."
    if error.status == 413:
        return "The call's arguments are larger than Interlock accepts. Send less at a time."
    if error.status in (401, 403):
        return "Interlock's console does not accept the key in INTERLOCK_KEY for this agent."
    if error.code == "not_found":
        return "Interlock's console has no such address. Check INTERLOCK_URL and --agent."
    if error.code == "no_live_version":
        return "This agent has no published rules, and is not in observe mode."
    return f"Interlock's console answered `{error.code}`. The proxy's log has the cause."
