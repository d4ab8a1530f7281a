"""Turning a lookup into the calls that it needs, and their answers into the lookup's value."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..cel.expressions import follow
from ..compile.lookups import Lookup
from ..parse.plain import check_plain, dump_json
from ..parse.values import show_value
from ..problems import InvalidValue, quote
from ..situation import Call, Post, ToolCall, Unavailable, Unread

MAX_EACH = 100


class LookupPlan(NamedTuple):
    """The calls of one lookup: a single call, or one for each element of `each`.

    A call is None if it would insert a null. Its result is then null, and nothing is fetched.
    """

    calls: list[Call | None]
    elements: list[Any] | None = None
    is_map: bool = False

    def assemble(self, answers: Mapping[Call, Any]) -> Any:
        """The lookup's value. If that `is_map` by element, some of its entries may be `Unread`."""
        results = [answers[call] if call else None for call in self.calls]
        for answer in results:
            if isinstance(answer, Unavailable) and not (self.is_map and isinstance(answer, Unread)):
                raise answer
        if self.elements is None:
            return results[0]
        return dict(zip(map(show_value, self.elements), results, strict=True)) if self.is_map else results


def plan_for(lookup: Lookup, values: Mapping[str, Any], each: object, *, is_text: bool) -> LookupPlan:
    """The calls of a lookup. `each` is the value of its `each` expression, if it has one."""
    if not lookup.each:
        return LookupPlan([_call_for(lookup, values, is_text)])
    if each is None:
        return LookupPlan([None])
    if not isinstance(each, list):
        raise InvalidValue(f"`each` must give a list, not {quote(each)}")
    elements: list[Any] = check_plain(each)
    calls = [_call_for(lookup, {**values, "each": element}, is_text) for element in elements]
    if len(calls) > MAX_EACH and len(set(calls)) > MAX_EACH:
        raise InvalidValue(f"`each` asks for {len(set(calls))} calls, and the limit is {MAX_EACH}")
    return LookupPlan(calls, elements, not lookup.is_of_objects and dict not in map(type, elements))


def _call_for(lookup: Lookup, values: Mapping[str, Any], is_text: bool) -> Call | None:
    for path in lookup.paths:
        if follow(values, path) is None:
            return None
    spec, tool, post = lookup.spec, None, None
    if lookup.arguments:
        written = dump_json(lookup.arguments.render(values), sort_keys=True)
        tool = ToolCall(spec.tool, written, spec.not_found, is_text)
    if lookup.body:
        post = Post(dump_json(lookup.body.render(values)), lookup.body.is_graphql, spec.not_found)
    return Call(spec.connection, lookup.path.render(values) if lookup.path else "", tool, post)
