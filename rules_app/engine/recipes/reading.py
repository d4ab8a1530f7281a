"""Finding the recipe in an expression's tree. The recipe's own expression always gives the same values."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from typing import Any, TypeVar

from ..cel import library
from ..cel.division import Integers, is_integer
from ..cel.syntax import Call, Literal, Macro, Name, Node, parse
from ..cel.values import Failure, Whole
from ..compile.catalog import Catalog
from ..problems import InvalidValue
from .kinds import (
    CALENDAR_DAYS,
    COMPARISONS,
    SECONDS_IN,
    STEP_FUNCTIONS,
    TEXT_TESTS,
    Arithmetic,
    Compare,
    Condition,
    Copy,
    Elapsed,
    Exists,
    Limit,
    Measure,
    OverList,
    PastActions,
    Recipe,
    gives_number,
)
from .operands import ELEMENT, NOW, Constant, Operand, Path, Scalar

T = TypeVar("T")

_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_STEPS = {function: name for name, function in STEP_FUNCTIONS.items()} | {sign: sign for sign in "+-*/"}
_TEXT_TESTS = {f".{method}": name for name, method in TEXT_TESTS.items()}
_UNITS = {seconds: unit for unit, seconds in SECONDS_IN.items()}
_HISTORY = Name("history")


class _OtherShape(Exception):
    """The tree is not of the shape that was tried."""


def recipe_of(catalog: Catalog, source: str) -> Recipe | None:
    """The recipe that an expression follows. None if it is hand-written CEL, or not valid in `catalog`."""
    with suppress(InvalidValue, _OtherShape):
        expression = catalog.scope.expression(source)
        reader = _Reader(catalog, expression.integers)
        shapes = (reader.exists, reader.measure, reader.copy, reader.compare, reader.limit)
        return _first(_plain(expression.tree), *shapes)
    return None


def _first(node: Node, *shapes: Callable[[Node], T]) -> T:
    for shape in shapes:
        with suppress(_OtherShape):
            return shape(node)
    raise _OtherShape


def _plain(node: Node) -> Node:
    """The tree with one spelling for each thing that CEL lets one write in several."""
    if isinstance(node, Macro):
        target, body = _plain(node.target), tuple(map(_plain, node.body))
        if node.name == "map" and len(body) == 2:
            target, body = Macro("filter", target, node.variable, body[:1]), body[1:]
        return replace(node, target=target, body=body)
    if not isinstance(node, Call):
        return node
    function = {".": "[]", ".?": "[?]", ".size": "size"}.get(node.function, node.function)
    operands = tuple(map(_plain, node.operands))
    if function in ("&&", "||"):
        operands = tuple(part for operand in operands for part in _terms(operand, function))
    return Call(function, operands)


def _terms(node: Node, junction: str) -> tuple[Node, ...]:
    return node.operands if isinstance(node, Call) and node.function == junction else (node,)


def _scalar(node: Node) -> Scalar:
    match node:
        case Literal(Whole() as number):
            return int(number)
        case Literal(Decimal() as number) if number.is_finite():
            return number
        case Literal(None | str() | bool() as value):
            return value
        case Call("negate", (Literal(Whole() | Decimal()) as inner,)):
            size: Any = _scalar(inner)
            return size.copy_negate() if isinstance(size, Decimal) else -size
    raise _OtherShape


@dataclass(frozen=True)
class _Reader:
    """Each method reads one shape, or raises `_OtherShape`. `element` is the variable of the macro around."""

    catalog: Catalog
    integers: Integers
    element: str | None = None

    def path(self, node: Node) -> Path:
        match node:
            case Name(self.element):
                return Path(ELEMENT)
            case Name(name) if name in self.catalog.fields or name in self.catalog.lookups or name == "now":
                return Path(name)
            case Call("[]", (holder, Literal(str() | Whole() as key))):
                return self.path(holder).then(key if isinstance(key, str) else int(key))
            case Call("[]", (holder, key)):
                return self.path(holder).then(self.path(key))
        raise _OtherShape

    def operand(self, node: Node) -> Operand:
        match node:
            case Call("size", (items,)):
                return replace(self.path(items), counted=True)
            case Call("[,]", values):
                return Constant(tuple(map(_scalar, values)))
            case Literal() | Call("negate"):
                return Constant(_scalar(node))
        return self.path(node)

    def number(self, node: Node) -> Operand:
        found = self.operand(node)
        if isinstance(found, Constant):
            is_number = type(found.value) in (int, Decimal)
        else:
            is_number = found.counted or self._type_of(found) in (None, "integer", "number", "any")
        if not is_number:
            raise _OtherShape
        return found

    def time(self, node: Node) -> Operand:
        if isinstance(node, Call) and node.function == "local_time":
            return self.operand(node.operands[0])
        if self._type_of(path := self.path(node)) != "date":
            raise _OtherShape
        return path

    def _type_of(self, path: Path) -> str | None:
        spec = None if path.steps else self.catalog.fields.get(path.name)
        return "date" if path == NOW else spec.type if spec else None

    def condition(self, node: Node) -> Condition:
        match node:
            case Call(operator, (left, right)) if operator in COMPARISONS:
                if any(isinstance(side, Call) and side.function == "local_time" for side in (left, right)):
                    return Condition(self.time(left), operator, self.time(right), as_times=True)
                return Condition(self.operand(left), operator, self.operand(right))
            case Call("in", (left, right)):
                return Condition(self.operand(left), "in", self.operand(right))
            case Call("!", (Call("in") as inner,)):
                return replace(self.condition(inner), operator="not in")
            case Call(method, (left, right)) if method in _TEXT_TESTS:
                return Condition(self.operand(left), _TEXT_TESTS[method], self.operand(right))
            case Call("!", (inner,)):
                return Condition(self.path(inner), "no")
        return Condition(self.path(node), "yes")

    def copy(self, node: Node) -> Copy:
        return Copy(self.operand(node))

    def exists(self, node: Node) -> Exists:
        match node:
            case Call(
                "==" | "!=" as operator, (Name() as name, Literal(None)) | (Literal(None), Name() as name)
            ):
                return Exists(self.path(name), negated=operator == "==")
            case Call("!", (inner,)):
                found = self.exists(inner)
                return replace(found, negated=not found.negated)
            case Call("&&", (*_, Call("!=", (Call(".orValue", (Call("[?]", last), _)), _)))):
                found = Exists(self.path(Call("[]", last)))
                if _plain(parse(found.written())) == node:
                    return found
        raise _OtherShape

    def compare(self, node: Node) -> Compare:
        either = len(_terms(node, "||")) > 1
        return Compare(tuple(map(self.condition, _terms(node, "||" if either else "&&"))), either)

    def measure(self, node: Node) -> Measure:
        shapes: tuple[Callable[[Node], Measure], ...] = (
            self.elapsed,
            self.past,
            self.over_list,
            self.arithmetic,
        )
        return _first(node, *shapes)

    def limit(self, node: Node) -> Limit:
        if isinstance(node, Call) and node.function in COMPARISONS:
            left, right = node.operands
            for one, sign, other in ((left, node.function, right), (right, _MIRRORED[node.function], left)):
                with suppress(_OtherShape):
                    if gives_number(measure := self.measure(one)):
                        return Limit(measure, sign, self.number(other))
        raise _OtherShape

    def elapsed(self, node: Node) -> Elapsed:
        match node:
            case Call("calendar_days", (start, end)):
                return Elapsed(self.time(start), self.time(end), CALENDAR_DAYS)
            case Call("/", (Call("double", (seconds,)), Literal(Whole() | Decimal() as per))) | Call(
                "/", (seconds, Literal(Decimal() as per))
            ) if per in _UNITS:
                match seconds:
                    case Call(".getSeconds", (Call("-", (end, start)),)):
                        return Elapsed(self.time(start), self.time(end), _UNITS[int(per)])
        raise _OtherShape

    def over_list(self, node: Node) -> OverList:
        match node:
            case Call("!", (Macro("exists") as inner,)):
                return replace(self.over_list(inner), how="none")
            case Macro("exists" | "all" as name):
                return replace(
                    self._kept(replace(node, name="filter")), how="all" if name == "all" else "any"
                )
            case Call("size", (items,)):
                return self._kept(items)
            case Macro("map", items, variable, (taken,)):
                return replace(self._kept(items), how="list", taken=self._inside(variable).operand(taken))
            case Call("sum", (Macro("map") as inner,)):
                return replace(self.over_list(inner), how="sum")
            case Call("sum", (items,)):
                return replace(self._kept(items), how="sum", taken=Path(ELEMENT))
        raise _OtherShape

    def _kept(self, node: Node) -> OverList:
        """A list, which may be filtered."""
        match node:
            case Macro("filter", target, variable, (test,)):
                found = self._inside(variable).compare(test)
                return OverList("count", self.path(target), found.conditions, found.either)
        return OverList("count", self.path(node))

    def _inside(self, variable: str) -> "_Reader":
        return replace(self, element=variable)

    def arithmetic(self, node: Node) -> Arithmetic:
        if not isinstance(node, Call) or node.function not in _STEPS or len(node.operands) != 2:
            raise _OtherShape
        operator, (left, right) = _STEPS[node.function], node.operands
        if operator == "/":
            if is_integer(node, self.integers) is not False:
                raise _OtherShape
            left, right = (
                side.operands[0] if isinstance(side, Call) and side.function == "double" else side
                for side in (left, right)
            )
        with suppress(_OtherShape):
            return self._chain(left, operator, right)
        if operator in ("+", "*", "at least", "at most"):
            swapped = self._chain(right, operator, left)
            if any(sign != "+" for sign, _ in swapped.steps):  # Otherwise it may join texts or lists.
                return swapped
        raise _OtherShape

    def _chain(self, start: Node, operator: str, last: Node) -> Arithmetic:
        step = (operator, self.number(last))
        with suppress(_OtherShape):
            return Arithmetic(self.number(start), (step,))
        before = self.arithmetic(start)
        return replace(before, steps=(*before.steps, step))

    def past(self, node: Node) -> PastActions:
        match node:
            case Macro("exists", target, variable, (test,)) if target == _HISTORY:
                return replace(self._inside(variable)._entries(test), how="any")
            case Call("!", (Macro("exists") as inner,)):
                return replace(self.past(inner), how="none")
            case Call("size", (Macro("filter", target, variable, (test,)),)) if target == _HISTORY:
                return self._inside(variable)._entries(test)
            case Call("sum", (Macro("map", kept, variable, (taken,)),)):
                summed = self._inside(variable)._parameter(taken)
                return replace(self.past(Call("size", (kept,))), how="sum", summed=summed)
            case Call("sum", (Call("+", (Macro() as amounts, Call("[,]", (more,)))),)):
                return self.past(Call("+", (Call("sum", (amounts,)), more)))
            case Call("+", (counted, more)) if gives_number(found := self.past(counted)) and not found.plus:
                return replace(found, plus=self.number(more))
        raise _OtherShape

    def _parameter(self, node: Node) -> str:
        match self.path(node):
            case Path("", ("params", str(name))):
                return name
        raise _OtherShape

    def _entries(self, test: Node) -> PastActions:
        """The test of an entry of `history`, whose parts may come in any order."""
        found, leaves_out_failures = PastActions("count", ()), False
        for term in _terms(test, "&&"):
            if not found.days and (days := self._window(term)):
                found = replace(found, days=days)
                continue
            one = self.condition(term)
            if one.operator in ("==", "!=") and one.right and _is_of_element(one.right):
                one = replace(one, left=one.right, right=one.left)
            if not isinstance(one.left, Path) or one.left.name or one.left.counted or one.as_times:
                raise _OtherShape
            match one.left.steps, one.operator, one.right:
                case ("status",), "!=", Constant("failed"):
                    leaves_out_failures = True
                case ("status",), "==", Constant("succeeded"):
                    found, leaves_out_failures = replace(found, only_succeeded=True), True
                case ("action",), "==", Constant(str(action)) if not found.actions:
                    found = replace(found, actions=(action,))
                case ("action",), "in", Constant(tuple(actions)) if actions and not found.actions:
                    found = replace(found, actions=tuple(name for name in actions if isinstance(name, str)))
                case ("params", str(name)), "==", value if value and not _is_of_element(value):
                    found = replace(found, same=(*found.same, (name, value)))
                case ("facts", str(name)), "==", value if value and not _is_of_element(value):
                    found = replace(found, same_facts=(*found.same_facts, (name, value)))
                case _:
                    raise _OtherShape
        if not found.actions or not leaves_out_failures:
            raise _OtherShape
        return found

    def _window(self, node: Node) -> int | None:
        """The days of a test that an entry is younger than some whole days."""
        match node:
            case Call(">", (more, less)) | Call("<", (less, more)):
                at, now = Call("[]", (Name(self.element or ""), Literal("at"))), Name("now")
                match less, more:
                    case Call("-", age), Call("duration", (Literal(str(text)),)) if age == (now, at):
                        return _whole_days(text)
                    case Call("-", (end, Call("duration", (Literal(str(text)),)))), _ if (end, more) == (
                        now,
                        at,
                    ):
                        return _whole_days(text)
        return None


def _is_of_element(operand: Operand) -> bool:
    return isinstance(operand, Path) and ELEMENT in operand.names()


def _whole_days(duration: str) -> int | None:
    try:
        days, rest = divmod(library.call("duration", duration), timedelta(days=1))
    except Failure:
        return None
    return None if rest or days < 1 else days
