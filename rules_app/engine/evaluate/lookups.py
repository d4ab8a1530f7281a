"""Turning a lookup into the calls that it needs, and their answers into the lookup's value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..compile.lookups import Lookup
from ..parse.plain import check_plain, check_scrubbed, dump_json
from ..parse.values import show_value
from ..problems import InvalidValue, quote
from ..situation import Call, Post, ToolCall, Unavailable, Unread

MAX_EACH = 100


@dataclass(frozen=True)
class LookupPlan:
    """The calls of one lookup: a single call, or one for each element of `each`.

    A call is None if it would insert a null. Its result is then null, and nothing is fetched.
    """

    calls: list[Call | None]
    elements: list[Any] | None = None
    of_objects: bool = False

    def assemble(self, answers: Mapping[Call, Any]) -> Any:
        """The lookup's value. If that is a map by element, some of its entries may be `Unread`."""
        elements = self.elements or []
        is_map = not (self.elements is None or self.of_objects or any(isinstance(e, dict) for e in elements))
        results = []
        for call in self.calls:
            answer = answers[call] if call else None
            if isinstance(answer, Unavailable) and not (is_map and isinstance(answer, Unread)):
                raise answer
            results.append(answer if isinstance(answer, Unread) else check_scrubbed(answer))
        if is_map:
            return dict(zip(map(show_value, elements), results, strict=True))
        return results[0] if self.elements is None else results


def plan_for(lookup: Lookup, values: Mapping[str, Any], each: object, *, is_text: bool) -> LookupPlan:
    """The calls of a lookup. `each` is the value of its `each` expression, if it has one."""
    if not lookup.each:
        return LookupPlan([_call_for(lookup, values, is_text)])
    if each is None:
        return LookupPlan([None])
    if not isinstance(each, list):
        raise InvalidValue(f"`each` must give a list, not {quote(each)}")
    elements: Sequence[Any] = check_plain(each)
    calls = [_call_for(lookup, {**values, "each": element}, is_text) for element in elements]
    if len(calls) > MAX_EACH and len(set(calls)) > MAX_EACH:
        raise InvalidValue(f"`each` asks for {len(set(calls))} calls, and the limit is {MAX_EACH}")
    return LookupPlan(calls, list(elements), lookup.is_of_objects)


def _call_for(lookup: Lookup, values: Mapping[str, Any], is_text: bool) -> Call | None:
    for template in lookup.templates:
        if template.has_null(values):
            return None
    spec, tool, post = lookup.spec, None, None
    if lookup.arguments:
        written = dump_json(lookup.arguments.render(values), sort_keys=True)
        tool = ToolCall(spec.tool, written, spec.not_found, is_text)
    if lookup.body:
        post = Post(dump_json(lookup.body.render(values)), lookup.body.is_graphql, spec.not_found)
    return Call(spec.connection, lookup.path.render(values) if lookup.path else "", tool, post)
