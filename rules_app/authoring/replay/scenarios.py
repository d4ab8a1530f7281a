"""Turning a request into a scenario that says what should have happened.

A published scenario can never be erased, so the customer's values are replaced by made-up ones.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from django.db import transaction

from rules_app import engine
from rules_app.authoring.editor.entries import save_entry
from rules_app.authoring.versions.drafts import copy_version
from rules_app.errors import Refused
from rules_app.gate.versions.bridge import bridge
from rules_app.models import Version
from rules_app.store.versions import Data, rulebook_of

from .masked_values import Hidden
from .recorded import Recorded
from .replayer import with_stand_ins

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?")
_OUTCOMES: dict[str, tuple[str, Data]] = {
    "reply": ("Nothing runs, whatever is said", {"outcome": "reply"}),
    "ask": ("The customer is asked for a value", {"outcome": "ask"}),
    "no_match": ("The fallback replies", {"outcome": "reply", "reason": "no_match"}),
}


def choices(catalog: engine.Catalog) -> list[tuple[str, str]]:
    actions = [(f"action:{name}", action.label) for name, action in catalog.actions.items()]
    return [*actions, *((key, words) for key, (words, _) in _OUTCOMES.items())]


def expectation(catalog: engine.Catalog, choice: str, requires: list[str]) -> Data:
    """A scenario's `expect` for a choice. It includes what the action's level always requires."""
    if choice in _OUTCOMES:
        return _OUTCOMES[choice][1]
    action = catalog.actions.get(choice.removeprefix("action:"))
    if action is None:
        raise Refused("That version has no such action.")
    if action.built_in:
        return {"outcome": "reply", "action": action.name}
    needs = [name for name in ("confirmation", "approval") if name in (*requires, *action.requires)]
    return {"outcome": "hold" if needs else "execute", "action": action.name, "requires": needs}


@transaction.atomic
def save_as_scenario(
    *, recorded: Recorded, version: Version, user: Any, name: str, choice: str, requires: list[str]
) -> Version:
    """Adds the scenario to `version`, or to a new draft if that is published. Returns the draft.

    The draft cannot be published while the scenario fails.
    """
    if not recorded.reached_the_table:
        raise Refused("The decision table did not decide this request, so it cannot become a scenario.")
    draft = version if version.is_open else copy_version(source=version, user=user)
    rulebook = rulebook_of(draft)
    if any(scenario.spec.name == name for scenario in rulebook.scenarios):
        raise Refused(f"{str(draft).capitalize()} already has a scenario of that name.")
    data = {
        "name": name,
        "description": f"From request {recorded.event.request_id}, with made-up names and ids.",
        "given": _given(recorded, rulebook),
        "expect": expectation(rulebook.catalog, choice, requires),
    }
    save_entry(version=draft, user=user, section="scenarios", name="", data=data)
    return draft


def _given(recorded: Recorded, rulebook: engine.Rulebook) -> Data:
    if "history" in recorded.data and recorded.history is None:
        raise Refused(
            "Some of the earlier actions that it read are no longer kept. Write one in the simulator."
        )
    masked, across = recorded.as_masked, bridge(recorded.rulebook, rulebook)
    situation = across.of_situation(masked.situation)
    situation, _ = with_stand_ins(masked.data, across, situation, Hidden(rulebook.catalog, situation))
    whole = across.of_situation(recorded.situation) if recorded.original else situation
    try:
        real = rulebook.evaluate(replace(whole, assume_prechecks=True))
        return anonymous_given(rulebook, situation, real)
    except engine.InvalidInput as error:
        raise Refused(f"That version does not accept this request: {error}.") from None


def anonymous_given(rulebook: engine.Rulebook, masked: engine.Situation, real: engine.Evaluation) -> Data:
    """A scenario's inputs: the fullest anonymous form of a situation that is still decided as `real` was."""
    for given in _forms(rulebook, masked, real):
        with suppress(engine.InvalidInput):
            if _gist(rulebook.evaluate(rulebook.situation(given))) == _gist(real):
                return given
    raise Refused(
        "Its outcome depends on the customer's own values, which a scenario must not keep. "
        "Write one in the simulator, with made-up values."
    )


