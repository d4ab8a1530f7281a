"""The blocking and asyncio clients, which have one method for each of the gate's routes."""

from collections.abc import Callable, Coroutine, Iterable, Mapping
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar
from uuid import UUID

from .answers import Answer, Data
from .functions import finish
from .messages import read_call
from .transcripts import Transcript
from .transport import AsyncTransport, BlockingTransport, Transport

Values = Mapping[str, Any]
P = ParamSpec("P")
T = TypeVar("T")


def blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Any, P], T]:
    """Makes an ordinary method of a coroutine method whose I/O blocks. It needs no event loop."""

    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return finish(method(self, *args, **kwargs))

    return call


class BaseClient:
    """The methods that both clients share. Each raises `InterlockError` if it gets no `Answer`."""

    _transport: Transport

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._transport.base}>"

    async def _turn(
        self,
        message: str,
        *,
        conversation_id: str,
        context: Values | None = None,
        requested_by: str | None = None,
        idempotency_key: str | None = None,
    ) -> Answer:
        """Send a customer's message. Interlock understands it, decides, runs any action and replies."""
        body = {
            "conversation_id": conversation_id,
            "message": message,
            "context": context,
            "requested_by": requested_by,
        }
        return await self._transport.post("turns", body, idempotency_key)

    async def _decide(
        self,
        intent: str | None = None,
        entities: Values | None = None,
        *,
        conversation_id: str,
        tool_call: object = None,
        context: Values | None = None,
        messages: Iterable[object] | None = None,
        requested_by: str | None = None,
        execute: bool = False,
        resume: bool = False,
        dry_run: bool = False,
        trace: bool = False,
        run_id: str | UUID | None = None,
        usage: Mapping[str, int] | None = None,
        lookups: Values | None = None,
        idempotency_key: str | None = None,
    ) -> Answer:
        """Decide an intent, or a model's `tool_call`. With `messages`, values need evidence in them.

        `lookups` has the results of the agent's own read tools, by id. Start with `{}` if you can run them.
        """
        body = {
            "conversation_id": conversation_id,
            "intent": intent,
            "entities": entities,
            "tool_call": None if tool_call is None else read_call(tool_call).to_json(),
            "context": context,
            "messages": None if messages is None else Transcript.of(messages).evidence(),
            "requested_by": requested_by,
            "execute": execute,
            "resume": resume,
            "dry_run": dry_run,
            "trace": trace,
            "run_id": run_id,
            "usage": usage,
            "lookups": lookups,
        }
        return await self._transport.post("decisions", body, idempotency_key)

    async def _confirm(
        self,
        request_id: str | UUID,
        message: str | None = None,
        *,
        answer: Literal["yes", "no"] | None = None,
        messages: Iterable[object] | None = None,
        conversation_id: str | None = None,
        idempotency_key: str | None = None,
    ) -> Answer:
        """Answer a confirmation, with the customer's `message` to be judged or an `answer` that you vouch
        for.

        If a model asked the question, pass the conversation's `messages`, so that the question is judged
        too.
        """
        body = {
            "message": message,
            "answer": answer,
            "messages": None if messages is None else Transcript.of(messages).evidence(),
            "conversation_id": conversation_id,
        }
        return await self._transport.post(f"{_route(request_id)}/confirm", body, idempotency_key)

    async def _link(self, request_id: str | UUID, *, sign_in: bool = True) -> str:
        """The address of a page on which a person answers a confirmation. Claim the request afterwards.

        With `sign_in=False` anyone who has the link can answer, so it must never reach a model.
        """
        return str(await self._transport.ask(f"{_route(request_id)}/link", {"sign_in": sign_in}, "url"))

    async def _added_arguments(self, *, conversation_id: str | None = None) -> dict[str, Data]:
        """For each tool, the JSON Schemas of the arguments that its rules need and that it does not take."""
        return dict(await self._transport.ask("arguments", {"conversation_id": conversation_id}, "tools"))

    async def _context_names(self) -> list[str] | None:
        """The keys of `context` that the gate reads, or None if no version is live."""
        names: list[str] | None = await self._transport.ask("arguments", {}, "context_keys")
        return names

    async def _claim(
        self,
        request_id: str | UUID,
        *,
        check: str | None = None,
        lookups: Values | None = None,
        conversation_id: str | None = None,
        idempotency_key: str | None = None,
    ) -> Answer:
        """Check a `ready` request again and get its grant. For any other status, just return the request.

        After an answer of `needs_lookups`, pass its `check`, and as `lookups` the results read since.
        With `conversation_id`, an identified customer's request is refused unless that is theirs too.
        """
        body = {"check": check, "lookups": lookups, "conversation_id": conversation_id}
        return await self._transport.post(f"{_route(request_id)}/claim", body, idempotency_key)

    async def _report(
        self,
        request_id: str | UUID,
        status: Literal["succeeded", "failed", "unknown", "interrupted"],
        result: object = None,
        *,
        step: int | None = None,
        idempotency_key: str | None = None,
    ) -> Answer:
        """Report the outcome of a granted action. Use `failed` only if it certainly had no effect."""
        body = {"status": status, "result": result, "step": step}
        return await self._transport.post(f"{_route(request_id)}/executions", body, idempotency_key)

    async def _keep(
        self, messages: Iterable[object], *, conversation_id: str, context: Values | None = None
    ) -> None:
        """Have the gate keep messages that led to no call, if you send it only a conversation's new ones."""
        body = {
            "conversation_id": conversation_id,
            "context": context,
            "messages": Transcript.of(messages).evidence(),
        }
        await self._transport.tell("messages", body)

    async def _get(self, request_id: str | UUID) -> Answer:
        """Get a request's current state, with sensitive values masked. This never grants the action."""
        return await self._transport.get(_route(request_id))


class Client(BaseClient):
    """A client for one agent's gate. It is thread-safe.

    An attempt times out after `timeout` seconds without data.
    """

    _transport: BlockingTransport

    def __init__(self, url: str, agent: str, key: str, *, timeout: float = 30, retries: int = 3) -> None:
        self._transport = BlockingTransport(url, agent, key, timeout, retries)

    turn = blocking(BaseClient._turn)
    decide = blocking(BaseClient._decide)
    confirm = blocking(BaseClient._confirm)
    link = blocking(BaseClient._link)
    added_arguments = blocking(BaseClient._added_arguments)
    claim = blocking(BaseClient._claim)
    report = blocking(BaseClient._report)
    keep = blocking(BaseClient._keep)
    get = blocking(BaseClient._get)

    def close(self) -> None:
        self._transport.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(BaseClient):
    """`Client`, for asyncio."""

    _transport: AsyncTransport

    def __init__(self, url: str, agent: str, key: str, *, timeout: float = 30, retries: int = 3) -> None:
        self._transport = AsyncTransport(url, agent, key, timeout, retries)

    turn = BaseClient._turn
    decide = BaseClient._decide
    confirm = BaseClient._confirm
    link = BaseClient._link
    added_arguments = BaseClient._added_arguments
    claim = BaseClient._claim
    report = BaseClient._report
    keep = BaseClient._keep
    get = BaseClient._get

    async def close(self) -> None:
        await self._transport.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _route(request_id: str | UUID) -> str:
    return f"requests/{UUID(str(request_id))}"
