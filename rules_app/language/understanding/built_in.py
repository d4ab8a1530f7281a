"""Understanding with no model, from the classifier, the fields' patterns and the question just asked."""

import re
from dataclasses import dataclass, replace
from typing import Any

from rules_app.engine import FieldSpec, InvalidValue, Rulebook, check_value, dump_json, show_value

from ..dialogue import Dialogue, Understanding
from ..evidence import leaves
from ..intents import intents_of
from ..text import Passage, codes, content_words, fold, is_chinese, normalise
from . import free_values, message_forms, references, repairs
from .classifier import Classifier, Guess, classifier_for
from .corrections import Candidates, Correction, amend_lists
from .patterns import candidates, is_free_text, is_recognisable, labelled

MAX_MESSAGE = 4000
# Another intent replaces the request in progress only if the classifier is at least this confident.
TOPIC_CHANGE_CONFIDENCE = 0.7
MOST_WORDS = 0.75

_TELL_ME = re.compile(r"\b(?:(?:can|could) you )?(?:tell me|let me know|find out) (?=wh|how|if)")
_BESIDE_IDS = re.compile(r"\b[a-z]{1,2} (?=\d{3})|(?<=\d),? ?(?:and|or|plus|[和跟与])(?= ?#?[a-z]*-? ?\d)")
_WHERE_IS = re.compile(r"\b(what|where|when|how)'?s\b")
_EITHER = re.compile(r"\bor\b|或者?")
_TELLS = re.compile(r"(?:i|it|you|they|my|the|this)\b")


def understand_without_model(rulebook: Rulebook, message: str, dialogue: Dialogue) -> Understanding:
    if len(message) > MAX_MESSAGE:
        return Understanding(failure=f"the message is longer than {MAX_MESSAGE:,} characters")
    classifier = classifier_for(intents_of(rulebook).values())
    if whole := _request_with_free_text(rulebook, classifier, message, dialogue):
        return whole
    guess = guess_intent(rulebook, message)
    reading = _Reading(rulebook, message, classifier.without_refusals(message), dialogue, guess)
    if dialogue.waiting_intent and not reading.drops_request():
        proposed = reading.answers(dialogue.waiting_intent)
        given = {name: found for name, found in proposed.items() if found}
        if (proposed or dialogue.asked) and not reading.changes_topic(given):
            return reading.result(dialogue.waiting_intent, 1.0, proposed)
    if guess.intent is None:
        return Understanding(failure="the message is like none of the intents' examples")
    proposed = reading.recognised(guess.intent)
    carried = {} if proposed else _ids_from_refusal(rulebook, guess.intent, message)
    found = reading.result(guess.intent, guess.confidence, proposed | carried)
    options = (guess.intent, guess.rival) if guess.rival else ()
    return replace(found, options=options, guessed=guess.misspelt or bool(carried))


def refused_intents(rulebook: Rulebook, message: str) -> dict[str, dict[str, list[str]]]:
    """The intents that a message says not to act on, as "don't cancel A1" does, each with the ids named."""
    classifier = classifier_for(intents_of(rulebook).values())
    return {
        guess.intent: references.ids_named(rulebook, text)
        for text in classifier.refusals(message)
        if (guess := classifier.guess(text)).intent and guess.confidence >= TOPIC_CHANGE_CONFIDENCE
    }


def states_free_text(rulebook: Rulebook, text: str) -> bool:
    """Whether the text is a request that includes its free-text value, such as a new address."""
    classifier = classifier_for(intents_of(rulebook).values())
    return _request_with_free_text(rulebook, classifier, text, Dialogue()) is not None


def _ids_from_refusal(rulebook: Rulebook, intent: str, message: str) -> Candidates:
    """The id that "it" stands for in "don't cancel A1, just track it"."""
    refused = refused_intents(rulebook, message)
    if len(refused) != 1 or intent in refused:
        return {}
    (ids,) = refused.values()
    names = [name for name in references.id_fields(rulebook, intent) if name in ids]
    return {name: ids[name] for name in names if not references.names_another(name, message)}


def guess_intent(rulebook: Rulebook, message: str) -> Guess:
    """The likeliest intent, going by the words that neither greet, steer the conversation nor spell an id."""
    classifier = classifier_for(intents_of(rulebook).values())
    guess = classifier.guess(_gist(message))
    if message_forms.is_greeting(message):
        return max(guess, *map(classifier.guess, ("hello", "你好")), key=lambda one: one.confidence)
    if len(sides := _EITHER.split(_gist(message))) == 2:
        first, second = map(classifier.guess, sides)
        if (
            first.intent != second.intent
            and min(first.confidence, second.confidence) >= TOPIC_CHANGE_CONFIDENCE
        ):
            return Guess(first.intent, 0.0, first.coverage, second.intent)  # As in "cancel or return it".
    return guess


