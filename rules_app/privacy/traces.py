"""Recognising one customer in data that is not theirs, and blanking them out of it."""

import re
from collections.abc import Collection
from decimal import Decimal
from typing import Any

from audit_app.index.terms import tokens_for
from audit_app.masking import MASKED, replace_found, spell
from audit_app.spellings import SHORTEST_REPUNCTUATED, Finder

ERASED = "[erased]"

_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)")
_CASES = (str, str.lower, str.upper, str.title)


class Traces:
    """`values` count anywhere, as whole words or mask tokens, and `customer` under one of `keys`."""

    def __init__(self, customer: str, keys: Collection[str], values: Collection[str]) -> None:
        self._keys = keys
        self._ids = {customer, *tokens_for(customer)}
        self._finder = Finder(values, whole_words=True)
        self._tokens = {one: value for value in values for case in _CASES for one in tokens_for(case(value))}

    def found_in(self, data: Any) -> set[str]:
        """The values that are there. The empty text stands for the customer's id under one of its keys."""
        found: set[str] = set()
        self._walk(data, found)
        return found

    def blank(self, data: Any) -> Any:
        return self._walk(data, set())

    def _walk(self, data: Any, found: set[str], key: str = "") -> Any:
        if isinstance(data, dict):
            return {self._text(name, found): self._walk(item, found, name) for name, item in data.items()}
        if isinstance(data, list):
            return [self._walk(item, found, key) for item in data]
        if isinstance(data, bool) or not isinstance(data, str | int | Decimal):
            return data
        text = spell(data)
        if key in self._keys and text in self._ids:
            found.add("")
            return ERASED
        if isinstance(data, str):
            return data if _MOMENT.fullmatch(data) else self._text(data, found)
        long = text.isdigit() and len(text) >= SHORTEST_REPUNCTUATED
        return ERASED if long and self._text(text, found) != text else data

    def _text(self, text: str, found: set[str]) -> str:
        def erased(value: str) -> str:
            found.add(value)
            return ERASED

        text = MASKED.sub(
            lambda one: erased(self._tokens[one[0]]) if one[0] in self._tokens else one[0], text
        )
        return replace_found(text, self._finder, erased)
