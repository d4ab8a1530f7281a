"""A tree compiled into closures, which read a name only when its value is needed."""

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

# Going through a character or comparing with an element costs less than making an element.
_CHEAP = 20
_MAX_WORK = 5 * MAX_SIZE * _CHEAP
# These neither make nor search a long list or text.
_LIGHT = {".", "[]", ".?", "[?]", "has", "==", "!=", "<", "<=", ">", ">=", "-", "*", "/", "%", "!"}
_LIGHT |= {"size", ".size", "dyn", ".value", ".first", ".last", "optional.of"}
_NOT_YET = object()


class Frame:
    """One evaluation. `read` gives a name's value, or raises `Unknown`."""

    __slots__ = ("iterations", "read", "variables", "work")

    def __init__(self, read: Callable[[str], Any]) -> None:
        self.read = read
        self.variables: dict[int, Any] = {}
        self.iterations = 0
        self.work = 0


Step = Callable[[Frame], Any]


@dataclass(frozen=True)
class _Variable:
    """A macro's variable. `reads` are the names that reading it may read."""

    step: Step
    past: Past
    reads: tuple[str, ...] = ()


_Variables = Mapping[str, _Variable]


class _Constant:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self, frame: Frame) -> Any:
        return self.value


def compile_tree(tree: Node, reads: Mapping[str, Past], integers: Integers, timezone: str) -> Step:
    """`reads` has the names that it may read, and what each holds of past actions."""
    return _Compiler(reads, integers, timezone).compile(tree, {})


class _Compiler:
    def __init__(self, reads: Mapping[str, Past], integers: Integers, timezone: str) -> None:
        self._reads = reads
        self._integers = integers
        self._timezone = timezone
        self._slots = count()

    def compile(self, node: Node, variables: _Variables) -> Step:
        match node:
            case Literal(value):
                return _Constant(value)
            case Name(name):
                return variables[name].step if name in variables else self._name(name.lstrip("."))
            case Macro():
                return self._macro(node, variables)
            case Call():
                step = self._call(node, variables)
                return _as_amount(step) if self._may_pick_an_amount(node, variables) else step

    def _may_pick_an_amount(self, node: Call, variables: _Variables) -> bool:
        return any(
            is_integer(one, {**self._integers, **dict.fromkeys(variables)}) is False for one in choices(node)
        )

    def _name(self, name: str) -> Step:
        if name in TYPE_NAMES and name not in self._reads:
            return _Constant(Type(name))
        return lambda frame: frame.read(name)

    def _names_in(self, nodes: Iterable[Node], variables: _Variables) -> tuple[str, ...]:
        names = {one.name for node in nodes for one in walk(node) if isinstance(one, Name)}
        names.update(*(variables[name].reads for name in names if name in variables))
        return tuple(name for name in self._reads if name in names or f".{name}" in names)

    def _past(self, node: Node, variables: _Variables) -> Past:
        if not any(self._reads.values()):
            return Past.NO
        return past_in(node, {**self._reads, **{name: one.past for name, one in variables.items()}})

    def _call(self, node: Call, variables: _Variables) -> Step:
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
            marks = [isinstance(one, Call) and one.function == "?" for one in node.operands]
            function = _list_of(marks) if name == "[,]" else _map_of(marks[1::2])
        elif name in FOLDING and any(self._past(one, variables) is Past.VALUES for one in node.operands):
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
                if all(isinstance(one, _Constant) for one in steps):
                    return _Constant(step(Frame(str)))
        return step

    def _macro(self, node: Macro, variables: _Variables) -> Step:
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
            body[0] = lambda frame: _deciding(test, frame, beyond)
        run = _MACROS[node.name]

        def step(frame: Frame) -> Any:
            return run(_deciding(target, frame, beyond), slot, body, frame)

        return step


def _as_amount(step: Step) -> Step:
    return lambda frame: int(value) if type(value := step(frame)) is Whole else value


def _deciding(step: Step, frame: Frame, beyond: tuple[str, ...]) -> Any:
    """The value of a step that decides whether `beyond` are read."""
    try:
        return step(frame)
    except Unknown as unknown:
        raise unknown.joined(Unknown((), beyond)) from None


def _with_others(unknown: Unknown, steps: Iterable[Step], frame: Frame) -> Unknown:
    """All that is lacking is named at once, so that lookups run side by side."""
    for step in steps:
        try:
            step(frame)
        except NoValue as other:
            unknown = unknown.joined(other)
    return unknown


def _selection(holder: Step, key: str) -> Step:
    def step(frame: Frame) -> Any:
        value = holder(frame)
        return value[key] if type(value) is dict and key in value else select(value, key)

    return step


def _binary(function: Function, left: Step, right: Step) -> Step:
    def step(frame: Frame) -> Any:
        try:
            first = left(frame)
        except Unknown as unknown:
            raise _with_others(unknown, [right], frame) from None
        try:
            return function(first, right(frame))
        except ArithmeticError:
            raise _out_of_range() from None

    return step


