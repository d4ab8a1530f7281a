"""Reading a message in the light of its conversation: which requests it makes, and with which values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rules_app import engine, language
from rules_app.gate.screen import Proposal
from rules_app.language.understanding import free_values, references, repairs
from rules_app.language.understanding.inferences import inferred_values, is_spoken_of, only_inquires

from .memory import Memory, with_recent


@dataclass(frozen=True)
class Interpretation:
    """One request of the customer's, with `entities` merged into those already given for it.

    `already_used` is true if the only evidence for the values has already led to an effect. `inferred`
    names the fields, and perhaps "intent", that a model inferred and the customer did not plainly say.
    `carried` names those that were carried over from another request, or guessed.

    A request that has had to wait has the messages that made it in `said`. If it was interrupted while
    it waited for a yes, `hold` is its hold, and `asked_in` the language of its question.
    """

    understanding: language.Understanding
    entities: dict[str, Any]
    already_used: bool = False
    inferred: list[str] = field(default_factory=list)
    carried: list[str] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    hold: str | None = None
    asked_in: str = ""

    @property
    def intent(self) -> str:
        return self.understanding.intent or ""

    @property
    def proposal(self) -> Proposal:
        return Proposal(
            self.intent,
            self.entities,
            dropped=self.understanding.dropped,
            confirm_effects=self.already_used or bool(self.carried),
            inferred=bool(self.inferred),
            confidence=self.understanding.to_data()["confidence"],
        )

    def is_same_as(self, other: "Interpretation") -> bool:
        return (self.intent, self.entities) == (other.intent, other.entities)

    def to_data(self) -> dict[str, Any]:
        """The request as `Memory.queue` stores it."""
        kept = ("intent", "quotes", "dropped", "confidence", "source")
        return vars(self) | {"understanding": {key: getattr(self.understanding, key) for key in kept}}

    @classmethod
    def from_data(cls, data: Mapping[str, Any], catalog: engine.Catalog) -> "Interpretation":
        """Leaves out the values of fields that this version no longer has."""
        stored = data["understanding"]
        entities = {name: value for name, value in data["entities"].items() if name in catalog.fields}
        understanding = language.Understanding(**stored | {"confidence": float(stored["confidence"])})
        return cls(**{**data, "understanding": understanding, "entities": entities})


def in_progress(memory: Memory, dialogue: language.Dialogue) -> Interpretation | None:
    """The request that waits for the customer's answer, if one does."""
    if not (memory.hold or dialogue.asked):
        return None
    return Interpretation(
        language.Understanding(memory.intent, confidence=1.0),
        dict(dialogue.known),
        already_used=memory.already_used,
        inferred=memory.inferred,
        carried=memory.carried,
        said=memory.led,
        hold=memory.hold,
        asked_in=memory.asked_in,
    )


def hear(
    rulebook: engine.Rulebook,
    memory: Memory,
    message: str,
    dialogue: language.Dialogue,
    model: language.Model | None,
) -> list[Interpretation]:
    """The message's requests, in order. There is at least one, though it may have no intent."""
    first = _by_context(rulebook, memory, message, dialogue) or language.understand(
        rulebook, message, dialogue, model
    )
    heard: list[Interpretation] = []
    recent = memory.recent
    for understanding in (replace(first, more=()), *first.more):
        text = understanding.text or message
        resumes = not heard and _resumes(rulebook, memory, understanding, text, dialogue)
        context = dialogue if resumes else replace(dialogue, waiting_intent=None, asked=None, known={})
        one = _interpret(rulebook, memory, understanding, text, context)
        heard += _with_references(rulebook, memory, one, text, recent, is_resumed=resumes)
        recent = with_recent(recent, ids_of(rulebook, heard[-1]))
    return heard


def ids_of(rulebook: engine.Rulebook, request: Interpretation) -> dict[str, list[str]]:
    """The ids that a request is about, by field."""
    names = references.id_fields(rulebook, request.intent)
    return {name: [request.entities[name]] for name in names if request.entities.get(name)}


def _by_context(
    rulebook: engine.Rulebook, memory: Memory, message: str, dialogue: language.Dialogue
) -> language.Understanding | None:
    """Reads a message that means nothing without the one before: "the first", or "and A2 too"."""
    if (place := repairs.choice(message)) is not None and place < len(memory.options):
        return Interpretation.from_data(memory.options[place], rulebook.catalog).understanding
    if dialogue.waiting_intent and references.only_refers(message):
        names = references.id_fields(rulebook, dialogue.waiting_intent)[:1]
        if names and dialogue.asked in (None, *names):
            name, meant = references.referred_to(rulebook, dialogue.waiting_intent, message, memory.recent)
            found = language.Understanding(
                dialogue.waiting_intent,
                dropped={name or names[0]: "the message leaves open which value is meant"},
                confidence=1.0,
                guessed=True,
            )
            return _one_for_each(found, name, meant)
    if corrected := _corrected_in_queue(memory, message, dialogue):
        return corrected
    intent = dialogue.waiting_intent or memory.previous.get("intent")
    if intent in language.intents_of(rulebook) and references.is_elliptical(rulebook, message, intent):
        ((name, values),) = references.ids_named(rulebook, message, intent).items()
        shared = dialogue.known if dialogue.waiting_intent else memory.previous["entities"]
        fields = rulebook.catalog.user_fields
        # An optional value, such as a reason, was given for the other one only.
        kept = {one: value for one, value in shared.items() if one in fields and not fields[one].optional}
        if name in shared and (
            meant := values[:1] if len(values) == 1 else references.each_meant(values, message)
        ):
            return _one_for_each(
                language.Understanding(intent, kept, confidence=1.0, guessed=True), name, meant
            )
    return None


