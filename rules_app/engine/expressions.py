"""A compiled CEL expression, and what its failures mean."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from .cel_runtime import environment, is_error
from .cel_source import references, substitute
from .problems import InvalidValue, quote, unknown

MAX_EXPRESSION_LENGTH = 10_000
HISTORY_KEYS = ("action", "params", "facts", "status", "result", "at", "conversation_id")

_TYPE_NAMES = {"bool", "bytes", "double", "dyn", "int", "list", "map", "null_type", "string", "type", "uint"}
_ABSENT = re.compile(r"Key not found|SELECT to non-message|Index error|null_type")
_UNTYPED_OVERLOAD = re.compile(r"No matching overloads found : [^(]*$")
_MIXED_NUMBERS = re.compile(r"\((?:double, int(?:64)?|int(?:64)?, double)\)")
_MIXED_COMPARISON = re.compile(r"overload for '_(?:[<>]=?|[=!]=)_' applied to '" + _MIXED_NUMBERS.pattern)
_COMPILE_ERROR = re.compile(r"ERROR: <input>:-?\d+:-?\d+: (.*)")
_MIXED_HINT = (
    "CEL does not mix whole numbers and decimals in arithmetic: write `2.0` for `2`, "
    "and `double(x)` around a value that may be whole"
)
# CEL takes no timestamp inside a list, so each entry's time is parsed within the expression.
_AT = "h.at == null ? dyn(null) : dyn(timestamp(h.at))"
_TIMED_HISTORY = "dyn(history.map(h, {{{}}}))".format(
    ", ".join(f"'{key}': {_AT if key == 'at' else f'h.{key}'}" for key in HISTORY_KEYS)
)


class ExpressionError(Exception):
    """An expression failed for some other reason than a null or an absent key."""


class Expression:
    def __init__(self, source: str, reads: tuple[str, ...], dates: frozenset[str], timezone: str) -> None:
        self.source = source
        self.reads = reads
        found = [reference for reference in references(source) if reference.name in reads]
        self._paths = [(reference.name, *reference.keys) for reference in found]
        is_path = len(found) == 1 and source.strip() == ".".join(self._paths[0])
        self._is_path = is_path and reads != ("history",)
        self._variables = {name: f"{name}__" if name in _TYPE_NAMES else name for name in reads}
        program = substitute(source, lambda name: self._spell(name, dates))
        variables = frozenset(self._variables.values())
        # An empty sum has no type of its own, so an expression with one is tried both ways.
        kinds = (False, True) if re.search(r"\bsum\s*\(", source) else (False,)
        self._programs = [_compile(environment(variables, timezone, whole), program) for whole in kinds]

    def evaluate(self, exact: Mapping[str, Any], bound: Mapping[str, Any]) -> Any:
        """The value, or None after reading into a null or an absent key.

        `bound` holds the inputs as CEL takes them. A bare path such as `order.total` is read from
        `exact` instead, so its digits never pass through a double.
        """
        if self._is_path:
            return follow(exact, self._paths[0])
        data = {variable: bound[name] for name, variable in self._variables.items()}
        for program in self._programs:
            try:
                result = program.eval(data=data)
                value = result.plain_value()
            except (RuntimeError, ValueError, OverflowError) as error:
                raise ExpressionError(_explain(str(error))) from None
            except SystemError as error:
                # The library wraps what goes wrong while it converts a list or a map.
                raise ExpressionError(_explain(str(error.__cause__ or error))) from None
            if not is_error(result):
                return value
            if not _MIXED_NUMBERS.search(value):
                break
        met_null = _UNTYPED_OVERLOAD.search(value) and any(follow(exact, p) is None for p in self._paths)
        if met_null or _ABSENT.search(value.split('"')[0].split("`")[0]):
            return None
        raise ExpressionError(_explain(value))

    def _spell(self, name: str, dates: frozenset[str]) -> str:
        variable = self._variables.get(name, name)
        if name in dates:
            return f"({variable} == null ? dyn(null) : dyn(local_time({variable})))"
        return _TIMED_HISTORY if name == "history" else variable


_cached = lru_cache(maxsize=4096)(Expression)


def compile_expression(
    source: str, names: Collection[str], dates: Collection[str], timezone: str
) -> Expression:
    """`names` are all that it may read; `dates` are those among them that it sees as timestamps."""
    if not source.strip():
        raise InvalidValue("the expression is empty; write one")
    if len(source) > MAX_EXPRESSION_LENGTH:
        raise InvalidValue(
            f"the expression is over {MAX_EXPRESSION_LENGTH:,} characters; split it into fields"
        )
    mentioned = dict.fromkeys(reference.name for reference in references(source))
    if strangers := [name for name in mentioned if name not in names and name not in _TYPE_NAMES]:
        raise InvalidValue("; ".join(unknown("name", name, names) for name in strangers))
    reads = tuple(name for name in mentioned if name in names)
    return _cached(source, reads, frozenset(name for name in reads if name in dates), timezone)


def follow(value: Any, keys: Collection[str]) -> Any:
    """The value under `keys`, or None where the way there ends."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _compile(env: Any, source: str) -> Any:
    try:
        return env.compile(source)
    except RuntimeError as error:
        messages = _COMPILE_ERROR.findall(str(error)) or [str(error)]
    # The type checker refuses `2.5 > 2`, although it evaluates correctly.
    if serious := [message for message in messages if not _MIXED_COMPARISON.search(message)]:
        raise InvalidValue(_explain(serious[0]))
    try:
        return env.compile(source, disable_check=True)
    except RuntimeError as error:
        raise InvalidValue(_explain(str(error))) from None


def _explain(message: str) -> str:
    message = re.sub(r"^[A-Z_]+: | \[[A-Z_]+\]$| \(in container ''\)", "", message.strip())
    if _MIXED_NUMBERS.search(message):
        return f"{message}. {_MIXED_HINT}"
    if "Iteration budget" in message:
        return "the expression looped over more than 10,000 elements"
    if "Unimplemented type" in message:
        return "the expression gives an optional; end it with `.orValue(...)`"
    if found := re.match(r"undeclared reference to '(.*)'", message):
        return f"there is no name {quote(found[1])}, and no such function that takes these arguments"
    return message
