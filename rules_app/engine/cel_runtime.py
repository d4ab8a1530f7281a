"""The CEL environment: its extensions, our own functions, and values as it takes them."""

from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache, partial
from typing import Any
from zoneinfo import ZoneInfo

from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_lists, ext_math, ext_optional, ext_strings

from .document import TypeSpec
from .plain import MAX_DIGITS
from .problems import InvalidValue, quote
from .values import check_number

_EXACT = Context(prec=2 * MAX_DIGITS, rounding=ROUND_HALF_UP)
_INT64 = range(-(2**63), 2**63)


@lru_cache(maxsize=512)
def environment(variables: frozenset[str], timezone: str, whole_sums: bool) -> Any:
    """With `whole_sums`, a sum of integers is an int; otherwise it is a double like any other sum."""
    types = cel.Type
    read_time = partial(local_time, timezone=timezone)
    overloads: dict[str, list[tuple[Any, list[Any], Any]]] = {
        "sum": [(types.DYN, [types.LIST], partial(_sum, whole=whole_sums))],
        "round": [(types.DYN, [number, types.INT], _round) for number in (types.INT, types.DOUBLE)],
        "local_time": [(types.TIMESTAMP, [kind], read_time) for kind in (types.STRING, types.TIMESTAMP)],
    }
    functions = [
        cel.FunctionDecl(
            name,
            [
                cel.Overload(f"{name}_{number}", result, parameters, impl=function)
                for number, (result, parameters, function) in enumerate(forms)
            ],
        )
        for name, forms in overloads.items()
    ]
    extensions = [
        ext_bindings.ExtBindings(),
        ext_lists.ExtLists(),
        ext_math.ExtMath(),
        ext_optional.ExtOptional(),
        ext_strings.ExtStrings(),
    ]
    declared = {name: types.TIMESTAMP if name == "now" else types.DYN for name in variables}
    return cel.NewEnv(variables=declared, functions=functions, extensions=extensions)


def is_error(result: Any) -> bool:
    return bool(result.type() == cel.Type.ERROR)


def to_cel(value: Any, spec: TypeSpec | None = None) -> Any:
    """CEL has ints and doubles only. A `number` is always a double, so 20 and 20.5 behave alike."""
    if isinstance(value, list):
        return [to_cel(item, spec and spec.items) for item in value]
    if isinstance(value, dict):
        properties = (spec and spec.properties) or {}
        return {key: to_cel(item, properties.get(key)) for key, item in value.items()}
    if type(value) is int and (value not in _INT64 or (spec and spec.type == "number")):
        return float(value)
    return float(value) if isinstance(value, Decimal) else value


def survives(value: Any, spec: TypeSpec | None, *, untyped: bool) -> bool:
    """Whether CEL would see its numbers as they are. Those of no declared type count only with `untyped`."""
    if isinstance(value, list):
        return all(survives(item, spec and spec.items, untyped=untyped) for item in value)
    if isinstance(value, dict):
        properties = (spec and spec.properties) or {}
        return all(survives(item, properties.get(key), untyped=untyped) for key, item in value.items())
    seen = to_cel(value, spec)
    return not (isinstance(seen, float) and (spec or untyped)) or Decimal(repr(seen)) == value


def local_time(text: str | datetime, timezone: str) -> datetime:
    try:
        moment = text if isinstance(text, datetime) else datetime.fromisoformat(text)
    except ValueError:
        raise InvalidValue(f"{quote(text)} is not a time written like `2026-03-31 14:30:00`") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(timezone))


def _sum(numbers: list[Any], whole: bool) -> int | float:
    total = Decimal(0)
    for number in numbers:
        total = _EXACT.add(total, check_number(number))
    if all(type(number) is int for number in numbers) and (whole or float(total) != total):
        return int(total)
    return float(total)


def _round(number: int | float, digits: int) -> int | float:
    if abs(digits) > 18:
        raise InvalidValue(f"round takes -18 to 18 digits, not {digits}")
    rounded = Decimal(check_number(number)).quantize(Decimal(1).scaleb(-digits), context=_EXACT)
    return int(rounded) if isinstance(number, int) else float(rounded)
