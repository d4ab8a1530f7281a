"""Running a model's tool calls through the gate: only what is granted runs, and only once."""

import logging
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal
from uuid import UUID, uuid4

from .answers import Answer, Data, Lookup
from .clients import AsyncClient, BaseClient, Client, Values, blocking
from .errors import ApiError, InterlockError, NotCalled, NotDone
from .functions import (
    Functions,
    Work,
    by_name,
    call_async,
    call_blocking,
    is_async,
    is_langgraph,
    parameters_of,
    prepare,
    read_only_hint,
)
from .interrupts import Interrupts
from .lookups import Gather, at_once, one_by_one, only_reads, with_lookups
from .messages import Message, ToolCall, calls_among, is_responses_reply, result_messages
from .notes import make_note, note_for, observed_note, write_note
from .results import forms_of, plain_result, says_it_failed
from .tools import AddedArguments
from .transcripts import WAITING, OpenRequest, Transcript
from .values import dumps, loads

logger = logging.getLogger("console.client")

NEVER_RAN = ("declined", "rejected", "expired", "stale")
DONE_BEFORE = "This is the result of the earlier call. Nothing was run again."
WITHHELD = "The result is withheld, since it may be about someone other than this conversation's customer."
MAX_DETAIL = 2000
WAIT_SECONDS = 30


@dataclass(frozen=True)
class Outcome:
    status: Literal["succeeded", "failed", "unknown"]
    result: Any = None
    error: str = ""


