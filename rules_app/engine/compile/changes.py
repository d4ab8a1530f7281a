"""Compiling an action's `changes`: what it does to the state that lookups read."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..cel.expressions import Expression
from ..cel.source import references
from ..cel.syntax import Call, Name, Node
from ..problems import InvalidValue, Place, Problems, quote, unknown
from .scope import Scope

UNKNOWN = "unknown"


@dataclass(frozen=True)
class StateChange:
    """The new `value` of a lookup, or of the part of it under `keys`. With no `value`, that is not known."""

    lookup: str
    keys: tuple[Expression, ...]
    value: Expression | None


def compile_changes(
    changes: Mapping[str, str], place: Place, scope: Scope, problems: Problems
) -> tuple[StateChange, ...]:
    """The changes, with each whole lookup before its parts."""
    compiled = []
    for target, source in changes.items():
        with problems.at(*place, target):
            lookup = next((found.name for found in references(target)), target)
            if lookup not in scope.lookups:
                raise InvalidValue(unknown("lookup", lookup, scope.lookups))
            path = scope.expression(target, with_result=True)
            keys = _keys(path.tree, target)
            for key in keys:
                if isinstance(key, Name):
                    scope.field(key.name)
            value = None if source.strip() == UNKNOWN else scope.expression(source, with_result=True)
            compiled.append(StateChange(lookup, tuple(map(path.part, keys)), value))
    return tuple(sorted(compiled, key=lambda change: len(change.keys)))


def _keys(node: Node, target: str) -> list[Node]:
    match node:
        case Name():
            return []
        case Call("." | "[]", (holder, key)):
            return [*_keys(holder, target), key]
    raise InvalidValue(
        f"{quote(target)} is not a lookup or a part of one, such as `order` or `user.cards[card_id].balance`"
    )
