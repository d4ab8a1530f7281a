"""Parses the simple expressions of FEEL, and of GoRules' ZEN language, into one kind of tree."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple, NoReturn

from rules_app.engine import InvalidValue, check_plain, quote

from .feel import KEYWORDS, NAME_WORD, parse_constant

MAX_DEPTH = 25
MAX_OPERATORS = 100

_SPACE = r"(?:\s|//[^\n]*|/\*(?s:.*?)\*/)*+"
_COMPARISON = "<=|>=|!=|==?|<|>"
_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?"
_RANGE_AHEAD = r"(?=(?:[^\[\](),]|\([^()]*\))*?\.\.)"


class Node(NamedTuple):
    """An operator, or a function's name with `()`, and its operands. `value` and `name` hold no node."""

    operator: str
    operands: tuple[Any, ...] = ()

    def walk(self) -> Iterator["Node"]:
        yield self
        for operand in self.operands:
            if isinstance(operand, Node):
                yield from operand.walk()

    @property
    def names(self) -> list[str]:
        return [node.operands[0] for node in self.walk() if node.operator == "name"]

    @property
    def is_condition(self) -> bool:
        return self.operator in ("and", "or", "not", "=", "!=", "<", "<=", ">", ">=")


# The value that an input entry tests.
SUBJECT = Node("subject")


def constant(value: Any) -> Node:
    return Node("value", (value,))


def _joined(operator: str, operands: list[Node]) -> Node:
    return Node(operator, tuple(operands)) if operands[1:] else operands[0]


