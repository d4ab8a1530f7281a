"""Finds the decision to import, each decision's table, and what it requires."""

import re
from contextlib import suppress
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from rules_app.engine import InvalidValue, Problem, quote, unknown

from ..exchange import Question, Source, Unclear
from .elements import name_of, text_of
from .item_types import ItemType, ItemTypes

MAX_DECISIONS = 500

_OTHER_LOGIC = {
    "literalExpression": "a FEEL expression",
    "context": "a boxed context",
    "invocation": "an invocation of something other than a table",
    "relation": "a relation",
    "list": "a boxed list",
    "functionDefinition": "a function",
    "conditional": "a boxed conditional",
    "filter": "a boxed filter",
    **dict.fromkeys(("for", "some", "every"), "a boxed iterator"),
}
_PARAMETERS = "encapsulatedLogic/formalParameter"
_CALL = re.compile(r"([^()]+)\(([^()]*)\)")


@dataclass(frozen=True)
class Logic:
    """A decision or business knowledge model, with its table if it has one.

    `inputs` has the declared types by path, and `variables` names the input data that declare a variable.
    `bindings` has the expression passed for each parameter.
    """

    name: str
    owner: Element
    table: Element | None
    inputs: dict[str, ItemType]
    variables: list[str]
    result: ItemType
    bindings: dict[str, str]


def logic_of(root: Element, types: ItemTypes, owner: Element) -> Logic:
    table, bindings = _table(root, owner)
    required = _targets(root, owner, "informationRequirement/*")
    variables = [(name_of(element), element.find("variable")) for element in required]
    variables += [(name_of(element), element) for element in owner.findall(_PARAMETERS)]
    inputs: dict[str, ItemType] = {}
    for name, declared in variables:
        inputs.update(types.paths(name, types.named(None if declared is None else declared.get("typeRef"))))
    data = [name_of(one) for one in required if one.tag == "inputData" and one.find("variable") is not None]
    variable = owner.find("variable") if owner.tag == "decision" else None
    references = (element.get("typeRef") for element in (table, variable) if element is not None)
    result = types.named(next(filter(None, references), None))
    return Logic(label_of(owner), owner, table, inputs, data, result, bindings)


def label_of(owner: Element) -> str:
    return name_of(owner) or owner.get("id", "") or "result"


def required_by(root: Element, owner: Element) -> list[Element]:
    """Returns the decisions that a decision requires, and those that they require, the nearest first."""
    found, path = [owner], "informationRequirement/requiredDecision"
    for decision in found:
        if len(targets := _targets(root, decision, path)) < len(decision.findall(path)):
            raise InvalidValue(f"{quote(label_of(decision))} requires a decision that is not in this file")
        found += [target for target in dict.fromkeys(targets) if target not in found]
    return found[1:]


def choose(root: Element, source: Source) -> Element:
    """Returns the decision that was named, or else the one table that no other table requires."""
    decisions, models = root.findall("decision"), root.findall("businessKnowledgeModel")
    if len(decisions) + len(models) > MAX_DECISIONS:
        raise InvalidValue(f"it holds more than {MAX_DECISIONS} decisions")
    if chosen := source.answers.get("decision"):
        for element in (*decisions, *models):
            if chosen in (label_of(element), element.get("id")):
                return element
        raise InvalidValue(unknown("decision", chosen, map(label_of, (*decisions, *models))))
    if not (candidates := decisions or models):
        raise InvalidValue("it holds no decision")
    if not (tables := [element for element in (*decisions, *models) if _table(root, element)[0] is not None]):
        raise InvalidValue(f"it holds no decision table: {'; '.join(map(not_a_table, candidates[:5]))}")
    tops = [element for element in tables if element.tag == "decision"] or tables
    with suppress(InvalidValue):
        required = {other for element in tops for other in required_by(root, element)}
        tops = [element for element in tops if element not in required]
    if len(tops) == 1:
        return tops[0]
    choices = {label_of(element): f"the table of {label_of(element)}" for element in (*tops, *tables)}
    for element in (one for one in decisions if one.find("literalExpression") is not None):
        choices.setdefault(label_of(element), f"the expression of {label_of(element)}")
    listed = ", ".join(map(quote, list(choices)[:30])) + ", …" * (len(choices) > 30)
    message = f"it holds {len(candidates)} decisions, and a rulebook gives one result; choose from {listed}"
    raise Unclear([Question("decision", Problem((source.name,), message), choices)])


def _table(root: Element, owner: Element) -> tuple[Element | None, dict[str, str]]:
    """Returns a decision's table, or that of the business knowledge model it calls, with the arguments."""
    if owner.tag != "decision":
        return owner.find("encapsulatedLogic/decisionTable"), {}
    if (table := owner.find("decisionTable")) is not None:
        return table, {}
    call = _CALL.fullmatch(text_of(owner.find("literalExpression")))
    called = _tidy(call[1] if call else text_of(owner.find("invocation/literalExpression")))
    for model in root.findall("businessKnowledgeModel") if called else ():
        if name_of(model) == called:
            parameters = list(map(name_of, model.findall(_PARAMETERS)))
            given = _arguments(call[2], parameters) if call else _bindings(owner)
            if given.keys() == set(parameters):
                return _table(root, model)[0], given
    return None, {}


def _arguments(source: str, parameters: list[str]) -> dict[str, str]:
    parts = source.split(",")
    if any(mark in source for mark in '"[{') or len(parts) != len(parameters):
        return {}
    if all(":" in part for part in parts):
        return {_tidy(name): value for name, _, value in (part.partition(":") for part in parts)}
    return dict(zip(parameters, parts, strict=True))


def _bindings(decision: Element) -> dict[str, str]:
    return {
        name_of(binding.find("parameter")): text
        for binding in decision.findall("invocation/binding")
        if (text := text_of(binding.find("literalExpression")))
    }


def _targets(root: Element, owner: Element, path: str) -> list[Element]:
    """Returns the elements that the owner's links at `path` point to."""
    by_id = {element.get("id"): element for element in reversed(root)}
    ids = (link.get("href", "").rpartition("#")[2] for link in owner.findall(path))
    return [by_id[id] for id in ids if id and id in by_id]


def not_a_table(owner: Element) -> str:
    parts = [*owner, *owner.findall("encapsulatedLogic/*")]
    kind = next((_OTHER_LOGIC[part.tag] for part in parts if part.tag in _OTHER_LOGIC), "empty")
    return f"{quote(label_of(owner))} is {kind}"


def _tidy(name: str) -> str:
    return " ".join(name.split())
