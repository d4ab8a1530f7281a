"""The messages and results in which evidence is looked for. Each view of them is built when first needed."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Any

from more_itertools import seekable

from rules_app.engine import InvalidValue, dump_json, parse_json, show_value

from ..dates import Day, days_in
from ..numerals import numbers_in
from ..text import Passage, codes, fold, words
from .echoes import LONGEST_ERROR, Echoes
from .quantities import Quantity, has_number, quantities_in, quantities_of

_STEM = 5
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|s)$")
_ACCENT = re.compile("[\u0300-\u036f]")
_SHORT_FORMS = {
    "street": "st", "road": "rd", "avenue": "ave", "lane": "ln", "drive": "dr", "apartment": "apt",
    "boulevard": "blvd", "suite": "ste",
}  # fmt: skip
_NOT_FOUND = re.compile(
    r"\W*(?:\w*error|exception|no |unknown|invalid|could|cannot|can't|unable|[^,{]*(?:not.?found|not exist))",
    re.IGNORECASE,
)
_NAMES_NOTHING = re.compile(
    r"not.?found|no such|not exist|n't exist|unknown|invalid"
    r"|\bno .*\b(?:found|with|for|match)|(?:not|n't|to) find",
    re.IGNORECASE,
)
_SHORTEST_SPLIT_ID = 5


@dataclass(frozen=True)
class Answered:
    """A result, with the arguments of the call that it answers. Either may be JSON text."""

    result: Any
    arguments: Any

    @cached_property
    def found(self) -> Any:
        return _without_echoes(self.result, self.arguments)


class Sources:
    """The customer's messages and any results. `place` describes them, for error messages."""

    def __init__(self, said: Sequence[str], place: str, shown: Sequence[Any] = ()) -> None:
        self.said = said
        self.place = place
        self._shown = shown

    def has(self, phrase: str) -> bool:
        self._passages.seek(0)
        return any(passage.has(phrase) for passage in self._passages)

    def has_id(self, value: str) -> bool:
        """Whether the id appears. People leave out its leading hash sign, and add or drop hyphens."""
        value = value.removeprefix("#")
        if self.has(value):
            return True
        bare = fold(value).replace("-", "")
        if len(bare) < _SHORTEST_SPLIT_ID or codes(value) != [value]:
            return False
        typed = (code for text in self.said for code in codes(fold(text)) if code.replace("-", "") == bare)
        spaced = value.replace("-", " ")
        return self.has(spaced) or any(Passage(code.replace("-", " ")).has(spaced) for code in typed)

    def has_word(self, word: str) -> bool:
        """Whether the word appears in the texts, perhaps with another ending."""
        return _stem(word) in self._stems or self.has(word)

    def has_number(self, name: str, unit: str, value: int | Decimal) -> bool:
        """Whether a quantity is this value. The latest messages are read first, as it is usually there."""
        self._latest_quantities.seek(0)
        is_said = any(has_number(set(said), name, unit, value) for said in self._latest_quantities)
        return is_said or has_number(self._quantities_shown, name, unit, value)

    @cached_property
    def texts(self) -> list[str]:
        return [*self.said, *(text for result in self._found for text in _texts_of(result))]

    @cached_property
    def results(self) -> list[Any]:
        """The results, with those that came as JSON text parsed."""
        return [_parsed(result) for result in self._found]

    @cached_property
    def numbers(self) -> set[Decimal]:
        return {number for text in self.texts for number in numbers_in(text)}

    @cached_property
    def quantities_said(self) -> list[list[Quantity]]:
        """The quantities in each of the customer's messages."""
        self._latest_quantities.seek(0)
        return list(self._latest_quantities)[::-1]

    @cached_property
    def quantities(self) -> set[Quantity]:
        return self._quantities_shown.union(*self.quantities_said)

    @cached_property
    def days(self) -> set[Day]:
        return {day for text in self.texts for day in days_in(text)}

    @cached_property
    def _found(self) -> list[Any]:
        return list(_found_in(self._shown))

    @cached_property
    def _passages(self) -> "seekable[Passage]":
        """The `texts`, each read when a search first gets that far. The latest results are the likeliest."""
        shown = (text for result in _found_in(reversed(self._shown)) for text in _texts_of(result))
        return seekable(map(Passage, chain(reversed(self.said), shown)))

    @cached_property
    def _latest_quantities(self) -> "seekable[list[Quantity]]":
        return seekable(list(quantities_in(text)) for text in reversed(self.said))

    @cached_property
    def _quantities_shown(self) -> set[Quantity]:
        return set(quantities_of(self.results))

    @cached_property
    def _stems(self) -> set[str]:
        return set(map(_stem, {word for text in self.texts for word in words(text)}))


def leaves(data: object) -> Iterator[Any]:
    """Every key and scalar of plain data."""
    if isinstance(data, Mapping):
        data = list(data.items())
    if isinstance(data, list | tuple):
        for item in data:
            yield from leaves(item)
    elif data is not None:
        yield data


def _found_in(shown: Iterable[Any]) -> Iterator[Any]:
    """The results, less what may only repeat a value that a model made up."""
    for one in shown:
        if isinstance(one, Answered):
            yield one.found
        elif not _is_not_found(one):
            yield one


def _stem(word: str) -> str:
    word = "not" if word.endswith("n't") else _SHORT_FORMS.get(word, word)
    return _ENDING.sub("", _ACCENT.sub("", unicodedata.normalize("NFD", word)))[:_STEM]


def _parsed(result: object) -> Any:
    if isinstance(result, str) and result.lstrip().startswith(("{", "[")):
        with suppress(InvalidValue):
            return parse_json(result)
    return result


def _texts_of(result: object) -> list[str]:
    """A result both as JSON and as bare values, since a model may quote it in either form."""
    if isinstance(result, str) and "\\" not in result:
        return [result]
    text = result if isinstance(result, str) else dump_json(result)
    return [text, " | ".join(map(show_value, leaves(_parsed(result))))]


def _without_echoes(result: object, arguments: object) -> Any:
    echoes, data = Echoes(_parsed(arguments)), _parsed(result)
    if _is_not_found(result):
        return echoes.struck_from(result if isinstance(result, str) else dump_json(result))
    rest = echoes.removed_from_prose(data) if isinstance(data, str) else echoes.removed_from(data)
    return result if rest == data else rest


def _is_not_found(result: object) -> bool:
    text = result if isinstance(result, str) else dump_json(result)
    return len(text) <= LONGEST_ERROR and bool(_NOT_FOUND.match(text) and _NAMES_NOTHING.search(text))
