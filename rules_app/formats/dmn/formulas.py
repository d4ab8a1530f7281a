"""Translates a parsed expression to CEL that gives the same value, even where an operand is null.

In FEEL an operation on null gives null, and `and` and `or` are three-valued. In ZEN it is an error, and they
work from left to right.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from rules_app.engine import InvalidValue, dump_json, quote

from .conditions import plain
from .feel import kind_of
from .syntax import Node
from .tables import CELL_KINDS, Column, Kinds

MAX_LENGTH = 10_000

# By name: the types of the operands, the type of the result, and the CEL.
_Function = tuple[tuple[str, ...], str, str]
_TEXTS = ("string", "string")
_SHARED: dict[str, _Function] = {
    "abs": (("number",), "number", "math.abs({})"),
    "floor": (("number",), "number", "math.floor({})"),
    "sum": (("list",), "number", "sum({})"),
}
_FEEL = _SHARED | {
    "ceiling": (("number",), "number", "math.ceil({})"),
    "count": (("list",), "number", "size({})"),
    "contains": (_TEXTS, "boolean", "{}.contains({})"),
    "starts with": (_TEXTS, "boolean", "{}.startsWith({})"),
    "ends with": (_TEXTS, "boolean", "{}.endsWith({})"),
    "string length": (("string",), "number", "size({})"),
    "list contains": (("list", ""), "boolean", "({1} in {0})"),
}
_ZEN = _SHARED | {
    "ceil": (("number",), "number", "math.ceil({})"),
    "round": (("number",), "number", "round({}, 0)"),
    "contains": (
        ("", ""),
        "boolean",
        "(type({0}) == string ? dyn({0}).contains(dyn({1})) : {1} in dyn({0}))",
    ),
    "len": (("",), "number", "size(dyn({}))"),
    "startsWith": (_TEXTS, "boolean", "{}.startsWith({})"),
    "endsWith": (_TEXTS, "boolean", "{}.endsWith({})"),
    "has": (("list", ""), "boolean", "({1} in {0})"),
}


@dataclass(frozen=True)
class Term:
    """An expression as CEL. `code` holds unless one of the conditions in `null` or `fails` is true.

    `typed` holds its type, which may be learnt later. With `gives_null`, `code` can be null itself.
    """

    code: str
    typed: Column
    null: tuple[str, ...] = ()
    fails: tuple[str, ...] = ()
    gives_null: bool = False

    def __post_init__(self) -> None:
        if len(self.code) + sum(map(len, self.lacking)) > MAX_LENGTH:
            raise InvalidValue("the expression is too long to import; split it into several")

    @property
    def lacking(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.null + self.fails))

    @property
    def whole(self) -> str:
        """The CEL that gives the value, or null."""
        guards = self.fails if self.gives_null else self.lacking
        return f"({_any(guards)} ? null : dyn({self.code}))" if guards else self.code


def reading(column: Column) -> Term:
    if "`" in column.name:
        raise InvalidValue(f"an expression cannot read {quote(column.name)}; rename it")
    return Term(column.code, column, (f"{column.code} == null",), gives_null=True)


def literal(value: Any) -> Term:
    if value is None:
        return Term("null", Column(""), ("true",), gives_null=True)
    code = dump_json(plain(value))
    return Term(f"local_time({code})" if isinstance(value, date) else code, Column("", kind_of(value)))


def as_map(entries: Iterable[tuple[str, str]]) -> str:
    return "{" + ", ".join(f"{dump_json(key)}: {code}" for key, code in entries) + "}"


def either(first: Term, second: Term, kinds: Kinds) -> Term:
    """Returns the first value unless it is null, and then the second."""
    return _choice(f"!{_any(first.null)}", replace(first, null=()), second, kinds)


def _any(conditions: Sequence[str]) -> str:
    return f"({' || '.join(conditions)})" if conditions else "false"


def _choice(condition: str, then: Term, otherwise: Term, kinds: Kinds) -> Term:
    def chosen(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
        return (f"({condition} ? {_any(first)} : {_any(second)})",) if first or second else ()

    code = f"({condition} ? dyn({then.whole}) : {otherwise.whole})"
    typed = kinds.common([term.typed for term in (then, otherwise) if term.code != "null"])
    return Term(code, typed, chosen(then.null, otherwise.null), chosen(then.fails, otherwise.fails), True)


class Formulas:
    """Translates the expressions of one scope. `resolve` returns the field that a name means there."""

    def __init__(self, resolve: Callable[[str], Column], kinds: Kinds, *, is_zen: bool = False) -> None:
        self.resolve, self.kinds, self.is_zen = resolve, kinds, is_zen
        self.subject: Term | None = None
        self.earlier: dict[str, Term] = {}

    def term(self, node: Node) -> Term:
        operator, operands = node
        match operator:
            case "value":
                return literal(operands[0])
            case "name" if operands[0].partition(".")[0] in self.earlier:
                if "." in operands[0]:
                    raise InvalidValue(f"{quote(operands[0])} is a part of another entry of its context")
                return self.earlier[operands[0]]
            case "name":
                return reading(self.resolve(operands[0]))
            case "subject" if self.subject:
                return self.subject
            case "and" | "or" | "not":
                true, false = self.truth(node)
                return self.strict(true, "boolean", [], f"!({true} || {false})")
            case "if":
                true, false = self.truth(operands[0])
                term = _choice(true, self.term(operands[1]), self.term(operands[2]), self.kinds)
                return replace(term, fails=(f"!({true} || {false})", *term.fails)) if self.is_zen else term
            case "map":
                values = self.entries(operands)
                code = as_map((key, value.whole) for key, value in values.items())
                return Term(code, Column("", "any"), fails=_failures(values.values()))
            case "round()" | "round half up()" if operands[1:] and self.is_zen == (operator == "round()"):
                return self.rounded(*operands)
            case "min()" | "max()" if operands and (operands[1:] or operands[0].operator == "list"):
                return self.extreme(operator, operands if operands[1:] else operands[0].operands)
        return self.operation(operator, [self.term(operand) for operand in operands])

    def entries(self, entries: Sequence[Node]) -> dict[str, Term]:
        """In FEEL, an entry of a context can read those before it."""
        values: dict[str, Term] = {}
        outer = self.earlier
        for _, (key, value) in entries:
            self.earlier = outer if self.is_zen else outer | values
            values[key] = self.term(value)
        self.earlier = outer
        return values

    def rounded(self, number: Node, digits: Node, *others: Node) -> Term:
        if others or digits.operator != "value" or not str(digits.operands[0]).isdigit():
            raise InvalidValue("a rounding can be imported only with a fixed number of decimal places")
        term = self.typed(self.term(number), "number")
        return self.strict(f"round({term.code}, {digits.operands[0]})", "number", [term])

    def truth(self, node: Node) -> tuple[str, str]:
        """Returns CEL for whether a condition is true, and for whether it is false. It may be neither."""
        if node.operator == "not":
            true, false = self.truth(node.operands[0])
            return false, true
        if node.operator not in ("and", "or"):
            term = self.typed(self.term(node), "boolean")
            known = f"!{_any(term.lacking)} && " if term.lacking else ""
            return f"({known}{term.code})", f"({known}!{term.code})"
        # One operand can settle the result: a false one for `and`, and a true one for `or`.
        step = 1 if node.operator == "or" else -1
        pairs = [self.truth(operand)[::step] for operand in node.operands]
        settled = " || ".join(settles for settles, _ in pairs)
        if self.is_zen and not all(map(_cannot_fail, node.operands)):
            settled = pairs[-1][0]
            for settles, passes in reversed(pairs[:-1]):
                settled = f"{settles} || {passes} && ({settled})"
        true, false = (f"({settled})", f"({' && '.join(passes for _, passes in pairs)})")[::step]
        return Term(true, Column("")).code, Term(false, Column("")).code

    def operation(self, operator: str, terms: list[Term]) -> Term:
        match operator, terms:
            case "list", _:
                code = f"[{', '.join(term.whole for term in terms)}]"
                return Term(code, Column("", "list"), fails=_failures(terms))
            case "??", [first, second]:
                return either(first, second, self.kinds)
            case "in", [member, members] if members.typed.kind == "list":
                return self.strict(f"({member.whole} in {members.code})", "boolean", [members])
            case "=" | "!=" | "in", [left, right]:
                if "null" not in (left.code, right.code):
                    self.kinds.link(left.typed, right.typed, among=CELL_KINDS if operator == "in" else ())
                code = f"(dyn({left.whole})" if "null" in (left.code, right.code) else f"({left.whole}"
                sign = "!=" if operator == "!=" else "=="
                return Term(f"{code} {sign} {right.whole})", Column("", "boolean"), fails=_failures(terms))
            case "<" | "<=" | ">" | ">=", [left, right]:
                self.kinds.link(left.typed, right.typed, among=("number", "date"))
                return self.strict(f"({left.code} {operator} {right.code})", "boolean", terms)
            case "+", [left, right]:
                self.kinds.link(left.typed, right.typed, among=("number", "string"))
                total = self.strict(f"({left.code} + {right.code})", "", terms)
                self.kinds.link(total.typed, left.typed)
                return total
            case "-" | "*" | "/" | "%", [left, right]:
                for term in terms:
                    self.typed(term, "number")
                code = f"({f'double({left.code})' if operator == '/' else left.code} {operator} {right.code})"
                term = self.strict(code, "number", terms)
                may_be_zero = operator in "/%" and not right.code.strip("0.").replace(".", "").isdigit()
                return replace(term, null=(*term.null, f"{right.code} == 0")) if may_be_zero else term
        return self.call(operator.removesuffix("()"), terms)

    def call(self, name: str, terms: list[Term]) -> Term:
        known = _ZEN if self.is_zen else _FEEL
        if name not in known or len(known[name][0]) != len(terms):
            listed = ", ".join(sorted({*known, "min", "max"} - {"has"}))
            raise InvalidValue(
                f"the function {quote(name)} cannot be imported as it is used; choose from {listed}"
            )
        kinds, result, code = known[name]
        needed = [self.typed(term, kind) for term, kind in zip(terms, kinds, strict=True) if kind]
        codes = [term.code if kind else term.whole for term, kind in zip(terms, kinds, strict=True)]
        term = self.strict(code.format(*codes), result, needed or terms)
        is_null_if_empty = name == "sum" and not self.is_zen
        return replace(term, null=(*term.null, f"size({codes[0]}) == 0")) if is_null_if_empty else term

    def extreme(self, operator: str, operands: Sequence[Node]) -> Term:
        terms = [self.typed(self.term(operand), "number") for operand in operands]
        function = "math.least" if operator == "min()" else "math.greatest"
        return self.strict(f"{function}({', '.join(f'double({t.code})' for t in terms)})", "number", terms)

    def typed(self, term: Term, kind: str) -> Term:
        self.kinds.link(term.typed, Column("", kind))
        return term

    def strict(self, code: str, kind: str, operands: list[Term], *more: str) -> Term:
        """Returns a term that has no value if an operand has none."""
        lacking = tuple(dict.fromkeys([*(one for term in operands for one in term.lacking), *more]))
        return Term(code, Column("", kind), *(((), lacking) if self.is_zen else (lacking,)))


def _failures(terms: Iterable[Term]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one for term in terms for one in term.fails))


def _cannot_fail(node: Node) -> bool:
    return node.operator in ("=", "!=") and all(part.operator in ("name", "value") for part in node.operands)
