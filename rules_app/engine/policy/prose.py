"""The rules read back as plain sentences, for one intent at a time."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..compile.catalog import Catalog
from ..compile.citations import Citer, prechecks_of
from ..compile.conditions import cell_words, joined, value_words
from ..compile.rules import Instruction, Rule
from ..compile.templates import labelled_placeholders
from ..parse.cells import Cell
from ..parse.document import PrecheckSpec
from ..parse.translations import in_language
from ..recipes.sentences import sentence_of
from ..rulebook import Rulebook

MAX_ROWS_REPEATED = 10
COMBINING = {
    "first": "The first row that matches gives the value",
    "sum": "The values of all matching rows are added up",
    "count": "The rows that match are counted",
    "list": "The values of all matching rows make a list",
    "least": "The least value of the matching rows is taken",
    "greatest": "The greatest value of the matching rows is taken",
}
_WAITS = {
    "confirmation": "the customer has confirmed it",
    "approval": "a member of staff has approved it",
    "approval by two people": "two members of staff have approved it",
}
_STATEMENT = re.compile(r"(The|An?|They|Their|There|It|This|Every|Each|All|Some) \S+ \S")
_REPLIES = {
    "ACT_REFUSE": "refuse",
    "ACT_HANDOFF": "hand the customer to staff",
    "ACT_SEND_MESSAGE": "reply",
    "ACT_RETURN": "return",
}


class Condition(NamedTuple):
    """A field's label, and the words around it."""

    before: str
    label: str
    after: str


@dataclass(frozen=True)
class Sentence:
    """Conditions and what follows. `unconditional` opens it if there are none."""

    conditions: list[Condition]
    then: str
    unconditional: str

    def __str__(self) -> str:
        tests = " and ".join(" ".join(filter(None, condition)) for condition in self.conditions)
        return f"{f'If {tests}' if tests else self.unconditional}, {self.then}"


@dataclass(frozen=True)
class Meaning:
    """An expression in `words`. For hand-written CEL there may be none, and its `source` is given."""

    words: str
    source: str = ""


@dataclass(frozen=True)
class Check:
    citer: Citer
    requirement: Meaning
    otherwise: str
    before: str


@dataclass(frozen=True)
class Step:
    """A rule. `if_missing` is what it does for lack of a value, if it has its own fallback."""

    citer: Citer
    name: str
    sentence: Sentence
    checks: list[Check]
    if_missing: str


@dataclass(frozen=True)
class TableText:
    """`listed_under` is the earlier intent whose text has the rows, if this one leaves them out."""

    citer: Citer
    label: str
    summary: str
    rows: list[Sentence]
    listed_under: "IntentText | None" = None


@dataclass(frozen=True)
class IntentText:
    """`otherwise` is empty if the last step takes every request. `left_out` counts the steps not given."""

    intent: str | None
    label: str
    description: str
    steps: list[Step]
    left_out: int
    otherwise: str
    tables: list[TableText]
    meanings: list[tuple[str, Meaning]]


def intents_to_read(rulebook: Rulebook) -> dict[str | None, str]:
    """Each intent's label. If none is declared, None stands for any that no cell names."""
    labels: dict[str | None, str] = {
        name: rulebook.catalog.intent_label(name) for name in rulebook.intent_names
    }
    return (
        labels
        if rulebook.catalog.intents
        else labels | {None: "Any other request" if labels else "Every request"}
    )


def intent_texts(
    rulebook: Rulebook, intents: Iterable[str | None], most: int | None = None
) -> list[IntentText]:
    """The texts of one page. The rows of a long value table are given only where it is first used."""
    labels, texts, long_tables = intents_to_read(rulebook), [], dict[str, TableText]()
    for intent in intents:
        texts.append(text := _intent_text(rulebook, intent, labels[intent], most, long_tables))
        for table in (table for table in text.tables if len(table.rows) > MAX_ROWS_REPEATED):
            long_tables[table.citer.name] = replace(table, rows=[], listed_under=text)
    return texts


def _intent_text(
    rulebook: Rulebook, intent: str | None, label: str, most: int | None, long_tables: Mapping[str, TableText]
) -> IntentText:
    catalog, rules = rulebook.catalog, []
    otherwise = f"nothing is done, and the reply is {_said(catalog, catalog.fallback.source)}"
    for rule in rulebook.rules_for(intent):
        if intent is not None or "intent" not in rule.cells or rule.cells["intent"].negated:
            rules.append(rule)
            if rule.cells.keys() <= {"intent"}:
                otherwise = ""
                break
    if otherwise:
        otherwise = f"{'If none of these applies,' if rules else 'No rule is for this, so'} {otherwise}"
    steps = [_step(catalog, rule, "Otherwise" if at else "Always") for at, rule in enumerate(rules[:most])]
    read = catalog.closure({name for rule in rules for name in rule.reads})
    meanings = [
        (
            catalog.label_of(name),
            _meaning(catalog, catalog.fields[name].expr, catalog.fields[name].description),
        )
        for name in read
        if name in catalog.expressions
    ]
    return IntentText(
        intent,
        label,
        spec.description if (spec := catalog.intents.get(intent or "")) else "",
        steps,
        len(rules) - len(steps),
        otherwise,
        [long_tables.get(name) or table_text(catalog, name) for name in read if name in catalog.tables],
        sorted(meanings, key=lambda meaning: meaning[0].casefold()),
    )


