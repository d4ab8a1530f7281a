"""A cell as it is typed in the grid: DMN's simple unary tests, and ranges in words."""

import json
import re
from collections.abc import Collection, Iterable
from typing import Any

from ..problems import InvalidValue, quote
from .cell_doubts import (
    DoubtfulCell,
    doubt_about_ranges,
    excluded_by,
    hint_for_words,
    means_anything,
    meant_as_both,
    runs_together,
)
from .cells import Cell, Range, cell_from_data
from .document import TypeSpec
from .plain import Unquoted
from .values import show_value

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_TERM = re.compile(rf'((?:{_QUOTED}|“[^”]*”|[^,，、"“])*)([,，、]|\Z)', re.DOTALL)
_NOT = re.compile(r"not\s*[(（](.*)[)）]", re.IGNORECASE | re.DOTALL)
_ANY_OF = re.compile(r"\s*any of\s*\((.*)\)\s*", re.IGNORECASE | re.DOTALL)
_OR = re.compile(r"\sor\s", re.IGNORECASE)
_AND = re.compile(r"\sand(?=[\s<>])|&&?", re.IGNORECASE)
_BETWEEN = re.compile(r"between\s", re.IGNORECASE)
_COMPARISON = re.compile(r"(<=|>=|<|>|=)(.*)", re.DOTALL)
_INTERVAL = re.compile(r"([\[(\]])(.+?)\.\.(.+)([\])\[])", re.DOTALL)
_DATE_CALL = re.compile(r'date\(\s*"(.*)"\s*\)')
_INNER_COMMA = re.compile(r"[0-9],(?=([0-9]+))")
_LOOKS_LIKE_SYNTAX = re.compile(
    r"[<>=!≤≥≠＜＞＝]|[\[(\]].*\.\.|\[.*\]\Z|not\s*[(（]|[-*]\Z"
    r"|\[[^\]]*\Z|\([^)]*\Z|-?[0-9]+(\.[0-9]+)?\s*\.\.\s*-?[0-9]",
    re.IGNORECASE,
)
_OPERATORS = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}
_SIGNS = {
    "over": ">",
    "more than": ">",
    "after": ">",
    "at least": ">=",
    "on or after": ">=",
    "under": "<",
    "less than": "<",
    "before": "<",
    "at most": "<=",
    "on or before": "<=",
    "but": "and",
}
_IN_WORDS = re.compile(rf"\b(?:{'|'.join(_SIGNS)})(?=\s)", re.IGNORECASE | re.ASCII)
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    ord("≤"): "<=",
    ord("≥"): ">=",
    ord("−"): "-",
}


def parse_cell(spec: TypeSpec, text: str) -> Cell | None:
    """Parse a typed cell. Returns None for one that matches anything.

    Raises `DoubtfulCell` for text that is valid, but probably not what its author meant.
    """
    text = text.strip()
    if spec.is_ordered:
        text = text.translate(_NARROW)
    if text in ("", "-"):
        return None
    negation = _NOT.fullmatch(text)
    listed = negation[1] if negation else text
    on_purpose = _ANY_OF.fullmatch(listed) if spec.is_ordered else None
    if spec.is_ordered:
        listed = _IN_WORDS.sub(_as_sign, on_purpose[1] if on_purpose else listed)
        listed = _OR.sub(", ", listed)
    if spec.type in ("integer", "number") and _has_ambiguous_comma(listed):
        raise InvalidValue(
            f"the comma in {quote(listed)} is ambiguous; write numbers like `1500` or `1.5`, "
            "and put a space after a comma that separates values"
        )
    parts = _split(listed)
    doubt = next(filter(None, (_doubt_about_words(spec, part) for part in parts)), None)
    try:
        terms = [_term(spec, part) for part in parts]
        cell = cell_from_data(spec, {"not": terms} if negation else terms)
    except InvalidValue as error:
        raise InvalidValue(doubt or str(error)) from None
    if not on_purpose and (odd := doubt_about_ranges(cell, spec)):
        doubt = f"{quote(text)} {odd[0]}; {odd[1]}"
    if doubt:
        raise DoubtfulCell(doubt, cell, _probably_meant(cell))
    return cell


def format_cell(cell: Cell | None) -> str:
    """The text that `parse_cell` reads back as the same cell."""
    if cell is None:
        return ""
    listed = ", ".join(map(_format_term, cell.terms))
    if doubt_about_ranges(cell):
        listed = f"any of ({listed})"
    return f"not({listed})" if cell.negated else listed


def parse_list(text: str) -> list[str]:
    """Parse values separated by commas. A value that contains a comma is in quotes."""
    return [_literal(part) for part in _split(text)] if text.strip() else []


def format_list(values: list[Any]) -> str:
    return ", ".join(map(_format_term, values))


def parse_lines(lines: Iterable[str], known: Collection[str] = ()) -> list[str]:
    """Parse values typed one per line. A line that looks like several must be quoted or `known`."""
    values = []
    for line in lines:
        if line not in known and runs_together(line):
            if not re.fullmatch(f"{_QUOTED}|“[^”]*”", line):
                raise InvalidValue(
                    f"{quote(line)} may be several values or one: put each on a line of its own, "
                    "or, if it is one, put it in double quotes"
                )
            line = _literal(line)
        values.append(line)
    return values


