"""How much of `history` an expression reads: how far back, and which actions."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from math import ceil, inf

from ..cel import library
from ..cel.expressions import Expression
from ..cel.syntax import Call, Literal, Macro, Name, Node, keys_named, parts, walk
from ..cel.values import NUMBERS, Failure

# No record is older than a century, so this many days stand for all of them.
ALL_DAYS = 36_500

_DAY = 86_400
_UNITS = {".getHours": 3600, ".getMinutes": 60, ".getSeconds": 1}
_IS_LESS_THAN = {"<": True, "<=": True, ">": False, ">=": False}


@dataclass(frozen=True)
class _Entries:
    """A list of past actions, of which none is older than `seconds`."""

    seconds: float


@dataclass(frozen=True)
class _Time:
    """A time or a duration, as a sum: a multiple of `now`, a multiple of an entry's `at`, and `seconds`."""

    now: int = 0
    at: int = 0
    seconds: float = 0

    def plus(self, other: "_Time", sign: int) -> "_Time":
        return _Time(
            self.now + sign * other.now, self.at + sign * other.at, self.seconds + sign * other.seconds
        )


class _Entry:
    """Marks a macro's variable that stands for one past action."""


_Known = Mapping[str, _Entries | _Time | _Entry | None]


def days_read(expression: Expression) -> int | None:
    """The age in days beyond which no past action affects the expression. None if it sets no such limit."""
    seconds = max(_uses(expression.tree, {"history": _Entries(inf), "now": _Time(now=1)}), default=0)
    return None if seconds == inf else min(ceil(seconds / _DAY), ALL_DAYS)


def actions_read(expression: Expression) -> frozenset[str] | None:
    """The only actions whose entries in `history` affect the expression. None if it sets no such limit."""
    limits = list(_actions_used(expression.tree))
    known = [limit for limit in limits if limit is not None]
    return frozenset[str]().union(*known) if len(known) == len(limits) else None


def _actions_used(node: Node) -> Iterator[frozenset[str] | None]:
    """For each use of `history` in the node, the only actions that count. None for no limit."""
    inner = parts(node)
    if isinstance(node, Name) and node.name.lstrip(".") == "history":
        yield None
    elif isinstance(node, Macro) and _has_test(node) and _is_plainly_history(node.target):
        limit = _actions_for(node.body[0], node.name != "all", node.variable)
        if limit is not None:
            yield limit
            inner = node.body
    for part in inner:
        yield from _actions_used(part)


def _is_plainly_history(node: Node) -> bool:
    """Whether it is `history`, filtered by nothing but what every entry has. Other tests may fail on some."""
    match node:
        case Macro("filter", target, entry, (test,)):
            names = {part.name for part in walk(test) if isinstance(part, Name)}
            is_plain = names <= {entry, "now"} and keys_named(test) <= {"action", "at", "status"}
            return is_plain and _is_plainly_history(target)
    return node == Name("history")


def _has_test(macro: Macro) -> bool:
    return macro.name in ("filter", "all", "exists", "exists_one") or len(macro.body) > 1


def _actions_for(test: Node, wanted: bool, entry: str) -> frozenset[str] | None:
    """The only actions for whose entries the test can give `wanted`, or an error. None for no limit."""
    action = Call(".", (Name(entry), Literal("action")))
    match test:
        case Call("!", (inner,)):
            return _actions_for(inner, not wanted, entry)
        case Call("&&" | "||" as junction, operands):
            limits = [_actions_for(operand, wanted, entry) for operand in operands]
            known = [limit for limit in limits if limit is not None]
            if known and (junction == "&&") == wanted:
                return known[0].intersection(*known)
            return frozenset[str]().union(*known) if len(known) == len(limits) else None
        case Call("==" | "!=" as operator, (key, Literal(str(name))) | (Literal(str(name)), key)):
            return frozenset([name]) if key == action and (operator == "==") == wanted else None
        case Call("in", (key, Call("[,]", items))) if key == action and wanted:
            names = [item.value for item in items if isinstance(item, Literal)]
            return frozenset(names) if len(names) == len(items) else None
    return None


