"""Parses and writes the part of FEEL that a rulebook can hold: literals, simple unary tests and names."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any, NoReturn

from rules_app.engine import Cell, InvalidValue, Range, check_plain, quote, show_value

from .conditions import ANYTHING, Condition

MAX_NESTING = 64

_TOKEN = re.compile(
    r"""\s+|//[^\n]*|/\*.*?\*/
    |(?P<text>"(?:[^"\\]|\\.)*")
    |(?P<number>(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?)
    |(?P<word>[^\W0-9]\w*)
    |(?P<mark>\.\.|<=|>=|!=|/\*.*|.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"""\\(u[0-9a-fA-F]{4}|U0[0-9a-fA-F]{5}|U10[0-9a-fA-F]{4}|["'\\nrt])""")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_WORDS = {"true": True, "false": False, "null": None}
KEYWORDS = {*_WORDS, "and", "or", "not", "in", "if", "then", "else", "for", "some", "every", "between"}
KEYWORDS |= {"instance", "return", "satisfies", "function"}
_NAME_START = (
    r"A-Za-z_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff\u0370-\u037d\u037f-\u1fff\u2070-\u218f"
    r"\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_NAME_PART = rf"{_NAME_START}0-9\u00b7\u0300-\u036f"
NAME_WORD = f"[{_NAME_START}][{_NAME_PART}]*"
_NAME = re.compile(f"{NAME_WORD}(?: [{_NAME_PART}]+)*")
_TESTS = "only values, comparisons, ranges, lists of these and `not(...)` can be imported"
_VALUES = "only a constant can be imported"


class NotConstant(InvalidValue):
    """An entry is more than constants. It may still be an expression that `syntax` can read."""


def parse_tests(source: str) -> Condition:
    """Parses an input entry. As in FEEL, null differs from every value, and has no order."""
    tokens = _Tokens(source, _TESTS)
    if tokens.rest in ([], ["-"]):
        return ANYTHING
    if negated := tokens.take("!="):
        terms = [tokens.scalar()]
    elif negated := tokens.take("not"):
        tokens.expect("(")
        terms = tokens.terms()
        tokens.expect(")")
    else:
        terms = tokens.terms()
    tokens.finish()
    values = tuple(term for term in terms if term is not None)
    names_null = len(values) < len(terms)
    compares = any(isinstance(term, Range) for term in terms)
    return Condition(values, bool(negated), not (names_null or compares) if negated else names_null)


def parse_constant(source: str) -> Any:
    """Parses an output entry. An empty entry or a dash is null, as modelling tools write it."""
    tokens = _Tokens(source, _VALUES)
    if tokens.rest in ([], ["-"]):
        return None
    value = tokens.constant(0)
    tokens.finish()
    return value


def kind_of(value: object) -> str:
    """Returns the field type that holds a FEEL value."""
    kinds = {bool: "boolean", str: "string", date: "date", list: "list", dict: "object"}
    return kinds.get(type(value), "number")


def is_name(text: str) -> bool:
    """Whether FEEL reads this as a name, or a path of names, even where nothing declares it."""
    return all(_NAME.fullmatch(part) and KEYWORDS.isdisjoint(part.split()) for part in text.split("."))


def as_name(text: str) -> str:
    name = re.sub(f"[^{_NAME_PART}]+", "_", text)[:90]
    return name if is_name(name) else f"_{name}"


def write_constant(value: Any) -> str:
    if isinstance(value, str):
        return '"' + "".join(map(_escape, value)) + '"'
    if isinstance(value, date):
        return f'date("{value.isoformat()}")'
    if isinstance(value, list):
        return f"[{', '.join(map(write_constant, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{write_constant(k)}: {write_constant(v)}" for k, v in value.items()) + "}"
    return show_value(value)


def write_tests(cell: Cell | None, *, dates: bool, optional: bool) -> str:
    """Writes a cell as an input entry. A rulebook's `not` never matches null, so null is listed too."""
    if cell is None:
        return "-"
    terms = [*cell.terms, *[None] * (cell.negated and optional and None not in cell.terms)]
    listed = ", ".join(_write_term(term, dates) for term in terms)
    return f"not({listed})" if cell.negated else listed


def _write_term(term: Any, dates: bool) -> str:
    if not isinstance(term, Range):
        return write_constant(date.fromisoformat(term) if dates and term else term)
    return term.written(lambda end: _write_term(end, dates))


def _escape(character: str) -> str:
    if character in '"\\\n\r\t':
        return "\\" + {"\n": "n", "\r": "r", "\t": "t"}.get(character, character)
    if character.isprintable():
        return character
    units = character.encode("utf-16-be").hex()
    return "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4))


def _unescape(literal: str) -> str:
    def character(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if found[1][0] in "uU" else _ESCAPED.get(found[1], found[1])

    text = _ESCAPE.sub(character, literal[1:-1])
    return str(check_plain(text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")))


class _Tokens:
    def __init__(self, source: str, supported: str) -> None:
        self.source, self.supported = source.strip(), supported
        self.found = [token for token in _TOKEN.finditer(source) if token.lastgroup][::-1]

    @property
    def rest(self) -> list[str]:
        return [token[0] for token in reversed(self.found)]

    def take(self, *texts: str) -> str:
        return self.found.pop()[0] if self.found and self.found[-1][0] in texts else ""

    def take_kind(self, kind: str) -> str:
        return self.found.pop()[0] if self.found and self.found[-1].lastgroup == kind else ""

    def expect(self, *texts: str) -> str:
        return self.take(*texts) or self.refuse()

    def finish(self) -> None:
        if self.found:
            self.refuse()

    def refuse(self) -> NoReturn:
        error = InvalidValue if self.source.startswith(("'", "“")) else NotConstant
        hint = "; if it is text, put it in double quotes" if is_name(self.source.strip("'“”")) else ""
        raise error(f"{quote(self.source)} is FEEL that a table cannot hold: {self.supported}{hint}")

    def terms(self) -> list[Any]:
        terms = [self.term()]
        while self.take(","):
            terms.append(self.term())
        return terms

    def term(self) -> Any:
        if sign := self.take("<", "<="):
            return Range(high=self.end(), high_closed=sign == "<=")
        if sign := self.take(">", ">="):
            return Range(low=self.end(), low_closed=sign == ">=")
        if not (opening := self.take("[", "(", "]")):
            self.take("=")
            return self.scalar()
        low, _, high, closing = self.end(), self.expect(".."), self.end(), self.expect("]", ")", "[")
        span = Range(low, high, opening == "[", closing == "]")
        if kind_of(low) != kind_of(high) or (low >= high and not span.contains(low)):
            raise InvalidValue(f"nothing lies in the range in {quote(self.source)}; check its ends")
        return span

    def end(self) -> Any:
        value = self.scalar()
        if value is None or kind_of(value) not in ("number", "date"):
            raise InvalidValue(f"in {quote(self.source)}, only numbers and dates can be compared by order")
        return value

    def scalar(self) -> Any:
        if text := self.take_kind("text"):
            return _unescape(text)
        if word := self.take(*_WORDS):
            return _WORDS[word]
        if mark := self.take("date", "@"):
            return self.day(called=mark == "date")
        sign = self.take("-")
        return check_plain(Decimal(sign + (self.take_kind("number") or self.refuse())))

    def day(self, *, called: bool) -> date:
        if called:
            self.expect("(")
        text = self.take_kind("text")[1:-1]
        if not re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", text) or (called and not self.take(")")):
            self.refuse()
        with suppress(ValueError):
            return date.fromisoformat(text)
        raise InvalidValue(f"{quote(text)} is not a day of the calendar")

    def constant(self, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise InvalidValue(f"it is nested more than {MAX_NESTING} levels deep")
        if not (opening := self.take("[", "{")):
            return self.scalar()
        members: dict[Any, Any] = {}
        while not self.take("]" if opening == "[" else "}"):
            if members:
                self.expect(",")
            key = len(members) if opening == "[" else self.key()
            if key in members:
                raise InvalidValue(f"the key {quote(key)} appears twice in {quote(self.source)}")
            members[key] = self.constant(depth + 1)
        return list(members.values()) if opening == "[" else members

    def key(self) -> str:
        text = self.take_kind("text")
        words = [] if text else list(iter(lambda: self.take_kind("word"), ""))
        if not (text or words) or not self.take(":"):
            self.refuse()
        return _unescape(text) if text else " ".join(words)
