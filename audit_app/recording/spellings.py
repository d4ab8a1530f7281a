"""Finding values in text, whatever their case, accents, spacing or escaping.

The text and the values are reduced to their letters and digits. Each candidate match is then accepted or
rejected by its original spelling and its surroundings.
"""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

# A shorter value is found only as a whole word. Otherwise it would mask most of the record.
SHORTEST_FRAGMENT = 4
# A shorter value may differ in its spaces, but not in its punctuation: 1225 is not 12.25.
SHORTEST_REPUNCTUATED = 6
_DEEPEST_ESCAPING = 3
# Up to this many keys, a search for each is quicker than one pass over the text.
_FEW_KEYS = 48
_HEAD = 4

_ESCAPE = re.compile(
    r"%[c-dC-D]\w%[89abAB]\w|%[eE]\w(?:%[89abAB]\w){2}|%[fF]\w(?:%[89abAB]\w){3}|%[0-7][0-9a-fA-F]"
    r"|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U000[0-9a-fA-F]{5}"
    r"""|\\x[0-9a-fA-F]{2}|\\[\\/"'bfnrt]|&#?\w{1,8};"""
)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_CORE = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)
_JOINT = re.compile(r"[.@-][0-9a-z]")
_WORD = re.compile(r"[0-9a-z_]")
_DIGITS = re.compile(r"\.?\d")
_THOUSANDS = re.compile(r",\d{3}(?!\d)")
_IBAN = re.compile(r"[a-z]{2}\d\d\w{11,29}")
_MONTH = re.compile(r"-[01]\d-\d")


class Found(NamedTuple):
    start: int
    end: int
    value: str


class _Wanted(NamedTuple):
    """A value to find.

    `key` is its letters and digits. `core` runs from the first of those to the last, and `before` and `after`
    are the punctuation around it.
    """

    value: str
    key: str
    before: str
    core: str
    after: str


class _Index:
    """Finds where keys occur in a text, in a time that does not depend on how many keys there are."""

    def __init__(self, keyed: Iterable[tuple[str, str]]) -> None:
        self._wanted: dict[str, list[str]] = {}
        # For the first characters of each key: the lengths of the keys that begin so.
        self._lengths: dict[str, set[int]] = {}
        for key, value in keyed:
            self._wanted.setdefault(key, []).append(value)
            self._lengths.setdefault(key[:_HEAD], set()).add(len(key))
        self._widths = set(map(len, self._lengths))

    def search(self, text: str) -> list[tuple[str, list[int]]]:
        """Return each value whose key is in the text, with every position of it, in order."""
        if len(self._wanted) <= _FEW_KEYS:
            return [
                (one, _positions(key, text))
                for key, same in self._wanted.items()
                if key in text
                for one in same
            ]
        found: dict[str, list[int]] = {}
        for width in self._widths:
            for at in range(len(text) - width + 1):
                for length in self._lengths.get(text[at : at + width], ()):
                    if at + length <= len(text) and (key := text[at : at + length]) in self._wanted:
                        found.setdefault(key, []).append(at)
        return [(one, positions) for key, positions in found.items() for one in self._wanted[key]]