def _application(function: Function, steps: Sequence[Step], name: str) -> Step:
    is_counted = name not in _LIGHT

    def step(frame: Frame) -> Any:
        operands: list[Any] = []
        try:
            for operand in steps:
                operands.append(operand(frame))
        except Unknown as unknown:
            raise _with_others(unknown, steps[len(operands) + 1 :], frame) from None
        try:
            value = function(*operands)
        except ArithmeticError:
            raise _out_of_range() from None
        if is_counted:
            frame.work += sum([len(one) for one in operands if isinstance(one, list | str | bytes)])
            frame.work += len(value) * _CHEAP if type(value) is list else 0
            if frame.work > _MAX_WORK:
                raise TooMuch
        return value

    return step


def _out_of_range() -> Failure:
    return Failure("a number or a time is out of range")


def _junction(settling: bool, steps: Iterable[Step], frame: Frame) -> Any:
    """An operand that is `settling` gives the result, whatever the others lack."""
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


def _conditional(condition: Step, then: Step, otherwise: Step, beyond: tuple[str, ...]) -> Step:
    return lambda frame: (then if _is_true(_deciding(condition, frame, beyond)) else otherwise)(frame)


def _optional(name: str, value: Any) -> Maybe:
    if type(value) is not Maybe:
        raise mismatch(name, value)
    return value


def _otherwise(name: str, first: Step, second: Step, beyond: tuple[str, ...]) -> Step:
    def step(frame: Frame) -> Any:
        optional = _optional(name, _deciding(first, frame, beyond))
        if name == ".or":
            return _optional(name, second(frame)) if optional is NOTHING else optional
        return second(frame) if optional is NOTHING else optional.value

    return step


def _list_of(optional: Sequence[bool]) -> Function:
    def make(*items: Any) -> list[Any]:
        pairs = zip(items, optional, strict=True)
        return [
            _optional("?", one).value if mark else one
            for one, mark in pairs
            if not mark or one is not NOTHING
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


def _binding(slot: int, body: Step) -> Step:
    def step(frame: Frame) -> Any:
        frame.variables[slot] = _NOT_YET
        return body(frame)

    return step


def _when_needed(slot: int, target: Step) -> Step:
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


def _passes(items: Any, slot: int, body: Step, frame: Frame) -> Iterable[Step]:
    """`body` once for each element of a list or key of a map, with the variable set to that."""
    if not isinstance(items, list | dict):
        raise mismatch("a loop", items)
    for frame.variables[slot] in items:
        frame.iterations += 1
        if frame.iterations > MAX_ITERATIONS:
            raise TooMuch(f"the expression looped over more than {MAX_ITERATIONS:,} elements")
        yield body


def _each(items: Any, slot: int, body: Step, frame: Frame) -> list[Any]:
    passes = _passes(items, slot, body, frame)
    try:
        return [step(frame) for step in passes]
    except Unknown as unknown:
        raise _with_others(unknown, passes, frame) from None


def _filter(items: Any, slot: int, body: Sequence[Step], frame: Frame) -> list[Any]:
    """With a second step, it is `map(x, test, value)`."""
    test, kept, variables = body[0], [], frame.variables

    def keep(frame: Frame) -> None:
        if (passed := test(frame)) is not False and _is_true(passed):
            kept.append(body[1](frame) if len(body) > 1 else variables[slot])

    _each(items, slot, keep, frame)
    return kept


def _map(items: Any, slot: int, body: Sequence[Step], frame: Frame) -> list[Any]:
    return _filter(items, slot, body, frame) if len(body) > 1 else _each(items, slot, body[0], frame)


def _sort_by(items: Any, slot: int, body: Sequence[Step], frame: Frame) -> list[Any]:
    if not isinstance(items, list):
        raise mismatch("sortBy", items)
    return sort_by(items, _each(items, slot, body[0], frame))


def _flat_map(optional: Any, slot: int, body: Sequence[Step], frame: Frame) -> Any:
    if _optional("optMap", optional) is NOTHING:
        return NOTHING
    frame.variables[slot] = optional.value
    return body[0](frame)


_MACROS: dict[str, Callable[[Any, int, Sequence[Step], Frame], Any]] = {
    "all": lambda items, slot, body, frame: _junction(False, _passes(items, slot, body[0], frame), frame),
    "exists": lambda items, slot, body, frame: _junction(True, _passes(items, slot, body[0], frame), frame),
    "exists_one": lambda *arguments: len(_filter(*arguments)) == 1,
    "filter": _filter,
    "map": _map,
    "sortBy": _sort_by,
    "optFlatMap": _flat_map,
    "optMap": lambda optional, *rest: NOTHING if optional is NOTHING else Maybe(_flat_map(optional, *rest)),
}
