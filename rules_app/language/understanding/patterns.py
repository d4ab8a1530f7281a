"""Finding a field's values in a message by its pattern, its enum values or its type."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import re2

from rules_app.engine import TypeSpec, fits

from ..consent.yes_or_no import judge
from ..dates import days_in
from ..intents import squash
from ..numerals import figures_in, spelt_in
from ..text import fold, is_whole, normalise

_ORDINARY_TEXTS = ("hello", "Hello", "hello there", "Hello there", "你好", "12 High Street, York")
_RULED_OUT = re.compile(
    r"(?:\bnot|n't|instead of|rather than|不是|不要|而非) ?(?:order |for |订单 ?)?#?$", re.I
)
_ID_DIGITS = 3
_SPACED_IDS = [
    re.compile(
        rf"(?<![A-Za-z0-9#-])#?(?P<letters>[A-Za-z]{{1,5}}) ?[ -] ?(?P<digits>{digits})(?![A-Za-z0-9])"
    )
    for digits in (r"\d+", r"\d+(?:[ -]\d+)+")
]
_FIXED_PREFIX = re.compile(r"\^?(#?[A-Za-z]+-?)(?:\[0-9\]|\\d)")
_DIGITS_ALONE = re.compile(r"^((?:it's |it is |是)?)#?(\d+)$", re.I)
_NAMED_DIGITS = re.compile(
    r"((?:\border(?: number| no\.?)?(?: is)? |订单号?是? ?))#?(\d+)(?![A-Za-z0-9])", re.I
)


def respell(spec: TypeSpec, text: str) -> str | None:
    """`text` in the case and width that the field accepts, or None if no form of it fits."""
    if spec.type == "enum" and text not in spec.values:
        close = [value for value in spec.values if squash(value) == squash(text)]
        return close[0] if len(close) == 1 else None
    plain = normalise(text)
    return next((form for form in (text, plain, plain.upper(), plain.lower()) if fits(spec, form)), None)


def is_recognisable(spec: TypeSpec) -> bool:
    """Whether the field's values can be told from the words around them, as ids and enum values can."""
    if spec.type == "list":
        return spec.items is not None and spec.items.is_scalar and is_recognisable(spec.items)
    return spec.type == "enum" or (bool(spec.pattern) and not any(fits(spec, t) for t in _ORDINARY_TEXTS))


def is_free_text(spec: TypeSpec) -> bool:
    if spec.type == "list":
        return spec.items is None or is_free_text(spec.items)
    return spec.type == "string" and not is_recognisable(spec)


def candidates(spec: TypeSpec, message: str, *, asked: bool) -> list[Any]:
    """The distinct values in `message` that fit a field. The field must not be free text."""
    found = list(_scalars(spec.items or spec, message, asked))
    if spec.type == "list":
        return [found] if found else []
    return list(dict.fromkeys(found))


def labelled(name: str, message: str) -> list[str]:
    """Finds an id by the word before it, as in "order #W123", for an `_id` field that has no pattern."""
    if not name.endswith("_id"):
        return []
    label = re.escape(name.removesuffix("_id")).replace("_", " ")
    naming = rf"\b{label}(?: id| number| no\.?)?(?: is|:)? (#?[a-z0-9]+(?:[-_][a-z0-9]+)*)"
    found = re.findall(naming, normalise(message), re.IGNORECASE)
    return [token for token in dict.fromkeys(found) if len(re.findall(r"\d", token)) >= _ID_DIGITS]


def _scalars(spec: TypeSpec, message: str, asked: bool) -> Iterator[Any]:
    match spec.type:
        case "string":
            yield from _matches(spec, _with_ids_mended(spec, normalise(message), asked), asked)
        case "enum":
            yield from _choices(spec, fold(message), asked)
        case "integer" | "number":
            yield from list(figures_in(message)) or spelt_in(message)
        case "date":
            yield from (str(day) for day in days_in(message) if day.year)
        case "boolean":
            verdict = {"true": "yes", "false": "no"}.get(fold(message)) or judge(message)
            yield from [verdict == "yes"] if verdict != "other" else []


def _with_ids_mended(spec: TypeSpec, text: str, asked: bool) -> str:
    """Rewrites "SO 1002", "SO-1002" and "order 1002" as "SO1002", where that fits the field.

    A sensitive value is left as typed, since masking looks for it by its exact pattern.
    """
    if not spec.pattern or getattr(spec, "sensitive", False):
        return text
    prefix = found[1] if (found := _FIXED_PREFIX.match(spec.pattern)) else ""

    def joined(typed: re.Match[str]) -> str:
        letters, digits = typed["letters"], re.sub("[ -]", "", typed["digits"])
        if respell(spec, typed[0]) or (letters == "a" and not asked):  # As in "a 1000 dollar refund".
            return typed[0]
        forms = (f"{letters}{digits}", f"{letters}-{digits}", f"#{letters}{digits}")
        return next(filter(None, (respell(spec, form) for form in forms)), typed[0])

    def completed(typed: re.Match[str]) -> str:
        return typed[1] + (respell(spec, prefix + typed[2]) or typed[2])

    for spaced in _SPACED_IDS:
        text = spaced.sub(joined, text)
    if prefix:
        text = (_DIGITS_ALONE if asked and _DIGITS_ALONE.fullmatch(text) else _NAMED_DIGITS).sub(
            completed, text
        )
    return text


def _matches(spec: TypeSpec, text: str, asked: bool) -> Iterator[str]:
    """The pattern's matches. Letters alone must match in case, or `[A-Z]{3}` would find "the"."""
    search, at = finder(spec.pattern), 0
    padded = f" {text} "
    while search and (found := search.search(padded, at)):
        start, at = found.span(1)
        typed = found[1]
        if (
            typed
            and is_whole(padded, start, at)
            and not _RULED_OUT.search(padded[max(0, start - 20) : start])
        ):
            value = respell(spec, typed)
            if value and (value == typed or not typed.isalpha() or (asked and typed == text)):
                yield value


@lru_cache(maxsize=256)
def finder(pattern: str, edge: str = "[^A-Za-z0-9]") -> Any:
    """Compiles a field's pattern for searching a text: without its anchors, and with `edge` on each side."""
    inner = re.sub(r"(?:^|(?<=[|)]))(?:\^|\\A)|(?<!\\)(?:\$|\\z)(?=\||$)", "", pattern)
    options = re2.Options()
    options.log_errors, options.case_sensitive = False, False
    options.longest_match = not edge
    with suppress(re2.error):
        return re2.compile(f"{edge}({inner}){edge}", options)
    return None


def _choices(spec: TypeSpec, text: str, asked: bool) -> list[str]:
    """The enum values in a text. Longer ones are matched first, so that "gift card" is not also "card"."""
    found = {}
    for value in sorted(spec.values, key=len, reverse=True):
        if not asked and ((len(value) < 3 and value.isascii()) or value.isdigit()):
            continue
        spelling = "[ _-]?".join(map(re.escape, re.split("[ _-]", fold(value))))
        for match in re.finditer(spelling, text) if spelling else ():
            start, end = match.span()
            if is_whole(text, start, end) and "'" not in text[max(0, start - 1) : start]:
                if not _RULED_OUT.search(text[max(0, start - 20) : start]):
                    found[start] = value
                text = text[:start] + " " * (end - start) + text[end:]
    return [found[start] for start in sorted(found)]
