"""Finds the decision table to import, and the inputs that it can read."""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from rules_app.engine import InvalidValue, Problem, quote, unknown

from ..exchange import Question, Source, Unclear
from .elements import name_of, text_of
from .feel import is_name
from .item_types import ItemType, ItemTypes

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
    """The table to import, with the decision or business knowledge model that owns it.

    `inputs` has the declared types by path. `bindings` has the expression passed for each parameter. `after`
    names the decisions whose results are among the inputs.
    """

    name: str
    owner: Element
    table: Element
    inputs: dict[str, ItemType]
    result: ItemType
    bindings: dict[str, str] = field(default_factory=dict)
    after: tuple[str, ...] = ()

    def path_of(self, expression: str) -> str:
        """Returns the path of the input that an input expression names."""
        path = _tidy(expression)
        for parameter, argument in self.bindings.items():
            if f"{path}.".startswith(f"{parameter}."):
                path = _tidy(argument) + path.removeprefix(parameter)
                break
        is_inside = any(path.startswith(f"{n}.") and is_name(path[len(n) + 1 :]) for n in self.inputs)
        if path in self.inputs or is_inside or is_name(path):
            return path
        if re.fullmatch(r"`[^`]+`", path):
            return path[1:-1]
        raise InvalidValue(
            f"{quote(path)} is a FEEL expression, and only an input's name can head a column; "
            "make it an input of its own"
        )


def find_logic(root: Element, types: ItemTypes, source: Source) -> Logic:
    owner = _owner(root, source)
    table, bindings = _table(root, owner)
    variable = owner.find("variable")
    if table is None:
        raise InvalidValue(f"{_not_a_table(owner)}; only decision tables can be imported")
    if owner.tag == "decision":
        required = _targets(root, owner, "informationRequirement/*")
        variables = [(name_of(element), element.find("variable")) for element in required]
    else:
        variables = [(name_of(element), element) for element in owner.findall(_PARAMETERS)]
    inputs: dict[str, ItemType] = {}
    for name, declared in variables:
        inputs.update(types.paths(name, types.named(None if declared is None else declared.get("typeRef"))))
    is_typed = variable is not None and owner.tag == "decision"
    result = table.get("typeRef") or (variable.get("typeRef") if variable is not None and is_typed else None)
    after = tuple(map(_label, _targets(root, owner, "informationRequirement/requiredDecision")))
    return Logic(_label(owner), owner, table, inputs, types.named(result), bindings, after)


def _label(owner: Element) -> str:
    return name_of(owner) or owner.get("id", "") or "result"


def _owner(root: Element, source: Source) -> Element:
    decisions, models = root.findall("decision"), root.findall("businessKnowledgeModel")
    if chosen := source.answers.get("decision"):
        for element in (*decisions, *models):
            if chosen in (_label(element), element.get("id")):
                return element
        raise InvalidValue(unknown("decision", chosen, map(_label, (*decisions, *models))))
    if not (candidates := decisions or models):
        raise InvalidValue("it holds no decision")
    if len(candidates) == 1 and _table(root, candidates[0])[0] is not None:
        return candidates[0]
    tables = [_label(element) for element in (*decisions, *models) if _table(root, element)[0] is not None]
    if not tables:
        raise InvalidValue(f"it holds no decision table: {'; '.join(map(_not_a_table, candidates[:5]))}")
    found = f"it holds {len(candidates)} decisions" if candidates[1:] else _not_a_table(candidates[0])
    listed = ", ".join(map(quote, tables[:30])) + ", …" * (len(tables) > 30)
    message = f"{found}, and a rulebook is one table; choose a decision from {listed}"
    choices = {name: f"the table of {name}" for name in tables}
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


def _not_a_table(owner: Element) -> str:
    parts = [*owner, *owner.findall("encapsulatedLogic/*")]
    kind = next((_OTHER_LOGIC[part.tag] for part in parts if part.tag in _OTHER_LOGIC), "empty")
    return f"{quote(_label(owner))} is {kind}"


def _tidy(expression: str) -> str:
    """Normalises spaces in an expression, and unwraps Camunda 7's `${name}`."""
    text = " ".join(expression.split())
    return text[2:-1].strip() if re.fullmatch(r"[$#]\{[\w. ]+\}", text) else text
