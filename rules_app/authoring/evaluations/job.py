"""Running an evaluation as a job, a few seconds at a time, so that other jobs get their turn."""

import time
from functools import lru_cache

from django.db import transaction

from rules_app import engine, language
from rules_app.integrations.providers.services import configured_model
from rules_app.models import EvaluatedMessage, Evaluation, Version
from rules_app.store.jobs.queue import enqueue
from rules_app.store.versions import rulebook_of

SLICE_SECONDS = 5
# With this many in a row that got no answer, the provider is taken to be down.
MAX_SILENCES = 5


@transaction.atomic
def start_evaluation(
    *, version: Version, actor: str, provider: str, labelled: list[tuple[str, str]]
) -> Evaluation:
    document = engine.dump_json(rulebook_of(version).document | {"scenarios": []})
    evaluation = Evaluation.objects.create(
        version=version, rulebook=document, provider=provider, created_by=actor
    )
    EvaluatedMessage.objects.bulk_create(
        (EvaluatedMessage(evaluation=evaluation, text=text, expected=intent) for text, intent in labelled),
        batch_size=500,
    )
    enqueue("evaluate", evaluation.pk)
    return evaluation


def stop_evaluation(evaluation_id: int, why: str) -> None:
    Evaluation.objects.filter(pk=evaluation_id, stopped="", messages__done=False).update(stopped=why)


def measure_some(evaluation_id: str) -> float | None:
    running = Evaluation.objects.filter(pk=int(evaluation_id), stopped="")
    evaluation, until = running.first(), time.monotonic() + SLICE_SECONDS
    while (
        evaluation
        and running.exists()
        and (message := evaluation.messages.filter(done=False).order_by("pk").first())
    ):
        if time.monotonic() > until:
            return 0
        model = configured_model(evaluation.provider) if evaluation.provider else None
        if evaluation.provider and model is None:
            stop_evaluation(evaluation.pk, "Its provider is no longer in use.")
        elif not _measure(_rulebook(evaluation.rulebook), message, model) and _is_silent(evaluation):
            stop_evaluation(evaluation.pk, f"The provider does not answer: {message.problem}")
    return None


@lru_cache(maxsize=4)
def _rulebook(document: str) -> engine.Rulebook:
    return engine.build(engine.parse_json(document))


def _measure(rulebook: engine.Rulebook, message: EvaluatedMessage, model: language.Model | None) -> bool:
    """Whether any answer came. One below the threshold counts as no intent, as it would in a conversation."""
    heard = language.understand(rulebook, message.text, language.Dialogue(), model)
    attempts = model.attempts if model else []
    usable = not attempts or not attempts[-1].get("problem")
    sure = heard.confidence >= float(rulebook.catalog.settings.confidence_threshold)
    message.done, message.understood = True, (heard.intent or "") if sure else ""
    message.well_formed = usable and not heard.malformed
    message.right = usable and message.understood == message.expected
    message.answered = usable or bool(heard.malformed)
    unsure = f"{heard.intent}, but only {heard.confidence:.0%} sure" if heard.intent and not sure else ""
    message.problem = heard.failure or unsure
    for key in ("input_tokens", "output_tokens", "reasoning_tokens"):
        setattr(message, key, sum(attempt.get(key) or 0 for attempt in attempts))
    message.save()
    return message.answered


def _is_silent(evaluation: Evaluation) -> bool:
    last = (
        evaluation.messages.filter(done=True)
        .order_by("-pk")
        .values_list("answered", flat=True)[:MAX_SILENCES]
    )
    return list(last) == [False] * MAX_SILENCES
