"""Finding the intent and the checked values of a message, with a model if there is one."""

from functools import partial

from rules_app.engine import Rulebook, scrub

from ..dialogue import Dialogue, Understanding
from ..evidence import check_evidence
from ..llm.model import Model, Question
from .built_in import understand_without_model
from .model_answers import Answer, answer_schema, may_suggest, read_answer
from .prompt import conversation, instructions

TRIES = 3


def understand(rulebook: Rulebook, message: str, dialogue: Dialogue, model: Model | None) -> Understanding:
    """If the model fails, there is no intent. The caller must compare `confidence` with the threshold."""
    message = scrub(message)
    if model is None:
        return understand_without_model(rulebook, message, dialogue)
    outcome = model.ask(
        Question(
            "understand",
            instructions(rulebook),
            conversation(message, dialogue),
            partial(read_answer, rulebook),
            answer_schema(rulebook),
            TRIES,
        )
    )
    if outcome.value is None:
        return Understanding(
            source="model", malformed=outcome.malformed, failure=outcome.failure, model_unavailable=True
        )
    return _verify(rulebook, outcome.value, message, dialogue, outcome.malformed)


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
