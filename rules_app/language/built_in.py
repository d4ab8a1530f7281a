"""Understanding with no model: the classifier, patterns, enum values and answers to questions."""

from dataclasses import dataclass
from typing import Any

from rules_app.engine import FieldSpec, InvalidValue, Rulebook, check_value, dump_json, show_value

from . import replies
from .classifier import Guess, classifier_for
from .dates import days_from
from .dialogue import Dialogue, Understanding
from .evidence import leaves
from .extraction import candidates, ids_in, is_free_text, is_recognisable, labelled, respell, split_list
from .intents import intents_of, user_fields
from .text import Passage, codes, fold

MAX_MESSAGE = 4000
# Another intent takes over from a waiting one only when it is this sure.
CLEAR = 0.7
MOST_WORDS = 0.75

Offers = dict[str, list[Any]]


def understand_without_model(rulebook: Rulebook, message: str, dialogue: Dialogue) -> Understanding:
    if len(message) > MAX_MESSAGE:
        return Understanding(failure=f"the message is longer than {MAX_MESSAGE:,} characters")
    classifier = classifier_for(intents_of(rulebook).values())
    guess = classifier.guess(replies.gist(message))
    if replies.is_greeting(message):
        guess = max(guess, *map(classifier.guess, ("hello", "你好")), key=lambda one: one.confidence)
    reading = _Reading(rulebook, message, classifier.without_refusals(message), dialogue, guess)
    if dialogue.waiting_intent and not reading.drops_request():
        offers = reading.answers(dialogue.waiting_intent)
        if (offers or dialogue.asked) and not reading.changes_topic(offers):
            return reading.result(dialogue.waiting_intent, 1.0, offers)
    if guess.intent is None:
        return Understanding(failure="the message is like none of the intents' examples")
    return reading.result(guess.intent, guess.confidence, reading.recognised(guess.intent))


