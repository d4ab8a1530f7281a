"""Exact arithmetic. A quotient that no decimal can hold stays a fraction until the expression ends."""

import math
import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import Any

from ..parse.plain import MAX_DIGITS, exact
from ..problems import InvalidValue, quote
from .values import INTEGERS, NUMBERS, Failure, Unsigned, Whole, mismatch

QUOTIENT_DIGITS = 34

# The product of any two inputs fits. Only a longer chain of products is rounded, and past 1e999 it fails.
_WIDE = Context(prec=2 * MAX_DIGITS, Emax=999, Emin=-999, rounding=ROUND_HALF_EVEN)
_SHORT = Context(prec=QUOTIENT_DIGITS, rounding=ROUND_HALF_UP)
_MAX_BITS = 3300
_MAX_ROUNDED_DIGITS = 18
_AS_RESULT = re.compile(r"(?!-0\.0$)-?[0-9]{1,15}\.(?:0|[0-9]{0,14}[1-9])")
_INTEGER_TEXT = re.compile(r"\s*[-+]?[0-9]{1,900}\s*", re.ASCII)
_DECIMAL_TEXT = re.compile(r"\s*[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*", re.ASCII)

Operation = Callable[[Any, Any], Any]


def _integer(value: int, kind: type[int]) -> int:
    if value.bit_length() > _MAX_BITS:
        raise OverflowError
    if kind is Unsigned and value < 0:
        raise Failure("an unsigned integer cannot be negative")
    return kind(value)


def _simplified(value: Fraction) -> Decimal | Fraction:
    """A fraction as a decimal, if a decimal can hold it exactly or the fraction has grown too long."""
    over, under = value.numerator, value.denominator
    if max(over.bit_length(), under.bit_length()) > _MAX_BITS or pow(10, under.bit_length(), under) == 0:
        return _WIDE.divide(over, under)
    return value


def _operation(on_rationals: Operation, on_decimals: Operation) -> Operation:
    def operate(left: Any, right: Any) -> Any:
        left_type, right_type = type(left), type(right)
        if left_type in INTEGERS and right_type in INTEGERS:
            return _integer(on_rationals(left, right), left_type if left_type is right_type else int)
        if left_type is Fraction or right_type is Fraction:
            return _simplified(on_rationals(Fraction(left), Fraction(right)))
        return on_decimals(left, right)

    return operate


def _truncated(left: Any, right: Any) -> Any:
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


add = _operation(operator.add, _WIDE.add)
subtract = _operation(operator.sub, _WIDE.subtract)
multiply = _operation(operator.mul, _WIDE.multiply)
_remainder = _operation(lambda left, right: left - right * _truncated(left, right), _WIDE.remainder)


def divide(left: Any, right: Any) -> Any:
    if not right:
        raise Failure("divide by zero: the result is not a finite number")
    kind = type(left)
    if kind is type(right) and kind in (Whole, Unsigned):
        return kind(_truncated(left, right))
    if kind in INTEGERS and type(right) in INTEGERS and left % right == 0:
        return left // right
    if is_infinite(left) or is_infinite(right):
        return _WIDE.divide(as_decimal(left), as_decimal(right))
    return _simplified(Fraction(left) / Fraction(right))


def remainder(left: Any, right: Any) -> Any:
    if not right:
        raise Failure("modulus by zero")
    return _remainder(left, right)


def negate(number: Any) -> Any:
    return _WIDE.minus(number) if type(number) is Decimal else type(number)(-number)


def absolute(number: Any) -> Any:
    return negate(number) if number < 0 else number


def sign(number: Any) -> Any:
    kind = type(number) if type(number) in INTEGERS else Decimal
    return kind((number > 0) - (number < 0))


def is_infinite(number: Any) -> bool:
    return type(number) is Decimal and number.is_infinite()


def total(numbers: list[Any]) -> Any:
    """CEL's `sum`. The result is never an integer, so dividing it always gives a true average."""
    result = Decimal(0)
    for number in numbers:
        if type(number) not in NUMBERS:
            raise Failure(f"expected a number, not {quote(number)}")
        result = _WIDE.add(result, number) if type(number) is type(result) is Decimal else add(result, number)
    return result


def extreme(choose: Callable[[list[Any]], Any], *operands: Any) -> Any:
    """The least or greatest number. It divides as an integer only if all the numbers do.

    So `math.least(total, 25) / 2` keeps its fraction, whichever of the two is less.
    """
    numbers = operands[0] if len(operands) == 1 and isinstance(operands[0], list) else list(operands)
    if not numbers:
        raise Failure("an empty list has no least or greatest number")
    kinds = set(map(type, numbers))
    if not kinds <= NUMBERS:
        raise mismatch("math.least or math.greatest", *operands)
    chosen = choose(numbers)
    return int(chosen) if len(kinds) > 1 and type(chosen) is Whole else chosen


def rounded(number: Any, digits: int = 0) -> Any:
    """Round to `digits` places, with halves away from zero."""
    if abs(digits) > _MAX_ROUNDED_DIGITS:
        raise Failure(f"round takes -18 to 18 digits, not {digits}")
    result = as_decimal(number).quantize(Decimal(f"1e{-digits}"), ROUND_HALF_UP, _WIDE)
    return type(number)(result) if type(number) in INTEGERS else result


def square_root(number: Any) -> Any:
    if number < 0:
        raise Failure("a negative number has no square root")
    if not is_infinite(number):
        square = Fraction(number)
        root = Fraction(math.isqrt(square.numerator), math.isqrt(square.denominator))
        if root * root == square:
            return _simplified(root)
    return _SHORT.sqrt(as_decimal(number))


def as_decimal(number: Any) -> Decimal:
    return _WIDE.divide(number.numerator, number.denominator) if type(number) is Fraction else Decimal(number)


def read_decimal(text: str) -> Decimal | None:
    return _WIDE.create_decimal(text.strip()) if _DECIMAL_TEXT.fullmatch(text) else None


def to_integer(kind: type[int], value: Any) -> int:
    """CEL's `int()` and `uint()`, which drop a fraction."""
    if isinstance(value, str) and not _INTEGER_TEXT.fullmatch(value):
        raise Failure(f"cannot convert {quote(value)} to a whole number")
    is_negative = not isinstance(value, str) and value < 0
    return _integer(math.floor(value) if kind is Unsigned and is_negative else int(value), kind)


def shortest(number: Any) -> Decimal:
    """A number with no trailing zeros. It is rounded only if its digits never end or are too many to keep."""
    value = _WIDE.normalize(_WIDE.plus(as_decimal(number)))
    if type(number) is Fraction:
        return _SHORT.normalize(value)
    if value.is_finite() and len(str(value)) > QUOTIENT_DIGITS:
        try:
            exact(value)
        except InvalidValue:
            return _SHORT.normalize(value)
    return value


def as_result(number: Decimal | Fraction) -> Decimal:
    """A number as an expression returns it. A whole amount keeps one decimal place, as in `40.0`."""
    if type(number) is Decimal and _AS_RESULT.fullmatch(str(number)):
        return number
    value = shortest(number)
    if value.is_finite() and value.adjusted() < 16 and value == value.to_integral_value():
        return _WIDE.quantize(value, Decimal("0.1"))
    return value


def as_text(number: Any) -> str:
    return format(shortest(number), "f")
