"""Scenarios, checked against the catalog: a situation or a conversation, and the decisions expected in it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ..parse.document import CaseSpec, ScenarioSpec, TurnSpec, TypeSpec
from ..parse.plain import Unquoted, check_plain, check_text
from ..parse.values import check_value, show_value
from ..parse.yaml_text import dump_yaml, parse_yaml
from ..problems import InvalidValue, Place, Problems, quote, unknown
from ..situation import Situation, read_situation
from .catalog import Catalog

_ANY_TEXT = TypeSpec(type="string")


@dataclass(frozen=True)
class ScenarioCase:
    """One situation and what is expected in it: a whole simple scenario, or one turn of a conversation."""

    spec: CaseSpec
    situation: Situation


@dataclass(frozen=True)
class Scenario:
    spec: ScenarioSpec
    label: str
    steps: list[ScenarioCase]


def compile_scenario(
    spec: ScenarioSpec, label: str, catalog: Catalog, problems: Problems, *, open_ended: bool
) -> Scenario:
    place = ("scenarios", label)
    if not spec.turns:
        step = _compile_step(spec, place, catalog, problems, open_ended)
        checked = {"given": step.spec.given, "expect": step.spec.expect}
        return Scenario(spec.model_copy(update=checked), label, [step])
    if spec.given or spec.expect.model_fields_set:
        problems.add(place, "with `turns`, each turn has its own `given` and `expect`; move them there")
    steps = [
        _compile_step(turn, (*place, "turns", str(number)), catalog, problems, open_ended)
        for number, turn in enumerate(spec.turns, 1)
    ]
    return Scenario(spec.model_copy(update={"turns": [step.spec for step in steps]}), label, steps)


def _compile_step(
    spec: CaseSpec, place: Place, catalog: Catalog, problems: Problems, open_ended: bool
) -> ScenarioCase:
    if not spec.expect.model_fields_set:
        problems.add((*place, "expect"), "it expects nothing, so it cannot fail; add an `outcome` or more")
    if isinstance(spec, TurnSpec) and "conversation" in spec.given:
        problems.add((*place, "given"), "a turn's `conversation` follows from the turns before it; remove it")
    given: dict[str, Any] = {}
    situation = Situation()
    for key, part in spec.given.items():
        with problems.at(*place, "given", key):
            if key in ("entities", "context", "facts") and isinstance(part, dict):
                given[key] = _by_field(part, catalog)
            elif key == "intent" and part is not None:
                given[key] = check_value(_ANY_TEXT, part)
            else:
                given[key] = check_plain(part)
    if open_ended:
        given = {key: _without_unknown_names(key, part, catalog) for key, part in given.items()}
    with problems.at(*place, "given"):
        situation = read_situation(given, catalog.settings.timezone)
    if not open_ended:
        _check_names(situation, (*place, "given"), catalog, problems)
    expect = spec.expect
    with problems.at(*place, "expect", "params"):
        if expect.params:
            expect = expect.model_copy(update={"params": _by_field(expect.params, catalog)})
    return ScenarioCase(spec.model_copy(update={"given": given, "expect": expect}), situation)


def _by_field(values: Mapping[str, Any], catalog: Catalog) -> dict[str, Any]:
    return {check_text(name): _typed(name, value, catalog) for name, value in values.items()}


def _typed(name: str, value: Any, catalog: Catalog) -> Any:
    """Read a value as its field's type. One of the wrong type is kept, as the scenario may test that."""
    if name not in catalog.fields:
        return as_message(value) if name == "content" else check_plain(value)
    with suppress(InvalidValue):
        return check_value(catalog.fields[name], value)
    plain = check_plain(value)
    try:
        check_value(catalog.fields[name], parse_yaml(dump_yaml(plain)))
    except InvalidValue:
        return plain
    # Written as YAML, 1001 would come back as the text `1001`, and the scenario would test something else.
    raise InvalidValue(f"{name} takes text, but {quote(value)} is given without quotes; add them")


def as_message(value: Any) -> Any:
    """A message as text. YAML cannot tell the message `5` from the number, so a number counts as text."""
    plain = str(value) if isinstance(value, Unquoted) else check_plain(value)
    return show_value(plain) if isinstance(plain, int | Decimal) else plain


def _without_unknown_names(key: str, part: Any, catalog: Catalog) -> Any:
    """Drop the names that a bare table ignores, because its export declares fields and would refuse them."""
    if key not in ("entities", "context", "facts", "dropped", "state") or not isinstance(part, dict):
        return part
    known = catalog.scope.lookups if key == "state" else catalog.scope.fields
    return {name: value for name, value in part.items() if name in known}


def _check_names(situation: Situation, place: Place, catalog: Catalog, problems: Problems) -> None:
    for key in ("entities", "context", "facts", "dropped"):
        for name in getattr(situation, key):
            with problems.at(*place, key):
                catalog.scope.field(name)
    for name in situation.state:
        if name not in catalog.scope.lookups:
            problems.add((*place, "state"), unknown("lookup", name, catalog.scope.lookups))
