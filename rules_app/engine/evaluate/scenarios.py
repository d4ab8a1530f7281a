"""Scenarios: a situation or a conversation, and what the table must decide in it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from ..compile.catalog import Catalog
from ..parse.document import CaseSpec, ScenarioSpec, TurnSpec, TypeSpec
from ..parse.plain import Unquoted, check_plain, check_text
from ..parse.values import check_value, show_value
from ..parse.yaml_text import dump_yaml, parse_yaml
from ..problems import InvalidValue, Place, Problems, quote, unknown
from ..situation import NEW_CONVERSATION, InvalidInput, Situation, read_situation
from .decision import Decision
from .evaluator import Evaluation

_ANY_TEXT = TypeSpec(type="string")


@dataclass(frozen=True)
class ScenarioCase:
    """A scenario's one situation, or one of its turns."""

    spec: CaseSpec
    situation: Situation

    def differences(self, decision: Decision, catalog: Catalog) -> list[str]:
        """Only the expected keys count, and of `params` only the expected ones."""
        expected, actual = self.spec.expect.to_data(), decision.to_data()
        pairs = [(key, expected[key], actual[key]) for key in expected if key != "params"]
        for key, value in (expected.get("params") or {}).items():
            got = decision.params.get(key)
            if key == "content":
                value, got = _words(value), _words(got)
            pairs.append((f"parameter {key}", value, got))
        return [
            f"expected {key} {_show(key, wanted, catalog)}, but got {_show(key, got, catalog)}"
            for key, wanted, got in pairs
            if _comparable(key, wanted) != _comparable(key, got)
        ]


@dataclass(frozen=True)
class Scenario:
    spec: ScenarioSpec
    label: str
    steps: list[ScenarioCase]


@dataclass(frozen=True)
class ScenarioResult:
    """A conversation is replayed up to its first failing turn. `step` is the last that was tried."""

    scenario: Scenario
    step: ScenarioCase
    decisions: list[Decision | None]
    failures: list[str]

    @property
    def decision(self) -> Decision | None:
        return self.decisions[-1]

    @property
    def passed(self) -> bool:
        return not self.failures


def run_scenario(
    scenario: Scenario, catalog: Catalog, evaluate: Callable[[Situation], Evaluation]
) -> ScenarioResult:
    """Each turn sees the conversation as the turns before it left it."""
    conversation: dict[str, Any] = dict(NEW_CONVERSATION)
    decisions: list[Decision | None] = []
    threshold = catalog.settings.confidence_threshold
    for number, step in enumerate(scenario.steps, 1):
        turn = step.spec if isinstance(step.spec, TurnSpec) else None
        if turn:
            step = replace(step, situation=replace(step.situation, conversation=conversation))
        if turn and turn.confidence < threshold:
            evaluation, failures = None, _unsure(step, catalog)
        else:
            evaluation, failures = _try(step, catalog, evaluate)
        decisions.append(evaluation.decision if evaluation else None)
        if failures:
            where = f"at turn {number}, " if turn else ""
            return ScenarioResult(scenario, step, decisions, [where + failures[0], *failures[1:]])
        if turn and evaluation:
            conversation = _after(conversation, turn, evaluation)
    return ScenarioResult(scenario, step, decisions, [])


def _try(
    step: ScenarioCase, catalog: Catalog, evaluate: Callable[[Situation], Evaluation]
) -> tuple[Evaluation | None, list[str]]:
    try:
        evaluation = evaluate(step.situation)
    except InvalidInput as error:
        return None, [str(error)]
    failures = step.differences(evaluation.decision, catalog)
    return evaluation, failures + [evaluation.why] * bool(failures and evaluation.why)


def _unsure(step: ScenarioCase, catalog: Catalog) -> list[str]:
    """The agent asks, and the table is not consulted. That passes only if it is the point of the turn."""
    if step.spec.expect.reason == "low_confidence":
        return step.differences(Decision(None, "ask", None, {}, [], "low_confidence", []), catalog)
    threshold = catalog.settings.confidence_threshold
    return [f"the message was understood with less confidence than the threshold of {threshold}"]


def _after(conversation: dict[str, Any], turn: TurnSpec, evaluation: Evaluation) -> dict[str, Any]:
    """A hold sets its stage on release, and the customer's yes does not release one that needs approval."""
    waits = set(evaluation.decision.requires) - ({"confirmation"} if turn.confirmed else set())
    return conversation | {
        "turns": conversation["turns"] + 1,
        "last_intent": evaluation.facts.values.get("intent"),
        "stage": ("" if waits else evaluation.stage) or conversation["stage"],
    }


def compile_scenario(
    spec: ScenarioSpec, label: str, catalog: Catalog, problems: Problems, *, open_ended: bool
) -> Scenario:
    place = ("scenarios", label)
    if not spec.turns:
        step = _compile_step(spec, place, catalog, problems, open_ended)
        return Scenario(
            spec.model_copy(update={"given": step.spec.given, "expect": step.spec.expect}), label, [step]
        )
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
        given = {key: _without_strangers(key, part, catalog) for key, part in given.items()}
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
    """Read a value as its field's type. One of another type stays, as that may be the test."""
    if name not in catalog.fields:
        return _words(value) if name == "content" else check_plain(value)
    with suppress(InvalidValue):
        return check_value(catalog.fields[name], value)
    plain = check_plain(value)
    try:
        check_value(catalog.fields[name], parse_yaml(dump_yaml(plain)))
    except InvalidValue:
        return plain
    # Written as YAML, 1001 would come back as the text `1001`, and the scenario would test something else.
    raise InvalidValue(f"{name} takes text, but {quote(value)} is given without quotes; add them")


def _words(value: Any) -> Any:
    """YAML cannot tell the message `5` from the number, so both count as text."""
    plain = str(value) if isinstance(value, Unquoted) else check_plain(value)
    return show_value(plain) if isinstance(plain, int | Decimal) else plain


def _without_strangers(key: str, part: Any, catalog: Catalog) -> Any:
    """A bare table ignores names that it does not know. Its export declares its fields, and would not."""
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


def _comparable(key: str, value: Any) -> object:
    return set(value or ()) if key in ("requires", "missing") else (isinstance(value, bool), value)


def _show(key: str, value: Any, catalog: Catalog) -> str:
    if key == "action" and value in catalog.actions and catalog.actions[value].spec.name:
        return catalog.actions[value].title
    return "none" if value is None or value == [] else quote(show_value(value))
