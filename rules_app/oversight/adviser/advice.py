"""The job that advises on one held request: precedents, a report, and then a recommendation."""

import logging
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.db import transaction

from rules_app.language.prompt import clip
from rules_app.models import Request
from rules_app.models.adviser import Advice, Adviser, Example, Lesson, Precedent

from . import steps
from .embeddings import place
from .known_facts import Matter
from .lessons import still_stand, within_budget
from .model import Asker, Unanswered, sparing
from .vote import vote

if TYPE_CHECKING:
    from .index import Match

PRECEDENTS = 10
PRECEDENT_LENGTH = 600

Found = list[tuple[Example, "Match"]]

logger = logging.getLogger(__name__)


@sparing
def advise(request_id: str) -> float | None:
    waiting = Request.objects.filter(pk=request_id, status=Request.Status.AWAITING_APPROVAL)
    request = waiting.select_related("version").first()
    pending = Advice.objects.filter(pk=UUID(request_id), state=Advice.State.PENDING)
    if request is None:
        pending.delete()
        return None
    advice = Advice.objects.get_or_create(request=request)[0]
    try:
        return None if advice.state != Advice.State.PENDING or _advise(request, advice) else 0
    except Exception as error:
        logger.exception("The adviser failed on %s", request_id)
        problem = f"It met an error ({type(error).__name__}), which is in the server's log."
        pending.update(state=Advice.State.FAILED, problem=problem)
        return None


def _advise(request: Request, advice: Advice) -> bool:
    """False if it has to start again. Whatever a model fails at, the precedents' vote remains."""
    adviser, matter = Adviser.of(request.agent_id), Matter.of(request)
    found, lessons = _precedents(adviser, matter, advice), []
    advice.answer, advice.explanation = vote([(example.answer, match.distance) for example, match in found])
    try:
        ask, usable = Asker.of(adviser), within_budget(adviser)
        context = _context(adviser, matter, found, usable)
        advice.report = steps.reason(context, ask)
        lessons = usable if ask or advice.report else []
        if ask:
            advice.answer, advice.explanation = steps.recommend(context, advice.report, ask)
            advice.model, advice.tokens = ask.model, ask.tokens
    except Unanswered as error:
        advice.problem = f"{advice.problem} Only the precedents' vote could be had ({error}).".strip()
    return _store(advice, found, lessons)


def _precedents(adviser: Adviser, matter: Matter, advice: Advice) -> Found:
    from .index import nearest

    space, vector = "", b""
    try:
        if adviser.embedding_model:
            space, vector = place(adviser, matter)
            advice.embedding_model = adviser.embedding_model
    except Unanswered as error:
        advice.problem = f"Precedents were found without the embedding model ({error})."
    matches = nearest(adviser, matter, PRECEDENTS, space, vector)
    examples = Example.objects.filter(agent_id=adviser.pk).in_bulk([match.example_id for match in matches])
    return [(examples[match.example_id], match) for match in matches if match.example_id in examples]


def _context(adviser: Adviser, matter: Matter, found: Found, lessons: list[Lesson]) -> dict[str, Any]:
    precedents = [
        Matter.of_example(one).to_data(PRECEDENT_LENGTH)
        | {"answer": one.answer, "explanation": clip(one.explanation, PRECEDENT_LENGTH)}
        for one, _ in found
    ]
    return {
        "criteria": steps.criteria_of(adviser),
        "lessons": list(dict.fromkeys(lesson.text for lesson in lessons)),
        "precedents": precedents,
        "request": matter.to_data(),
    }


@transaction.atomic
def _store(advice: Advice, found: Found, lessons: list[Lesson]) -> bool:
    """Nothing is kept that was written from what has been erased or edited meanwhile."""
    if not Advice.objects.filter(pk=advice.pk, state=Advice.State.PENDING).select_for_update():
        return True
    examples = [example for example, _ in found]
    if not (still_stand(Example.objects.all(), examples) and still_stand(Lesson.objects.all(), lessons)):
        return False
    advice.state = Advice.State.READY
    advice.save()
    advice.lessons.set(lessons)
    Precedent.objects.bulk_create(
        Precedent(advice=advice, example=example, answer=example.answer, similarity=match.similarity)
        for example, match in found
    )
    return True
