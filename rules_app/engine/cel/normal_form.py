"""Comparing expressions by meaning, ignoring spacing, comments, brackets, quotes and variable names."""

from collections.abc import Hashable
from functools import lru_cache

from .syntax import Call, Literal, Name, Node, parse


class Source(str):
    """An expression's text, which compares equal to any other way of writing the same expression."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and meaning_of(str(self)) == meaning_of(str(other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(meaning_of(str(self)))


@lru_cache(maxsize=4096)
def meaning_of(source: str) -> Hashable:
    """A key that is equal for two valid expressions with the same meaning. None for an empty expression."""
    return _meaning(parse(source), ()) if source.strip() else None


def _meaning(node: Node, variables: tuple[str, ...]) -> Hashable:
    """A tree as a key. A macro's variable is replaced by the number of variables bound inside it."""
    if isinstance(node, Literal):
        return type(node.value).__name__, node.value
    if isinstance(node, Name):
        return variables.index(node.name) if node.name in variables else node.name
    if isinstance(node, Call):
        return node.function, tuple(_meaning(operand, variables) for operand in node.operands)
    body = tuple(_meaning(part, (node.variable, *variables)) for part in node.body)
    return node.name, _meaning(node.target, variables), body
