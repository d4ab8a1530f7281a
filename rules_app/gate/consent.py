"""Judging whether a question and its answer confirm a call. It is pure code, so that a plan can call it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rules_app import engine
from rules_app.language.consent import yes_or_no
from rules_app.language.consent.call_facts import CallFacts
from rules_app.language.consent.labels import Labelled
from rules_app.language.consent.offers import Named, Offer, Value, ids_in, scalars
from rules_app.language.consent.summaries import judge_wording
from rules_app.language.text import fold

from .instructions import Data, Instruction
from .screen import Exchange


@dataclass(frozen=True)
class OwnQuestion:
    """The verdict on a question that the agent asked before it made its call.

    The call is `agreed` to, or else `detail` tells the model why not, if there is anything to tell.
    `why` is that reason by itself.
    `named` says how the question named each value.
    """

    exchange: Exchange
    agreed: bool = False
    detail: str = ""
    named: Sequence[Named] = ()
    why: str = ""

    def refused(self, why: str) -> "OwnQuestion":
        advice = "Ask them `reply`, word for word, and no other question."
        detail = f"The customer has not confirmed this call: {why}. {advice}"
        return OwnQuestion(self.exchange, detail=detail, why=why)


def labels_for(evaluation: engine.Evaluation) -> Data:
    """The labels of the values that a decision sends or shows. This may read more live state."""
    return engine.labels_of(evaluation.facts, dict.fromkeys([*evaluation.decision.params, *evaluation.shown]))


def judge_own_question(
    catalog: engine.Catalog, instruction: Instruction, offer: Offer, exchange: Exchange
) -> OwnQuestion:
    """Judges one exchange. It cannot know whether the yes has been used: see `effect_of`."""
    unconfirmed = OwnQuestion(exchange)
    if not (exchange.question.strip() and exchange.words):
        return unconfirmed
    asked = judge_wording(exchange.question, offer, [])
    facts = facts_of(offer, instruction.decision, exchange.question)
    reading = read_answer(instruction.decision, catalog, exchange.words, facts=facts)
    if reading.verdict != "yes" and not reading.doubt:
        return unconfirmed.refused("their answer was not a yes") if asked.kind == "go ahead" else unconfirmed
    if asked.kind != "go ahead":
        return unconfirmed.refused(asked.fault or "the question was not whether to go ahead with it")
    if reading.verdict != "yes":
        return unconfirmed.refused(f"their answer is not taken as a yes, because {reading.doubt}")
    cleared = [name for name, value in instruction.decision["params"].items() if value is None]
    if unsaid := [f"`{name}`" for name in cleared if not _says_cleared(exchange.question, name, catalog)]:
        return unconfirmed.refused(f"the question did not say that {', '.join(unsaid)} is cleared")
    if faults := [f"`{name}` ({one['fault']})" for name, one in instruction.labels.items() if "fault" in one]:
        return unconfirmed.refused(f"the labels could not be read for {', '.join(faults)}")
    return OwnQuestion(exchange, agreed=True, named=asked.named)


def _says_cleared(question: str, name: str, catalog: engine.Catalog) -> bool:
    noun = re.escape(fold(_name_in_calls(name, catalog)).replace("_", " ").removesuffix(" id"))
    verb = r"\b(?:clear|remov|delet|unset)\w*"
    return (
        re.search(rf"{verb}(?: \w+){{0,2}} {noun}|{noun}(?: \w+){{0,2}}:? {verb}", fold(question)) is not None
    )


def effect_of(decision: Data, catalog: engine.Catalog) -> tuple[str, str]:
    """What one yes may bring about only once: an action on the first thing that its call identifies.

    So a second refund of an order is the same effect, whatever its amount or its note. A call that identifies
    nothing is known by its numbers.
    """
    params = {name: value for name, value in decision["params"].items() if name != catalog.subject}
    ordered = [params[name] for name in catalog.actions[decision["action"]].spec.params if name in params]
    ids = next(filter(None, map(ids_in, ordered)), [])
    numbers = [f"{value:.10f}" for _, value in scalars("", ordered) if not isinstance(value, str)]
    return decision["action"], fold(min(ids)) if ids else " ".join(sorted(numbers))


def offer_of(catalog: engine.Catalog, instruction: Instruction, intent: str | None, question: str) -> Offer:
    """The call as an `Offer`, with the values that Interlock's `question` shows or derives text from."""
    params, shown, labels = instruction.decision["params"], instruction.shown, instruction.labels
    labelled = _labelled({**shown, **params}, labels)
    values: list[Value] = []
    choices: list[str] = []
    for name, value in {**params, **{name: shown[name] for name in labelled if name in shown}}.items():
        spec = catalog.fields.get(name)
        if name == catalog.subject:
            continue
        given = list(scalars(_name_in_calls(name, catalog), value))
        is_implied = labels.get(name, {}).get("implied") and name not in labelled
        if name in labelled or is_implied:
            values += [] if is_implied else given
            continue
        in_question = [one for one in given if not question or not Offer("", [], [one]).unnamed_in(question)]
        values += in_question
        choices += spec.values if spec else []
        if in_question != given and spec and spec.source == "user":
            values += _shown_values_derived_from(name, shown, catalog) or given
    titles = [label_of(instruction.decision, catalog), instruction.tool or "", intent or ""]
    by_argument = {
        _name_in_calls(name, catalog): one for name, one in labelled.items() if name != catalog.subject
    }
    actions = [f"{one.label} {one.spec.tool or ''}" for one in catalog.actions.values()]
    return Offer(question, titles, list(dict.fromkeys(values)), choices, by_argument, actions)


