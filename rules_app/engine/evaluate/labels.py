"""Reading from live state the words by which a question may name a field's value."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ..cel.expressions import Expression, ExpressionError
from ..problems import InvalidValue, quote, unknown
from .facts import Facts
from .gaps import Gap

MAX_CANDIDATES = 1000
_LISTS = ("labels", "parts", "context", "stands_for")
_KEYS = ("value", "name", *_LISTS)


def labels_of(facts: Facts, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """For those of the fields that have `labels` or `implied`: their `candidates`, and whether `implied`.

    A field whose expressions fail has only a `fault`. What is read here does not become part of `facts`.
    """
    catalog, facts = facts.catalog, facts.of_what_was_read()
    found: dict[str, dict[str, Any]] = {}
    for name in names:
        labels, implied = catalog.labels.get(name), catalog.implied.get(name)
        if labels or implied:
            try:
                found[name] = {
                    "candidates": _candidates(_value(facts, labels)) if labels else [],
                    "implied": implied is not None and _value(facts, implied) is True,
                }
            except (ExpressionError, InvalidValue) as error:
                found[name] = {"fault": str(error)}
    return found


def _value(facts: Facts, expression: Expression) -> Any:
    value = facts.evaluate(expression)
    if isinstance(value, Gap):
        raise InvalidValue(value.why)
    return value


def _candidates(given: object) -> list[dict[str, Any]]:
    if not isinstance(given, list) or len(given) > MAX_CANDIDATES:
        raise InvalidValue(f"expected a list of at most {MAX_CANDIDATES:,} candidates")
    for one in given:
        if not isinstance(one, dict):
            raise InvalidValue("a candidate is a map, such as `{'value': card.id, 'labels': [card.brand]}`")
        for key in one.keys() - {*_KEYS}:
            raise InvalidValue(unknown("key", key, _KEYS))
        for key in _LISTS:
            if not isinstance(one.get(key, []), list):
                raise InvalidValue(f"a candidate's {quote(key)} must be a list")
        words = [one.get("value"), one.get("name"), *(word for key in _LISTS for word in one.get(key, []))]
        if not all(word is None or isinstance(word, str | int | Decimal) for word in words):
            raise InvalidValue(
                "a candidate's value, name, labels, parts, context and stands_for must be text or numbers"
            )
    return given
