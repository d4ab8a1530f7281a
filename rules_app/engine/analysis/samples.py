"""Choosing values that look natural in an example, with exact arithmetic."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from decimal import Decimal
from fractions import Fraction
from itertools import chain, count, islice
from math import floor
from typing import Any

from ..parse.document import TypeSpec
from ..parse.plain import Number
from ..parse.values import fits
from .patterns import MAX_TRIES, candidates

# Stands for a text that may exist, although none that fits the pattern was found.
UNKNOWN = object()

_USUAL_DAY = date(2026, 3, 31).toordinal()
_PLAIN: dict[str, Any] = {"boolean": True, "integer": 1, "number": 100, "date": "2026-03-31"}


def sample(name: str, specs: Sequence[TypeSpec]) -> Any:
    """A value that is valid for the last of `specs` and if possible for all, or None if there is none."""
    spec = specs[-1]
    if spec.type == "any":
        return sample(name, list(spec.parts.values())[:1]) if spec.parts else _label(name)
    if spec.type == "list":
        return [sample(name, [spec.items]) if spec.items else _label(name)]
    if spec.type == "object":
        return {key: sample(key, [inner]) for key, inner in (spec.properties or {}).items()}
    listed = [value for other in specs for value in other.values] + [_PLAIN.get(spec.type)]
    for value in listed:
        if all(fits(other, value) for other in specs):
            return value
    found = unlisted_text(_label(name), specs, ()) if all(s.type == "string" for s in specs) else None
    if isinstance(found, str):
        return found
    return sample(name, [spec]) if len(specs) > 1 else None


def unlisted_text(usual: str, specs: Sequence[TypeSpec], listed: Collection[str]) -> Any:
    """A text that fits all `specs` and is not `listed`. None if none exists, `UNKNOWN` if none is found."""
    patterns = [spec.pattern for spec in specs if spec.pattern]
    numbered = chain([usual], (f"{usual}-{number}" for number in count(2)))
    sources: Sequence[Iterable[str]] = [candidates(pattern) for pattern in patterns] or [numbered]
    limit = len(listed) + 200
    for source in sources:
        tries = 0
        try:
            for text in islice(source, limit):
                tries += 1
                if text not in listed and all(fits(spec, text) for spec in specs):
                    return text
        except RecursionError:
            continue
        if tries < min(limit, MAX_TRIES):
            return None
    return UNKNOWN


def number_between(low: Number | None, high: Number | None, *, whole: bool) -> Number | None:
    """A round number strictly between the ends, positive if it can be, and whole if it can be."""
    start, stop = _window(low, high)
    first = floor(start) + 1
    if first < stop:
        if low is not None and low < 0 < stop <= 1:
            return 0
        steps: Iterable[int] = (10**power for power in range(len(str(floor(stop - start))), -1, -1))
        return next(value for step in steps if (value := (floor(start) // step + 1) * step) < stop)
    if whole:
        return None
    for places in count(1):
        scaled = floor(start * 10**places) + 1
        for digits in (floor((start + stop) / 2 * 10**places), scaled):
            if start < Fraction(digits, 10**places) < stop:
                return Decimal(f"{digits}e-{places}")
    raise AssertionError("unreachable")


def date_between(low: str | None, high: str | None) -> str | None:
    first = date.fromisoformat(low).toordinal() + 1 if low else date.min.toordinal()
    last = date.fromisoformat(high).toordinal() - 1 if high else date.max.toordinal()
    day = first if low else last if high else _USUAL_DAY
    return date.fromordinal(day).isoformat() if first <= last else None


def _window(low: Number | None, high: Number | None) -> tuple[Fraction, Fraction]:
    """A finite stretch of the interval that holds a whole number if the interval does."""
    start, stop = (None if end is None else Fraction(end) for end in (low, high))
    if (start is None or start < 0) and (stop is None or stop > 1):
        start = Fraction(0)
    if start is None:
        assert stop is not None
        return stop - max(abs(stop) / 2, Fraction(3, 2)), stop
    return start, start + max(start, Fraction(2)) if stop is None else stop


def _label(name: str) -> str:
    return f"{name.removesuffix('_id')}-1"
