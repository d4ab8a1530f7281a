"""What a compiled expression calls as it runs: its limits, and the rules for parts that have no value."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from .functions import Function
from .values import INTEGERS, MAX_SIZE, NOTHING, Failure, Maybe, NoValue, TooMuch, Unknown, mismatch

MAX_ITERATIONS = 10_000

# Making a list element counts as this many units of work. Reading a character or an element counts as one.
_WORK_PER_ELEMENT = 20
_MAX_WORK = 5 * MAX_SIZE * _WORK_PER_ELEMENT
_SIZED = (list, str, bytes)
_NOT_YET = object()


class Frame:
    """The state of one evaluation."""

    iterations = 0
    work = 0

    def count(self, value: Any, *operands: Any) -> None:
        """Count the work of a function that made `value`."""
        work = self.work + len(value) * _WORK_PER_ELEMENT if type(value) is list else self.work
        for operand in operands:
            if type(operand) is str or isinstance(operand, _SIZED):
                work += len(operand)
        if work > _MAX_WORK:
            raise TooMuch
        self.work = work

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
                value = lack.detached()
            self._value = value
        if isinstance(value, NoValue):
            raise value.detached()
        return value


def gathered(earlier: Unknown | None, lack: NoValue) -> Unknown:
    """Operands go on after an unknown one, so that all their lookups can be fetched together."""
    if earlier is not None:
        return earlier.joined(lack)
    if isinstance(lack, Unknown):
        return lack.detached()
    raise lack


def weightier(earlier: NoValue | None, lack: NoValue) -> NoValue:
    """What `&&` or `||` raises if no operand decides it: all that is unknown, or else the first failure."""
    if isinstance(earlier, Unknown):
        return earlier.joined(lack)
    return lack.detached() if earlier is None or isinstance(lack, Unknown) else earlier


def too_many_iterations() -> TooMuch:
    return TooMuch(f"the expression looped over more than {MAX_ITERATIONS:,} elements")


def out_of_range() -> Failure:
    return Failure("a number or a time is out of range")


def optional(name: str, value: Any) -> Maybe:
    if type(value) is not Maybe:
        raise mismatch(name, value)
    return value


def list_of(marks: Sequence[bool]) -> Function:
    """The function that makes a list. `marks` says which of its elements are optional."""

    def make(*items: Any) -> list[Any]:
        pairs = zip(items, marks, strict=True)
        return [
            optional("?", item).value if mark else item
            for item, mark in pairs
            if not mark or item is not NOTHING
        ]

    return make if any(marks) else lambda *items: list(items)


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
