"""Rules and invariants, checked against the catalog and compiled."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from ..cel.expressions import Expression
from ..parse.cells import Cell
from ..parse.document import InvariantSpec, Outcome, RuleSpec
from ..parse.plain import Unquoted, check_plain, dump_json
from ..parse.translations import as_one_text
from ..problems import InvalidValue, Problems, quote, unknown
from .actions import BUILT_IN_ACTIONS, REQUIREMENTS, Action, demands
from .catalog import Catalog
from .scope import when_data
from .templates import Template


@dataclass(frozen=True)
class Instruction:
    """An action as one rule uses it, with that rule's constants, message, requirements and stage."""

    action: Action
    constants: Mapping[str, Any]
    content: Template | None = None
    requires: tuple[str, ...] = ()
    stage: str = ""
    approvers: int = 1

    @property
    def demands(self) -> list[str]:
        return demands(self.requires, self.approvers)

    @property
    def outcome(self) -> Outcome:
        return "reply" if self.action.built_in else "hold" if self.requires else "execute"

    @cached_property
    def needs(self) -> tuple[str, ...]:
        """The fields that must be known before it can fire."""
        constant = self.constants.keys() & self.action.spec.params
        spoken = self.content.fields if self.content else ()
        return (*(name for name in self.action.needs if name not in constant), *spoken)

    @cached_property
    def identity(self) -> tuple[object, ...]:
        """A key that is equal for two instructions that do exactly the same."""
        constants = dump_json(self.constants, sort_keys=True)
        return self.action.name, constants, self.requires, self.approvers, self.stage


@dataclass(frozen=True)
class Rule:
    """A compiled rule. Its fallback, for when a value is missing, `asks` for a field or does `otherwise`."""

    spec: RuleSpec
    cells: Mapping[str, Cell]
    instruction: Instruction
    asks: str | None = None
    otherwise: Instruction | None = None

    @property
    def id(self) -> str:
        return self.spec.id

    def applies_to(self, intent: str) -> bool:
        return "intent" not in self.cells or self.cells["intent"].matches(intent)

    @property
    def instructions(self) -> tuple[Instruction, ...]:
        """Its own instruction, and its fallback's if the fallback is an action."""
        return (self.instruction, self.otherwise) if self.otherwise else (self.instruction,)

    @property
    def actions(self) -> list[Action]:
        """Every action that it may run, including its fallback and the steps of a sequence."""
        return [part for instruction in self.instructions for part in instruction.action.parts]

    @cached_property
    def reads(self) -> tuple[str, ...]:
        """Every name that deciding by this rule reads directly. `Catalog.closure` adds what those read."""
        return self.reads_with(lambda expression: expression.reads)

    def reads_with(self, reads_of: Callable[[Expression], Iterable[str]]) -> tuple[str, ...]:
        """`reads`, for a caller that knows which branches of a precheck can be taken."""
        needed = (name for instruction in self.instructions for name in instruction.needs)
        prechecks = (check.expression for action in self.actions for check in action.prechecks)
        checked = (name for expression in prechecks for name in reads_of(expression))
        return tuple(dict.fromkeys((*self.cells, *needed, *checked, *filter(None, [self.asks]))))

    def to_data(self) -> dict[str, Any]:
        checked = {"when": when_data(self.cells), "params": dict(self.instruction.constants)}
        return self.spec.model_copy(update=checked).to_data()


@dataclass(frozen=True)
class Invariant:
    spec: InvariantSpec
    label: str
    cells: Mapping[str, Cell]

    def to_data(self) -> dict[str, Any]:
        return self.spec.model_copy(update={"when": when_data(self.cells)}).to_data()


