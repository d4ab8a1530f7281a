"""Which way an expression's value moves when some of the names that it reads move."""

from collections.abc import Mapping
from decimal import Decimal
from enum import Flag, auto
from functools import reduce
from operator import or_
from typing import Any

from ..cel.syntax import Call, Literal, Macro, Name, Node, parts
from ..parse.document import TypeSpec

# The functions whose value never falls when an operand rises.
_RISING = {
    *("+", "&&", "||", "size", ".size", "int", "double", "dyn"),
    *("math.least", "math.greatest", "math.ceil", "math.floor", "math.round", "math.trunc"),
}


class Move(Flag):
    """How a value can differ from what it was. Up is from false to true, and for a list, to more elements."""

    NONE = 0
    UP = auto()
    DOWN = auto()
    ANY = UP | DOWN

    @property
    def reversed(self) -> "Move":
        return {Move.UP: Move.DOWN, Move.DOWN: Move.UP}.get(self, self)


def move_between(spec: TypeSpec, before: Any, after: Any) -> Move:
    """The move from one value of a field to another."""
    if before == after:
        return Move.NONE
    if None in (before, after) or not (spec.is_ordered or spec.type == "boolean"):
        return Move.ANY
    return Move.UP if after > before else Move.DOWN


def move_of(node: Node, moves: Mapping[str, Move]) -> Move:
    """How the node's value can move. It is `ANY` unless the node's form shows a direction."""
    if isinstance(node, Name):
        return moves.get(node.name, Move.NONE)
    if isinstance(node, Macro):
        return _move_of_macro(node, moves)
    match node:
        case Call("duration", (Call("+", (Call("string", (count,)), Literal("h" | "m" | "s"))),)):
            return move_of(count, moves)
    each = [move_of(part, moves) for part in parts(node)]
    if not (together := reduce(or_, each, Move.NONE)):
        return together
    match node:
        case Call("math.least" | "math.greatest", (_,)):
            # Its operand is a list. More elements can lower the least, and an empty list has neither.
            return Move.ANY
        case Call(function, _) if function in _RISING:
            return together
        case Call("!" | "negate", _):
            return together.reversed
        case Call("-" | ">" | ">=", _):
            return each[0] | each[1].reversed
        case Call("<" | "<=", _):
            return each[0].reversed | each[1]
        case Call("?:" | "in", _) if not each[0]:
            return together
        case Call("*" | "/", (_, factor)) if _is_positive(factor):
            return together
        case Call("*", (factor, _)) if _is_positive(factor):
            return together
    return Move.ANY


def _move_of_macro(node: Macro, moves: Mapping[str, Move]) -> Move:
    target = move_of(node.target, moves)
    inner = {**moves, node.variable: target if node.name == "bind" else Move.NONE}
    body = reduce(or_, (move_of(part, inner) for part in node.body))
    match node.name:
        case "bind":
            return body
        case "exists" | "filter":
            return target | body
        case "all":
            return target.reversed | body
    return Move.ANY if target | body else Move.NONE


def _is_positive(node: Node) -> bool:
    return isinstance(node, Literal) and isinstance(node.value, int | Decimal) and node.value > 0