class Finder:
    """Finds values in text. With `whole_words`, never inside a longer word, address or hyphenated id."""

    def __init__(self, values: Iterable[str], *, whole_words: bool = False) -> None:
        keys = {value: letters_and_digits(value) for value in values}
        signs = {value: core for value, key in keys.items() if not key and (core := _fold(value).strip())}
        self._by_key = _Index((key, value) for value, key in keys.items() if key)
        self._only_punctuation = _Index((core, value) for value, core in signs.items())
        self._whole_words = whole_words
        self._shortest = min((len(key) for key in (keys | signs).values() if key), default=0)

    def find(self, text: str) -> list[Found]:
        """Return the matches in order, without nested ones. For the same text, the exact spelling wins."""
        if not self._shortest or (len(text) < self._shortest and text.isascii()):
            return []
        found = {match for view, places in _unescaped(text) for match in self._in_view(view, places)}
        kept: list[Found] = []
        for match in sorted(
            found, key=lambda f: (f.start, -f.end, f.value != text[f.start : f.end], f.value)
        ):
            if not kept or match.end > kept[-1].end:
                kept.append(match)
        return kept

    def _in_view(self, view: str, places: list[int] | None) -> Iterator[Found]:
        folded = _fold(view)
        stream = _NOT_ALPHANUMERIC.sub("", folded)
        present = self._by_key.search(stream) + self._only_punctuation.search(folded)
        if not present:
            return
        origins = [at for at, character in enumerate(view) for _ in _fold_character(character)]
        letters = [at for at, character in enumerate(folded) if character.isalnum()]
        for value, positions in present:
            wanted = _want(value)
            for start, end in self._spans(wanted, positions, folded, letters):
                first, last = origins[start], origins[end - 1] + 1
                while last < len(view) and unicodedata.combining(view[last]):
                    last += 1
                yield Found(
                    places[first] if places else first, places[last] if places else last, wanted.value
                )

    def _spans(
        self, wanted: _Wanted, positions: list[int], folded: str, letters: list[int]
    ) -> Iterator[tuple[int, int]]:
        free_from = 0
        for at in positions:
            if at < free_from:
                continue
            if not wanted.key:
                free_from = at + len(wanted.core)
                yield at, free_from
                continue
            start, end = letters[at], letters[at + len(wanted.key) - 1] + 1
            first = start - len(wanted.before) * folded.endswith(wanted.before, 0, start)
            last = end + len(wanted.after) * folded.startswith(wanted.after, end)
            # An underscore at the value's own edge does not join it to another word.
            edges = ((start - 1, first - 1), (end, last))
            whole = not any(
                all(_WORD.match(folded[edge_at : edge_at + 1]) for edge_at in edge) for edge in edges
            )
            if self._is_match(wanted, folded, start, end, whole=whole):
                free_from = at + len(wanted.key)
                yield first, last

    def _is_match(self, wanted: _Wanted, folded: str, start: int, end: int, *, whole: bool) -> bool:
        written = folded[start:end]
        if self._whole_words and _is_joined(folded, start, end):
            return False
        if written.isdigit() and len(written) < SHORTEST_REPUNCTUATED and _is_in_a_number(folded, start, end):
            return False
        if written == wanted.core:
            return whole or (len(written) >= SHORTEST_FRAGMENT and not self._whole_words)
        if len(wanted.key) >= SHORTEST_REPUNCTUATED:
            # A phone number may run into a word, as it does into its extension, and an IBAN into its label.
            is_number = (wanted.key.isdigit() or _IBAN.fullmatch(wanted.key)) and not self._whole_words
            return whole or bool(is_number and not _is_in_a_number(folded, start, end))
        return (
            whole and len(wanted.core) >= SHORTEST_FRAGMENT and _unspaced(written) == _unspaced(wanted.core)
        )


def without_escapes(text: str) -> str:
    return list(_unescaped(text))[-1][0] if _ESCAPE.search(text) else text


def letters_and_digits(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", _fold(text))


def _positions(key: str, text: str) -> list[int]:
    found = [text.find(key)]
    while found[-1] >= 0:
        found.append(text.find(key, found[-1] + 1))
    return found[:-1]


def _want(value: str) -> _Wanted:
    folded = _fold(value).strip()
    core = _CORE.search(folded)
    if core is None:
        return _Wanted(value, "", "", folded, "")
    return _Wanted(value, letters_and_digits(value), folded[: core.start()], core[0], folded[core.end() :])


def _is_joined(text: str, start: int, end: int) -> bool:
    before, after = text[max(start - 2, 0) : start], text[end : end + 2]
    return any(_JOINT.fullmatch(beside) for beside in (before[::-1], after))


def _is_in_a_number(text: str, start: int, end: int) -> bool:
    """450 is not in 1450, 450.50 or 1,450, nor 2026 in 2026-01-31."""
    before, after = text[max(start - 2, 0) : start][::-1], text[end : end + 5]
    is_grouped = _THOUSANDS.match(after) or (end - start == 3 and re.fullmatch(r",\d", before))
    is_date = _MONTH.match(after)
    return bool(is_grouped or is_date or _DIGITS.match(before) or _DIGITS.match(after))


def _unspaced(text: str) -> str:
    return re.sub(r"[\s+]", "", text)


def _fold(text: str) -> str:
    return text.lower() if text.isascii() else "".join(map(_fold_character, text))


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    plain = unicodedata.normalize("NFKD", character).casefold()
    return "".join(str(unicodedata.decimal(part, part)) for part in plain if not unicodedata.combining(part))


def _unescaped(text: str) -> Iterator[tuple[str, list[int] | None]]:
    """Yield the text as it is and with each layer of escapes undone, with its characters' positions."""
    yield text, None
    places = None
    for _ in range(_DEEPEST_ESCAPING):
        if not _ESCAPE.search(text):
            return
        outer, pieces, places, at = places or range(len(text) + 1), [], [], 0
        for escape in _ESCAPE.finditer(text):
            meant = _meaning(escape[0])
            pieces += [text[at : escape.start()], meant]
            places += [*outer[at : escape.start()], *[outer[escape.start()]] * len(meant)]
            at = escape.end()
        text, places = "".join([*pieces, text[at:]]), [*places, *outer[at:]]
        yield text, places


def _meaning(escape: str) -> str:
    if escape[0] != "\\":
        return unquote(escape) if escape[0] == "%" else html.unescape(escape)
    if escape[1] in "/\"'\\":
        return escape[1]
    units = escape.encode().decode("unicode_escape")
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
