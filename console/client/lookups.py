"""Running the read tools that the gate names as lookups, until it has all that it needs to decide."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from .answers import Answer, Data, Lookup
from .errors import ApiError, NotCalled, NotDone, Unavailable

logger = logging.getLogger("console.client")

# Each round goes one step further along lookups that depend on each other.
MAX_ROUNDS = 32
MAX_AT_ONCE = 8

_READ_VERBS = re.compile(
    r"(calculate|check(?! (in|out|off)\b)|count|describe|fetch|find|get|has|inspect|is|list|load|look ?up"
    r"|query|read|retrieve|search|show|view)\b"
)
# The first word may be a subject or a service, as in `flight_status` and `jira_get_issue`.
_READ_NOUNS = re.compile(
    r"\w+ (balance|details?|history|info|list|search|status|(describe|fetch|find|get|lookup|retrieve)( .+)?)"
)
_WRITE_WORDS = re.compile(
    r"(add|adjust|append|apply|approve|archive|assign|cancel|change|charge|clear|close|confirm|create|credit"
    r"|debit|delete|drop|edit|empty|erase|flush|freeze|import|insert|log|mark|merge|modify|move|patch|pay"
    r"|post|publish|purge|put|record|redeem|refund|remove|rename|replace|reset|restore|revoke|save|send|set"
    r"|settle|share|store|submit|sync|toggle|transfer|update|upload|upsert|wipe|withdraw|write) "
)
# A conjunction may join a write on, unless what follows it is something to search by.
_SECOND_DEED = re.compile(r"\b(and|or|then)\b(?! (city|code|date|destination|id|name|number|status|zip)\b)")

Read = Callable[[Lookup], Awaitable[Any]]
Gather = Callable[[Iterable[Awaitable[Data]]], Awaitable[list[Data]]]


def hint_in(annotations: Data) -> bool | None:
    """What MCP's annotations say about whether a tool only reads, if anything."""
    hint: bool | None = annotations.get("readOnlyHint")
    return False if annotations.get("destructiveHint") and not hint else hint


def only_reads(lookup: Lookup, hint: bool | None) -> bool:
    """A lookup runs before any decision, and more than once, so it must not be a write."""
    return (lookup.declared or is_named_as_a_read(lookup.tool)) if hint is None else hint


def is_named_as_a_read(tool: str) -> bool:
    """True of `get_order` and `flightStatus`, and false of `restock`, `set_status` and `get_or_create`."""
    name = re.split(r"\.|__", tool)[-1]
    words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()
    if _SECOND_DEED.search(words):
        return False
    return bool(_READ_VERBS.match(words) or (_READ_NOUNS.fullmatch(words) and not _WRITE_WORDS.match(words)))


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
        return {"result": await read(lookup)}
    except Exception as error:
        # An exception's message may hold secrets, so only the words that the gate looks for are sent.
        said = "" if isinstance(error, NotCalled) else f"{type(error).__name__}: {error}".casefold()
        if found := [words for words in lookup.not_found if words.casefold() in said]:
            return {"error": "\n".join(found)}
        logger.error("The lookup %s failed: %r", lookup.tool, error, exc_info=not isinstance(error, NotDone))
        return {"error": ""}
