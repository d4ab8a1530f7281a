"""Compiling an expression's tree into closures, which read a name only when its value is needed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from .division import Integers, choices, is_integer
from .functions import Function, function_named, select, sort_by
from .library import TYPE_NAMES
from .past_values import FOLDING, Past, past_in
from .syntax import Call, Literal, Macro, Name, Node, walk
from .values import (
    INTEGERS,
    MAX_SIZE,
    NOTHING,
    Failure,
    Maybe,
    NoValue,
    TooMuch,
    Type,
    Unknown,
    Whole,
    mismatch,
)

MAX_ITERATIONS = 10_000

# Making a list element counts as this many units of work. Reading a character or an element counts as one.
_WORK_PER_ELEMENT = 20
_MAX_WORK = 5 * MAX_SIZE * _WORK_PER_ELEMENT
# The work of these functions is not counted, as they neither make nor search a long list or text.
_LIGHT = {".", "[]", ".?", "[?]", "has", "==", "!=", "<", "<=", ">", ">=", "-", "*", "/", "%", "!"}
_LIGHT |= {"size", ".size", "dyn", ".value", ".first", ".last", "optional.of"}
_NOT_YET = object()


class Frame:
    """The state of one evaluation. `read` returns a name's value, or raises `Unknown`."""

    __slots__ = ("iterations", "read", "variables", "work")

    def __init__(self, read: Callable[[str], Any]) -> None:
        self.read = read
        self.variables: dict[int, Any] = {}
        self.iterations = 0
        self.work = 0


Closure = Callable[[Frame], Any]


@dataclass(frozen=True)
class _Variable:
    """A macro's variable. `reads` are the names that reading it may read."""

    step: Closure
    past: Past
    reads: tuple[str, ...] = ()


_Variables = Mapping[str, _Variable]


class _Constant:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self, frame: Frame) -> Any:
        return self.value


class Compiler:
    """Compiles trees. `reads` has the names that they may read, with what each holds of past actions."""

    def __init__(self, reads: Mapping[str, Past], integers: Integers, timezone: str) -> None:
        self._reads = reads
        self._integers = integers
        self._timezone = timezone
        self._slots = count()

    def compile(self, node: Node, variables: _Variables) -> Closure:
        match node:
            case Literal(value):
                return _Constant(value)
            case Name(name):
                return variables[name].step if name in variables else self._name(name.lstrip("."))
            case Macro():
                return self._macro(node, variables)
            case Call():
                step = self._call(node, variables)
                return _as_non_integer(step) if self._may_pick_a_non_integer(node, variables) else step

    def _may_pick_a_non_integer(self, node: Call, variables: _Variables) -> bool:
        return any(
            is_integer(choice, {**self._integers, **dict.fromkeys(variables)}) is False
            for choice in choices(node)
        )

    def _name(self, name: str) -> Closure:
        if name in TYPE_NAMES and name not in self._reads:
            return _Constant(Type(name))
        return lambda frame: frame.read(name)

    def _names_in(self, nodes: Iterable[Node], variables: _Variables) -> tuple[str, ...]:
        names = {part.name for node in nodes for part in walk(node) if isinstance(part, Name)}
        names.update(*(variables[name].reads for name in names if name in variables))
        return tuple(name for name in self._reads if name in names or f".{name}" in names)

    def _past(self, node: Node, variables: _Variables) -> Past:
        if not any(self._reads.values()):
            return Past.NO
        return past_in(node, {**self._reads, **{name: variable.past for name, variable in variables.items()}})

    def _call(self, node: Call, variables: _Variables) -> Closure:
        name = node.function
        steps = [self.compile(operand, variables) for operand in node.operands]
        if name in ("&&", "||"):
            return lambda frame: _junction(name == "||", steps, frame)
        if name == "?:":
            return _conditional(steps[0], steps[1], steps[2], self._names_in(node.operands[1:], variables))
        if name in (".or", ".orValue") and len(steps) == 2:
            return _otherwise(name, steps[0], steps[1], self._names_in(node.operands[1:], variables))
        if name == "?":
            return steps[0]
        if name in ("[,]", "{,}"):
            marks = [isinstance(part, Call) and part.function == "?" for part in node.operands]
            function = _list_of(marks) if name == "[,]" else _map_of(marks[1::2])
        elif name in FOLDING and any(self._past(part, variables) is Past.VALUES for part in node.operands):
            function, slot = FOLDING[name], next(self._slots)
            if name == "in":
                steps.append(lambda frame: frame.variables.setdefault(slot, {}))
        else:
            function = function_named(name, self._timezone)
        if name == "." and isinstance(key := node.operands[1], Literal):
            return _selection(steps[0], key.value)
        if name in _LIGHT and len(steps) == 2:
            return _binary(function, steps[0], steps[1])
        step = _application(function, steps, name)
        if name in ("[,]", "{,}", "negate", "duration", "timestamp"):
            with suppress(Failure):
                if all(isinstance(part, _Constant) for part in steps):
                    return _Constant(step(Frame(str)))
        return step

    def _macro(self, node: Macro, variables: _Variables) -> Closure:
        slot, target = next(self._slots), self.compile(node.target, variables)
        past = self._past(node.target, variables)
        if node.name == "bind":
            variable = _Variable(_when_needed(slot, target), past, self._names_in([node.target], variables))
        else:
            variable = _Variable(lambda frame: frame.variables[slot], past)
        body = [self.compile(part, {**variables, node.variable: variable}) for part in node.body]
        if node.name == "bind":
            return _binding(slot, body[0])
        beyond = self._names_in(node.body, variables)
        if len(body) > 1:
            test = body[0]
            body[0] = lambda frame: _run_condition(test, frame, beyond)
        run = _MACROS[node.name]

        def step(frame: Frame) -> Any:
            return run(_run_condition(target, frame, beyond), slot, body, frame)

        return step