def is_asked_for(rulebook: Rulebook, guess: Guess, text: str) -> bool:
    """Whether the text requests or asks about the guessed intent, and does not merely tell of it."""
    if guess.intent is None or guess.confidence < rulebook.catalog.settings.confidence_threshold:
        return False
    classifier = classifier_for(intents_of(rulebook).values())
    is_command = not _TELLS.match(gist := _gist(text).strip()) and classifier.opens_request(
        guess.intent, gist
    )
    intent = intents_of(rulebook)[guess.intent]
    # Chinese has no mark of a command, but names the action.
    is_command |= any(is_chinese(word) and word in intent.title for word in content_words(gist))
    return is_command or message_forms.is_request(text) or message_forms.is_question(gist)


def _gist(message: str) -> str:
    gist = _WHERE_IS.sub(r"\1 is", message_forms.gist(message))
    plain = _BESIDE_IDS.sub(" ", _TELL_ME.sub("", repairs.without_steering(gist)))
    return plain if content_words(plain) else gist


def _request_with_free_text(
    rulebook: Rulebook, classifier: Classifier, message: str, dialogue: Dialogue
) -> Understanding | None:
    """Reads a request that includes its one free-text value, such as a new address.

    The value is left out when the intent is classified, since its words say nothing about the intent.
    """
    fields = rulebook.catalog.user_fields
    intents = intents_of(rulebook)
    addressed = [name for name, one in intents.items() if any(map(free_values.is_address, one.fields))]
    for intent in intents.values():
        names = [name for name in intent.fields if is_free_text(fields[name]) and not fields[name].optional]
        names = [name for name in names if fields[name].type == "string" and not name.endswith("_id")]
        if len(names) != 1 or not (parts := free_values.stated(names[0], message)):
            continue
        request, value = parts
        guess = guess_intent(rulebook, request)
        threshold = float(rulebook.catalog.settings.confidence_threshold)
        is_understood = guess.intent == intent.name and guess.confidence >= threshold
        # "Ship A1 to" reads like a question about shipping, but only one intent takes an address.
        is_implied = (
            addressed == [intent.name]
            and free_values.is_address(names[0])
            and not (guess.intent not in (None, intent.name) and intents[guess.intent or ""].has_effect)
            and not message_forms.is_question(message)
        )
        if is_understood or is_implied:
            reading = _Reading(rulebook, message, classifier.without_refusals(request), dialogue, guess)
            proposed = reading.recognised(intent.name) | {names[0]: [value]}
            found = reading.result(intent.name, guess.confidence if is_understood else threshold, proposed)
            return replace(found, guessed=guess.misspelt or not is_understood)
    return None


