"""Running the read tools that the gate names as lookups, until it has all that it needs to decide."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from .answers import Answer, Data, Lookup
from .errors import ApiError, NotDone, Unavailable

logger = logging.getLogger("console.client")

# Each round goes one step further along lookups that depend on each other.
MAX_ROUNDS = 32
MAX_AT_ONCE = 8

Read = Callable[[str, Data], Awaitable[Any]]
Gather = Callable[[Iterable[Awaitable[Data]]], Awaitable[list[Data]]]


async def with_lookups(
    answer: Answer, send: Callable[[Data], Awaitable[Answer]], read: Read, gather: Gather
) -> Answer:
    """Runs the lookups that `answer` names, and `send`s all the results so far, until none is needed.

    No result outlives this call, so what was read for a decision is never used for its second check.
    """
    results: Data = {}
    first = answer
    for _ in range(MAX_ROUNDS):
        if not answer.lookups or (answer.request_id, answer.check) != (first.request_id, first.check):
            return answer
        outcomes = await gather(_outcome(lookup, read) for lookup in answer.lookups)
        results |= {lookup.id: outcome for lookup, outcome in zip(answer.lookups, outcomes, strict=True)}
        try:
            answer = await send(results)
        except ApiError as error:
            if error.status not in (400, 413):
                raise
            # Saying that they failed puts the call on record, and frees any locks at once.
            logger.error("The results of lookups could not be sent: %s", error)
            results = {key: {"error": "The result could not be sent."} for key in results}
            answer = await send(results)
    raise Unavailable(f"Interlock still needed lookups after {MAX_ROUNDS} rounds.")


async def one_by_one(reads: Iterable[Awaitable[Data]]) -> list[Data]:
    return [await one for one in reads]


async def at_once(reads: Iterable[Awaitable[Data]]) -> list[Data]:
    slots = asyncio.Semaphore(MAX_AT_ONCE)

    async def in_turn(one: Awaitable[Data]) -> Data:
        async with slots:
            return await one

    return list(await asyncio.gather(*map(in_turn, reads)))


async def _outcome(lookup: Lookup, read: Read) -> Data:
    try:
        return {"result": await read(lookup.tool, lookup.arguments)}
    except Exception as error:
        # An exception's message may hold secrets, so only the words that the gate looks for are sent.
        said = f"{type(error).__name__}: {error}".casefold()
        if found := [words for words in lookup.not_found if words.casefold() in said]:
            return {"error": "\n".join(found)}
        logger.error("The lookup %s failed: %r", lookup.tool, error, exc_info=not isinstance(error, NotDone))
        return {"error": ""}