def _as_non_integer(step: Closure) -> Closure:
    return lambda frame: int(value) if type(value := step(frame)) is Whole else value


def _run_condition(step: Closure, frame: Frame, beyond: tuple[str, ...]) -> Any:
    """Run a closure whose value decides whether the names in `beyond` are read."""
    try:
        return step(frame)
    except Unknown as unknown:
        raise unknown.joined(Unknown((), beyond)) from None


def _with_other_unknowns(unknown: Unknown, steps: Iterable[Closure], frame: Frame) -> Unknown:
    """Add the names that the remaining operands lack, so that all their lookups can be fetched together."""
    for step in steps:
        try:
            step(frame)
        except NoValue as other:
            unknown = unknown.joined(other)
    return unknown


def _selection(holder: Closure, key: str) -> Closure:
    def step(frame: Frame) -> Any:
        value = holder(frame)
        return value[key] if type(value) is dict and key in value else select(value, key)

    return step


def _binary(function: Function, left: Closure, right: Closure) -> Closure:
    def step(frame: Frame) -> Any:
        try:
            first = left(frame)
        except Unknown as unknown:
            raise _with_other_unknowns(unknown, [right], frame) from None
        try:
            return function(first, right(frame))
        except ArithmeticError:
            raise _out_of_range() from None

    return step


def _application(function: Function, steps: Sequence[Closure], name: str) -> Closure:
    is_counted = name not in _LIGHT

    def step(frame: Frame) -> Any:
        operands: list[Any] = []
        try:
            for operand in steps:
                operands.append(operand(frame))
        except Unknown as unknown:
            raise _with_other_unknowns(unknown, steps[len(operands) + 1 :], frame) from None
        try:
            value = function(*operands)
        except ArithmeticError:
            raise _out_of_range() from None
        if is_counted:
            frame.work += sum([len(taken) for taken in operands if isinstance(taken, list | str | bytes)])
            frame.work += len(value) * _WORK_PER_ELEMENT if type(value) is list else 0
            if frame.work > _MAX_WORK:
                raise TooMuch
        return value

    return step


def _out_of_range() -> Failure:
    return Failure("a number or a time is out of range")


def _junction(settling: bool, steps: Iterable[Closure], frame: Frame) -> Any:
    """`&&` or `||`. An operand equal to `settling` decides the result, even if others fail or are unknown."""
    lack: NoValue | None = None
    for step in steps:
        try:
            value = step(frame)
            if value is settling:
                return settling
            if type(value) is not bool:
                raise mismatch("||" if settling else "&&", value)
        except Unknown as unknown:
            lack = lack.joined(unknown) if isinstance(lack, Unknown) else unknown
        except Failure as failure:
            lack = lack or failure
    if lack:
        raise lack
    return not settling


def _is_true(value: Any) -> bool:
    if type(value) is not bool:
        raise mismatch("condition", value)
    return value


def _conditional(condition: Closure, then: Closure, otherwise: Closure, beyond: tuple[str, ...]) -> Closure:
    return lambda frame: (then if _is_true(_run_condition(condition, frame, beyond)) else otherwise)(frame)