@dataclass(frozen=True)
class _Reading:
    """`wanted` is the message less what it declines, such as "don't refund A1001"."""

    rulebook: Rulebook
    message: str
    wanted: str
    dialogue: Dialogue
    guess: Guess

    def recognised(self, intent: str, asked: str | None = None) -> Offers:
        """The values that patterns and enums find. One that suits two fields goes to the one asked for."""
        offers = {
            name: found
            for name, spec in self._fields(intent).items()
            if (found := self._recognise(name, spec, asked=name == asked))
        }
        taken = set(leaves(offers.get(asked or "")))
        return {
            name: found for name, found in offers.items() if name == asked or not taken & {*leaves(found)}
        }

    def answers(self, intent: str) -> Offers:
        """What the message offers to the intent that waits."""
        fields = self._fields(intent)
        offers = self.recognised(intent, self.dialogue.asked)
        name = self.dialogue.asked or self._corrected(fields)
        spec = fields.get(name or "")
        if not name or not spec or is_recognisable(spec):
            return offers
        if offers and self._is_bare(offers) and self._is_only(offers):
            return offers
        found = self._answer(name, spec)
        if found and is_free_text(spec):
            return {name: found}  # A number inside an address is no correction of an order's.
        return offers | {name: found} if found else offers

    def drops_request(self) -> bool:
        """To a yes-or-no question, 不用了 is the answer no."""
        spec = user_fields(self.rulebook).get(self.dialogue.asked or "")
        is_answer = spec and spec.type == "boolean" and candidates(spec, self.message, asked=True)
        return replies.drops_request(self.message) and not is_answer

    def changes_topic(self, offers: Offers) -> bool:
        other = self.guess.intent
        if other is None or other == self.dialogue.waiting_intent or self.guess.confidence < CLEAR:
            return False
        if not offers:
            return True
        fields, is_half_known = user_fields(self.rulebook), self.guess.coverage >= 0.5
        if any(is_free_text(fields[name]) for name in offers):
            is_all_known = self.guess.coverage > MOST_WORDS and not self._has_numbers()
            return is_all_known or (replies.is_request(self.message) and is_half_known)
        if self._is_bare(offers):
            return False
        is_asking = replies.is_request(self.message) or replies.is_question(self.message)
        return bool(offers.keys() & self._fields(other).keys()) or (is_asking and is_half_known)

    def result(self, intent: str, confidence: float, offers: Offers) -> Understanding:
        fields = user_fields(self.rulebook)
        entities, dropped = {}, {}
        for name, found in offers.items():
            rivals = [
                other for other in offers if other != name and dump_json(offers[other]) == dump_json(found)
            ]
            if len(found) > 1 or rivals:
                dropped[name] = "the message leaves open which value is meant"
                continue
            try:
                entities[name] = check_value(fields[name], found[0])
            except InvalidValue:
                dropped[name] = f"it does not fit the field's type, {fields[name].type}"
        return Understanding(
            intent=intent,
            entities=entities,
            quotes={name: self._quote(value) for name, value in entities.items()},
            dropped=dropped,
            rejected={name: offers[name] if len(offers[name]) > 1 else offers[name][0] for name in dropped},
            confidence=round(confidence, 4),
        )

    def _fields(self, intent: str) -> dict[str, FieldSpec]:
        known = intents_of(self.rulebook).get(intent)
        return {
            name: spec
            for name, spec in user_fields(self.rulebook).items()
            if known is None or name in known.fields or (name, intent) == self._awaited
        }

    @property
    def _awaited(self) -> tuple[str | None, str | None]:
        return self.dialogue.asked, self.dialogue.waiting_intent

    def _corrected(self, fields: dict[str, FieldSpec]) -> str | None:
        """The field that "no, make it 30" changes, if only one can be meant."""
        if not replies.is_correction(self.message):
            return None
        given = {name: spec for name, spec in fields.items() if name in self.dialogue.known}
        names = [name for name, spec in given.items() if not is_recognisable(spec) and spec.type != "boolean"]
        return names[0] if len(names) == 1 else None

    def _has_numbers(self) -> bool:
        """A house number marks an address, whatever its street is called."""
        return any(code.isdigit() for code in codes(self.message))

    def _is_only(self, offers: Offers) -> bool:
        """Whether every id and number in the message is one of these."""
        offered = Passage(" | ".join(map(show_value, leaves(list(offers.values())))))
        return all(offered.has(code) for code in codes(fold(self.message)))

    def _recognise(self, name: str, spec: FieldSpec, *, asked: bool) -> list[Any]:
        if is_recognisable(spec):
            return candidates(spec, self.wanted, asked=asked)
        return labelled(name, self.wanted) if spec.type == "string" and not asked else []

    def _answer(self, name: str, spec: FieldSpec) -> list[Any]:
        if replies.stalls(self.message):
            return []
        if is_free_text(spec):
            return self._free_text(name, spec)
        relative = days_from(self.dialogue.today, self.message) if spec.type == "date" else []
        return [*candidates(spec, self.message, asked=True), *relative]

    def _free_text(self, name: str, spec: FieldSpec) -> list[Any]:
        if replies.says_nothing(self.message) or self._only_asks():
            return []
        text = replies.free_text(self.message, replies.describe(name, spec))
        ids = ids_in(text) if name.endswith(("_id", "_ids")) else []
        if spec.type == "list":
            items = ids or split_list(text)
            return [items] if items else []
        return [respell(spec, value) or value for value in dict.fromkeys(ids or [text]) if value]

    def _only_asks(self) -> bool:
        """A question, or the request over again, is no answer."""
        if replies.is_question(self.message) and not replies.is_correction(self.message):
            return True
        is_repeated = self.guess.intent == self.dialogue.waiting_intent and self.guess.coverage > MOST_WORDS
        return is_repeated and replies.is_request(self.message) and not replies.is_correction(self.message)

    def _is_bare(self, offers: Offers) -> bool:
        """Whether the message has little but these values and the names of their fields."""
        fields = self.rulebook.catalog.fields
        about = [f"{name} {fields[name].description} {show_value(found)}" for name, found in offers.items()]
        return replies.is_bare(self.message, " ".join(about))

    def _quote(self, value: Any) -> str:
        """The values themselves where they stand as typed, since the rest of a message may be sensitive."""
        parts, passage = [show_value(leaf) for leaf in leaves(value)], Passage(self.message)
        return " … ".join(parts) if all(map(passage.has, parts)) else self.message.strip()
