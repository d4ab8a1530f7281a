"""The job that draws lessons from one correction."""

from typing import Any

from django.db import transaction

from rules_app.models.adviser import Advice, Adviser, Example, Lesson

from . import steps
from .known_facts import Matter
from .lessons import soon, still_stand, tokens_in_use
from .model import Asker, Unanswered, sparing

SCOPES: dict[str, str] = {Example.Path.REWORDED: "reasoning", Example.Path.OVERRULED: "whole"}


@sparing
def reflect_on(example_id: str) -> float | None:
    waiting = Example.objects.filter(pk=int(example_id), reflected=False, retired_by="")
    example = waiting.first()
    if example is None or (scope := scope_of(example)) is None:
        return None
    adviser = Adviser.of(example.agent_id)
    try:
        texts = steps.reflect(_correction(adviser, example, scope), Asker.of(adviser))
    except Unanswered as error:
        waiting.update(problem=str(error))
        return None
    with transaction.atomic():
        if not still_stand(waiting, [example]):
            return 0
        Lesson.objects.bulk_create(Lesson(agent_id=adviser.pk, example=example, text=text) for text in texts)
        waiting.update(reflected=bool(texts), problem="")
        if tokens_in_use(adviser.pk) > adviser.lesson_tokens:
            soon("merge-lessons", adviser.pk)
    return None


def scope_of(example: Example) -> str | None:
    """What there is to reflect on. An edit may have made a correction of it, or taken one back."""
    if not example.edited_at or not example.advised:
        return SCOPES.get(example.path)
    return "reasoning" if example.answer == example.advised else "whole"


def _correction(adviser: Adviser, example: Example, scope: str) -> dict[str, Any]:
    said = Advice.objects.filter(pk=example.request_id).values("report", "explanation").first()
    return {
        "criteria": steps.criteria_of(adviser),
        "scope": scope,
        "request": Matter.of_example(example).to_data(),
        "advice": {**(said or {}), "answer": example.advised},
        "verdict": {"answer": example.answer, "explanation": example.explanation},
    }
