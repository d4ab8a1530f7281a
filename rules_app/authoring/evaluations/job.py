"""Starting an evaluation, and the job that measures its messages."""

from functools import lru_cache, partial

from django.db import transaction
from django.db.models import Q

from rules_app import engine, language
from rules_app.integrations.providers.services import configured_model
from rules_app.models import EvaluatedMessage, Evaluation, Version
from rules_app.store.jobs.queue import enqueue
from rules_app.store.jobs.slices import run_slice
from rules_app.store.versions import Data, rulebook_of

# After this many messages in a row get no answer, the provider is taken to be down.
MAX_UNANSWERED = 5


@transaction.atomic
def start_evaluation(
    *, version: Version, actor: str, provider: str, labelled: list[tuple[str, str]]
) -> Evaluation:
    document = engine.dump_json(rulebook_of(version).document | {"scenarios": []})
    evaluation = Evaluation.objects.create(
        version=version, rulebook=document, provider=provider, started_by=actor, total=len(labelled)
    )
    EvaluatedMessage.objects.bulk_create(
        (EvaluatedMessage(evaluation=evaluation, text=text, expected=intent) for text, intent in labelled),
        batch_size=500,
    )
    enqueue("evaluate", evaluation.pk)
    return evaluation


def measure_some(evaluation_id: str) -> float | None:
    """The job: measures messages for one slice of time."""
    work = Evaluation.objects.filter(pk=int(evaluation_id))
    document = work.values_list("rulebook", flat=True).first() or ""
    return run_slice(work.defer("rulebook"), partial(_measure_next, document))


def _measure_next(document: str, evaluation: Evaluation) -> None:
    message = evaluation.messages.filter(done=False).order_by("pk").first()
    model = configured_model(evaluation.provider) if evaluation.provider else None
    if message is None:
        evaluation.end(Evaluation.Status.DONE)
    elif evaluation.provider and model is None:
        evaluation.end(Evaluation.Status.FAILED, "Its provider is no longer in use.")
    else:
        result = _measure(_rulebook(document), message, model)
        with transaction.atomic():
            if evaluation.advance(Q(done=evaluation.done), done=evaluation.done + 1):
                # Not `save()`, which would bring back text that was erased during the model call.
                evaluation.messages.filter(pk=message.pk).update(done=True, **result)
        if not result["answered"] and evaluation.done != evaluation.total and _provider_is_down(evaluation):
            evaluation.end(Evaluation.Status.FAILED, f"The provider does not answer: {result['problem']}")


@lru_cache(maxsize=4)
def _rulebook(document: str) -> engine.Rulebook:
    return engine.build(engine.parse_json(document))


def _measure(rulebook: engine.Rulebook, message: EvaluatedMessage, model: language.Model | None) -> Data:
    """Returns the message's result columns. Low confidence counts as no intent, as in a conversation."""
    reading = language.understand(rulebook, message.text, language.Dialogue(), model)
    attempts = model.attempts if model else []
    usable = not attempts or not attempts[-1].get("problem")
    sure = reading.confidence >= float(rulebook.catalog.settings.confidence_threshold)
    intent = (reading.intent or "") if sure else ""
    unsure = (
        f"{reading.intent}, but only {reading.confidence:.0%} sure" if reading.intent and not sure else ""
    )
    tokens = ("input_tokens", "output_tokens", "reasoning_tokens")
    return {
        "understood": intent,
        "well_formed": usable and not reading.malformed,
        "right": usable and intent == message.expected,
        "answered": usable or bool(reading.malformed),
        "problem": reading.failure or unsure,
        **{key: sum(attempt.get(key) or 0 for attempt in attempts) for key in tokens},
    }


def _provider_is_down(evaluation: Evaluation) -> bool:
    latest = evaluation.messages.filter(done=True).order_by("-pk")[:MAX_UNANSWERED]
    return [message.answered for message in latest] == [False] * MAX_UNANSWERED
