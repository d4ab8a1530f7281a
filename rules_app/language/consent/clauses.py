"""Splitting a customer's message into clauses that can each be judged."""

import re
from functools import cache
from typing import NamedTuple

from rules_app.engine import UNSPACED, entries, lists_in, source

from ..text import fold

_SMILE = re.compile(r"(?<!\S)(?::-?\)|:[dD]|\^_?\^)(?!\S)|:-?\)$|[😊🙂😀😃😄😁☺🙏❤🏻-🏿]")
_MARK = r"[;!?~。、，！？；：～—–\n¡¿]|[.,](?!\d)|(?<!\d)[.,]|:(?![\d(/])|\s-+\s|--"
_NEW_STATEMENT = r"(?:(?:because|since) (?:i|we|it|they|my)|and (?:i|we)|as i (?:no longer|don.t))\b"
_SPACE_IN_UNSPACED = re.compile(f"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])")
_LONG_WORD = 7


class Clause(NamedTuple):
    """`text` is folded. `start` and `end` are its place in the message, with its closing punctuation."""

    text: str
    start: int
    end: int
    mark: str

    @property
    def is_question(self) -> bool:
        return "?" in self.mark

    @property
    def ends_sentence(self) -> bool:
        return any(one in self.mark for one in ".!?。")


def clauses_of(message: str) -> list[Clause]:
    message = _SMILE.sub(lambda smile: " " * len(smile[0]), message)
    found, start = [], 0
    for boundary in _boundary().finditer(message):
        if text := _spelt_right(fold(message[start : boundary.start()])):
            found.append(Clause(_SPACE_IN_UNSPACED.sub("", text), start, boundary.end(), fold(boundary[0])))
        start = boundary.end()
    return found


@cache
def _boundary() -> re.Pattern[str]:
    """Punctuation, or the space before an "and" that opens a new request or statement."""
    opening = source(
        "also", "forms.notice", "question", "verbs", *(f"actions.{kind}" for kind in lists_in("actions"))
    )
    joined = rf" (?=and (?:please |then |i |can you |could you )?(?=[a-z]){opening}(?![^\W{UNSPACED}]))"
    return re.compile(
        rf"(?:(?:{_MARK}) *)+|{joined}| (?={_NEW_STATEMENT})|(?<=after that) (?=i\b)|$", re.IGNORECASE
    )


def _spelt_right(text: str) -> str:
    return " ".join(_typos().get(word, word) for word in text.split())


@cache
def _typos() -> dict[str, str]:
    typos = {}
    for word in entries("often_mistyped"):
        for at in range(1, len(word) - 1):
            typos[word[:at] + word[at + 1] + word[at] + word[at + 2 :]] = word
            if len(word) >= _LONG_WORD:
                typos[word[:at] + word[at + 1 :]] = word
    return typos