class Feel:
    """Parses one text. `names` are the declared names, which may hold any character.

    It also takes `==`, `&&`, `||` and `!`, with which Camunda 7's expressions are written.
    """

    language = "FEEL"
    range_openings = r"[\[(\]]"

    def __init__(self, source: str, names: Collection[str] = (), subjects: Collection[str] = ()) -> None:
        self.source, self.names, self.subjects = source.strip(), names, subjects
        self.at = self.depth = self.operators = 0

    def whole_expression(self) -> Node:
        return self.finished(self.expression())

    def whole_tests(self) -> Node:
        """Parses an input entry, as a condition on `SUBJECT`."""
        if not self.take(r"not\s*\("):
            return self.finished(self.tests(SUBJECT))
        return self.finished(Node("not", (self.closed(self.tests(SUBJECT)),)))

    def refuse(self) -> NoReturn:
        rest = self.source[self.at :].strip()
        where = f"from {quote(rest[:30])} on" if rest else "as it ends too soon"
        raise InvalidValue(f"{quote(self.source)} is {self.language} that cannot be imported, {where}")

    def take(self, pattern: str) -> str:
        found = re.compile(f"{_SPACE}({pattern})").match(self.source, self.at)
        self.at = found.end() if found else self.at
        return found[1] if found else ""

    def expect(self, pattern: str) -> str:
        return self.take(pattern) or self.refuse()

    def finished(self, node: Node) -> Node:
        return node if re.compile(_SPACE).fullmatch(self.source, self.at) else self.refuse()

    def closed(self, node: Node) -> Node:
        self.expect(r"\)")
        return node

    def several(self, parse: Callable[[], Node], separator: str) -> list[Node]:
        found = [parse()]
        while self.take(separator):
            found.append(parse())
        return found

    def until(self, closing: str, parse: Callable[[], Node]) -> tuple[Node, ...]:
        if self.take(closing):
            return ()
        found = self.several(parse, ",")
        self.expect(closing)
        return tuple(found)

    def applied(self, operator: str, *operands: Node) -> Node:
        self.operators += 1
        if self.operators > MAX_OPERATORS:
            raise InvalidValue(f"{quote(self.source)} has more than {MAX_OPERATORS} operators")
        return Node(operator, operands)

    def nested(self, parse: Callable[[], Node]) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InvalidValue(f"{quote(self.source)} is nested more than {MAX_DEPTH} levels deep")
        node = parse()
        self.depth -= 1
        return node

    def expression(self) -> Node:
        return self.nested(self.choice)

    def choice(self) -> Node:
        if not self.take(r"if\b"):
            return self.disjunction()
        condition, _, then, _ = (
            self.expression(),
            self.expect(r"then\b"),
            self.expression(),
            self.expect("else"),
        )
        return Node("if", (condition, then, self.expression()))

    def disjunction(self) -> Node:
        def conjunction() -> Node:
            return _joined("and", self.several(self.comparison, r"and\b|&&"))

        return _joined("or", self.several(conjunction, r"or\b|\|\|"))

    def comparison(self) -> Node:
        left = self.sum()
        if self.take(r"between\b"):
            low, _, high = self.sum(), self.expect(r"and\b"), self.sum()
            return Node("and", (Node(">=", (left, low)), Node("<=", (left, high))))
        if not self.take(r"in\b"):
            return self.compared(left) or left
        if self.take(rf"\((?!{_RANGE_AHEAD})"):
            return self.closed(self.nested(lambda: self.tests(left)))
        return self.compared(left) or self.in_range(left) or self.matching(left, self.sum())

    def compared(self, left: Node) -> Node | None:
        sign = self.take(_COMPARISON)
        return Node(sign.replace("==", "="), (left, self.sum())) if sign else None

    def in_range(self, left: Node) -> Node | None:
        if not (opening := self.take(self.range_openings + _RANGE_AHEAD)):
            return None
        low, _, high, closing = self.sum(), self.expect(r"\.\."), self.sum(), self.expect(r"[\])\[]")
        above, below = ">=" if opening == "[" else ">", "<=" if closing == "]" else "<"
        return Node("and", (Node(above, (left, low)), Node(below, (left, high))))

    def matching(self, left: Node, right: Node) -> Node:
        if right.operator == "list" and right.operands:
            return _joined("or", [Node("=", (left, member)) for member in right.operands])
        return Node("in", (left, right))

    def tests(self, left: Node) -> Node:
        def test() -> Node:
            if found := self.compared(left) or self.in_range(left):
                return found
            if SUBJECT in (node := self.expression()).walk():
                return node
            if node.is_condition:
                raise InvalidValue(
                    f"{quote(self.source)} does not test its column, and engines differ on its meaning; "
                    "write `?` for the column's value, or give the condition a column of its own"
                )
            return self.matching(left, node)

        return _joined("or", self.several(test, ","))

    def sum(self) -> Node:
        node = self.product()
        while sign := self.take("[-+]"):
            node = self.applied(sign, node, self.product())
        return node

    def product(self) -> Node:
        node = self.signed()
        while sign := self.take(r"\*(?!\*)|/|%"):
            node = self.applied(sign, node, self.signed())
        return node

    def signed(self) -> Node:
        if self.take("!"):
            return Node("not", (self.nested(self.signed),))
        if not self.take("-"):
            return self.primary()
        if number := self.number():
            return constant(parse_constant(f"-{number}"))
        return Node("-", (constant(0), self.nested(self.signed)))

    def number(self) -> str:
        return self.take(_NUMBER)

    def literal(self) -> Node | None:
        text = r'"(?:[^"\\]|\\.)*"'
        if self.take(r"(?:date and time|time|duration)\s*\("):
            raise InvalidValue(f"{quote(self.source)} is FEEL that holds a time, which cannot be imported")
        found = self.number() or self.take(rf"@?{text}|date\s*\(\s*{text}\s*\)|(?:true|false|null)\b")
        return constant(parse_constant(found)) if found else None

    def primary(self) -> Node:
        if literal := self.literal():
            return literal
        if self.take(r"\("):
            return self.closed(self.expression())
        if self.take(r"\["):
            return Node("list", self.until(r"\]", self.expression))
        if self.take(r"\{"):
            return Node("map", self.until(r"\}", self.entry))
        if self.take(r"not\s*\("):
            return Node("not", (self.closed(self.expression()),))
        name = self.name()
        if self.take(r"\("):
            return Node(f"{name}()", self.until(r"\)", self.expression))
        return SUBJECT if name in self.subjects else Node("name", (name,))

    def entry(self) -> Node:
        key = self.literal() or constant(self.name())
        if not isinstance(key.operands[0], str):
            self.refuse()
        self.expect(":")
        return Node("entry", (key.operands[0], self.expression()))

    def name(self) -> str:
        """Takes the longest name: a declared one, or words up to a keyword. Then takes its path."""
        start = self.at = self.at + len(self.take_space())
        word = rf"(?!(?:{'|'.join(KEYWORDS)})\b){NAME_WORD}"
        words = rf"{word}(?: +(?:{word}|[0-9]\w*))*"
        self.take(rf"\?|{words}")
        for name in self.names:
            end = start + len(name)
            if self.source.startswith(name, start) and not self.source[end : end + 1].isalnum():
                self.at = max(self.at, end)
        if self.at == start and not self.take("`[^`]+`"):
            self.refuse()
        self.take(rf"(?:\.{words})+")
        return " ".join(self.source[start : self.at].replace("`", "").split())

    def take_space(self) -> str:
        found = re.compile(_SPACE).match(self.source, self.at)
        return found[0] if found else ""


