"""Finding mentions of one customer in other people's data, and replacing them with `[erased]`."""

import re
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from audit_app.recording.masks import MASKED, replace_found, spell
from audit_app.recording.spellings import SHORTEST_REPUNCTUATED, Finder, letters_and_digits
from audit_app.search.terms import tokens_for

from .profiles import OWNER_KEY, PERSON_KEY, is_a_detail

ERASED = "[erased]"

_TEXTS_KEPT = 4096
_PLAIN, _LISTS = (str, int, Decimal), (list, tuple)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)")
_CASES = (str, str.lower, str.upper, str.title)
_PERSONAL_OBJECT = re.compile("customer|user|profile|contact|shipping|billing|addresses", re.I)
_PERSON = r"\b(?:customer|user|employee|member)"
# "employee bill" is somebody, and "the employee bill" is a bill.
_NO_ARTICLE = "".join(rf"(?<!\b{one} )" for one in ("the", "a", "an", "this", "that", "each", "my", "our"))
_INTRODUCED = rf"(?<!\w)@|(?:{_PERSON}(?:s/|[ _]?id[ :=]+| ?[:=] ?)|{_NO_ARTICLE}{_PERSON} +)[\"'`]?"


def is_a_word(customer: str) -> bool:
    """Whether the id could be an ordinary word, as `bill` is. A name in Chinese could not."""
    return customer.isalpha() and (customer.lower() != customer.upper() or len(customer) < 3)


class Traces:
    """The things that count as a mention of one customer.

    - Any of `values`, anywhere, as a whole word or a mask token.
    - The id `customer`, under one of `keys`.
    - All the values of one of `groups` together, such as a name and a postcode.
    - Personal details in an object that belongs to the customer, such as their order.
    """

    def __init__(
        self,
        customer: str,
        keys: Collection[str],
        values: Collection[str],
        groups: Collection[Collection[str]] = (),
    ) -> None:
        self._keys = keys
        self._ids = {customer, *tokens_for(customer)}
        self._finder = Finder(values, whole_words=True)
        self._tokens = {one: value for value in values for case in _CASES for one in tokens_for(case(value))}
        self._groups = [(set(map(letters_and_digits, one)), Finder(one, whole_words=True)) for one in groups]
        # A small number is the id of many things, so it counts only under the subject field's own name.
        self._is_distinct = not customer.isdigit() or len(customer) >= SHORTEST_REPUNCTUATED
        introduced = rf"((?i:{_INTRODUCED})){re.escape(customer)}(?![\w-]|[.@]\w)"
        self._introduced = re.compile(introduced) if is_a_word(customer) else None
        # Rows repeat their keys and most of their values, so each is looked at once.
        once = lru_cache(_TEXTS_KEPT)
        self._searched, self._reduced = once(self._search), once(letters_and_digits)
        self._names_a_person = once(partial(self._is_for_an_id, PERSON_KEY.search))
        self._names_the_owner = once(partial(self._is_for_an_id, OWNER_KEY.fullmatch))

    def found_in(self, data: Any) -> set[str]:
        """The values found in `data`. An empty string stands for the customer's id or a whole group."""
        found: set[str] = set()
        self._walk(data, found)
        return found

    def blank(self, data: Any) -> Any:
        return self._walk(data, set())

    def owns(self, data: Mapping[str, Any]) -> bool:
        return any(self.is_the_id(data[key]) for key in filter(self._names_the_owner, data))

    def is_the_id(self, value: Any) -> bool:
        return _is_plain(value) and spell(value) in self._ids

    def _is_for_an_id(self, matches: Callable[[str], object], key: str) -> bool:
        return key in self._keys or (self._is_distinct and bool(matches(key)))

    def _walk(self, data: Any, found: set[str], key: str = "", *, personal: bool = False) -> Any:
        if isinstance(data, dict):
            return self._object(data, found, personal=personal)
        if isinstance(data, _LISTS):
            return [self._walk(item, found, key, personal=personal) for item in data]
        if not _is_plain(data) or data in ("", ERASED):
            return data
        if (self._names_a_person(key) and self.is_the_id(data)) or (personal and is_a_detail(key)):
            found.add("")
            return ERASED
        if isinstance(data, str):
            return data if _MOMENT.fullmatch(data) else self._text(data, found)
        text = spell(data)
        long = text.isdigit() and len(text) >= SHORTEST_REPUNCTUATED
        return ERASED if long and self._text(text, found) != text else data

    def _object(self, data: dict[str, Any], found: set[str], *, personal: bool) -> dict[str, Any]:
        owned = self.owns(data)
        compared = data.items() if self._groups else ()
        keys = {name: self._reduced(spell(one)) for name, one in compared if _is_plain(one)}
        together = {key for group, _ in self._groups if group <= set(keys.values()) for key in group}
        blanked = {}
        for name, item in data.items():
            if keys.get(name) in together or (owned and OWNER_KEY.fullmatch(name) and self.is_the_id(item)):
                found.add("")
                blanked[name] = ERASED
            else:
                # An order's address is the customer's, but its product or warehouse is not.
                inside = (owned or personal) and (is_a_detail(name) or bool(_PERSONAL_OBJECT.fullmatch(name)))
                blanked[self._text(name, found)] = self._walk(item, found, name, personal=inside)
        return blanked

    def _text(self, text: str, found: set[str]) -> str:
        blanked, values = self._searched(text)
        found |= values
        return blanked

    def _search(self, text: str) -> tuple[str, set[str]]:
        found: set[str] = set()

        def erased(value: str) -> str:
            found.add(value)
            return ERASED

        for group, finder in self._groups:
            if {letters_and_digits(match.value) for match in finder.find(text)} == group:
                text = replace_found(text, finder, lambda _: erased(""))
        if self._introduced:
            text = self._introduced.sub(lambda match: match[1] + erased(""), text)
        text = MASKED.sub(
            lambda match: erased(self._tokens[match[0]]) if match[0] in self._tokens else match[0], text
        )
        return replace_found(text, self._finder, erased), found


def _is_plain(value: Any) -> bool:
    return isinstance(value, _PLAIN) and not isinstance(value, bool)