class BaseGuard:
    def __init__(
        self,
        client: BaseClient,
        functions: Functions,
        call: Callable[[Work], Awaitable[Any]],
        wait: float,
        lookups: Functions | None = None,
    ) -> None:
        self._wait, self._reads = wait, None if lookups is None else by_name(lookups)
        self._client, self._functions, self._call = client, by_name(functions), call
        self._added = AddedArguments()

    async def _run(
        self,
        tool_calls: Iterable[object] | None,
        messages: Iterable[object],
        *,
        conversation_id: str,
        context: Values | None = None,
        requested_by: str | None = None,
        run_id: str | UUID | None = None,
    ) -> list[Any]:
        """Returns the calls' results, in order and in their API's shape. Append them to `messages`.

        `tool_calls` may be a model's whole output. If that is a Responses reply with no call, the gate keeps
        the messages, since the next turn may come without them. `InterlockError` means that it could not.
        """
        output, transcript = list(tool_calls or ()), Transcript.of(messages)
        calls = calls_among(output)
        if not calls and any(map(is_responses_reply, output)):
            await self._client._keep(transcript.messages, conversation_id=conversation_id, context=context)
        scope = {
            "conversation_id": conversation_id,
            "context": context,
            "requested_by": requested_by,
            "run_id": run_id,
        }
        dumps(scope)  # Raises for a value that cannot be sent as JSON, before anything runs.
        results, waiting = [], dict[str, Data]()
        for call in calls:
            note = waiting.get(call.signature) or await self._handle(call, transcript.before(call), scope)
            if note["status"] in (*WAITING, "unknown") and not note.get("observed"):
                waiting[call.signature] = note
            results.append((call, write_note(note)))
        return result_messages(results)

    async def _tools(self, definitions: Iterable[Any], *, conversation_id: str | None = None) -> list[Any]:
        """Your tool definitions, with the arguments that only the rules need. Give these to the model.

        In a canary, `conversation_id` says which version's rules count.
        """
        return self._added.extend(
            definitions, await self._client._added_arguments(conversation_id=conversation_id)
        )

    async def _resume(self, request_id: str | UUID) -> Data:
        """Run a request that staff have approved, without waiting for the model to repeat its call."""
        with Interrupts(str(request_id)) as interrupts:
            return await self._run_if_granted(await self._client._claim(request_id), interrupts)

    async def _handle(self, call: ToolCall, transcript: Transcript, scope: Data) -> Data:
        try:
            with Interrupts(f"{call.id} {call.signature}") as interrupts:
                earlier, conversation_id = transcript.open_request(call), scope["conversation_id"]
                answer = await self._continue(earlier, transcript, conversation_id) if earlier else None
                answer = answer or await self._propose(call, transcript, scope)
                return await self._run_if_granted(_as_written(answer, call), interrupts)
        except InterlockError as error:
            logger.error("A call of %r was not run: %s", call.name, error)
            return make_note(
                "error", None, detail=error.code if isinstance(error, ApiError) else "unavailable"
            )

    async def _propose(self, call: ToolCall, transcript: Transcript, scope: Data) -> Answer:
        """Asks the gate about a new call.

        The idempotency key identifies the model's call, and a random call id makes this attempt's body
        unique. So only this attempt's own retries are replayed. Any other attempt at the same call gets
        `key_reused`, and continues with the first attempt's request.
        """
        key = transcript.fingerprint(call, scope["conversation_id"], scope["run_id"])
        # By the model's own id for the call, the gate recognises a turn that it has already kept.
        made = [Message("assistant", "", id=call.id)] if call.is_responses_item else []
        decide = partial(self._decide, messages=transcript.messages + made, resume=True, **scope)
        try:
            return await decide(tool_call=replace(call, id=str(uuid4())), idempotency_key=key)
        except ApiError as error:
            if error.code != "key_reused" or not error.request_id:
                raise
            first = error.request_id
        try:
            return await self._client._claim(first)
        except ApiError as error:
            if error.code != "not_found":
                raise
        # The first attempt has not been answered yet. The gate itself stops an effect from running twice.
        return await decide(tool_call=call)

    async def _decide(self, *call: Any, **options: Any) -> Answer:
        """The client's `decide`, with the lookups that the decision and any second check need."""

        async def send(results: Data) -> Answer:
            return await self._client._decide(*call, lookups=results, **options)

        answer = await send({})
        if answer.lookups and not answer.check:
            answer = await with_lookups(answer, send, self._look_up, self._gather)
        return await self._checked(answer)

    async def _checked(self, answer: Answer) -> Answer:
        """Finishes a second check that waits for lookups. Any other answer is returned as it is."""
        while answer.check and answer.lookups:
            send = partial(self._send_for_check, answer)
            answer = await with_lookups(answer, send, self._look_up, self._gather)
        return answer

    async def _send_for_check(self, waiting: Answer, results: Data) -> Answer:
        return await self._client._claim(waiting.request_id, check=waiting.check, lookups=results)

    async def _look_up(self, lookup: Lookup) -> Any:
        if not self._may_look_up(lookup):
            raise NotCalled(
                f"`{lookup.tool}` is not known to only read, so it was not run. If it does only read, give "
                "it to the guard in `lookups`, or declare it in the rulebook as an action with no effect."
            )
        return await self._read(lookup.tool, lookup.arguments)

    def _may_look_up(self, lookup: Lookup) -> bool:
        if self._reads is not None or lookup.tool not in self._functions:
            return True  # `_read` runs only what it has.
        return only_reads(lookup, read_only_hint(self._functions[lookup.tool]))

    async def _read(self, tool: str, arguments: Data) -> Any:
        """Runs a read tool as a lookup. The model sees neither the call nor its result."""
        functions = self._functions if self._reads is None else self._reads
        work = prepare(functions, tool, arguments, awaited=self._call is call_async, unseen=True)
        return plain_result(await self._call(work))

    @property
    def _gather(self) -> Gather:
        return at_once if self._call is call_async else one_by_one

    async def _continue(
        self, earlier: OpenRequest, transcript: Transcript, conversation_id: str
    ) -> Answer | None:
        """Continues an open request. Returns None if it is gone or ended unconfirmed, so the call is new."""
        client = self._client
        try:
            if earlier.is_answered:
                return await client._confirm(
                    earlier.request_id, messages=transcript.messages, conversation_id=conversation_id
                )
            answer = await client._claim(earlier.request_id)
        except ApiError as error:
            if error.code in ("not_found", "other_conversation"):
                return None
            if error.code != "not_held":
                raise
            answer = await client._claim(earlier.request_id)
        answer = await self._checked(answer)
        return None if earlier.status == "awaiting_confirmation" and answer.status in NEVER_RAN else answer

    async def _run_if_granted(self, answer: Answer, interrupts: Interrupts) -> Data:
        """Runs and reports each granted step. Once a function has run, this always returns its result."""
        answer = await self._checked(answer)
        # A `detail` means that the customer may have withdrawn the request, and must be asked first.
        if answer.status == "ready" and not answer.detail:
            answer = await self._claim_if_possible(answer)
        if answer.let_through and answer.status == "granted":
            outcome = await self._execute(answer, interrupts)
            return observed_note(await self._report(answer, outcome), outcome.error or outcome.result)
        if answer.let_through and answer.executions:
            return observed_note(answer, answer.executions[-1]["result"])
        results = [run["result"] for run in answer.executions if run["status"] == "succeeded"]
        detail = DONE_BEFORE if answer.status == "succeeded" else ""
        while answer.status == "granted":
            outcome = await self._execute(answer, interrupts)
            step, answer = answer.decision.step, await self._report(answer, outcome)
            # The gate reads the result, and may find an error in it.
            if (answer.steps[step - 1]["status"] if step else answer.status) == "succeeded":
                results, detail = [*results, outcome.result], ""
            elif answer.withheld:
                detail = WITHHELD
            else:
                returned = dumps(outcome.result, ensure_ascii=False)[:MAX_DETAIL]
                detail = outcome.error or f"The function returned no success: {returned}"
            if answer.status == "ready":
                answer = await self._claim_if_possible(answer)
        return note_for(answer, results, detail)

    async def _claim_if_possible(self, ready: Answer) -> Answer:
        """Claims a request until another action has freed its locks, or the guard has waited long enough."""
        pause, left = 0.05, self._wait
        try:
            while (answer := await self._client._claim(ready.request_id)).status == "ready" and left > 0:
                await self._client._transport.pause(min(pause, left))
                pause, left = min(2 * pause, 1), left - pause
            return await self._checked(answer)
        except InterlockError as error:
            logger.error("Request %s could not be claimed: %s", ready.request_id, error)
            return ready

    async def _execute(self, grant: Answer, interrupts: Interrupts) -> Outcome:
        decision = grant.decision
        if grant.let_through:
            tool = decision.tool or ""
            added = set(decision.added) - parameters_of(self._functions.get(tool))
            decision = replace(decision, params=self._added.strip(tool, decision.params, added))
        try:
            name = decision.tool or decision.action or ""
            work = prepare(self._functions, name, decision.params, awaited=self._call is call_async)
            with interrupts.of_step(grant.request_id, decision.step):
                return Outcome("succeeded", plain_result(await self._call(work)))
        except NotDone as error:
            logger.warning("%s did nothing: %s", decision.tool or decision.action, error)
            return Outcome("failed", error=str(error))
        except Exception as error:
            if is_langgraph(error, "GraphBubbleUp"):
                await self._report_control_flow(grant, error)
                raise
            # An exception's message may hold secrets, so it goes only to the program's own log.
            logger.exception("%s raised, so its outcome is unknown", decision.tool or decision.action)
            return Outcome("unknown", error=f"The function raised {type(error).__name__}.")

    async def _report_control_flow(self, grant: Answer, signal: Exception) -> None:
        """LangGraph raises both to pause a function, which it later runs again, and to return a `Command`."""
        if is_langgraph(signal, "ParentCommand"):
            await self._report(grant, Outcome("succeeded", plain_result(signal.args[0])))
            return
        try:
            await self._client._report(grant.request_id, "interrupted", step=grant.decision.step)
        except InterlockError as error:
            logger.error("Request %s: its interruption was not reported: %s", grant.request_id, error)

    async def _report(self, grant: Answer, outcome: Outcome) -> Answer:
        result = outcome.result if outcome.status == "succeeded" else {"error": outcome.error}
        for sent in forms_of(result):
            try:
                return await self._client._report(
                    grant.request_id, outcome.status, sent, step=grant.decision.step
                )
            except InterlockError as error:
                logger.warning("Request %s: an attempt to report it failed: %s", grant.request_id, error)
                if not (isinstance(error, ApiError) and error.status in (400, 413)):
                    break
        logger.error("Request %s: %s was not reported", grant.request_id, outcome.status)
        return _unreported(grant, outcome)


