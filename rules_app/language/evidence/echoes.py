"""Taking out of a result what it only repeats of the agent's own call."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from rules_app.names import MONEY_WORDS, name_words

from ..text import codes, content_words, fold
from .quantities import keyed

_NUMBER = re.compile(r"\d[\d,]{0,30}(?:\.\d{1,30})?")
_PIECE = re.compile(r"\w+(?:[-.@+]\w+|,\d{3}\b)*", re.ASCII)
# The keys under which a result talks about the call, and not about a thing that it found.
_ABOUT_THE_CALL = re.compile(
    r"q|query|search|term|filters?|input|args|arguments|params|request|requested|thought|expression"
    r"|errors?|message|detail|warning|page|limit|offset|(page )?size|took|timestamp|(request|trace) id"
)
_NO_NEWS = re.compile(r"|ok|success|error|fail(ed|ure)|invalid|unknown|missing|none|not.?found|0|[2-5]0\d")
_NOTHING_FOUND = re.compile(r"not.?found|no such|n[o']t (?:be )?(?:exist|locate|find|found)", re.IGNORECASE)
_VERDICTS = ("ok", "success", "found", "exists", "valid")
_LONGEST_REMARK = 6
LONGEST_ERROR = 300


class Echoes:
    """The values in one call's arguments.

    A result that describes a record vouches for the id by which it was found. It does not vouch for an amount
    that it was given.
    """

    def __init__(self, arguments: object) -> None:
        given = [(keys[-1] if keys else "", str(value)) for keys, value in keyed(arguments)]
        self._values = {_plain(value) for _, value in given}
        self._values |= {_plain(piece) for _, value in given for piece in _PIECE.findall(value)}
        self._amounts = {(key, _plain(value)) for key, value in given if _is_money(key)}

    def removed_from(self, data: object, *, is_record: bool = False) -> Any:
        if isinstance(data, list):
            return [self.removed_from(item, is_record=is_record) for item in data]
        if isinstance(data, Mapping):
            is_record = (is_record or any(self._news_in(data))) and not _is_a_failure(data)
            return {
                key if is_record else self.struck_from(key): self.removed_from(
                    value, is_record=is_record and self._vouches_for(key, value)
                )
                for key, value in data.items()
            }
        if is_record and isinstance(data, str) and " " in data:
            return self._without_amounts(data)
        if is_record or data is None or isinstance(data, bool):
            return data
        if isinstance(data, str):
            return self.struck_from(data)
        return None if _plain(data) in self._values else data

    def struck_from(self, text: str) -> str:
        return _struck(text, self._values)

    def removed_from_prose(self, text: str) -> str:
        """Prose describes a record if it has a number of its own, or is more than a remark."""
        rest = self.struck_from(text)
        has_number = any(not _NO_NEWS.fullmatch(code) for code in codes(rest))
        is_record = has_number or len(content_words(rest)) > _LONGEST_REMARK
        is_miss = _NOTHING_FOUND.search(text.partition("\n")[0]) and len(text) <= LONGEST_ERROR
        return self._without_amounts(text) if is_record and not is_miss else rest

    def _without_amounts(self, text: str) -> str:
        return _struck(text, {amount for _, amount in self._amounts})

    def _vouches_for(self, key: str, value: object) -> bool:
        is_given_amount = not isinstance(value, Mapping | list) and (key, _plain(value)) in self._amounts
        return not is_given_amount and not _is_about_the_call(key)

    def _news_in(self, data: Mapping[str, Any]) -> Iterator[bool]:
        for keys, value in keyed(data):
            if value is not None and not isinstance(value, bool) and not any(map(_is_about_the_call, keys)):
                yield _plain(value) not in self._values and not _NO_NEWS.fullmatch(fold(str(value)))


def _struck(text: str, values: set[str | Decimal]) -> str:
    if not values:
        return text
    if _plain(text) in values:
        return ""
    return _PIECE.sub(lambda piece: "…" if _plain(piece[0]) in values else piece[0], text)


def _is_a_failure(data: Mapping[str, Any]) -> bool:
    status = data.get("status")
    return any(data.get(key) is False for key in _VERDICTS) or (type(status) is int and 400 <= status < 600)


def _is_about_the_call(key: str) -> bool:
    return _ABOUT_THE_CALL.fullmatch(" ".join(name_words(key))) is not None


def _is_money(key: str) -> bool:
    return not MONEY_WORDS.isdisjoint(name_words(key)[-1:])


def _plain(value: object) -> str | Decimal:
    """A scalar in a form that is equal for `975`, `975.0` and `"975.00"`."""
    text = fold(str(value))
    return Decimal(text.replace(",", "")) if _NUMBER.fullmatch(text) else text
