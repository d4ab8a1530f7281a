"""Numbers with their units, so that 1250 cents is $12.50 and never $1,250."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from rules_app.names import COUNT_WORDS, MINOR_WORDS, MONEY_WORDS, name_words

from ..numerals import figures_in, in_digits, numbers_in
from ..text import fold

Unit = Literal["bare", "stored", "count", "major", "minor", "whole", "percent", "seconds"]

_NUMBER = (
    r"(?<![\w.,-])-?(?:\d+(?:[.,]\d+)*|\.\d+)(?:k\b| (?:hundred|thousand|million|billion)\b|[百千万亿]+)?"
)
_MAJOR = (
    r"dollars?|bucks?|euros?|pounds?|quid|francs?|pesos?|rupees?|yuan|usd|eur|gbp|cad|aud|chf|cny|rmb|inr|mxn"
)
_MINOR = r"cents?|pence|pennies|p|centavos?|c[eé]ntimos?|centimes?"
_WHOLE = r"(?:yen|jpy|won|krw)\b|円"
_SECONDS = {"second": 1, "minute": 60, "min": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_BOTH = re.compile(
    rf"({_NUMBER}) ?(?:{_MAJOR}) (?:(?:and )?(\d\d?) ?(?:{_MINOR})\b|(\d\d)(?=[.!?,]?(?: please)?$))"
)
_MARKED: list[tuple[Unit, re.Pattern[str]]] = [
    ("minor", re.compile(rf"({_NUMBER}) ?(?:(?:{_MINOR})\b|¢)")),
    ("whole", re.compile(rf"({_NUMBER}) ?(?:{_WHOLE})|(?:₩|\bjpy|\bkrw) ?({_NUMBER})")),
    ("major", re.compile(rf"(?<![\w-])(?:[a-z]{{0,2}}[$€£₹]|(?:usd|eur|gbp) ) ?({_NUMBER})")),
    ("major", re.compile(rf"({_NUMBER}) ?(?:(?:{_MAJOR})\b|[$€£元块])")),
]
_PERCENT = re.compile(rf"({_NUMBER}) ?(?:%|per ?cent\b)")
_DURATION = re.compile(rf"({_NUMBER}|\bhalf an?|\ban?)[ -]?({'|'.join(_SECONDS)})s?\b")
_AND_A_HALF = re.compile(r"\b(?:(\d{1,3})[ -])?(?:(hour|day)s? and a half|and a half (hour|day)s?)\b")
_CONTINENTAL = re.compile(r"(?<![\w.,])\d{1,3}(?:\.\d{3})+(?:,\d\d\b|(?= ?(?:€|eur)))")
_COUNTS = {"a pair": 2, "a couple": 2, "both": 2, "twice": 2, "half a dozen": 6, "a single": 1, "once": 1}
_COUNT_WORDS = re.compile(rf"\b(?:{'|'.join(_COUNTS)})\b")
_PLAIN_NUMBER = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?")

_MAJOR_WORDS = frozenset(["dollars", "usd", "euros", "eur", "gbp"])


class Quantity(NamedTuple):
    """A number and what it is in.

    `major` is money such as dollars, `minor` such as cents, and `whole` such as yen, which has no smaller
    unit. Where nothing says, it is `bare` in a text and `stored` in a tool's record.
    """

    number: Decimal
    unit: Unit

    def readings(self, *, in_cents: bool) -> list[Decimal]:
        """What an argument may be, if it means this quantity."""
        number, unit = self
        if unit in ("percent", "seconds"):
            return []
        if not in_cents:
            return [number / 100 if unit == "minor" else number]
        if unit == "major" or number != number.to_integral_value():
            return [number * 100]
        # A tool that takes cents most likely gives them too. Guessing otherwise would pay 100 times over.
        return {"bare": [number, number * 100], "count": []}.get(unit, [number])


def quantities_in(text: str) -> Iterator[Quantity]:
    text = _CONTINENTAL.sub(lambda found: found[0].replace(".", ""), fold(text))
    yield from (Quantity(Decimal(_COUNTS[words]), "count") for words in _COUNT_WORDS.findall(text))
    text = in_digits(text)
    for found in _PERCENT.findall(text):
        yield from (Quantity(number, "percent") for number in figures_in(found))
    for whole, *units in _AND_A_HALF.findall(text):
        yield Quantity(Decimal(f"{whole or 1}.5") * _SECONDS["".join(units)], "seconds")
    text = _AND_A_HALF.sub(r"\1 ;", text)
    for found, unit in _DURATION.findall(text):
        numbers = list(figures_in(found)) or [Decimal("0.5" if "half" in found else 1)]
        yield Quantity(numbers[0] * _SECONDS[unit], "seconds")
    for major, *minor in _BOTH.findall(text):
        yield from (Quantity(n + Decimal("".join(minor)) / 100, "major") for n in figures_in(major))
    text = _BOTH.sub(" ; ", text)
    for kind, form in _MARKED:
        for marked in form.finditer(text):
            yield from (Quantity(number, kind) for number in figures_in(marked[marked.lastindex or 0]))
        text = form.sub(" ; ", text)
    yield from (Quantity(number, "bare") for number in numbers_in(text))


def quantities_of(data: object) -> Iterator[Quantity]:
    """The quantities in tools' results. A number's key may say what it is in."""
    texts = set()
    for keys, value in keyed(data):
        if quantity := quantity_at(keys, value):
            yield quantity
        elif isinstance(value, str):
            texts.add(value)
        texts.update(keys[-1:])
    yield from quantities_in(" ; ".join(sorted(texts)))


def keyed(data: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    """Each scalar of plain data, with the last two keys that lead to it."""
    if isinstance(data, Mapping):
        for key, item in data.items():
            yield from keyed(item, (*keys[-1:], str(key)))
    elif isinstance(data, list | tuple):
        for item in data:
            yield from keyed(item, keys)
    else:
        yield keys, data


def quantity_at(keys: tuple[str, ...], value: object) -> Quantity | None:
    is_text = isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value)
    if not is_text and type(value) not in (int, float, Decimal):
        return None
    unit, written = _unit_of(keys), str(value)
    return Quantity(Decimal(written), "major" if unit == "stored" and "." in written else unit)


@lru_cache(maxsize=4096)
def _unit_of(keys: tuple[str, ...]) -> Unit:
    for key in reversed(keys):
        named = name_words(key)
        if not MINOR_WORDS.isdisjoint(named):
            return "minor"
        if not _MAJOR_WORDS.isdisjoint(named):
            return "major"
        if not COUNT_WORDS.isdisjoint(named):
            return "count"
        if not MONEY_WORDS.isdisjoint(named):
            break
    return "stored"


def has_number(quantities: set[Quantity], name: str, unit: str, value: int | Decimal) -> bool:
    """Whether one of the quantities is `value`, for an argument of that name and unit."""
    named = name_words(name)
    if unit == "plain" and Quantity(Decimal(value), "minor") in quantities:
        return True  # Nothing says that the field is not in cents.
    if unit == "plain" and not MINOR_WORDS.isdisjoint(named):
        quantities = {quantity for quantity in quantities if quantity.unit != "minor"}
    if any(value in quantity.readings(in_cents=unit == "cents") for quantity in quantities):
        return True
    if not MONEY_WORDS.difference(["discount", "tax", "tip"]).isdisjoint(named) or unit != "plain":
        return False
    seconds = [
        value * _SECONDS[word] for word in (word.removesuffix("s") for word in named) if word in _SECONDS
    ]
    meant = [Quantity(Decimal(value * 100), "percent"), *(Quantity(Decimal(n), "seconds") for n in seconds)]
    return not quantities.isdisjoint(meant)
