"""Parsing an expression into a tree that keeps its macros as written, and every digit of its numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ..problems import InvalidValue, quote
from . import library
from .numbers import read_decimal
from .source import MACROS, tokenize
from .values import Unsigned, Whole

_WORDS = {"true": True, "false": False, "null": None}
_QUALIFIED = re.compile(
    r"cel\.bind|lists\.range|strings\.quote|optional\.(?:of|ofNonZeroValue|none)"
    r"|math\.(?:least|greatest|abs|sign|ceil|floor|round|trunc|sqrt|is\w+|bit\w+)"
)
# From the loosest to the tightest.
_OPERATORS = (("||",), ("&&",), ("<", "<=", ">", ">=", "==", "!=", "in"), ("+", "-"), ("*", "/", "%"))
_PRECEDENCE = {operator: level for level, operators in enumerate(_OPERATORS) for operator in operators}


@dataclass(frozen=True)
class Literal:
    value: Any


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Call:
    """`function` is a name such as `size` or `math.abs`, a method such as `.size`, or an operator.

    `&&` and `||` take any number of operands. `a.b` is `.` with `a` and the literal `"b"`, and likewise `.?`,
    `[]`, `[?]` and `has`. A list is `[,]`. A map is `{,}`, with keys and values in turn. In both, `?` marks
    an optional entry.
    """

    function: str
    operands: tuple["Node", ...]


@dataclass(frozen=True)
class Macro:
    """`target.name(variable, *body)`, or `cel.bind(variable, target, body)`."""

    name: str
    target: "Node"
    variable: str
    body: tuple["Node", ...]


Node = Literal | Name | Call | Macro


def parse(source: str) -> Node:
    """Parse an expression that has passed `library.check`, which also limits its depth."""
    parser = _Parser(source)
    tree = parser.expression()
    parser.expect("")
    return tree


def parts(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Macro):
        return node.target, *node.body
    return node.operands if isinstance(node, Call) else ()


def walk(node: Node) -> Iterator[Node]:
    yield node
    for part in parts(node):
        yield from walk(part)


def always_read(node: Node) -> set[str]:
    """The names that the node reads on every branch, so that it has no value without them."""
    match node:
        case Name(name):
            return {name}
        case Macro("bind", target, variable, (body,)):
            names = always_read(body)
            return names - {variable} | (always_read(target) if variable in names else set())
        case Macro(_, first) | Call(".or" | ".orValue", (first, _)):
            return always_read(first)
        case Call("?:", (condition, then, otherwise)):
            return always_read(condition) | always_read(then) & always_read(otherwise)
        case Call("&&" | "||", operands):
            return set.intersection(*map(always_read, operands))
    return set().union(*map(always_read, parts(node)))


def keys_named(node: Node) -> set[str]:
    """Every `key` that the node reads as `x.key` or `x["key"]`."""
    calls = (call for call in walk(node) if isinstance(call, Call))
    keys = (call.operands[1] for call in calls if call.function in (".", ".?", "[]", "[?]", "has"))
    return {key.value for key in keys if isinstance(key, Literal) and isinstance(key.value, str)}


class _Parser:
    def __init__(self, source: str) -> None:
        words = (token[0] for token in tokenize(source))
        self._words = [part for word in words for part in (word if word == ".?" else [word])] + [""] * 3
        self._at = 0

    def expression(self) -> Node:
        condition = self._binary(0)
        if not self._take("?"):
            return condition
        then = self._binary(0)
        self.expect(":")
        return Call("?:", (condition, then, self.expression()))

    def expect(self, word: str) -> None:
        if not self._take(word):
            raise InvalidValue(f"Syntax error: unexpected {quote(self._peek())}")

    def _peek(self, ahead: int = 0) -> str:
        return self._words[min(self._at + ahead, len(self._words) - 1)]

    def _next(self) -> str:
        self._at += 1
        return self._peek(-1)

    def _take(self, word: str) -> bool:
        found = self._peek() == word
        self._at += found
        return found

    def _binary(self, loosest: int) -> Node:
        left = self._unary()
        while (level := _PRECEDENCE.get(self._peek(), -1)) >= loosest:
            operator = self._next()
            operands = [left, self._binary(level + 1)]
            while operator in ("&&", "||") and self._take(operator):
                operands.append(self._binary(level + 1))
            left = Call(operator, tuple(operands))
        return left

    def _unary(self) -> Node:
        operator, count = self._peek(), 0
        if operator not in ("!", "-"):
            return self._member()
        while self._take(operator):
            count += 1
        operand = self._unary()
        return Call("!" if operator == "!" else "negate", (operand,)) if count % 2 else operand

    def _member(self) -> Node:
        node = self._primary()
        while self._peek() in (".", "["):
            opening, mark = self._next(), "?" * self._take("?")
            if opening == "[":
                node = Call(f"[{mark}]", (node, self.expression()))
                self.expect("]")
            elif self._peek(1) == "(":
                node = _method(self._next(), node, self._arguments())
            else:
                node = Call(f".{mark}", (node, Literal(self._next().strip("`"))))
        return node

    def _primary(self) -> Node:
        word = self._next()
        if word == "(":
            inner = self.expression()
            self.expect(")")
            return inner
        if word in ("[", "{"):
            return self._entries(is_map=word == "{")
        if word in _WORDS:
            return Literal(_WORDS[word])
        if word.endswith(("'", '"')):
            is_simple = word[0] == word[-1] and word[0] not in word[1:-1] and word.isprintable()
            return Literal(word[1:-1] if is_simple and "\\" not in word else library.literal(word))
        if word.lstrip(".")[:1].isdigit():
            return Literal(_number(word))
        return self._named(word)

    def _named(self, word: str) -> Node:
        """Parse a name or a call. A leading dot skips any macro variable that hides the name."""
        dot, name = (word, self._next()) if word == "." else ("", word)
        if self._peek(2) == "(" and _QUALIFIED.fullmatch(name + self._peek() + self._peek(1)):
            name += self._next() + self._next()
        if self._peek() != "(":
            return Name(dot + name.strip("`"))
        operands = self._arguments()
        match name, operands:
            case "cel.bind", (Name(variable), target, body):
                return Macro("bind", target, variable, (body,))
            case "has", (Call("." | ".?", selection),):
                return Call("has", selection)
        return Call(name, operands)

    def _arguments(self) -> tuple[Node, ...]:
        self.expect("(")
        found: list[Node] = []
        while not self._take(")"):
            if found:
                self.expect(",")
            found.append(self.expression())
        return tuple(found)

    def _entries(self, *, is_map: bool) -> Node:
        found: list[Node] = []
        closing = "}" if is_map else "]"
        while self._peek() != closing:
            is_optional = self._take("?")
            if is_map:
                found.append(self.expression())
                self.expect(":")
            found.append(Call("?", (self.expression(),)) if is_optional else self.expression())
            if not self._take(","):
                break
        self.expect(closing)
        return Call("{,}" if is_map else "[,]", tuple(found))


def _method(name: str, target: Node, operands: tuple[Node, ...]) -> Node:
    if name in MACROS and len(operands) > 1 and isinstance(operands[0], Name):
        return Macro(name, target, operands[0].name, operands[1:])
    return Call(f".{name}", (target, *operands))


def _number(word: str) -> Any:
    digits, kind = (word[:-1], Unsigned) if word[-1] in "uU" else (word, Whole)
    if digits[:2].lower() == "0x":
        return kind(digits, 16)
    try:
        return kind(digits) if digits.isdigit() else read_decimal(digits)
    except (ArithmeticError, ValueError):
        return Decimal("Infinity")
