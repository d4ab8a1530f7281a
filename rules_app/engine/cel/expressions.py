"""Compiling and evaluating one expression."""

from collections.abc import Callable, Collection, Mapping
from copy import copy
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ..parse.document import TypeSpec
from ..problems import InvalidValue, unknown
from .division import Integers
from .functions import as_result
from .library import TYPE_NAMES, check, operator_hint
from .past_values import Past, past_in
from .program import Program, compile_tree
from .runtime import Frame
from .source import references
from .syntax import Node, always_read, parse
from .values import Absent, AbsentKey, Failure, TooMuch, Whole

MAX_EXPRESSION_LENGTH = 10_000
HISTORY_KEYS = ("action", "params", "facts", "status", "result", "at", "conversation_id")


class ExpressionError(Exception):
    """An expression failed, for a reason other than reading into a null or an absent key."""


class Expression:
    """A compiled expression.

    `reads` are the names that it may read, and `always_reads` those that it cannot do without. `path` is set
    if it is only a path, such as `order.total`. `past` says whether its value comes from past actions.
    """

    def __init__(self, source: str, names: tuple[tuple[str, Past, bool | None], ...], timezone: str) -> None:
        past = {name: held for name, held, _ in names}
        reads = tuple(past)
        check(source, reads)
        self.source = source
        self.reads = reads
        self.tree = parse(source)
        paths = [(found.name, *found.keys) for found in references(source) if found.name in reads]
        self.path = paths[0] if paths and source.strip() == ".".join(paths[0]) else None
        self.always_reads = always_read(self.tree).intersection(reads)
        self.past = past_in(self.tree, past)
        self.integers: Integers = {name: is_integer for name, _, is_integer in names}
        self._pasts, self._timezone = past, timezone
        self._program: Program | None = None  # Most expressions of a rulebook that is only edited never run.

    def part(self, node: Node) -> "Expression":
        """The expression that a node of `tree` is, outside any macro. Its `source` stays the whole one's."""
        part = copy(self)
        part.tree, part.path, part._program = node, None, None
        part.always_reads = always_read(node).intersection(self.reads)
        return part

    def evaluate(self, read: Callable[[str], Any], absent: dict[str, str] | None = None) -> Any:
        """The expression's value, or None if it read into a null or an absent key.

        `read` is called only for the names that are needed. If `read` raises `Unknown` for a name that the
        value depends on, this raises it too. A key that left it with no value is noted in `absent`.
        """
        try:
            if self._program is None:
                self._program = compile_tree(self.tree, self._pasts, self.integers, self._timezone)
            value = self._program(read, Frame())
            return value if type(value) is bool or type(value) is str else as_result(value)
        except Absent as lack:
            if absent is not None and isinstance(lack, AbsentKey):
                absent[self.source] = str(lack)
            return None
        except (Failure, TooMuch) as error:
            raise ExpressionError(str(error)) from None
        except RecursionError:
            raise ExpressionError("the expression makes a value that is nested too deeply") from None

    def follow(self, values: Mapping[str, Any], absent: dict[str, str]) -> Any:
        """As `evaluate`, for a `path`. The value is not converted, so a number keeps any trailing zeros."""
        path = self.path or ()
        if (value := follow(values, path)) is None:
            for end, key in enumerate(path):
                if isinstance(holder := follow(values, path[:end]), Mapping) and key not in holder:
                    absent[self.source] = str(AbsentKey(key))
        return value


_cached = lru_cache(maxsize=4096)(Expression)


def compile_expression(source: str, names: Integers, past: Mapping[str, Past], timezone: str) -> Expression:
    """Compile an expression. It may read any of `names`; `past` has those that hold past actions."""
    if not source.strip():
        raise InvalidValue("the expression is empty; write one")
    if len(source) > MAX_EXPRESSION_LENGTH:
        raise InvalidValue(
            f"the expression is over {MAX_EXPRESSION_LENGTH:,} characters; split it into fields"
        )
    mentioned = dict.fromkeys(reference.name for reference in references(source))
    if unknown_names := [name for name in mentioned if name not in names and name not in TYPE_NAMES]:
        hints = (operator_hint(name) or unknown("name", name, names) for name in unknown_names)
        raise InvalidValue("; ".join(hints))
    reads = tuple((name, past.get(name, Past.NO), names[name]) for name in mentioned if name in names)
    return _cached(source, reads, timezone)


def follow(value: Any, keys: Collection[str]) -> Any:
    """The value at a path of keys, or None if the path leads nowhere."""
    for key in keys:
        if type(value) is not dict and not isinstance(value, Mapping):
            return None
        value = value.get(key)
    return value


def divides_as_integer(spec: TypeSpec) -> bool | None:
    """Whether a type's values use integer division. None for a list or object that contains an integer."""
    inner = spec.parts.values()
    return spec.type == "integer" if all(divides_as_integer(member) is False for member in inner) else None


def has_numbers(spec: TypeSpec) -> bool:
    """Whether `as_declared` can change a value of this type."""
    return spec.type in ("integer", "number") or any(map(has_numbers, spec.parts.values()))


def as_declared(value: Any, spec: TypeSpec | None) -> Any:
    """A value as an expression sees it: an `integer` uses integer division, and a `number` never does."""
    if spec is None:
        return value
    if type(value) is int:
        return Whole(value) if spec.type == "integer" else Decimal(value) if spec.type == "number" else value
    if spec.items and isinstance(value, list):
        return [as_declared(item, spec.items) for item in value]
    if spec.properties and isinstance(value, dict):
        return {key: as_declared(item, spec.properties.get(key)) for key, item in value.items()}
    return value