class Guard(BaseGuard):
    """Runs a model's tool calls, if the gate grants them.

    `functions` is a dict by tool name, or a list of functions or a framework's tools. A call waits up to
    `wait` seconds for another action to free its locks. If `lookups` is given, the rulebook's lookups can run
    only those functions, and otherwise those of `functions` that are known to only read.
    """

    def __init__(
        self,
        client: Client,
        functions: Functions,
        *,
        wait: float = WAIT_SECONDS,
        lookups: Functions | None = None,
    ) -> None:
        if not isinstance(client, Client):
            raise TypeError("A Guard takes a Client. With an AsyncClient, use an AsyncGuard.")
        super().__init__(client, functions, call_blocking, wait, lookups)
        for name, function in (*self._functions.items(), *(self._reads or {}).items()):
            if is_async(function):
                raise TypeError(f"`{name}` is async, so it needs an AsyncGuard.")

    run = blocking(BaseGuard._run)
    tools = blocking(BaseGuard._tools)
    resume = blocking(BaseGuard._resume)


class AsyncGuard(BaseGuard):
    """`Guard`, for asyncio. It takes async and plain functions."""

    def __init__(
        self,
        client: AsyncClient,
        functions: Functions,
        *,
        wait: float = WAIT_SECONDS,
        lookups: Functions | None = None,
    ) -> None:
        if not isinstance(client, AsyncClient):
            raise TypeError("An AsyncGuard takes an AsyncClient.")
        super().__init__(client, functions, call_async, wait, lookups)

    run = BaseGuard._run
    tools = BaseGuard._tools
    resume = BaseGuard._resume


def _as_written(answer: Answer, call: ToolCall) -> Answer:
    """Gives a call that is let through the model's own arguments: the gate's copy has no NUL characters."""
    if not answer.let_through:
        return answer
    return replace(answer, decision=replace(answer.decision, params=loads(call.arguments.strip() or "{}")))


def _unreported(grant: Answer, outcome: Outcome) -> Answer:
    """The answer to use if the report could not be delivered. A sequence cannot continue, and stops here."""
    if grant.identifies and outcome.status == "succeeded":
        # Only the gate can tell whom the result is about.
        return replace(grant, status="failed", reply="Sorry, that didn't work.", withheld=True)
    if says_it_failed(outcome.result):
        outcome = replace(outcome, status="unknown")
    steps = [one | {"status": outcome.status} if one["status"] == "running" else one for one in grant.steps]
    short = outcome.status == "succeeded" and any(one["status"] == "not_run" for one in steps)
    status = "failed" if short else outcome.status
    partly = any(one["status"] == "succeeded" for one in steps)
    replies = {
        "failed": "Sorry, only part of that was done." if partly else "Sorry, that didn't work.",
        "unknown": "I can't tell yet whether that went through.",
    }
    return replace(grant, status=status, steps=steps, reply=replies.get(status, ""))