def _corrected_in_queue(
    memory: Memory, message: str, dialogue: language.Dialogue
) -> language.Understanding | None:
    """Reads "make that 7 Elm Row", if the only address so far is that of a queued request."""
    found = [(one, name) for one in memory.queue for name in one["entities"] if free_values.is_address(name)]
    has_own = any(map(free_values.is_address, (*dialogue.known, dialogue.asked or "")))
    if len(found) != 1 or has_own or not (place := free_values.bare_place(message)):
        return None
    ((queued, name),) = found
    entities = queued["entities"] | {name: place}
    return language.Understanding(queued["understanding"]["intent"], entities, confidence=1.0, guessed=True)


def _one_for_each(found: language.Understanding, name: str, values: Sequence[str]) -> language.Understanding:
    each = [replace(found, entities=found.entities | {name: value}, dropped={}) for value in values]
    return replace(each[0], more=tuple(each[1:])) if each else found


def _resumes(
    rulebook: engine.Rulebook,
    memory: Memory,
    understanding: language.Understanding,
    text: str,
    dialogue: language.Dialogue,
) -> bool:
    """Whether the message goes on with the request in progress, and does not make another of its kind."""
    if understanding.intent != dialogue.waiting_intent:
        return False
    if not (memory.hold or memory.asked or understanding.entities or understanding.dropped):
        return False  # That request was turned down, and this message corrects none of its values.
    names = [name for name in references.id_fields(rulebook, understanding.intent) if name in dialogue.known]
    given = [name for name in names if name in understanding.entities]
    if not given:
        return not any(references.names_another(name, text) for name in names)
    return not repairs.adds(text) or all(understanding.entities[one] == dialogue.known[one] for one in given)


def _interpret(
    rulebook: engine.Rulebook,
    memory: Memory,
    understanding: language.Understanding,
    text: str,
    dialogue: language.Dialogue,
) -> Interpretation:
    catalog, resumed, is_resumed = rulebook.catalog, dialogue.known, dialogue.waiting_intent is not None
    entities = {name: value for name, value in resumed.items() if name not in understanding.dropped}
    entities |= understanding.entities
    # A value that is only repeated is not checked again, unless it was inferred.
    given = {
        name: value
        for name, value in entities.items()
        if resumed.get(name) != value or name in memory.inferred
    }
    said = [*memory.said_since_effect(understanding.intent or ""), text]
    inferred = inferred_in(rulebook, replace(understanding, entities=given), said, dialogue, memory.inferred)
    new = {
        name: value
        for name, value in understanding.entities.items()
        if resumed.get(name) != value or name in memory.carried
    }
    carried = [name for name in memory.carried if is_resumed and name not in understanding.entities]
    carried += guessed_in(rulebook, replace(understanding, entities=new), text)
    already_used = False
    if understanding.intent in memory.spent:
        evidenced = {name: one for name, one in entities.items() if catalog.fields[name].evidence != "none"}
        fresh, _ = language.check_evidence(catalog, evidenced, understanding.quotes, said)
        already_used = bool(evidenced) and not fresh
    return Interpretation(understanding, entities, already_used, inferred, list(dict.fromkeys(carried)))


def guessed_in(rulebook: engine.Rulebook, understanding: language.Understanding, text: str) -> list[str]:
    """The ids that are not in the text as they are spelt, and "intent" if that was guessed."""
    found = understanding.entities
    ids = [name for name in references.id_fields(rulebook, understanding.intent) if name in found]
    return ["intent"] * understanding.guessed + [
        one for one in ids if not references.is_typed(found[one], text)
    ]


def _with_references(
    rulebook: engine.Rulebook,
    memory: Memory,
    request: Interpretation,
    text: str,
    recent: Mapping[str, Sequence[str]],
    *,
    is_resumed: bool,
) -> list[Interpretation]:
    """A request that names no id, with the one that it refers to. "Cancel both" gives two requests."""
    understanding = request.understanding
    is_invented = understanding.source == "model" and "intent" in request.inferred
    if request.intent not in language.intents_of(rulebook) or is_invented or understanding.dropped:
        return [request]
    if ids_of(rulebook, request).keys() & recent.keys():
        return [request]
    is_repeat = is_resumed or (request.intent == memory.previous.get("intent") and recent == memory.recent)
    name, meant = references.referred_to(rulebook, request.intent, text, recent, is_repeat=is_repeat)
    return [
        replace(request, entities=request.entities | {name: value}, carried=[*request.carried, name])
        for value in meant
    ] or [request]


def inferred_in(
    rulebook: engine.Rulebook,
    understanding: language.Understanding,
    said: list[str],
    dialogue: language.Dialogue,
    earlier: Sequence[str] = (),
) -> list[str]:
    """The fields, and perhaps "intent", that code cannot find in the customer's words, if an effect may
    follow.

    `said` has the customer's messages since the intent last had an effect, ending with the newest.
    `earlier` is this function's previous result for the waiting intent.
    """
    intent = language.intents_of(rulebook).get(understanding.intent or "")
    if not understanding.intent or (intent and not intent.has_effect):
        return []
    if understanding.source != "model":
        # The classifier never infers a value, but it may mistake a question for a request.
        is_new = understanding.intent != dialogue.waiting_intent
        doubts = only_inquires(said[-1]) if is_new else "intent" in earlier
        return ["intent"] if doubts else []
    used = {
        name: value for name, value in understanding.entities.items() if not intent or name in intent.fields
    }
    requests = [text for text in said if not only_inquires(text)]
    values = inferred_values(rulebook, used, said, dialogue)
    return values if is_spoken_of(rulebook, understanding.intent, requests) else ["intent", *values]