def _labelled(values: Data, labels: Data) -> dict[str, Labelled]:
    """The fields that have candidates, in the call's order. An object cannot be named by a label."""
    return {
        name: Labelled.of(values[name], one)
        for name, one in labels.items()
        if one.get("candidates") and values.get(name) is not None and _is_flat(values[name])
    }


def _is_flat(value: Any) -> bool:
    return not any(isinstance(one, list | dict) for one in (value if isinstance(value, list) else [value]))


def _name_in_calls(name: str, catalog: engine.Catalog) -> str:
    return (name in catalog.fields and catalog.fields[name].argument) or name


def _shown_values_derived_from(name: str, shown: Mapping[str, Any], catalog: engine.Catalog) -> list[Value]:
    derived = (one for one in shown if name in catalog.closure([one], known=catalog.lookups))
    return [value for one in derived for value in scalars(one, shown[one])]


def facts_of(offer: Offer, decision: Data, asked: str) -> CallFacts:
    """What the customer's answer is compared with: the call's values and labels, and those of its rivals."""
    values = list(dict.fromkeys([*offer.values, *scalars("", decision["params"])]))
    rivals: list[Any] = [one for one in offer.choices if one not in {value for _, value in values}]
    plain = call_facts(
        [one for one in values if one[0] and one[0] not in offer.labels], offer.question, asked
    )
    if not offer.labels:
        return replace(call_facts(values, offer.question, asked, rivals), changes=offer.changes)
    own, lists = [value for _, value in values], list(plain.lists)
    picks_members = any(field.is_list for field in offer.labels.values())
    for name, field in offer.labels.items():
        # A call that picks some of an order's items is not about the order's other items.
        if not (picks_members and name == offer.target):
            own += [text for one in field.chosen for text in (*one.texts, *one.parts)]
        # The other orders may be those of other calls in the same question. Their ids are checked anyway.
        rivals += [text for one in field.rivals for text in one.texts] if name != offer.target else []
        lists += [[str(one.name or one.value) for one in field.chosen]] if field.is_list else []
    return CallFacts([offer.question, *own], rivals, asked, lists, offer.changes, offer.given_up)


def read_answer(
    decision: Data, catalog: engine.Catalog, message: str, asked: str = "", facts: CallFacts | None = None
) -> yes_or_no.Reading:
    """Reads the answer to the question `asked` about a decision. By default its `params` are the facts."""
    facts = facts or call_facts(list(scalars("", decision["params"])), asked, asked)
    return yes_or_no.read(message, label_of(decision, catalog), facts, yes_or_no.Phrases.of(catalog))


def call_facts(
    values: Sequence[Value], own_question: str, asked: str, rivals: Sequence[str] = ()
) -> CallFacts:
    """A field that has several of the `values` is a list, of which the customer might name only a part."""
    by_field: dict[str, list[str]] = {}
    for name, value in values:
        if isinstance(value, str):
            by_field.setdefault(name, []).append(value)
    return CallFacts([own_question, *(value for _, value in values)], rivals, asked, list(by_field.values()))


def label_of(decision: Data, catalog: engine.Catalog) -> str:
    action = catalog.actions.get(decision["action"])
    return action.label if action else ""