def _uses(node: Node, known: _Known) -> Iterator[float]:
    """For each use of past actions in the node, the greatest age in seconds that counts."""
    if entries := _entries(node, known):
        yield entries.seconds
        yield from _uses_in_tests(node, known)
    elif not isinstance(node, Macro):
        for part in parts(node):
            yield from _uses(part, known)
    else:
        entries, meaning = _entries(node.target, known), None
        yield from (_uses_in_tests if entries else _uses)(node.target, known)
        if node.name == "bind":
            meaning = entries or _time(node.target, known)
        elif entries:
            yield min(entries.seconds, _limit_of(node, known) if _has_test(node) else inf)
        for part in node.body:
            yield from _uses(part, {**known, node.variable: meaning})


def _uses_in_tests(entries: Node, known: _Known) -> Iterator[float]:
    if isinstance(entries, Macro):
        yield from _uses(entries.body[0], {**known, entries.variable: None})
    if inner := parts(entries):
        yield from _uses_in_tests(inner[0], known)


def _entries(node: Node, known: _Known) -> _Entries | None:
    match node:
        case Name(name) if isinstance(found := known.get(name.lstrip(".")), _Entries):
            return found
        case Macro("filter", target) if entries := _entries(target, known):
            return _Entries(min(entries.seconds, _limit_of(node, known)))
        case Macro("sortBy", target) | Call(".reverse", (target,)):
            return _entries(target, known)
    return None


def _limit_of(macro: Macro, known: _Known) -> float:
    """The greatest age of an entry that passes a macro's test or, for `all`, fails it."""
    return _limit(macro.body[0], macro.name != "all", {**known, macro.variable: _Entry()})


def _limit(test: Node, wanted: bool, known: _Known) -> float:
    """The age beyond which the test can never give `wanted`."""
    match test:
        case Call("!", (inner,)):
            return _limit(inner, not wanted, known)
        case Call("&&" | "||" as junction, operands):
            limits = [_limit(operand, wanted, known) for operand in operands]
            return min(limits) if (junction == "&&") == wanted else max(limits)
        case Call(operator, (left, right)) if operator in _IS_LESS_THAN:
            less, more = (left, right) if _IS_LESS_THAN[operator] == wanted else (right, left)
            return _age_below(less, more, known)
    return inf


def _age_below(less: Node, more: Node, known: _Known) -> float:
    """The greatest age of an entry for which `less < more` can hold."""
    low, high = _time(less, known), _time(more, known)
    match less, more:
        case Call(unit, (duration,)), _ if unit in _UNITS and (count := _count(more)) is not None:
            low, high = _time(duration, known), _Time(seconds=(count + 1) * _UNITS[unit])
    if low and high and (gap := low.plus(high, -1)).now == 1 and gap.at == -1:
        return max(-gap.seconds, 0)
    return inf


def _count(node: Node) -> float | None:
    """The magnitude of a number literal, or of a product such as `90 * 24`."""
    match node:
        case Literal(value) if type(value) in NUMBERS:
            return float(min(abs(value), 10**12))
        case Call("*", (left, right)) if (first := _count(left)) and (second := _count(right)):
            return min(first * second, 10**12)
    return None


def _time(node: Node, known: _Known) -> _Time | None:
    match node:
        case Name(name) if isinstance(found := known.get(name), _Time):
            return found
        case Call("." | "[]", (Name(name), Literal("at"))) if isinstance(known.get(name), _Entry):
            return _Time(at=1)
        case Call("timestamp" | "local_time", (inner,)):
            return _time(inner, known)
        case Call("duration", (Literal(str(text)),)):
            with suppress(Failure):
                length: timedelta = library.call("duration", text)
                return _Time(seconds=length.total_seconds())
        case Call("+" | "-" as operator, (left, right)):
            if (first := _time(left, known)) and (second := _time(right, known)):
                return first.plus(second, 1 if operator == "+" else -1)
    return None
