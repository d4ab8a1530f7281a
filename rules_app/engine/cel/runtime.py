"""What a compiled expression calls as it runs: its limits, and the rules for parts that have no value."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from .operators import Function
from .values import INTEGERS, MAX_SIZE, NOTHING, Failure, Maybe, NoValue, TooMuch, Unknown, mismatch

MAX_ITERATIONS = 10_000

# Making a list element counts as this many units of work. Reading a character or an element counts as one.
WORK_PER_ELEMENT = 20
MAX_WORK = 5 * MAX_SIZE * WORK_PER_ELEMENT
SIZED = (str, list, bytes)
_NOT_YET = object()


class Frame:
    """The state of one evaluation."""

    iterations = 0
    work = 0

    @cached_property
    def notes(self) -> dict[str, dict[str, Any]]:
        """What a function keeps between the passes of a loop, by its place in the expression."""
        return defaultdict(dict)


class Bound:
    """The variable of a `cel.bind`, which is worked out when it is first read."""

    __slots__ = ("_arguments", "_target", "_value")

    def __init__(self, target: Callable[..., Any], *arguments: Any) -> None:
        self._target, self._arguments, self._value = target, arguments, _NOT_YET

    def value(self) -> Any:
        if (value := self._value) is _NOT_YET:
            try:
                value = self._target(*self._arguments)
            except NoValue as lack:
                value = lack.with_traceback(None)
            self._value = value
        if isinstance(value, NoValue):
            raise value.again()
        return value


def gathered(earlier: Unknown | None, lack: NoValue) -> Unknown:
    """Operands go on after an unknown one, so that all their lookups can be fetched together.

    What is kept loses its traceback, which would make a reference cycle.
    """
    if earlier is None:
        if isinstance(lack, Unknown):
            return lack.with_traceback(None)
        raise lack
    if isinstance(lack, Unknown):
        earlier.beyond |= lack.beyond
        for name in lack.names:
            if name not in earlier.names:
                earlier.names += (name,)
    return earlier


def weightier(earlier: NoValue | None, lack: NoValue) -> NoValue:
    """What `&&` or `||` raises if no operand decides it: all that is unknown, or else the first failure."""
    if isinstance(earlier, Unknown):
        return gathered(earlier, lack)
    return lack.with_traceback(None) if earlier is None or isinstance(lack, Unknown) else earlier


def too_many_iterations() -> TooMuch:
    return TooMuch(f"the expression looped over more than {MAX_ITERATIONS:,} elements")


def out_of_range() -> Failure:
    return Failure("a number or a time is out of range")


def optional(name: str, value: Any) -> Maybe:
    if type(value) is not Maybe:
        raise mismatch(name, value)
    return value


def whole_list(*items: Any) -> list[Any]:
    return list(items)


def list_of(marks: Sequence[bool]) -> Function:
    """The function that makes a list. `marks` says which of its elements are optional."""

    def make(*items: Any) -> list[Any]:
        pairs = zip(items, marks, strict=True)
        return [
            optional("?", item).value if mark else item
            for item, mark in pairs
            if not mark or item is not NOTHING
        ]

    return make if any(marks) else whole_list


def map_of(marks: Sequence[bool]) -> Function:
    def make(*entries: Any) -> dict[Any, Any]:
        made = {}
        for key, value, mark in zip(entries[::2], entries[1::2], marks, strict=True):
            if not isinstance(key, str | bool) and type(key) not in INTEGERS:
                raise mismatch("a map's key", key)
            if not mark or value is not NOTHING:
                if key in made:
                    raise Failure("duplicate key in map")
                made[key] = optional("?", value).value if mark else value
        return made

    return make
