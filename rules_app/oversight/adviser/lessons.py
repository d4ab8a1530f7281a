"""Drawing lessons from corrections, choosing those for a prompt, and merging them to fit a token budget."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import F, Model, QuerySet

from audit_app.recording.events import Change, record_change
from rules_app import engine
from rules_app.models.adviser import Advice, Adviser, Example, Lesson

from . import prompts, steps
from .jobs import enqueue_once, throttled
from .masked_requests import MaskedRequest
from .model import Asker, Unanswered

SCOPES: dict[str, str] = {Example.Path.REWORDED: "reasoning", Example.Path.OVERRULED: "whole"}


def tokens_in(text: str) -> int:
    """Estimate tokens without a tokeniser: four ASCII characters, or one other character, make a token."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // 4) + len(text) - plain


def in_use(agent_id: int) -> QuerySet[Lesson]:
    """The lessons in use: merged ones first, then the rest from oldest to newest."""
    lessons = Lesson.objects.filter(agent_id=agent_id, retired_by="", merged_into=None)
    return lessons.order_by(F("example").asc(nulls_first=True), "pk")


def tokens_in_use(agent_id: int) -> int:
    return sum(map(tokens_in, in_use(agent_id).values_list("text", flat=True)))


def within_budget(adviser: Adviser) -> list[Lesson]:
    """The lessons that fit the budget, preferring merged and newer ones. If some do not, queue a merge."""
    lessons, room, used = list(in_use(adviser.pk)), adviser.lesson_tokens, set()
    for lesson in sorted(lessons, key=lambda lesson: (lesson.example_id is not None, -lesson.pk)):
        if tokens_in(lesson.text) <= room:
            room -= tokens_in(lesson.text)
            used.add(lesson.pk)
    if len(used) < len(lessons):
        enqueue_once("merge-lessons", adviser.pk)
    return [lesson for lesson in lessons if lesson.pk in used]


def lock_if_unchanged(rows: QuerySet[Any], seen: Iterable[Model]) -> bool:
    """Lock the rows that a model was shown, and return whether they all still exist unedited."""
    before = {row.pk: vars(row)["edited_at"] for row in seen}
    now = rows.filter(pk__in=before).select_for_update(no_key=True).order_by("pk")
    return dict(now.values_list("pk", "edited_at")) == before


@throttled
def merge_lessons(agent_id: str) -> float | None:
    adviser = Adviser.of(int(agent_id))
    parts, problem = _oldest_over_budget(adviser), ""
    try:
        if parts:
            _store(adviser, parts, _merged(adviser, parts))
    except Unanswered as error:
        problem = str(error)
    Adviser.objects.filter(pk=adviser.pk).update(merging_problem=problem)
    return 0 if parts and not problem else None


def _oldest_over_budget(adviser: Adviser) -> list[Lesson]:
    """The oldest lessons, to be merged: enough to free half the budget, stopping at twice the budget."""
    lessons, budget = list(in_use(adviser.pk)), adviser.lesson_tokens
    total, taken, parts = sum(tokens_in(lesson.text) for lesson in lessons), 0, []
    for lesson in lessons if total > budget else ():
        parts.append(lesson)
        taken += tokens_in(lesson.text)
        if total - taken <= budget // 2 or taken >= 2 * budget:
            break
    return parts


def _merged(adviser: Adviser, parts: list[Lesson]) -> str:
    ask, limit = Asker.of(adviser), adviser.lesson_tokens * 2 // 5
    if ask is None:
        raise Unanswered("no model is set")

    def read(data: dict[str, Any]) -> str:
        text = data.get("lesson")
        if not isinstance(text, str) or not 0 < tokens_in(text.strip()) <= limit:
            raise engine.InvalidValue(f"`lesson` must be a text of at most {limit // 2} words")
        return text.strip()

    task = prompts.instructions(prompts.MERGE.format(words=limit // 2), {})
    data = {"lessons": [part.text for part in parts]}
    return ask.structured(task, data, {"lesson": {"type": "string"}}, read)


@transaction.atomic
def _store(adviser: Adviser, parts: list[Lesson], text: str) -> None:
    if not lock_if_unchanged(in_use(adviser.pk), parts):
        return
    ids = [part.pk for part in parts]
    merged = Lesson.objects.create(agent_id=adviser.pk, text=text)
    Lesson.objects.filter(pk__in=ids).update(merged_into=merged)
    summary = f"Merged older lessons into the adviser's {merged}"
    change = Change(str(merged), None, {"merged from": ids})
    record_change(actor="adviser", agent=adviser.agent.slug, summary=summary, changes=[change])


@throttled
def reflect_on(example_id: str) -> float | None:
    """The job that draws lessons from one corrected example."""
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
        if not lock_if_unchanged(waiting, [example]):
            return 0
        Lesson.objects.bulk_create(Lesson(agent_id=adviser.pk, example=example, text=text) for text in texts)
        waiting.update(reflected=bool(texts), problem="")
        if tokens_in_use(adviser.pk) > adviser.lesson_tokens:
            enqueue_once("merge-lessons", adviser.pk)
    return None


def scope_of(example: Example) -> str | None:
    """What the adviser got wrong: its "reasoning", the "whole" answer, or None.

    Editing an example can turn it into a correction, or change its scope.
    """
    if not example.edited_at or not example.advised:
        return SCOPES.get(example.path)
    return "reasoning" if example.answer == example.advised else "whole"


def _correction(adviser: Adviser, example: Example, scope: str) -> dict[str, Any]:
    advice = Advice.objects.filter(pk=example.request_id).values("report", "explanation").first()
    return {
        "criteria": steps.criteria_of(adviser),
        "scope": scope,
        "request": MaskedRequest.of_example(example).to_data(),
        "advice": {**(advice or {}), "answer": example.advised},
        "verdict": {"answer": example.answer, "explanation": example.explanation},
    }
