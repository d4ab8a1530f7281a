"""Deleting examples and lessons, together with everything that was derived from them."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet
from more_itertools import chunked

from rules_app.models.adviser import Advice, Example, Lesson

_BATCH = 500
WITHDRAWN = "Its reasoning was removed, because it drew on a request that is no longer kept."


@transaction.atomic
def forget_examples(examples: QuerySet[Example]) -> None:
    for ids in chunked(examples.values_list("pk", flat=True), _BATCH):
        forget_lessons(Lesson.objects.filter(example__in=ids))
        _withdraw(Q(precedents__example__in=ids))
        Example.objects.filter(pk__in=ids).delete()


@transaction.atomic
def forget_lessons(lessons: QuerySet[Lesson]) -> None:
    """Delete lessons, and the merged lessons that contain them. Their other parts come back into use."""
    own = list(lessons.values_list("pk", flat=True))
    merged = merges_above(own)
    for ids in chunked([*own, *merged], _BATCH):
        _withdraw(Q(lessons__in=ids))
    undo_merges(merged)
    for ids in chunked(own, _BATCH):
        undo_merges(ids)


def merges_above(lesson_ids: Iterable[int]) -> list[int]:
    """The merged lessons that contain these lessons, directly or through other merges."""
    found: set[int] = set()
    layer = set(lesson_ids)
    while layer:
        parts = (
            Lesson.objects.filter(pk__in=ids).exclude(merged_into=None) for ids in chunked(layer, _BATCH)
        )
        layer = {pk for some in parts for pk in some.values_list("merged_into", flat=True)} - found
        found |= layer
    return list(found)


def undo_merges(merged_ids: Iterable[int]) -> None:
    """Delete merged lessons, newest first, so that the parts of a retired one stay retired."""
    for pk in sorted(merged_ids, reverse=True):
        if lesson := Lesson.objects.filter(pk=pk).first():
            if lesson.retired_by:
                lesson.parts.update(retired_by=lesson.retired_by)
            lesson.delete()


def _withdraw(drew_on: Q) -> None:
    """Blank the advice that drew on deleted data, which a model may have repeated. A vote's tally is kept."""
    written = Advice.objects.filter(drew_on)
    adopted = Example.objects.filter(request_id__in=written.exclude(model="").values("pk"))
    adopted.filter(path=Example.Path.ACCEPTED, saw_advice=True, edited_at=None).update(explanation="")
    written.exclude(model="").update(explanation="", report="", problem=WITHDRAWN)
    written.exclude(report="").update(report="", problem=WITHDRAWN)