def _optional(name: str, value: Any) -> Maybe:
    if type(value) is not Maybe:
        raise mismatch(name, value)
    return value


def _otherwise(name: str, first: Closure, second: Closure, beyond: tuple[str, ...]) -> Closure:
    def step(frame: Frame) -> Any:
        optional = _optional(name, _run_condition(first, frame, beyond))
        if name == ".or":
            return _optional(name, second(frame)) if optional is NOTHING else optional
        return second(frame) if optional is NOTHING else optional.value

    return step


def _list_of(optional: Sequence[bool]) -> Function:
    def make(*items: Any) -> list[Any]:
        pairs = zip(items, optional, strict=True)
        return [
            _optional("?", item).value if mark else item
            for item, mark in pairs
            if not mark or item is not NOTHING
        ]

    return make


def _map_of(optional: Sequence[bool]) -> Function:
    def make(*entries: Any) -> dict[Any, Any]:
        made = {}
        for key, value, mark in zip(entries[::2], entries[1::2], optional, strict=True):
            if not isinstance(key, str | bool) and type(key) not in INTEGERS:
                raise mismatch("a map's key", key)
            if not mark or value is not NOTHING:
                if key in made:
                    raise Failure("duplicate key in map")
                made[key] = _optional("?", value).value if mark else value
        return made

    return make


def _binding(slot: int, body: Closure) -> Closure:
    def step(frame: Frame) -> Any:
        frame.variables[slot] = _NOT_YET
        return body(frame)

    return step


def _when_needed(slot: int, target: Closure) -> Closure:
    def step(frame: Frame) -> Any:
        if (value := frame.variables[slot]) is _NOT_YET:
            try:
                value = target(frame)
            except NoValue as lack:
                value = lack
            frame.variables[slot] = value
        if isinstance(value, NoValue):
            raise value.with_traceback(None)
        return value

    return step


def _iterations(items: Any, slot: int, body: Closure, frame: Frame) -> Iterable[Closure]:
    """Yield `body` for each element of a list or key of a map, with the macro's variable set to it."""
    if not isinstance(items, list | dict):
        raise mismatch("a loop", items)
    for frame.variables[slot] in items:
        frame.iterations += 1
        if frame.iterations > MAX_ITERATIONS:
            raise TooMuch(f"the expression looped over more than {MAX_ITERATIONS:,} elements")
        yield body


def _each(items: Any, slot: int, body: Closure, frame: Frame) -> list[Any]:
    passes = _iterations(items, slot, body, frame)
    try:
        return [step(frame) for step in passes]
    except Unknown as unknown:
        raise _with_other_unknowns(unknown, passes, frame) from None


def _filter(items: Any, slot: int, body: Sequence[Closure], frame: Frame) -> list[Any]:
    """CEL's `filter` or, if `body` has a second part, `map(x, test, value)`."""
    test, kept, variables = body[0], [], frame.variables

    def keep(frame: Frame) -> None:
        if (passed := test(frame)) is not False and _is_true(passed):
            kept.append(body[1](frame) if len(body) > 1 else variables[slot])

    _each(items, slot, keep, frame)
    return kept


def _map(items: Any, slot: int, body: Sequence[Closure], frame: Frame) -> list[Any]:
    return _filter(items, slot, body, frame) if len(body) > 1 else _each(items, slot, body[0], frame)


def _sort_by(items: Any, slot: int, body: Sequence[Closure], frame: Frame) -> list[Any]:
    if not isinstance(items, list):
        raise mismatch("sortBy", items)
    return sort_by(items, _each(items, slot, body[0], frame))


def _flat_map(optional: Any, slot: int, body: Sequence[Closure], frame: Frame) -> Any:
    if _optional("optMap", optional) is NOTHING:
        return NOTHING
    frame.variables[slot] = optional.value
    return body[0](frame)


_MACROS: dict[str, Callable[[Any, int, Sequence[Closure], Frame], Any]] = {
    "all": lambda items, slot, body, frame: _junction(False, _iterations(items, slot, body[0], frame), frame),
    "exists": lambda items, slot, body, frame: _junction(
        True, _iterations(items, slot, body[0], frame), frame
    ),
    "exists_one": lambda *arguments: len(_filter(*arguments)) == 1,
    "filter": _filter,
    "map": _map,
    "sortBy": _sort_by,
    "optFlatMap": _flat_map,
    "optMap": lambda optional, *rest: NOTHING if optional is NOTHING else Maybe(_flat_map(optional, *rest)),
}
