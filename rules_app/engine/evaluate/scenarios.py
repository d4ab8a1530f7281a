"""Running a scenario, and comparing each decision with what it expects."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..compile.catalog import Catalog
from ..compile.rules import Rule
from ..compile.scenarios import Scenario, ScenarioCase, as_message
from ..parse.document import TurnSpec
from ..parse.values import fits, show_value
from ..problems import quote
from ..situation import NEW_CONVERSATION, InvalidInput, Situation
from .decision import Decision
from .evaluator import Evaluation


@dataclass(frozen=True)
class ScenarioResult:
    """The outcome of a scenario. `step` is the last one run: a conversation stops when a turn fails."""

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
    scenario: Scenario,
    catalog: Catalog,
    rules: Mapping[str | None, Rule],
    evaluate: Callable[[Situation], Evaluation],
) -> ScenarioResult:
    """Run a scenario. Each turn sees the conversation as the turns before it left it."""
    conversation: dict[str, Any] = dict(NEW_CONVERSATION)
    decisions: list[Decision | None] = []
    threshold = catalog.settings.confidence_threshold
    customer = None
    for number, step in enumerate(scenario.steps, 1):
        turn = step.spec if isinstance(step.spec, TurnSpec) else None
        if turn:
            context = catalog.with_customer(step.situation.context, customer)
            step = replace(
                step, situation=replace(step.situation, conversation=conversation, context=context)
            )
        if turn and turn.confidence < threshold:
            evaluation, failures = None, _check_low_confidence(step, catalog, rules)
        else:
            evaluation, failures = _run_case(step, catalog, rules, evaluate)
        decisions.append(evaluation.decision if evaluation else None)
        if turn and turn.identified and not failures:
            found, failures = _identified(turn, evaluation, catalog)
            customer = found if customer is None else customer
        if failures:
            where = f"at turn {number}, " if turn else ""
            return ScenarioResult(scenario, step, decisions, [where + failures[0], *failures[1:]])
        if turn and evaluation:
            conversation = _conversation_after(conversation, turn, evaluation)
    return ScenarioResult(scenario, step, decisions, [])


def _run_case(
    step: ScenarioCase,
    catalog: Catalog,
    rules: Mapping[str | None, Rule],
    evaluate: Callable[[Situation], Evaluation],
) -> tuple[Evaluation | None, list[str]]:
    try:
        evaluation = evaluate(step.situation)
    except InvalidInput as error:
        return None, [str(error)]
    failures = _differences(step, evaluation.decision, catalog, rules)
    if failures and evaluation.content:
        verbatim = evaluation.worded_as(
            {"content": evaluation.content.render_verbatim(evaluation.facts.values)}
        )
        failures = failures if _differences(step, verbatim.decision, catalog, rules) else []
    return evaluation, failures + [evaluation.why] * bool(failures and evaluation.why)


def _differences(
    case: ScenarioCase, decision: Decision, catalog: Catalog, rules: Mapping[str | None, Rule]
) -> list[str]:
    """How a decision differs from what a case expects. Only the keys and parameters that it names count."""
    expected, actual = case.spec.expect.to_data(), decision.to_data()
    pairs = [(key, expected[key], actual[key]) for key in expected if key != "params"]
    for key, value in (expected.get("params") or {}).items():
        got = decision.params.get(key)
        if key == "content":
            value, got = as_message(value), as_message(got)
        pairs.append((f"parameter {key}", value, got))
    return [
        f"expected {key} {_show(key, wanted, catalog, rules)}, but got {_show(key, got, catalog, rules)}"
        for key, wanted, got in pairs
        if _comparable(key, wanted) != _comparable(key, got)
    ]


def _check_low_confidence(
    step: ScenarioCase, catalog: Catalog, rules: Mapping[str | None, Rule]
) -> list[str]:
    """The failures of a low-confidence turn, on which the agent asks again without using the table."""
    if step.spec.expect.reason == "low_confidence":
        return _differences(step, Decision(None, "ask", None, {}, [], "low_confidence", []), catalog, rules)
    threshold = catalog.settings.confidence_threshold
    return [f"the message was understood with less confidence than the threshold of {threshold}"]


def _identified(turn: TurnSpec, evaluation: Evaluation | None, catalog: Catalog) -> tuple[Any, list[str]]:
    """The customer that a turn says it identified, or else why it cannot have."""
    runs = evaluation and evaluation.decision.outcome in ("execute", "hold")
    if not (evaluation and runs and evaluation.action and evaluation.action.identifies):
        return None, ["expected the customer to be identified, but no action that `identifies` them runs"]
    spec, text = catalog.fields[catalog.subject or ""], turn.identified
    customer = int(text) if spec.type != "string" and text.isdecimal() and len(text) < 29 else text
    return (
        (customer, []) if fits(spec, customer) else (None, [f"{quote(text)} does not fit {catalog.subject}"])
    )


def _conversation_after(
    conversation: dict[str, Any], turn: TurnSpec, evaluation: Evaluation
) -> dict[str, Any]:
    """The conversation's state after a turn.

    A hold sets its stage only when it is released, and the customer's yes does not release a hold that needs
    approval.
    """
    waits = set(evaluation.decision.requires) - ({"confirmation"} if turn.confirmed else set())
    return conversation | {
        "turns": conversation["turns"] + 1,
        "last_intent": evaluation.facts.values.get("intent"),
        "stage": ("" if waits else evaluation.stage) or conversation["stage"],
    }


def _comparable(key: str, value: Any) -> object:
    return set(value or ()) if key in ("requires", "missing") else (isinstance(value, bool), value)


def _show(key: str, value: Any, catalog: Catalog, rules: Mapping[str | None, Rule]) -> str:
    if key == "rule" and value in rules and rules[value].spec.name:
        return f"{value} “{rules[value].spec.name}”"
    if key == "action" and value in catalog.actions:
        return f"“{catalog.actions[value].label}”"
    return "none" if value is None or value == [] else quote(show_value(value))
