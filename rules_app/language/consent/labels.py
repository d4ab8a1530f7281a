"""Finding the values that a text names by their labels, as "your Visa ending 7312" names a card."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from ..text import HAN, fold

# A label as a run of stems, so that "20 hours" is found in "20-hour battery".
Phrase = tuple[str, ...]

TOKEN = re.compile(
    rf": no\b(?! longer)|\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d+(?:\.\d+)?|[{HAN}]|[^\W\d_{HAN}]+(?:'\w+)?"
)
_SAME = {"no": "not", "non": "not", "without": "not", "gray": "grey", "colour": "color", "inche": "inch"}
_STEM = 7
# As the last word of a name, these do not say what the thing is.
_VAGUE = frozenset(["set", "kit", "pack", "card", "address", "account", "method"])


@lru_cache(maxsize=8192)
def _stem(token: str) -> str:
    if token[0].isdigit():
        number = token.replace(",", "")
        return number.rstrip("0").rstrip(".") if "." in number else number
    word = re.sub(r"(?<=\w{2})'?s$", "", token)
    return _SAME.get(word, word)[:_STEM]


def phrase_of(label: object) -> Phrase:
    return tuple(map(_stem, TOKEN.findall(fold(str(label)))))


def _phrases(labels: Iterable[object]) -> frozenset[Phrase]:
    found = {phrase_of(label) for label in labels if label is not None} - {()}
    # "Not waterproof" is also written "waterproof: no", and "no lid" as "without a lid".
    lacking = [one[1:] for one in found if one[0] == "not" and one[1:]]
    return frozenset(found | {form for one in lacking for form in ((*one, ": no"), ("not", "a", *one))})


def _name_forms(name: object) -> frozenset[Phrase]:
    """A name, and the noun that it is shortened to: "speaker" for "Bluetooth Speaker"."""
    if name is None:
        return frozenset()
    parts = fold(str(name)).split()
    is_shortened = len(parts) > 1 and parts[-1].isalpha() and parts[-1] not in _VAGUE
    return _phrases([name, parts[-1] if is_shortened else None])


@dataclass(frozen=True, eq=False)
class Candidate:
    """A value that a field could have. If `value` is None, its labels describe what cannot be chosen."""

    value: Any = None
    name: Any = None
    labels: Sequence[Any] = ()
    parts: Sequence[Any] = ()
    context: Sequence[Any] = ()  # What else a question may say of it. This does not name it.
    stands_for: Sequence[Any] = ()  # The values that are meant where it is named as the source of a change.

    @cached_property
    def literal(self) -> frozenset[Phrase]:
        return _phrases([self.value])

    @cached_property
    def names(self) -> frozenset[Phrase]:
        return _name_forms(self.name)

    @cached_property
    def part_names(self) -> list[frozenset[Phrase]]:
        return [_name_forms(part) for part in self.parts]

    @cached_property
    def words(self) -> frozenset[Phrase]:
        """Every way of naming it, except by its value."""
        return self.names.union(_phrases(self.labels), *self.part_names)

    @property
    def texts(self) -> list[Any]:
        return [one for one in (self.value, self.name, *self.labels) if one is not None]


@dataclass(frozen=True)
class Labelled:
    """A field of a call. `chosen` has a candidate for its value, or for each member if it `is_list`."""

    chosen: Sequence[Candidate]
    rivals: Sequence[Candidate]
    is_list: bool = False
    implied: bool = False
    has_all: bool = False  # Whether it is a list of every candidate.

    @classmethod
    def of(cls, value: Any, labels: Mapping[str, Any]) -> "Labelled":
        """`labels` are a field's, as `engine.labels_of` gives them."""
        candidates = [Candidate(**one) for one in labels["candidates"]]
        members = value if isinstance(value, list) else [value]
        by_value = {one.value: one for one in reversed(candidates)}
        chosen = [by_value.get(member) or Candidate(member) for member in members]
        rivals = [one for one in candidates if one.value not in members]
        has_all = not rivals and len(members) == len(candidates)
        return cls(chosen, rivals, isinstance(value, list), labels["implied"], has_all)

    @cached_property
    def words(self) -> frozenset[Phrase]:
        return frozenset().union(*(one.words for one in self.chosen))

    def singles_out(self, member: Candidate, said: frozenset[Phrase]) -> bool:
        """Whether the phrases fit the member better than any candidate that was not chosen."""
        fitting = member.words & said
        return bool(fitting) and not any(
            one.value is not None and fitting <= one.words for one in self.rivals
        )


@dataclass(frozen=True)
class Mention:
    phrase: Phrase
    start: int
    end: int


class Lexicon:
    """The labels of a call's fields. Where two overlap the longer is found: "rose gold" is not "gold"."""

    def __init__(self, fields: Iterable[Labelled], more: Iterable[object] = ()) -> None:
        candidates = [one for field in fields for one in (*field.chosen, *field.rivals)]
        phrases = {phrase for one in candidates for phrase in one.words | one.literal} | _phrases(more)
        self._by_first: dict[str, list[Phrase]] = {}
        for phrase in sorted(phrases, key=len, reverse=True):
            self._by_first.setdefault(phrase[0], []).append(phrase)

    def mentions(self, text: str) -> Iterator[Mention]:
        """The labels in a folded text."""
        tokens = list(TOKEN.finditer(text)) if self._by_first else []
        stems, at = tuple(_stem(token[0]) for token in tokens), 0
        while at < len(stems):
            choices = self._by_first.get(stems[at], ())
            found = next((one for one in choices if stems[at : at + len(one)] == one), None)
            if found:
                yield Mention(found, tokens[at].start(), tokens[at + len(found) - 1].end())
            at += len(found) if found else 1

    def find(self, *texts: str) -> frozenset[Phrase]:
        return frozenset(one.phrase for text in texts for one in self.mentions(text))

    def blank(self, text: str) -> str:
        """The text with a filler of the same length for each label, which is then not read as grammar."""
        for one in self.mentions(text):
            text = text[: one.start] + "_" * (one.end - one.start) + text[one.end :]
        return text

    def quote(self, phrases: frozenset[Phrase], *texts: str) -> str:
        """The words of the texts in which the phrases were found."""
        found: dict[Phrase, str] = {}
        for text in texts:
            for one in self.mentions(text):
                if one.phrase in phrases:
                    found.setdefault(one.phrase, text[one.start : one.end])
        return ", ".join(found.values())
