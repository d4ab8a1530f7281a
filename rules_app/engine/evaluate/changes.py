"""Working out what an action that has run did to a lookup's value, by its `changes`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..cel.expressions import Expression, ExpressionError
from ..cel.syntax import Literal, Name
from ..compile.changes import StateChange
from ..parse.values import show_value
from ..situation import Call, Unavailable
from .facts import Facts
from .gaps import Gap


@dataclass(frozen=True)
class Changed:
    """One change to the answers of a lookup's `calls`, or of any call of its tool if they are not known.

    `keys` lead to the part that has changed. `value` is its new value, or an `Unavailable`.
    """

    lookup: str
    calls: list[Call] | None
    keys: tuple[Any, ...]
    value: Any

    def applied_to(self, old: Any) -> Any:
        """The answer after the change, or an `Unavailable`. A part that the answer lacks is not added."""
        if self.keys and isinstance(old, Unavailable):
            return old
        try:
            return self._replaced(old, self.keys)
        except Unavailable as unknown:
            return unknown

    def _replaced(self, old: Any, keys: Sequence[Any]) -> Any:
        if not keys:
            if isinstance(self.value, Unavailable):
                raise Unavailable
            return self.value
        key, *rest = keys
        if isinstance(old, dict) and (key := show_value(key)) in old:
            return old | {key: self._replaced(old[key], rest)}
        if isinstance(old, list) and isinstance(key, int) and 0 <= key < len(old):
            return [*old[:key], self._replaced(old[key], rest), *old[key + 1 :]]
        return old


def changed_by(changes: Sequence[StateChange], facts: Facts, result: Any) -> Iterator[Changed]:
    """`facts` are those from before the action. `result` is an `Unavailable` if it may not have run."""
    facts = facts.with_result(None if isinstance(result, Unavailable) else result)
    for change in changes:
        facts.resolve([change.lookup])
        calls = facts.calls.get(change.lookup) or None
        keys = [_key(key, facts) for key in change.keys]
        # With `each`, the lookup's value is not one call's answer, so no value or part can be put in place.
        is_lost = any(isinstance(key, Unavailable) for key in keys)
        if calls is None or is_lost or facts.catalog.lookups[change.lookup].each:
            yield Changed(change.lookup, calls, (), Unavailable())
        else:
            yield Changed(change.lookup, calls, tuple(keys), _value(change.value, facts, result))


def _key(key: Expression, facts: Facts) -> Any:
    """An optional field with no value names no part, so nothing changes."""
    value = _evaluated(key, facts)
    return Unavailable() if value is None and not isinstance(key.tree, Name) else value


def _value(expression: Expression | None, facts: Facts, result: Any) -> Any:
    if expression is None or isinstance(result, Unavailable):
        return Unavailable()
    value = _evaluated(expression, facts)
    # Reading a key that is not there gives null too, so only the word itself means "no longer exists".
    return Unavailable() if value is None and expression.tree != Literal(None) else value


def _evaluated(expression: Expression, facts: Facts) -> Any:
    try:
        value = facts.evaluate(expression)
    except ExpressionError:
        return Unavailable()
    return Unavailable() if isinstance(value, Gap) else value
