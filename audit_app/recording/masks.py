"""Replacing sensitive values, wherever they occur, by a keyed hash that can still be searched for."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, cached_property
from hmac import HMAC
from itertools import chain
from typing import Any

from django.conf import settings
from django.utils.crypto import salted_hmac

from .personal import personal_values
from .spellings import SHORTEST_REPUNCTUATED, Finder, letters_and_digits

MASKED = re.compile(r"\[masked:[0-9a-f]{16}\]")
_ESCAPED_IN_A_QUESTION = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)"
)


def keyed_hash(text: str) -> str:
    """Hash text under the oldest secret key, so that the record, never hashed again, stays searchable."""
    oldest = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)[-1]
    hasher = _hasher(oldest).copy()
    hasher.update(text.encode(errors="replace"))
    return hasher.hexdigest()


@cache
def _hasher(secret: str | bytes) -> HMAC:
    return salted_hmac("interlock.keyed_hash", b"", secret, algorithm="sha256")


def token(value: object) -> str:
    return f"[masked:{keyed_hash(spell(value))[:16]}]"


def without_personal_values(data: Any) -> Any:
    """Mask recognisable personal values, in data that has no rulebook to say what else is sensitive."""
    return Mask(values=personal_values(data)).apply(data)


@dataclass(frozen=True)
class EventParts:
    """The content of a request's event, split by where it came from.

    `unmasked` is what the rulebook and the console said, such as a rule's id. `to_mask` is anything that
    came from, or was made from, a caller, a customer or a lookup.
    """

    unmasked: Mapping[str, Any] = field(default_factory=dict)
    to_mask: Mapping[str, Any] = field(default_factory=dict)

    def __or__(self, other: "EventParts") -> "EventParts":
        return EventParts({**self.unmasked, **other.unmasked}, {**self.to_mask, **other.to_mask})


class Mask:
    """Hides every value stored under one of `names`, and each of `values`, even inside longer text.

    `spared` are amounts, ids and similar values that a sensitive value might equal by chance. A spared number
    is hidden only under one of `names`, and spared text is searched only for long values.

    `elsewhere` names places that have further sensitive values, too many to store with this mask. For each
    place it lists those of `values` that were read from there, or none if they have yet to be read.
    """

    def __init__(
        self, names: Collection[str] = (), values: Collection[Any] = (), spared: Collection[Any] = ()
    ) -> None:
        self.spared = frozenset(spared)
        self.names = sorted(set(names))
        self.values = list(dict.fromkeys(_leaves(list(values)))) if values else []
        self.elsewhere: dict[str, list[Any]] = {}

    def __bool__(self) -> bool:
        return bool(self.names or self.values)

    @classmethod
    def restored(cls, names: Collection[str], values: Iterable[Any], elsewhere: Iterable[str] = ()) -> "Mask":
        """Return a mask of another mask's `values`, which need no checking."""
        mask = cls(names)
        mask.values, mask.elsewhere = list(values), {place: [] for place in elsewhere}
        return mask

    @classmethod
    def joined(cls, *masks: "Mask") -> "Mask":
        """Return a mask that hides everything that any of `masks` hides."""
        spared = [value for mask in masks for value in mask.spared]
        joined = cls([name for mask in masks for name in mask.names], spared=spared)
        joined.values = list(dict.fromkeys(chain.from_iterable(mask.values for mask in masks)))
        for mask in masks:
            for place, read in mask.elsewhere.items():
                joined.elsewhere.setdefault(place, []).extend(read)
        return joined

    def including(self, data: object) -> "Mask":
        """Return a mask that also hides, wherever they occur, the values in `data` under a sensitive name."""
        if not self.names:
            return self
        named = list(self._named(data))
        return Mask.joined(self, Mask(values=named)) if named else self

    def apply(self, value: Any, *, hide: bool = False) -> Any:
        if not (hide or self.names or self.values):
            return value
        if isinstance(value, dict):
            return {
                self._text(key): self.apply(item, hide=hide or key in self.names)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.apply(item, hide=hide) for item in value]
        if value is None or value == "":
            return value
        if isinstance(value, str) and (not hide or MASKED.fullmatch(value)):
            return self._text(value)
        return token(value) if hide else self._number(value)

    def is_in(self, text: str) -> bool:
        return bool(self._finder.find(text))

    def occurring_in(self, data: object) -> list[Any]:
        """Return the values that `apply` may hide in `data`."""
        texts = dict.fromkeys(_texts(data))
        forms = [text for text in texts if text in self._by_form]
        forms += [
            found.value
            for text in texts
            for plain in MASKED.split(text)
            for found in self._finder.find(plain)
        ]
        return list(dict.fromkeys(self._by_form[form] for form in forms))

    def by_name(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Mask the values of a map, but not its keys, which are a rulebook's names."""
        return {name: self.apply(value, hide=name in self.names) for name, value in values.items()}

    @cached_property
    def _by_form(self) -> dict[str, Any]:
        return {form: value for value in self.values for form in _forms(value)}

    @cached_property
    def _masked_texts(self) -> dict[str, str]:
        """What each text became. The rows of a lookup repeat their keys and many of their values."""
        return {}

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self._by_form)

    @cached_property
    def _finder_of_long_values(self) -> Finder:
        return Finder(
            form for form in self._by_form if len(letters_and_digits(form)) >= SHORTEST_REPUNCTUATED
        )

    def _text(self, text: str) -> str:
        if not self.values:
            return text
        if text not in self._masked_texts:
            finder = self._finder_of_long_values if text in self.spared else self._finder
            self._masked_texts[text] = replace_found(text, finder, lambda form: token(self._by_form[form]))
        return self._masked_texts[text]

    def _number(self, number: Any) -> Any:
        """Mask a number that is a sensitive value, or contains a long one such as a phone number."""
        if not self.values or isinstance(number, bool) or number in self.spared:
            return number
        digits = spell(number)
        if digits in self._by_form:
            return token(number)
        found = self._finder.find(digits) if digits.isdigit() else []
        long = [match.value for match in found if match.end - match.start >= SHORTEST_REPUNCTUATED]
        return token(self._by_form[long[0]]) if long else number

    def _named(self, data: object) -> Iterator[Any]:
        if isinstance(data, dict):
            for key, item in data.items():
                yield from [item] if key in self.names else self._named(item)
        elif isinstance(data, list | tuple):
            for item in data:
                yield from self._named(item)