def _doubt_about_words(spec: TypeSpec, text: str) -> str | None:
    if text.startswith(('"', "“")) or (spec.is_ordered and _BETWEEN.match(text)):
        return None
    if not (hint := hint_for_words(text)) or text.casefold() in map(str.casefold, spec.values):
        return None
    if spec.type != "string":
        return f"{quote(text)} is not understood; {hint}"
    return (
        f"{quote(text)} may be a test or a value: {hint}; to match this exact text, put it in double quotes"
    )


def _as_sign(found: re.Match[str]) -> str:
    return _SIGNS[found[0].lower()]


def _probably_meant(cell: Cell) -> str | None:
    first, *others = cell.terms
    if len(others) == 1 and (both := meant_as_both(cell)):
        return format_cell(Cell((both,), cell.negated))
    if others or cell.negated or not isinstance(first, str):
        return None
    if (excluded := excluded_by(first)) and not _needs_quotes(excluded):
        return f"not({excluded})"
    return "" if means_anything(first) else None


def _has_ambiguous_comma(text: str) -> bool:
    """Whether a comma may be part of a number, as in `1,5`, `1,500,000` or `> 1,5, null`, but not `1,2,3`."""
    groups = _INNER_COMMA.findall(text)
    is_plain_list = len(groups) == text.count(",") > 1 and all(len(group) != 3 for group in groups)
    return bool(groups) and not is_plain_list


def _split(text: str) -> list[str]:
    parts, position = [], 0
    while found := _TERM.match(text, position):
        if not found[1].strip():
            raise InvalidValue(f"a value is missing in {quote(text)}; add it, or remove the spare comma")
        parts.append(found[1].strip())
        if not found[2]:
            return parts
        position = found.end()
    raise InvalidValue(f"a quotation mark in {quote(text)} is never closed; close it")


def _term(spec: TypeSpec, text: str) -> Any:
    if text.lower() == "null":
        return None
    if spec.is_ordered:
        if _AND.search(text) or _BETWEEN.match(text) or re.search("[0-9][^<>]{0,20}[<>]", text):
            return _both_ends(text)
        if found := _COMPARISON.fullmatch(text):
            bound = _literal(found[2].strip())
            return bound if found[1] == "=" else {_OPERATORS[found[1]]: bound}
        if "..." not in text and text[-1] in "])[" and (found := _INTERVAL.fullmatch(text)):
            return {
                "gte" if found[1] == "[" else "gt": _literal(found[2].strip()),
                "lte" if found[4] == "]" else "lt": _literal(found[3].strip()),
            }
        if ".." in text or text.startswith(("[", "(")) or re.fullmatch(r"[0-9.]+\s*-\s*[0-9.]+", text):
            raise InvalidValue(f"{quote(text)} is not a range; write it like `[1..5]`, `[1..5)` or `> 1`")
    if text.startswith(("!=", "≠")) or re.match(r"not\s*[(（]", text, re.IGNORECASE):
        raise InvalidValue(f"{quote(text)} is not understood; to exclude values, write only `not(a, b)`")
    if text == "*" and text not in spec.values:
        raise InvalidValue('to match anything, leave the cell empty or write `-`; for a star itself, `"*"`')
    if not spec.is_ordered and text not in spec.values and _LOOKS_LIKE_SYNTAX.match(text):
        raise InvalidValue(
            f"{quote(text)} is not a test for a field of type `{spec.type}`; "
            "list values with commas and no brackets, or put this in double quotes if it is the value itself"
        )
    return _literal(text)


def _both_ends(text: str) -> dict[str, str]:
    """Parse `>= 10 and <= 50`, or `between 10 and 50`, which includes both ends."""
    between = _BETWEEN.match(text)
    sides = [side.strip() for side in _AND.split(text[between.end() if between else 0 :])]
    if between and len(sides) == 2 and all(sides):
        return {"gte": _literal(sides[0]), "lte": _literal(sides[1])}
    tests = [found for side in sides if (found := _COMPARISON.fullmatch(side))]
    if between or len(sides) != 2 or sorted(found[1][0] for found in tests) != ["<", ">"]:
        raise InvalidValue(
            f"{quote(text)} is not a range; write it like `>= 10 and <= 50` or `between 10 and 50`, "
            "and put commas between alternatives"
        )
    return {_OPERATORS[found[1]]: _literal(found[2].strip()) for found in tests}


def _literal(text: str) -> str:
    if found := _DATE_CALL.fullmatch(text):
        return found[1]
    if re.fullmatch("“[^”]*”", text):
        return text[1:-1]
    if '"' not in text:
        return Unquoted.if_ambiguous(text)
    try:
        value = json.loads(text, strict=False) if text.startswith('"') else None
    except ValueError:
        value = None
    if not isinstance(value, str):
        raise InvalidValue(f"{quote(text)} is not one quoted value; separate values with commas")
    return value


def _format_term(term: Any) -> str:
    if isinstance(term, Range):
        return term.written(show_value)
    if isinstance(term, str) and _needs_quotes(term):
        return json.dumps(term, ensure_ascii=False)
    return show_value(term)


def _needs_quotes(text: str) -> bool:
    odd = not text.isprintable() or text != text.strip() or text.lower() in ("", "null")
    return odd or bool(re.search('[,，、"“]', text) or _LOOKS_LIKE_SYNTAX.match(text) or hint_for_words(text))