class Zen(Feel):
    """GoRules' language, in which `$` is the value that a cell tests."""

    language = "ZEN"
    range_openings = r"[\[(]"

    def whole_tests(self) -> Node:
        """In a cell with no `$`, a comma, `or` and `and` apply from left to right."""
        if "$" in re.sub(r"""'[^']*'|"[^"]*\"""", "", self.source):
            return self.whole_expression()
        node = self.test()
        while word := self.take(r",|or\b|and\b"):
            operator = word.replace(",", "or")
            if node.operator == operator:
                node = Node(operator, (*node.operands, self.test()))
            else:
                node = self.applied(operator, node, self.test())
        return self.finished(node)

    def test(self) -> Node:
        if found := self.relation(SUBJECT) or self.in_range(SUBJECT):
            return found
        node = self.comparison()
        if node.operator == "not" or node.operator.endswith("()"):
            raise InvalidValue(
                f"{quote(self.source)} does not say what it tests; write `$` for the cell's value"
            )
        if node.operator == "list":
            return self.matching(SUBJECT, node)
        return node if node.is_condition else Node("=", (SUBJECT, node))

    def choice(self) -> Node:
        start, node = self.at, self.disjunction()
        if self.take(r"\?\?"):
            is_simple = node.operator in ("name", "subject") and "(" not in self.source[start : self.at]
            return Node("??", (node, self.signed())) if is_simple else self.refuse()
        if not self.take(r"\?"):
            return node
        then, _ = self.expression(), self.expect(":")
        return Node("if", (node, then, self.expression()))

    def comparison(self) -> Node:
        if self.take(r"not\b"):
            return Node("not", (self.nested(self.signed),))
        left = self.sum()
        return self.relation(left) or left

    def relation(self, left: Node) -> Node | None:
        if not (word := self.take(r"(?:not\s+)?in\b")):
            return self.compared(left)
        node = self.in_range(left) or self.matching(left, self.sum())
        return node if word == "in" else Node("not", (node,))

    def matching(self, left: Node, right: Node) -> Node:
        is_listed = right.operator == "list" and right.operands
        return super().matching(left, right) if is_listed else Node("has()", (right, left))

    def take(self, pattern: str) -> str:
        """ZEN has no comments, `=`, `&&`, `||` or ranges that end in `[`."""
        start, found = self.at, super().take(pattern)
        skipped = self.source[start : self.at - len(found)]
        if found in ("=", "&&", "||") or skipped.strip() or (found == "[" and r"\]" in pattern[:4]):
            self.at = start
            self.refuse()
        return found

    def number(self) -> str:
        return self.take(r"[0-9][0-9_]*(?:\.[0-9]+)?(?:e[-+]?[0-9]{1,2})?").replace("_", "")

    def literal(self) -> Node | None:
        if text := self.take(r"""'[^']*'|"[^"]*"|`[^`$]*`"""):
            return constant(check_plain(text[1:-1]))
        found = self.number() or self.take(r"(?:true|false|null)\b")
        return constant(parse_constant(found)) if found else None

    def name(self) -> str:
        return self.expect(r"(?:\$(?!\w)|(?!(?:and|or|not|in)\b)[A-Za-z_]\w*)(?:\.[A-Za-z_]\w*)*")
