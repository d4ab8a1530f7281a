"""Turning a lookup into the calls that it needs, and their answers into the lookup's value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..compile.templates import PathTemplate, placeholders
from ..parse.plain import check_plain, scrub
from ..parse.values import show_value
from ..problems import InvalidValue, quote
from ..situation import Call, Unavailable

MAX_EACH = 100


@dataclass(frozen=True)
class LookupPlan:
    """The calls of one lookup: a single call, or one for each element of `each`.

    A call is None if its path contains a null. Its result is then null, and nothing is fetched.
    """

    calls: list[Call | None]
    elements: list[Any] | None = None
    of_objects: bool = False

    def assemble(self, answers: Mapping[Call, Any]) -> Any:
        results = []
        for call in self.calls:
            answer = answers[call] if call else None
            if isinstance(answer, Unavailable):
                raise answer
            results.append(check_plain(scrub(answer)))
        if self.elements is None:
            return results[0]
        if self.of_objects or any(isinstance(element, dict) for element in self.elements):
            return results
        return dict(zip(map(show_value, self.elements), results, strict=True))


def plan_each(connection: str, path: PathTemplate, values: Mapping[str, Any], each: object) -> LookupPlan:
    if each is None:
        return LookupPlan([None])
    if not isinstance(each, list):
        raise InvalidValue(f"`each` must give a list, not {quote(each)}")
    elements: Sequence[Any] = check_plain(each)
    calls = [call_for(connection, path, {**values, "each": element}) for element in elements]
    if len(set(calls)) > MAX_EACH:
        raise InvalidValue(f"`each` asks for {len(set(calls))} calls, and the limit is {MAX_EACH}")
    of_objects = any(text.startswith("each.") for text in placeholders(path.source))
    return LookupPlan(calls, list(elements), of_objects)


def call_for(connection: str, path: PathTemplate, values: Mapping[str, Any]) -> Call | None:
    return None if path.has_null(values) else Call(connection, path.render(values))
