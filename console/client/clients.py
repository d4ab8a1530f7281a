from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self
from uuid import UUID

from .answers import Answer
from .blocking import blocking
from .shapes import read_call
from .transcripts import Transcript
from .wire import AsyncWire, BlockingWire, Wire

Values = Mapping[str, Any]


class Routes:
    """The gate's routes. Each raises `InterlockError` where it has no answer."""

    _wire: Wire

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._wire.base}>"

    async def _turn(
        self,
        message: str,
        *,
        conversation_id: str,
        context: Values | None = None,
        requested_by: str | None = None,
        idempotency_key: str | None = None,
    ) -> Answer:
        """Take a customer's message through understanding, the table and any action, to the reply."""
        body = {
            "conversation_id": conversation_id,
            "message": message,
            "context": context,
            "requested_by": requested_by,
        }
        return await self._wire.post("turns", body, idempotency_key)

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
        idempotency_key: str | None = None,
    ) -> Answer:
        """Decide an intent, or a model's `tool_call`. With `messages`, the user's values need evidence."""
        body = {
            "conversation_id": conversation_id,
            "intent": intent,
            "entities": entities,
            "tool_call": None if tool_call is None else read_call(tool_call).for_the_gate(),
            "context": context,
            "messages": None if messages is None else Transcript.of(messages).evidence(),
            "requested_by": requested_by,
            "execute": execute,
            "resume": resume,
            "dry_run": dry_run,
            "trace": trace,
            "run_id": run_id,
            "usage": usage,
        }
        return await self._wire.post("decisions", body, idempotency_key)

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
        """Give the customer's own `message` to be judged, or their `answer` on your word.

        Where a model put the question, give the conversation's `messages`: the question is then judged too.
        """
        body = {
            "message": message,
            "answer": answer,
            "messages": None if messages is None else Transcript.of(messages).evidence(),
            "conversation_id": conversation_id,
        }
        return await self._wire.post(f"{_route(request_id)}/confirm", body, idempotency_key)

    async def _claim(self, request_id: str | UUID, *, idempotency_key: str | None = None) -> Answer:
        """Have a `ready` request checked again and granted. Any other is only reported on."""
        return await self._wire.post(f"{_route(request_id)}/claim", {}, idempotency_key)

    async def _report(
        self,
        request_id: str | UUID,
        status: Literal["succeeded", "failed", "unknown"],
        result: object = None,
        *,
        step: int | None = None,
        idempotency_key: str | None = None,
    ) -> Answer:
        """Say what came of a grant. `failed` means that it surely had no effect."""
        body = {"status": status, "result": result, "step": step}
        return await self._wire.post(f"{_route(request_id)}/executions", body, idempotency_key)

    async def _get(self, request_id: str | UUID) -> Answer:
        """A request as it stands, with sensitive values masked. It never grants."""
        return await self._wire.get(_route(request_id))


class Client(Routes):
    """One agent's gate. `timeout` is the seconds of silence that end an attempt. Threads may share it."""

    _wire: BlockingWire

    def __init__(self, url: str, agent: str, key: str, *, timeout: float = 30, retries: int = 3) -> None:
        self._wire = BlockingWire(url, agent, key, timeout, retries)

    turn = blocking(Routes._turn)
    decide = blocking(Routes._decide)
    confirm = blocking(Routes._confirm)
    claim = blocking(Routes._claim)
    report = blocking(Routes._report)
    get = blocking(Routes._get)

    def close(self) -> None:
        self._wire.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(Routes):
    """`Client`, for asyncio."""

    _wire: AsyncWire

    def __init__(self, url: str, agent: str, key: str, *, timeout: float = 30, retries: int = 3) -> None:
        self._wire = AsyncWire(url, agent, key, timeout, retries)

    turn = Routes._turn
    decide = Routes._decide
    confirm = Routes._confirm
    claim = Routes._claim
    report = Routes._report
    get = Routes._get

    async def close(self) -> None:
        await self._wire.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _route(request_id: str | UUID) -> str:
    return f"requests/{UUID(str(request_id))}"
