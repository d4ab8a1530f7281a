"""Finding the intent and the checked values of a message, with a model if there is one."""

from dataclasses import replace
from functools import partial

from rules_app.engine import Rulebook, scrub

from ..dialogue import Dialogue, Understanding
from ..evidence import check_evidence
from ..intents import intents_of
from ..llm.model import Model, Question
from ..text import content_words
from .built_in import MAX_MESSAGE, understand_without_model
from .model_answers import Answer, answer_schema, may_suggest, read_answer
from .prompt import conversation, instructions
from .references import each_meant, id_fields
from .several import split_requests, takes_back

TRIES = 3


def understand(rulebook: Rulebook, message: str, dialogue: Dialogue, model: Model | None) -> Understanding:
    """If the model fails, there is no intent. The caller must compare `confidence` with the threshold."""
    message = scrub(message)
    if model is None:
        read = _each_request if dialogue.takes_several else understand_without_model
        return read(rulebook, message, dialogue)
    outcome = model.ask(
        Question(
            "understand",
            instructions(rulebook, several=dialogue.takes_several),
            conversation(message, dialogue),
            partial(read_answer, rulebook),
            answer_schema(rulebook, several=dialogue.takes_several),
            TRIES,
        )
    )
    if outcome.value is None:
        return Understanding(
            source="model", malformed=outcome.malformed, failure=outcome.failure, model_unavailable=True
        )
    first = _verify(rulebook, outcome.value, message, dialogue, outcome.malformed)
    further = outcome.value.further if dialogue.takes_several else ()
    return _joined([first, *(_verify(rulebook, one, message, _afresh(dialogue), 0) for one in further)])


def for_each_id(rulebook: Rulebook, found: Understanding, message: str) -> list[Understanding]:
    """A request that lists several ids for one field, as one request for each."""
    lists = [name for name in id_fields(rulebook, found.intent) if isinstance(found.rejected.get(name), list)]
    if len(lists) != 1 or not (values := each_meant(found.rejected[name := lists[0]], message)):
        return [found]
    dropped = {other: why for other, why in found.dropped.items() if other != name}
    return [
        replace(
            found,
            entities=found.entities | {name: value},
            quotes=found.quotes | {name: value},
            dropped=dropped,
        )
        for value in values
    ]


def _each_request(rulebook: Rulebook, message: str, dialogue: Dialogue) -> Understanding:
    def is_answer(text: str) -> bool:
        found = understand_without_model(rulebook, text, dialogue)
        return found.intent == dialogue.waiting_intent and dialogue.asked in found.entities

    texts = split_requests(rulebook, message, is_answer) if len(message) <= MAX_MESSAGE else [message]
    requests: list[Understanding] = []
    for number, text in enumerate(texts):
        found = understand_without_model(rulebook, text, _afresh(dialogue) if number else dialogue)
        each = for_each_id(rulebook, replace(found, text=text if len(texts) > 1 else ""), text)
        if requests and not requests[-1].entities and len(content_words(texts[number - 1])) == 1:
            # In "check and cancel A1", both verbs have the same object.
            ids = {name: each[0].entities.get(name) for name in id_fields(rulebook, requests[-1].intent)}
            requests[-1] = replace(requests[-1], entities={name: one for name, one in ids.items() if one})
        elif requests and takes_back(texts[number - 1], text) and _both_act(rulebook, requests[-1], found):
            taken = requests.pop()
            ids = {name: taken.entities.get(name) for name in id_fields(rulebook, found.intent)}
            kept = {name: one for name, one in ids.items() if one and name not in each[0].dropped}
            each[0] = replace(each[0], entities=kept | each[0].entities, guessed=True)
        requests += each
    return _joined(requests)


def _both_act(rulebook: Rulebook, *requests: Understanding) -> bool:
    intents = intents_of(rulebook)
    return all(one.intent in intents and intents[one.intent].has_effect for one in requests)


def _afresh(dialogue: Dialogue) -> Dialogue:
    """The dialogue for a message's further requests, which answer no question."""
    return replace(dialogue, waiting_intent=None, asked=None, known={})


def _joined(requests: list[Understanding]) -> Understanding:
    return replace(requests[0], more=tuple(requests[1:]))


def _literals(rulebook: Rulebook) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for rule in rulebook.rules:
        for name, cell in rule.cells.items():
            found.setdefault(name, []).extend(term for term in cell.terms if isinstance(term, str))
    return found


def _verify(
    rulebook: Rulebook, answer: Answer, message: str, dialogue: Dialogue, malformed: int
) -> Understanding:
    said = [*dialogue.said, message]
    kept, dropped = check_evidence(
        rulebook.catalog, answer.entities, answer.quotes, said, dialogue.shown, _literals(rulebook)
    )
    quotes = {name: answer.quotes[name] for name in kept if answer.quotes.get(name)}
    if answer.intent == dialogue.waiting_intent:
        # A value that is only repeated was checked when it was given.
        for name in dropped.keys() & dialogue.known.keys():
            if answer.entities[name] == dialogue.known[name]:
                kept[name] = dialogue.known[name]
                del dropped[name]
    return Understanding(
        intent=answer.intent,
        entities=kept,
        quotes=quotes,
        dropped=dropped,
        rejected={name: answer.entities[name] for name in dropped},
        confidence=answer.confidence,
        suggestion_action=answer.suggestion,
        suggestion_flagged=answer.suggestion is not None and not may_suggest(rulebook, answer.suggestion),
        source="model",
        malformed=malformed,
        failure="" if answer.intent else "the model found that no intent fits",
    )
