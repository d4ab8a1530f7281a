"""Splitting a message into its separate requests, with no model."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from rules_app.engine import Rulebook

from ..intents import intents_of
from ..text import content_words
from . import message_forms, repairs
from .built_in import TOPIC_CHANGE_CONFIDENCE, guess_intent, is_asked_for, states_free_text
from .references import ids_named

MAX_CLAUSES = 40

_SEPARATOR = re.compile(
    r"(?:[?!;。？！；\n]|[.,](?!\d)|，|\b(?:and|but|then|plus|also)\b|&"
    r"|然后|另外(?!一)|还有|顺便|并且?|同时|接着|再(?=帮|查|看|把|给|取|退|改)|和(?=查|取消|退)|\s(?=\s))"
    r"(?:[\s,，]|\b(?:and|then|also)\b|然后|另外(?!一)|还有|顺便)*",
    re.IGNORECASE,
)
_TAKES_BACK = re.compile(
    r"\b(?:no|actually|instead|i mean|rather|scratch that)\b|不对|算了|还是", re.IGNORECASE
)


@dataclass
class _Part:
    """A stretch of the message. `intent` is None if it asks for nothing by itself."""

    start: int
    end: int
    intent: str | None
    has_id: bool


def split_requests(rulebook: Rulebook, message: str, is_answer: Callable[[str], bool]) -> list[str]:
    """The message's requests, as typed. A clause that asks for nothing stays with the request beside it.

    `is_answer` says whether a text answers the question that is waiting, which may come before a request.
    """
    cuts = [0, *(at for found in _SEPARATOR.finditer(message) for at in found.span()), len(message)]
    spans = [span for span in zip(cuts[::2], cuts[1::2], strict=True) if message[slice(*span)].strip()]
    if not 1 < len(spans) <= MAX_CLAUSES:
        return [message]
    parts: list[_Part] = []
    for start, end in spans:
        last = parts[-1] if parts else None
        separator = message[last.end : start] if last else ""
        part = _clause(rulebook, message, start, end, separator)
        if last is None:
            parts.append(part)
        elif not part.intent:
            last.end, last.has_id = end, last.has_id or (part.has_id and not last.intent)
        elif not last.intent:
            is_separate = part.has_id or not repairs.replaces(message[start:end])
            if is_separate and is_answer(message[: last.end]):
                parts.append(part)
            else:
                parts[-1] = _Part(last.start, end, part.intent, last.has_id or part.has_id)
        elif part.intent == last.intent and not (part.has_id and last.has_id):
            last.end, last.has_id = end, last.has_id or part.has_id
        else:
            parts.append(part)
    if len(parts) == 1:
        return [message]
    return [_text(message, part.start, part.end) for part in _with_own_subjects(message, parts)]


def takes_back(earlier: str, later: str) -> bool:
    """Whether the later of two requests in one message replaces the earlier: "…, no wait, return it"."""
    tail = re.split(r"[,.，。]", earlier.strip(".。 "))[1:]
    return any(_TAKES_BACK.search(text) and len(content_words(text)) < 4 for text in tail) or bool(
        _TAKES_BACK.search(later)
    )


def _text(message: str, start: int, end: int) -> str:
    """A stretch of the message, with its question mark."""
    return message[start : end + (message[end : end + 1] in ("?", "？"))].strip()


def _clause(rulebook: Rulebook, message: str, start: int, end: int, separator: str) -> _Part:
    text = _text(message, start, end)
    has_id, guess = bool(ids_named(rulebook, text)), guess_intent(rulebook, text)
    intent = intents_of(rulebook).get(guess.intent or "")
    after_comma = separator.strip() in (",", "，")
    # "A2 is broken, so return that too" does not open with its verb.
    is_addition = has_id and guess.confidence >= TOPIC_CHANGE_CONFIDENCE and repairs.adds(separator + text)
    is_request = (
        intent is not None
        and (intent.acts or (bool(intent.fields) and has_id) or message_forms.is_question(text))
        and (is_asked_for(rulebook, guess, text) or is_addition or states_free_text(rulebook, text))
        # "Flat 2, Return Road" is an address.
        and not (after_comma and not has_id and text.strip().istitle())
    )
    return _Part(start, end, guess.intent if is_request else None, has_id)


def _with_own_subjects(message: str, parts: list[_Part]) -> list[_Part]:
    """Moves the id in "…, and as for A2, cancel it" to the request that follows it."""
    for earlier, later in pairwise(parts):
        subject = re.search(
            r"(?:\b(?:as for|for|about|with) (?:\w+ )?|[，。；;]\s*(?:至于|订单)?)#?[a-z]+-?\d+\s*$",
            message[earlier.start : earlier.end],
            re.IGNORECASE,
        )
        is_joined = message[earlier.end : later.start].strip() in (",", "，")
        if subject and is_joined and not later.has_id and re.search(r"\d", subject.string[: subject.start()]):
            later.start = earlier.start + subject.start()
            earlier.end = later.start - 1
    return parts
