"""Working out, before an expression runs, which of its parts use integer division."""

from collections.abc import Iterator, Mapping

from .syntax import Call, Literal, Macro, Name, Node, parts
from .values import NUMBERS, Whole

# For each name: True if it is an integer, False if it neither is nor contains one, and None if unknown.
Integers = Mapping[str, bool | None]

_ARITHMETIC = ("+", "-", "*", "/", "%", "negate")
_COUNTS = ("int", "size", ".size", "calendar_days")
_ROUNDINGS = ("math.ceil", "math.round", "round")


def is_integer(node: Node, names: Integers) -> bool | None:
    match node:
        case Literal(value) if type(value) in NUMBERS:
            return isinstance(value, int)
        case Name(name):
            return names.get(name)
        case Call(function) if function in _COUNTS:
            return True
        case Call("sum" | "double"):
            return False
        case Call(function, operands) if sources := operands if function in _ARITHMETIC else choices(node):
            found = {is_integer(source, names) for source in sources}
            return False if False in found else None if None in found else True
        case Call("." | ".?" | "[]" | "[?]", (holder, _)) if is_integer(holder, names) is False:
            return False
    return None


def choices(node: Node) -> tuple[Node, ...]:
    """The alternatives that a node picks from, as `a ? b : c` picks from `b` and `c`.

    The result divides as an integer only if every alternative does.
    """
    match node:
        case Call("?:", (_, then, otherwise)) | Call(".orValue", (then, otherwise)):
            return then, otherwise
        case Call("[]", (Call("[,]", values), _)):
            return values
        case Call("[]", (Call("{,}", entries), _)):
            return entries[1::2]
    return ()


def drops_a_fraction(tree: Node, names: Integers, *, gives_number: bool) -> bool:
    """Whether it divides integers where the fraction is probably wanted, as in `total * (15 / 100)`."""
    return any(_lost_fractions(tree, names, gives_number))


def _lost_fractions(node: Node, names: Integers, is_wanted: bool) -> Iterator[bool]:
    match node:
        case Call("int" | "math.floor" | "math.trunc", (Call("/"),)):
            return
        case Call("/", (Literal(Whole() as over), Literal(Whole() as under))) if under:
            yield over % under != 0
        case Call("/") if is_wanted:
            yield is_integer(node, names) is True
        case Macro(variable=variable):
            names = {**names, variable: None}
    is_rounded = isinstance(node, Call) and node.function in _ROUNDINGS
    for part in parts(node):
        yield from _lost_fractions(part, names, is_rounded or (is_wanted and part in choices(node)))
