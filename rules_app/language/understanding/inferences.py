"""Telling what the customer plainly said from what a model only inferred.

The evidence check accepts a category, a yes or no, or a date if the model gives a true quote for it. That
is enough to continue the conversation, but not to run an action without confirmation.
"""

import re
from collections.abc import Sequence
from typing import Any

from rules_app.engine import FieldSpec, Rulebook

from ..consent.yes_or_no import judge
from ..dates import days_from
from ..dialogue import Dialogue
from ..evidence import Sources, appears_in, check_evidence, says_whether
from ..intents import intents_of
from ..text import codes, content_words, fold
from .message_forms import is_bare, is_question, is_request

_POLITE_REQUEST = re.compile(
    r"(?<!how )(?<!when )\b(?:(?:can|could|may) (?:you|i|we)|(?:would|will) you)\b|能|可以"
)
_NOT_A_CHOICE = re.compile(r"(?:\b(?:not|no|never|except|instead of|rather than)\b|n't|不是)[^,.;!?。]*")


def inferred_values(
    rulebook: Rulebook, entities: dict[str, Any], said: Sequence[str], dialogue: Dialogue
) -> list[str]:
    """The fields whose values appear neither in the customer's words nor in a result shown to them.

    An enum or boolean must appear in `said`, the messages about this request. An id may be in an earlier
    one.
    """
    catalog, message = rulebook.catalog, said[-1]
    kept, _ = check_evidence(catalog, entities, None, [*dialogue.said, message], dialogue.shown)

    def is_stated(name: str, spec: FieldSpec, value: Any) -> bool:
        if spec.type == "boolean":
            answered = {"yes": True, "no": False}.get(judge(message)) if dialogue.asked == name else None
            return (says_whether(name, said) if answered is None else answered) is value
        if spec.type == "date" and value in days_from(dialogue.today, message):
            return True
        if spec.type == "enum" and spec.evidence not in ("shown", "derived"):
            affirmed = [
                text if _NOT_A_CHOICE.search(fold(value.replace("_", " "))) else _affirmed(text)
                for text in said
            ]
            return appears_in(name, spec, value, Sources(affirmed, ""))
        return appears_in(name, spec, value, Sources(said, "")) if spec.evidence == "none" else name in kept

    return [name for name, value in entities.items() if not is_stated(name, catalog.fields[name], value)]


def is_spoken_of(rulebook: Rulebook, intent: str, said: Sequence[str]) -> bool:
    """Whether the customer used a word that the rulebook has for this intent and for no other.

    If the rulebook has no other intent, it is enough that they ask for something, or give only values.
    """
    intents = intents_of(rulebook)
    if intents.keys() <= {intent} and any(
        is_request(text) or (codes(text) and is_bare(text, "")) for text in said
    ):
        return True
    shared = Sources([text for name in intents if name != intent for text in _texts_for(rulebook, name)], "")
    own = {word for text in _texts_for(rulebook, intent) for word in content_words(text) if not codes(word)}
    spoken, name = Sources(said, ""), content_words(intent)
    return (bool(name) and all(map(spoken.has_word, name))) or any(
        spoken.has_word(word) and not shared.has_word(word) for word in own
    )


def only_inquires(message: str) -> bool:
    """Whether the message only asks for information.

    "What is your voucher policy?" does. "Can I have a voucher?" is a request.
    """
    sentences = [text for text in re.findall(r"[^.!?。]+[.!?。]*", fold(message)) if content_words(text)]
    return bool(sentences) and all(
        is_question(text.strip()) and not is_request(text) and not _POLITE_REQUEST.search(text)
        for text in sentences
    )


def _texts_for(rulebook: Rulebook, name: str) -> list[str]:
    intent, fields = intents_of(rulebook).get(name), rulebook.catalog.fields
    if intent is None:
        return [name]
    choices = [value for field in intent.fields for value in fields[field].values]
    return [name, *intent.aliases, *intent.examples, intent.description, *intent.labels, *choices]


def _affirmed(text: str) -> str:
    return _NOT_A_CHOICE.sub(" ", fold(text))
