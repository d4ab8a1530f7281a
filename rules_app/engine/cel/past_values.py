"""Finding the parts of an expression that hold values from past actions.

Comparisons with those values ignore spelling (see `folded`), so a rule such as "once per order" cannot be
avoided by writing the order's id in another case.
"""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any

from more_itertools import unique_everseen

from ..parse.values import folded
from .functions import FUNCTIONS, as_result
from .operators import Function
from .syntax import Call, Literal, Macro, Name, Node
from .values import Failure, equal


class Past(IntEnum):
    """What a value holds of past actions: nothing, whole entries, or their parameters, facts or results."""

    NO = 0
    ENTRIES = 1
    VALUES = 2


RECORDS = {"history": Past.ENTRIES, "run": Past.ENTRIES}

_KEYS = dict.fromkeys(("params", "facts", "result"), Past.VALUES)
_KEYS |= dict.fromkeys(("done", "read"), Past.ENTRIES)
# The functions whose result still holds the values of their operands.
_CARRIERS = {"+", "?", "[,]", "{,}", "dyn", "string"}
_CARRIERS |= {"optional.of", ".or", ".orValue", ".value", ".first", ".last"}
_CARRIERS |= {".slice", ".flatten", ".distinct", ".sort", ".reverse", ".join", ".split", ".substring"}
_CARRIERS |= {".replace", ".trim", ".lowerAscii", ".upperAscii", ".format"}


def past_in(node: Node, names: Mapping[str, Past]) -> Past:
    match node:
        case Name(name):
            return names.get(name, Past.NO)
        case Call("." | ".?" | "[]" | "[?]", (holder, key)):
            held = past_in(holder, names)
            if held is Past.ENTRIES and isinstance(key, Literal) and isinstance(key.value, str):
                return _KEYS.get(key.value, Past.NO)
            return held
        case Call("?:", (_, then, otherwise)):
            return max(past_in(then, names), past_in(otherwise, names))
        case Call(function, operands) if function in _CARRIERS:
            return max((past_in(operand, names) for operand in operands), default=Past.NO)
        case Macro("filter" | "sortBy", target):
            return past_in(target, names)
        case Macro("map" | "bind" | "optMap" | "optFlatMap", target, variable, body):
            return past_in(body[-1], {**names, variable: past_in(target, names)})
    return Past.NO


def _folded(value: Any) -> Any:
    try:
        return value if type(value) is bool else folded(value if type(value) is str else as_result(value))
    except Failure:
        return value


def _same(left: Any, right: Any) -> bool:
    return equal(left, right) or equal(_folded(left), _folded(right))


def _among(item: Any, holder: Any, last: dict[str, Any]) -> Any:
    """CEL's `in`, ignoring spelling. `last` caches the folded list for loops within one evaluation."""
    if FUNCTIONS["in"](item, holder):
        return True
    if last.get("holder") is not holder:
        last.update(holder=holder, folded=_folded(list(holder)))
    return FUNCTIONS["in"](_folded(item), last["folded"])


def _distinct(items: Any) -> Any:
    return list(unique_everseen(FUNCTIONS[".distinct"](items), lambda item: repr(_folded(item))))


FOLDING: dict[str, Function] = {
    "==": _same,
    "!=": lambda left, right: not _same(left, right),
    "in": _among,
    ".distinct": _distinct,
}