def _forms(rulebook: engine.Rulebook, situation: engine.Situation, real: engine.Evaluation) -> Iterator[Data]:
    fields, facts = rulebook.catalog.fields, real.facts
    inputs = {
        part: {name: value for name, value in getattr(situation, part).items() if name in fields}
        for part in ("entities", "context", "facts")
    }
    made_up = Pseudonyms(rulebook, {name: value for part in inputs.values() for name, value in part.items()})
    given = {"intent": situation.intent} | {part: made_up.of_each(values) for part, values in inputs.items()}
    given |= {"dropped": dict(situation.dropped), "confirm_effects": situation.confirm_effects}
    given |= {"inferred": situation.inferred}
    given["assume_prechecks"] = any(check["result"] == "assumed" for check in real.prechecks)
    read = {
        "state": made_up.of_each(dict(situation.state)),
        "history": [made_up.of_each(entry) for entry in situation.history or ()],
        "conversation": "conversation" in facts.values and made_up.of_each(dict(situation.conversation)),
        "run": "run" in facts.values and made_up.of_each(dict(situation.run)),
        "now": "now" in facts.values and situation.now and situation.now.isoformat(),
    }
    yield {key: part for key, part in (given | read).items() if part}
    derived = {name: value for name, value in facts.field_values().items() if fields[name].source == "state"}
    set_directly = {"facts": made_up.of_each(derived | dict(situation.facts)), "assume_prechecks": True}
    yield {key: part for key, part in (given | set_directly).items() if part}


def _gist(evaluation: engine.Evaluation) -> tuple[object, ...]:
    decision = evaluation.decision
    return decision.rule, decision.outcome, decision.action, decision.requires, decision.reason


class Pseudonyms:
    """Replaces each text that the rulebook does not itself use. Equal texts get the same replacement."""

    def __init__(self, rulebook: engine.Rulebook, values: Data) -> None:
        document = rulebook.document | {"scenarios": [], "intents": list(rulebook.catalog.intents)}
        self._vocabulary = engine.dump_json(document)
        self._replacements: dict[Any, Any] = {}
        self._numbers = count(1)
        for name, spec in rulebook.catalog.fields.items():
            value: Any = values.get(name)
            is_text = isinstance(value, str) and spec.type == "string" and name != "intent"
            if isinstance(value, int) and (spec.subject or (spec.source != "state" and name.endswith("id"))):
                self._replacements.setdefault(_key(value), 900_000 + next(self._numbers))
            elif is_text and not self._is_public(value):
                made_up = next(self._unused(name, spec), None) or self._next()
                self._replacements.setdefault(_key(value), made_up)

    def of(self, value: Any) -> Any:
        """The value with its texts replaced. Plain values under keys unknown to the rulebook are dropped."""
        if isinstance(value, dict):
            return {self.of(key): self.of(item) for key, item in value.items() if self._keeps(key, item)}
        if isinstance(value, list):
            return [self.of(item) for item in value]
        if isinstance(value, str) and _key(value) not in self._replacements and not self._is_public(value):
            self._replacements[_key(value)] = self._next()
        return self._replacements.get(_key(value), value)

    def of_each(self, values: Data) -> Data:
        return {name: self.of(value) for name, value in values.items()}

    def _keeps(self, key: str, item: Any) -> bool:
        return isinstance(item, dict | list) or _key(key) in self._replacements or self._is_public(key)

    def _is_public(self, text: str) -> bool:
        spelt = re.escape(engine.dump_json(text)[1:-1])
        return bool(_MOMENT.fullmatch(text) or re.search(rf"(?<!\w){spelt}(?!\w)", self._vocabulary))

    def _unused(self, name: str, spec: engine.FieldSpec) -> Iterator[str]:
        sample = engine.sample(name, [spec])
        for text in (sample, *(f"{sample[:-1]}{digit}" for digit in range(10))) if sample else ():
            if engine.fits(spec, text) and text not in self._replacements.values():
                yield text

    def _next(self) -> str:
        return f"text-{next(self._numbers)}"


def _key(value: Any) -> tuple[type, Any]:
    """A dictionary key under which True and 1 are different."""
    return type(value), value
