"""Parsing a document's sections into the models of `document`, and wording what is malformed in them."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..problems import Place, Problems, quote, unknown
from .document import (
    ExpectSpec,
    FallbackSpec,
    OverrideSpec,
    PrecheckSpec,
    RunSpec,
    SaySpec,
    ScenarioSpec,
    Spec,
    TurnSpec,
    TypeSpec,
    ValueRowSpec,
    WorkflowSpec,
    check_name,
)

S = TypeVar("S", bound=Spec)

_NESTED: dict[str, type[Spec]] = {
    "fallback": FallbackSpec,
    "items": TypeSpec,
    "prechecks": PrecheckSpec,
    "rows": ValueRowSpec,
    "run": RunSpec,
    "say": SaySpec,
    "expect": ExpectSpec,
    "overrides": OverrideSpec,
    "turns": TurnSpec,
    "workflow": WorkflowSpec,
}
_SHAPES = {"list_type": "a list", "dict_type": "a map", "model_type": "a map", "int_type": "a whole number"}


def keys_of(model: type[Spec]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def parse_section(
    model: type[S], key: str, document: dict[str, Any], problems: Problems
) -> dict[str, S | None]:
    """The entries of a named section. A malformed entry is reported, and keeps its name with None."""
    section = document.get(key)
    if section is not None and not isinstance(section, dict):
        problems.add((key,), f"expected a map of names to their settings, not {quote(section)}")
        return {}
    entries: dict[str, S | None] = {}
    for name, data in (section or {}).items():
        with problems.at(key):
            entries[check_name(name)] = parse_spec(model, data, (key, name), problems)
    return entries


def parse_listed(
    model: type[S], key: str, document: dict[str, Any], problems: Problems
) -> Iterator[tuple[str, S]]:
    """Each well-formed entry of a listed section, with its label."""
    for number, data in numbered(key, document, problems):
        label, spec = parse_entry(model, key, number, data, problems)
        if spec:
            yield label, spec


def numbered(key: str, document: dict[str, Any], problems: Problems) -> Iterable[tuple[int, Any]]:
    section = document.get(key)
    if section is not None and not isinstance(section, list):
        problems.add((key,), f"expected a list, not {quote(section)}")
        return ()
    return enumerate(section or [], 1)


def parse_entry(model: type[S], key: str, number: int, data: Any, problems: Problems) -> tuple[str, S | None]:
    """An entry's label, which is its id, its name or else its number, and the entry if it is well formed."""
    given = data.get("id" if "id" in model.model_fields else "name") if isinstance(data, dict) else None
    label = str(given) if given and isinstance(given, str | int) else f"#{number}"
    spec = parse_spec(model, data, (key, label), problems)
    if spec is None and key == "rules" and isinstance(data, dict):
        # The bad id or action has been reported. Substitute valid ones, so the cells are checked too.
        spec = parse_spec(model, data | {"id": label, "action": "ACT_RETURN"}, (), Problems())
    if isinstance(spec, ScenarioSpec) and not spec.turns and data and data.get("turns"):
        # A bad turn has been reported. Without its turns, the scenario would seem to expect nothing.
        return label, None
    return label, spec


def parse_spec(model: type[S], data: object, place: Place, problems: Problems) -> S | None:
    """Parse an entry and report its malformed keys. Returns the rest, if any, to be checked too."""
    if data is None:
        data = {}
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        errors = failure.errors()
    for error in errors:
        _report(model, error, place, problems)
    if not isinstance(data, dict):
        return None
    broken = {error["loc"][0] for error in errors if error["loc"]}
    try:
        return model.model_validate({key: value for key, value in data.items() if key not in broken})
    except ValidationError:
        return None


def _report(model: type[Spec], error: ErrorDetails, place: Place, problems: Problems) -> None:
    keys = error["loc"]
    path = tuple(str(key + 1) if isinstance(key, int) else key for key in keys if key != "[key]")
    kind, context, value = error["type"], error.get("ctx", {}), error["input"]
    if kind == "extra_forbidden":
        parents = [key for key in keys[:-1] if isinstance(key, str)]
        owner = _NESTED.get(parents[-1], TypeSpec) if parents else model
        problems.add(place + path[:-1], unknown("key", keys[-1], keys_of(owner)))
    elif kind == "missing":
        problems.add(place + path[:-1], f"the key {quote(keys[-1])} is required; add it")
    elif kind == "value_error":
        problems.add(place + path, str(context["error"]))
    elif kind == "literal_error" and keys == ("format",):
        problems.add(place + path, f"the only format is the number 1, without quotes, not {quote(value)}")
    elif kind == "literal_error":
        choices = context["expected"].replace("'", "").replace(" or ", ", ").split(", ")
        problems.add(place + path, unknown("value", value, choices))
    elif kind in _SHAPES:
        problems.add(place + path, f"expected {_SHAPES[kind]}, not {quote(value)}")
    else:
        problems.add(place + path, f"{error['msg'].lower()}, not {quote(value)}")
