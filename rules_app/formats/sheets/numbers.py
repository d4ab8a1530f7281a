"""Rewrites the numbers that people type in a spreadsheet in the form that the grid accepts.

A comma between digits can be a decimal mark, a thousands separator, or a separator in a list. It has one
meaning throughout a file, so any unambiguous number in the file shows which.
"""

import re
from collections.abc import Iterator
from decimal import Decimal

from rules_app import engine

from .doubts import Doubt, Remarks

MEANINGS = ("decimal", "thousands", "list")

DIGITS = r"[0-9]+(?:[.,][0-9]+|[ '’][0-9]{3}(?![0-9]))*"
CURRENCY = re.compile(r" ?(?:[$€£¥￥₹元]|\b(?:USD|EUR|GBP|CNY|RMB|CHF|JPY)\b) ?")
_NUMBER = re.compile(rf"({DIGITS})([eE][-+]?[0-9]+)?( ?%)?")
_SHAPES = {
    "whole": r"[0-9]+",
    "dot or thousands": r"[1-9][0-9]{0,2}\.[0-9]{3}",
    "point": r"[0-9]+\.[0-9]+|[0-9 '’]+\.[0-9]+",
    "comma or thousands": r"[1-9][0-9]{0,2},[0-9]{3}",
    "comma or list": r"[0-9]+,[0-9]+",
    "comma": r"[0-9 '’]+,[0-9]+",
    "thousands or list": r"[1-9][0-9]{0,2}(,[0-9]{3})+",
    "thousands": r"[1-9][0-9]{0,2}(,[0-9]{3})+\.[0-9]+",
    "dotted thousands": r"[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?",
    "spaced": r"[0-9 '’]+",
}
_SHAPE = re.compile("|".join(f"(?P<s{index}>{shape})" for index, shape in enumerate(_SHAPES.values())))
_NO_LIST = re.compile(r",0[0-9]|^0,(?:[2-9]|[0-9]{2,})$")
_SHORTENED = re.compile(r"[0-9][.,][0-9]{3,5}E\+(1[1-9]|[2-9][0-9])")


def is_number(digits: str) -> bool:
    return bool(_SHAPE.fullmatch(digits))


class Numbers:
    """Reads the numbers of one file. Call `observe` on every cell first, and then `rewrite` on each.

    `alone` means that the cell holds one value, so a comma in it cannot separate a list.
    """

    def __init__(self, remarks: Remarks, answer: str | None = None, *, semicolons: bool = False) -> None:
        self._remarks, self._semicolons = remarks, semicolons
        self._answer = answer if answer in MEANINGS else None
        self._seen: set[str] = set()

    def observe(self, text: str, *, alone: bool = False) -> None:
        self._seen.update(shape for _, shape, _ in _numbers(CURRENCY.sub(" ", text), alone))

    def rewrite(self, text: str, *, alone: bool = False) -> str:
        if found := _SHORTENED.search(text):
            raise engine.InvalidValue(
                f"{engine.quote(found[0])} looks like a long number that a spreadsheet has cut short; "
                "type all its digits, in a cell formatted as text"
            )
        if sign := CURRENCY.search(text):
            self._remarks.add(f"The currency sign {sign[0].strip()} is dropped", text, "only a number")
            text = re.sub(r"- +", "-", CURRENCY.sub(" ", text)).strip() or text
        parts, position = [], 0
        for found, shape, is_alone in _numbers(text, alone):
            number = self._plain(found[1], shape, is_alone) + (found[2] or "")
            if found[3] and re.fullmatch(r"[0-9.]+", number) and number.count(".") < 2:
                number = format(Decimal(f"{number}e-2"), "f")
                self._remarks.add("A percentage is a fraction", found[0], number)
            elif found[3]:
                number += found[3]
            parts += [text[position : found.start()], number]
            position = found.end()
        return "".join(parts) + text[position:]

    def _plain(self, digits: str, shape: str, alone: bool) -> str:
        if shape == "whole":
            return digits
        meaning = self._meaning(digits, shape, alone)
        plain = _read_as(digits, meaning)
        if plain != digits:
            self._remarks.add(f"The file has {_CONVENTIONS[meaning]}", digits, plain)
        return plain

    def _meaning(self, digits: str, shape: str, alone: bool) -> str:
        if " or " not in shape:
            return "decimal" if shape in ("comma", "dotted thousands") else "thousands"
        meaning = self._answer or self._convention(shape, alone)
        choices = _choices(digits, shape, alone)
        if meaning is None:
            raise Doubt("comma", f"{engine.quote(digits)} is ambiguous; which is meant?", choices)
        if meaning in choices or shape == "dot or thousands":
            return meaning if meaning in choices else "thousands"
        raise engine.InvalidValue(
            f"{engine.quote(digits)} does not fit how this file writes numbers; write a number like "
            "`1500` or `1.5`, and put a space after a comma that separates values"
        )

    def _convention(self, shape: str, alone: bool) -> str | None:
        """Returns the meaning that the file's other numbers imply, or None if they leave it open."""
        seen = self._seen
        points = bool(seen & {"point", "thousands"})
        commas = bool(seen & {"comma", "dotted thousands"}) or (self._semicolons and "comma or list" in seen)
        if shape == "dot or thousands" and not commas:
            return "thousands" if points or not self._semicolons else None
        if points == commas:
            return None
        if commas and shape == "dot or thousands":
            return "decimal" if self._semicolons or "dotted thousands" in seen else None
        if commas:
            return None if shape == "thousands or list" else "decimal"
        return "thousands" if shape != "comma or list" and (alone or "thousands" in seen) else None


_CONVENTIONS = {
    "decimal": "decimal commas",
    "thousands": "marks between thousands",
    "list": "lists with no space",
}


def _numbers(text: str, alone: bool) -> Iterator[tuple[re.Match[str], str, bool]]:
    """Yields each well-formed number, its shape, and whether its position rules out a list."""
    for found in _NUMBER.finditer(text):
        if match := _SHAPE.fullmatch(found[1]):
            shape = list(_SHAPES)[int(str(match.lastgroup)[1:])]
            before = text[max(0, found.start() - 8) : found.start()].rstrip(" +-")
            after = text[found.end() : found.end() + 8].lstrip()
            is_bound = before.endswith(("<", ">", "=", "..")) or after.startswith("..")
            is_alone = alone or is_bound or bool(found[2] or found[3])
            if shape.endswith("or list") and (is_alone or _NO_LIST.search(found[1])):
                shape = shape.removesuffix(" or list")
            yield found, shape, is_alone


def _read_as(digits: str, meaning: str) -> str:
    if meaning == "list":
        return digits.replace(",", ", ")
    digits = re.sub("[ '’]", "", digits)
    return digits.replace(".", "").replace(",", ".") if meaning == "decimal" else digits.replace(",", "")


def _choices(digits: str, shape: str, alone: bool) -> dict[str, str]:
    possible = {
        "dot or thousands": ("decimal", "thousands"),
        "comma or thousands": MEANINGS[:2] if alone else MEANINGS,
        "comma or list": ("decimal", "list"),
        "thousands or list": ("thousands", "list"),
    }[shape]
    mark = "comma" if "," in digits else "point"
    return {meaning: _in_words(_read_as(digits, meaning), mark) for meaning in possible}


def _in_words(plain: str, mark: str) -> str:
    whole, point, _ = plain.partition(".")
    if point:
        return f"{whole} and a fraction: the {mark} is a decimal mark"
    if "," in plain:
        return f"any of {plain}: the comma separates values"
    return f"{plain}: the {mark} marks thousands"
