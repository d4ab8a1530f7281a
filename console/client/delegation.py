"""One call through the guard, for a framework that has its own way of running tools."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextvars import Context
from typing import Any

from .answers import Answer, Data, Lookup
from .errors import InterlockError
from .functions import Delegate
from .guards import BaseGuard, Outcome
from .interrupts import Interrupts
from .messages import ToolCall
from .notes import read_note
from .results import Output
from .transcripts import Transcript
from .values import dumps

logger = logging.getLogger("console.client")

# From the program's own context object to the keyword arguments of `Guard.run`.
Scope = Callable[[Any], Mapping[str, Any]]
_SCOPE_KEYS = ("conversation_id", "context", "requested_by", "run_id")


def checked_scope(given: Mapping[str, Any]) -> Data:
    if unknown := [key for key in given if key not in _SCOPE_KEYS]:
        raise TypeError(f"A scope has {', '.join(_SCOPE_KEYS)}. Put `{unknown[0]}` in its `context`.")
    if given.get("conversation_id") in (None, ""):
        raise TypeError("The scope must give a `conversation_id`.")
    dumps(given)  # Raises for a value that cannot be sent as JSON, before anything runs.
    return dict.fromkeys(_SCOPE_KEYS) | dict(given) | {"conversation_id": str(given["conversation_id"])}


async def schemas_for(guard: BaseGuard, schemas: Mapping[str, Data], scope: Data) -> dict[str, Data]:
    """The schemas, by tool, that gain arguments for the rules. With the console down, none does."""
    definitions = [{"name": name, "input_schema": schema} for name, schema in schemas.items()]
    return {
        one["name"]: one["input_schema"]
        for one in await extended(guard, definitions, scope)
        if one["input_schema"] != schemas[one["name"]]
    }


async def extended(guard: BaseGuard, definitions: list[Data], scope: Data) -> list[Data]:
    try:
        return await guard._tools(definitions, conversation_id=scope["conversation_id"])
    except InterlockError as error:
        # The model can still talk, and each of its calls is checked on its own.
        logger.error("The arguments that the rules need could not be read: %s", error)
        return definitions


class DelegatedCall(BaseGuard):
    """Handles one call as `guard` would, but has the framework run the tool that the model called.

    `adopt` may give a `Delegate` for any other function of the guard, such as a lookup or a sequence's step.
    `grant` is the grant whose function is running. It is None during a lookup.
    """

    def __init__(
        self,
        guard: BaseGuard,
        call: ToolCall,
        own: Delegate | None,
        adopt: Callable[[Any], Any] = lambda function: function,
    ) -> None:
        functions = {name: adopt(one) for name, one in guard._functions.items()}
        reads = functions if guard._reads is None else {k: adopt(one) for k, one in guard._reads.items()}
        called = {call.full_name: own, call.name: own} if own else {}
        super().__init__(guard._client, functions | called, guard._call, guard._wait, reads)
        self._added, self._tool_call = guard._added, call
        self._guard, self.withheld = guard, False
        self.grant: Answer | None = None

    async def note(self, messages: Iterable[object], scope: Data) -> Data:
        return await self._handle(self._tool_call, Transcript.of(messages).before(self._tool_call), scope)

    def _may_look_up(self, lookup: Lookup) -> bool:
        return self._guard._may_look_up(lookup)

    async def _execute(self, grant: Answer, interrupts: Interrupts) -> Outcome:
        self.grant = grant
        try:
            # A framework gives each call a task of its own, so its interrupts need no sorting out.
            return await super()._execute(grant, Context().run(Interrupts, ""))
        finally:
            self.grant = None

    async def _report(self, grant: Answer, outcome: Outcome) -> Answer:
        answer = await super()._report(grant, outcome)
        self.withheld |= answer.withheld
        return answer


async def kept_in(outcomes: list[Any], work: Awaitable[Any]) -> Any:
    """Awaits a tool, and keeps what it returned or raised for the framework. The guard keeps only data."""
    try:
        outcomes.append(await work)
    except Exception as error:
        outcomes.append(error)
        raise
    return outcomes[-1]


def is_unchanged(note: Data, output: Output) -> bool:
    """Whether the model gets the tool's own output: the agent observes, and it cannot pass for a note."""
    return bool(note.get("observed")) and not read_note(output.text)
