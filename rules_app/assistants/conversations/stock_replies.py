"""Interlock's own replies, and their translations. A rulebook's text is never translated."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from rules_app import engine, language
from rules_app.gate.consent import label_of
from rules_app.language.consent.offers import ids_in
from rules_app.language.text import HAN

from .consent import WITHDRAWAL as WITHDRAWAL
from .interpretation import Interpretation, ids_of

UNSURE = "Sorry, I'm not sure what you need. Could you put it another way?"
NO_MODEL = "Sorry, I can't help right now because of a technical problem on our side. Please try again soon."
KEPT = "All right, your request stands."
NOT_UNDERSTOOD = "Sorry, I didn't understand that."
CANNOT_ANSWER = "Sorry, I can't help with that."
NO_HURRY = "Take your time."
DROPPED = "I have not gone ahead with “{request}”."
LAPSED = "“{request}” expired before you confirmed it, so I have not done it."
LATER = "I'll come to “{request}” afterwards."
TOO_MANY = "I can take only a few requests at a time, so please ask again later for “{request}”."
ABOUT = "About “{request}”:"
DO_YOU_MEAN = "Do you mean “{request}”?"
WHICH = "Do you mean “{request}” or “{other}”?"

_PLACEHOLDER = re.compile(r"\\\{(\w+)\\\}")
_TWO_SCRIPTS = re.compile(rf"([^{HAN}]*[A-Za-z])[\s/]+([{HAN}]+)|([{HAN}]+)[\s/]+([A-Za-z][^{HAN}]*)")


def say(words: str, language: str, **values: str) -> str:
    """A stock reply in the customer's language, or else in English."""
    return translations().get(words, {}).get(language.partition("-")[0], words).format(**values)


def in_language(reply: str, language: str) -> str:
    """Translates `reply` if it is a stock reply, whose values may already have been filled in."""
    if language in ("", "en"):
        return reply
    for words, pattern in _patterns().items():
        if found := pattern.fullmatch(reply):
            return say(words, language, **found.groupdict())
    return reply


def names_of(rulebook: engine.Rulebook, requests: Sequence[Interpretation], spoken: str) -> str:
    """What to call some requests, between one pair of quotation marks: each one's title and its id."""
    intents = language.intents_of(rulebook)
    return "; ".join(
        _name(
            intents[one.intent].title if one.intent in intents else one.intent,
            [value for values in ids_of(rulebook, one).values() for value in values],
            spoken,
        )
        for one in requests
    )


def name_of_decision(decision: dict[str, Any], catalog: engine.Catalog, language: str) -> str:
    return _name(label_of(decision, catalog), ids_in(decision["params"]), language)


def which_of(rulebook: engine.Rulebook, options: Sequence[Interpretation], language: str) -> str:
    """Asks whether the customer means the one option, or which of the two."""
    names = [names_of(rulebook, [one], language) for one in options]
    return say(WHICH if names[1:] else DO_YOU_MEAN, language, request=names[0], other=names[-1])


@cache
def translations() -> dict[str, dict[str, str]]:
    """Each English reply's translations, by language."""
    entries: Any = engine.parse_yaml(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    return {entry["en"]: entry for entry in entries}


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {
        words: re.compile(_PLACEHOLDER.sub(r"(?P<\1>.+)", re.escape(words)), re.DOTALL)
        for words in translations()
    }


def _name(title: str, ids: Sequence[str], language: str) -> str:
    """Of a title in two scripts, such as "Cancel an order 取消订单", only the customer's is used."""
    if found := _TWO_SCRIPTS.fullmatch(title):
        title = (found[2] or found[3]) if language.startswith("zh") else (found[1] or found[4])
    return ", ".join([title, *ids[:1]])