def replace_found(text: str, finder: Finder, replacement: Callable[[str], str]) -> str:
    """Replace each value that `finder` finds. Mask tokens that are already in the text are left alone."""
    pieces = []
    for plain, masked in zip(MASKED.split(text), [*MASKED.findall(text), ""], strict=True):
        at = 0
        for found in finder.find(plain):
            before, written = plain[at : found.start], plain[found.start : found.end]
            if written.count(")") > written.count("("):
                before = before.removesuffix("(")
            pieces += [before, replacement(found.value)]
            at = found.end
        pieces += [plain[at:], masked]
    return "".join(pieces)


def spell(value: object) -> str:
    """Return the canonical text of a value, so that 12, 12.0 and "12" get the same token."""
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        text = format(Decimal(str(value)), "f")
        return text.rstrip("0").rstrip(".") if "." in text else text
    return str(value).strip()


def _leaves(value: object) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif (
        value is not None
        and not isinstance(value, bool)
        and spell(value)
        and not MASKED.fullmatch(str(value))
    ):
        yield value


def _texts(data: object) -> Iterator[str]:
    """Yield the keys, texts and numbers at any depth, as text."""
    if isinstance(data, dict | list | tuple):
        for item in data.items() if isinstance(data, dict) else data:
            yield from _texts(item)
    elif data is not None and not isinstance(data, bool):
        yield data if isinstance(data, str) else spell(data)


def _forms(value: object) -> set[str]:
    """Return the value as given, as an error message or a question would escape it, and as money."""
    text = str(value)
    if isinstance(value, str) and len(text) <= 200 and text.isascii() and text.isprintable():
        return {text.strip()} - {""}
    cut = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:201])[:200]
    quoted = _ESCAPED_IN_A_QUESTION.sub(lambda found: ascii(found[0])[1:-1], text).replace("”", "\\”")
    # A currency's sign comes between the minus and the digits, and the cents have two places.
    amount = spell(value).removeprefix("-") if isinstance(value, int | float | Decimal) else ""
    money = amount + "0" * (amount[-2:-1] == ".")
    return {spell(value), text.strip(), cut.strip(), quoted.strip(), money} - {""}