def compile_rule(
    spec: RuleSpec, catalog: Catalog, problems: Problems, known: Mapping[str, Cell] | None = None
) -> Rule | None:
    """`known` are those of its cells that need not be compiled again."""
    place = ("rules", spec.id)
    cells = catalog.scope.cells(spec.when, place, problems, known)
    action = asks = otherwise = None
    with problems.at(*place, "action"):
        action = _action(spec.action, catalog)
    constants = _constants(spec, action, catalog, problems)
    content = None
    with problems.at(*place, "params", "content"):
        if isinstance(constants.get("content"), str) and spec.action != "ACT_RETURN":
            content = catalog.scope.text(constants["content"])
    with problems.at(*place, "fallback"):
        if spec.fallback.startswith("ASK_"):
            asks = _asked_field(spec.fallback, catalog)
        elif spec.fallback and action and action.built_in and spec.fallback != spec.action:
            # The rule's message is meant for when it matches, so a different action must not send it.
            otherwise = _fallback(spec.fallback, {}, None, catalog)
        elif spec.fallback:
            otherwise = _fallback(spec.fallback, constants, content, catalog)
    if action is None:
        return None
    demanded = {*action.requires, *["confirmation"] * spec.confirm, *["approval"] * spec.approval}
    requires = () if action.built_in else tuple(name for name in REQUIREMENTS if name in demanded)
    if "approvers" in spec.model_fields_set and "approval" not in demanded:
        problems.add((*place, "approvers"), "the rule does not require approval; add `approval: true`")
    approvers = max(action.approvers, spec.approvers) if requires else 1
    instruction = Instruction(action, constants, content, requires, spec.stage, approvers)
    return Rule(spec, cells, instruction, asks, otherwise)


def fallback_instruction(catalog: Catalog) -> Instruction:
    """The message that the rulebook sends when no rule matches."""
    message = BUILT_IN_ACTIONS["ACT_SEND_MESSAGE"]
    return Instruction(message, {"content": catalog.fallback.source}, catalog.fallback)


def compile_invariant(spec: InvariantSpec, label: str, catalog: Catalog, problems: Problems) -> Invariant:
    place = ("invariants", label)
    if bool(spec.never) == bool(spec.action) or bool(spec.action) != bool(spec.requires):
        problems.add(place, "give either `never` with actions, or an `action` and what it `requires`")
    for key, names in (("never", spec.never), ("action", [spec.action] if spec.action else [])):
        for name in names:
            with problems.at(*place, key):
                _action(name, catalog)
    return Invariant(spec, label, catalog.scope.cells(spec.when, place, problems))


def _action(name: str, catalog: Catalog) -> Action | None:
    """The named action. None if it is declared but malformed, which has been reported at its declaration."""
    if name not in catalog.action_names:
        raise InvalidValue(unknown("action", name, catalog.action_names))
    return catalog.actions.get(name)


def _constants(spec: RuleSpec, action: Action | None, catalog: Catalog, problems: Problems) -> dict[str, Any]:
    constants = {}
    fields = catalog.fields
    sent = (name for name in action.spec.params if name in fields) if action and spec.params else ()
    arguments = {fields[name].argument: name for name in sent if fields[name].argument != name}
    for key, value in spec.params.items():
        with problems.at("rules", spec.id, "params", key):
            if action and action.effect and key in catalog.scope.fields:
                raise InvalidValue(
                    f"{quote(key)} is a field, and a constant may not stand in for a field in an action "
                    "with an effect; rename the constant"
                )
            if key in arguments:
                raise InvalidValue(
                    f"the field {quote(arguments[key])} is sent under this name; rename the constant"
                )
            is_message = key == "content" and spec.action != "ACT_RETURN"
            if is_message and isinstance(value, dict) and action and action.built_in:
                value = as_one_text(value)
            constants[key] = str(value) if is_message and isinstance(value, Unquoted) else check_plain(value)
            is_scalar = isinstance(constants[key], int | Decimal)
            if is_message and not isinstance(value, str) and (is_scalar or (action and action.built_in)):
                raise InvalidValue(f"expected text, not {quote(value)}; put it in quotes")
    return constants


def _asked_field(fallback: str, catalog: Catalog) -> str:
    askable = {
        f"ASK_{name.upper()}": name
        for name, spec in catalog.scope.fields.items()
        if spec is None or spec.source == "user"
    }
    if fallback not in askable:
        raise InvalidValue(
            f"only the user's fields can be asked for: {unknown('fallback', fallback, askable)}"
        )
    return askable[fallback]


def _fallback(
    name: str, constants: dict[str, Any], content: Template | None, catalog: Catalog
) -> Instruction | None:
    action = _action(name, catalog)
    if action is None:
        return None
    if action.effect:
        raise InvalidValue(
            f"{quote(name)} has an effect, so it cannot be a fallback; ask for a field instead"
        )
    requires = tuple(requirement for requirement in REQUIREMENTS if requirement in action.requires)
    return Instruction(action, constants, content, requires, approvers=action.approvers)