@dataclass(frozen=True)
class _Reading:
    """One message as it is read. `wanted` is the message without refusals such as "don't refund A1001"."""

    rulebook: Rulebook
    message: str
    wanted: str
    dialogue: Dialogue
    guess: Guess

    def recognised(self, intent: str, asked: str | None = None) -> Candidates:
        """The values that patterns and enums find. One that fits two fields goes to the field asked for."""
        proposed = {
            name: found
            for name, spec in self._fields(intent).items()
            if (found := self._recognise(name, spec, asked=name == asked))
        }
        taken = set(leaves(proposed.get(asked or "")))
        return {
            name: found for name, found in proposed.items() if name == asked or not taken & {*leaves(found)}
        }

    def answers(self, intent: str) -> Candidates:
        """The candidate values that the message gives for the request in progress."""
        fields = self._fields(intent)
        proposed = self.recognised(intent, self.dialogue.asked)
        known = {name: value for name, value in self.dialogue.known.items() if name in fields}
        name = self.dialogue.asked
        if not name:
            return amend_lists(self._corrections(fields, proposed), known, self.message)
        proposed = amend_lists(proposed, known, self.message)
        spec = fields.get(name)
        if not spec or is_recognisable(spec):
            return proposed
        if proposed and self._is_bare(proposed) and self._covers_all_numbers(proposed):
            return proposed
        found = self._answer(name, spec, proposed)
        if proposed and free_values.is_address(name) and self._covers_all_numbers(proposed):
            return proposed  # Its only number is an id, so it is no address.
        if found and is_free_text(spec):
            return {name: found}  # A number inside an address does not correct the order's id.
        return proposed | {name: found} if found else proposed

    def drops_request(self) -> bool:
        """Whether the customer abandons the request. After a yes-or-no question, 不用了 only means no."""
        spec = self.rulebook.catalog.user_fields.get(self.dialogue.asked or "")
        is_answer = spec and spec.type == "boolean" and candidates(spec, self.message, asked=True)
        return message_forms.drops_request(self.message) and not is_answer

    def changes_topic(self, proposed: Candidates) -> bool:
        other, fields = self.guess.intent, self.rulebook.catalog.user_fields
        is_inquiry = message_forms.only_asks(self.message) and not self._is_bare(proposed)
        if other is None or other == self.dialogue.waiting_intent:
            return other is None and is_inquiry and not self.dialogue.asked
        texts = [name for name in proposed if is_free_text(fields[name])]
        # An address that has no number is less likely than a request that is plainly put.
        if all(
            free_values.is_address(name) and not free_values.is_place(show_value(proposed[name][0]))
            for name in texts
        ):
            is_plain = is_asked_for(self.rulebook, self.guess, self.message) and self.guess.coverage >= 0.5
            is_answer = not texts and bool(proposed) and self._is_bare(proposed)
            if (is_plain and not is_answer) or (is_inquiry and self.dialogue.asked not in proposed):
                return True
        if self.guess.confidence < TOPIC_CHANGE_CONFIDENCE:
            return False
        if not proposed:
            return True
        is_half_known = self.guess.coverage >= 0.5
        if any(is_free_text(fields[name]) for name in proposed):
            is_all_known = self.guess.coverage > MOST_WORDS and not self._has_numbers()
            return is_all_known or (message_forms.is_request(self.message) and is_half_known)
        if self._is_bare(proposed):
            return False
        is_asking = message_forms.is_request(self.message) or message_forms.is_question(self.message)
        return bool(proposed.keys() & self._fields(other).keys()) or (is_asking and is_half_known)

    def result(self, intent: str, confidence: float, proposed: Candidates) -> Understanding:
        fields = self.rulebook.catalog.user_fields
        entities, dropped = {}, {}
        for name, found in proposed.items():
            rivals = [
                other
                for other in proposed
                if other != name and dump_json(proposed[other]) == dump_json(found)
            ]
            if len(found) != 1 or rivals:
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
            rejected={
                name: proposed[name] if len(proposed[name]) > 1 else proposed[name][0]
                for name in dropped
                if proposed[name]
            },
            confidence=round(confidence, 4),
        )

    def _fields(self, intent: str) -> dict[str, FieldSpec]:
        known = intents_of(self.rulebook).get(intent)
        return {
            name: spec
            for name, spec in self.rulebook.catalog.user_fields.items()
            if known is None or name in known.fields or (name, intent) == self._awaited
        }

    @property
    def _awaited(self) -> tuple[str | None, str | None]:
        return self.dialogue.asked, self.dialogue.waiting_intent

    def _corrections(self, fields: dict[str, FieldSpec], proposed: Candidates) -> Candidates:
        if self.wanted != normalise(self.message) and message_forms.says_nothing(self.wanted):
            return {}
        correction = Correction(fields, self.message, self.dialogue, proposed)
        if found := correction.new_values():
            return proposed | found
        is_on_topic = self.guess.intent == self.dialogue.waiting_intent
        return proposed | {name: [] for name in correction.doubted(is_on_topic=is_on_topic)}

    def _has_numbers(self) -> bool:
        """Whether the message has a bare number, as an address does whatever its street is called."""
        return any(code.isdigit() for code in codes(self.message))

    def _covers_all_numbers(self, proposed: Candidates) -> bool:
        """Whether every id and number in the message is among the candidates."""
        known = Passage(" | ".join(map(show_value, leaves(list(proposed.values())))))
        return all(known.has(code) for code in codes(fold(self.message)))

    def _recognise(self, name: str, spec: FieldSpec, *, asked: bool) -> list[Any]:
        if is_recognisable(spec):
            return candidates(spec, self.wanted, asked=asked)
        return labelled(name, self.wanted) if spec.type == "string" and not asked else []

    def _answer(self, name: str, spec: FieldSpec, proposed: Candidates) -> list[Any]:
        if message_forms.stalls(self.message):
            return []
        if is_free_text(spec):
            return [] if self._repeats_request() else free_values.texts(name, spec, self.message)
        request = self.dialogue.waiting_intent or ""
        about = " ".join([request, message_forms.describe(name, spec), *map(show_value, leaves(proposed))])
        return free_values.typed_values(spec, self.message, about, self.dialogue.today)

    def _repeats_request(self) -> bool:
        is_repeated = self.guess.intent == self.dialogue.waiting_intent and self.guess.coverage > MOST_WORDS
        return (
            is_repeated
            and message_forms.is_request(self.message)
            and not message_forms.is_correction(self.message)
        )

    def _is_bare(self, proposed: Candidates) -> bool:
        """Whether the message contains little except the candidates and the names of their fields."""
        fields = self.rulebook.catalog.fields
        about = [f"{name} {fields[name].description} {show_value(found)}" for name, found in proposed.items()]
        return message_forms.is_bare(self.message, " ".join(about))

    def _quote(self, value: Any) -> str:
        """The value itself if it appears as typed, since the rest may be sensitive; otherwise the message."""
        parts, passage = [show_value(leaf) for leaf in leaves(value)], Passage(self.message)
        return " … ".join(parts) if all(map(passage.has, parts)) else self.message.strip()