def table_text(catalog: Catalog, name: str) -> TableText:
    table, label = catalog.tables[name], catalog.label_of(name)
    values = [value_words(catalog, name, row.value) for row in table.enabled]
    if table.combine == "first" and values and not table.enabled[0].cells:
        return TableText(Citer("tables", name), label, f"It is {values[0]}.", [])
    last = "Otherwise" if table.combine == "first" else "Always"
    verb = "it is" if table.combine == "first" else "take"
    rows = [
        _sentence(catalog, row.cells, "count one." if table.combine == "count" else f"{verb} {value}.", last)
        for row, value in zip(table.enabled, values, strict=True)
    ]
    return TableText(Citer("tables", name), label, f"{COMBINING[table.combine]}.", rows)


def citer_title(rulebook: Rulebook, citer: Citer) -> str:
    """What a page calls a rule, a value table or a precheck."""
    catalog = rulebook.catalog
    if citer.section == "rules":
        return ": ".join(filter(None, [f"Rule {citer.name}", rulebook.rules_by_id[citer.name].spec.name]))
    if citer.section == "tables":
        return f"Value table: {catalog.label_of(citer.name)}"
    return f"Precheck {citer.number} of “{catalog.action_label(citer.name)}”"


def citer_words(rulebook: Rulebook, citer: Citer) -> str:
    """What it does, in sentences."""
    catalog = rulebook.catalog
    if citer.section == "rules":
        rule = rulebook.rules_by_id[citer.name]
        return str(_sentence(catalog, rule.cells, _does(catalog, rule.instruction), "Always"))
    if citer.section == "tables":
        text = table_text(catalog, citer.name)
        return "\n".join([text.summary, *map(str, text.rows)])
    check = _check(catalog, citer, prechecks_of(catalog.actions[citer.name])[citer])
    return f"It requires: {check.requirement.words or check.requirement.source}. {check.otherwise}"


def _step(catalog: Catalog, rule: Rule, unconditional: str) -> Step:
    cells = {name: cell for name, cell in rule.cells.items() if name != "intent"}
    action = rule.instruction.action
    checks = [
        _check(catalog, citer, spec, catalog.action_label(part.name) if part is not action else "")
        for part in action.parts
        for citer, spec in prechecks_of(part).items()
    ]
    if_missing = ""
    if rule.asks:
        if_missing = f"If a value is missing, ask for {catalog.label_of(rule.asks)}."
    elif rule.otherwise:
        if_missing = f"If a value is missing, {_does(catalog, rule.otherwise)}"
    sentence = _sentence(catalog, cells, _does(catalog, rule.instruction), unconditional)
    return Step(Citer("rules", rule.id), rule.spec.name, sentence, checks, if_missing)


def _sentence(catalog: Catalog, cells: Mapping[str, Cell], then: str, unconditional: str) -> Sentence:
    conditions = [_condition(catalog, name, cell) for name, cell in cells.items()]
    # A denial goes last, so that it cannot seem to cover the conditions after it.
    return Sentence(sorted(conditions, key=lambda condition: bool(condition.before)), then, unconditional)


def _condition(catalog: Catalog, name: str, cell: Cell) -> Condition:
    """A label that is a statement, such as "The trip is insured", is itself the condition."""
    label, spec = catalog.label_of(name), catalog.fields[name]
    is_yes_or_no = spec.type == "boolean" and not spec.optional and cell.matches(True) != cell.matches(False)
    if is_yes_or_no and _STATEMENT.match(label):
        return Condition(
            "" if cell.matches(True) else "it is not true that", label[0].lower() + label[1:], ""
        )
    return Condition("", label, cell_words(catalog, name, cell))


def _does(catalog: Catalog, instruction: Instruction) -> str:
    """The end of a sentence, with its full stop."""
    action, content = instruction.action, instruction.content if instruction.action.built_in else None
    given = [
        f"{catalog.label_of(name)} {value_words(catalog, name, value)}"
        for name, value in instruction.constants.items()
        if not (content and name == "content")
    ]
    if action.built_in:
        words = (
            f"{_REPLIES[action.name]} {joined(given)}"
            if action.name == "ACT_RETURN"
            else _REPLIES[action.name]
        )
    else:
        words = f"run “{catalog.action_label(action.name)}”"
        if action.steps:
            words += f" ({', then '.join(f'“{catalog.action_label(step.name)}”' for step in action.steps)})"
        words += f" with {joined(given)}" * bool(given)
        waits = " and then ".join(_WAITS[name] for name in instruction.demands)
        words += f", once {waits}" if waits else " at once, with no confirmation" * action.effect
    words = words.strip() + (f", set the stage to “{instruction.stage}”" if instruction.stage else "")
    return f"{words}, saying {_said(catalog, content.source)}" if content else f"{words}."


def _check(catalog: Catalog, citer: Citer, spec: PrecheckSpec, before: str = "") -> Check:
    otherwise = f"If not, say {_said(catalog, spec.message)}" if spec.message else ""
    return Check(citer, _meaning(catalog, spec.expr), otherwise, before)


def _meaning(catalog: Catalog, source: str, description: str = "") -> Meaning:
    words = sentence_of(catalog, source)
    return Meaning(words) if words else Meaning(description, source.strip())


def _said(catalog: Catalog, message: str) -> str:
    """A message in quotes, as the end of a sentence."""
    text = labelled_placeholders(in_language(message, "en")[1], catalog.label_of).strip()
    return f"“{text}”" if text.endswith((*".!?。！？",)) else f"“{text}”."
