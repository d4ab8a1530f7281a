"""The job that advises on one held request: precedents, a report, and then a recommendation."""

import logging
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.db import transaction

from rules_app.language.understanding.prompt import clip
from rules_app.models import Request
from rules_app.models.adviser import Advice, Adviser, Answer, Example, Lesson, Precedent

from . import steps
from .embeddings import place
from .jobs import sparing
from .lessons import still_stand, within_budget
from .masked_requests import MaskedRequest
from .model import Asker, Unanswered

if TYPE_CHECKING:
    from .index import Match

PRECEDENTS = 10
PRECEDENT_LENGTH = 600

Found = list[tuple[Example, "Match"]]

logger = logging.getLogger(__name__)

# A side needs this share of the weight.
_MAJORITY = 0.52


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
    adviser, matter = Adviser.of(request.agent_id), MaskedRequest.of(request)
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


def _precedents(adviser: Adviser, matter: MaskedRequest, advice: Advice) -> Found:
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


def _context(adviser: Adviser, matter: MaskedRequest, found: Found, lessons: list[Lesson]) -> dict[str, Any]:
    precedents = [
        MaskedRequest.of_example(one).to_data(PRECEDENT_LENGTH)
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


def vote(ballots: Sequence[tuple[str, float]]) -> tuple[str, str]:
    """The answer and its explanation, from each precedent's answer and distance."""
    if not ballots:
        return "", "Nobody has decided a request of this agent yet, so there is no precedent to go by."
    least = min(distance for _, distance in ballots)
    weights = [(answer, math.exp(least - distance)) for answer, distance in ballots]
    total = sum(weight for _, weight in weights)
    for side, done in ((Answer.APPROVE, "approved"), (Answer.REJECT, "rejected")):
        if sum(weight for answer, weight in weights if answer == side) / total >= _MAJORITY:
            return side.value, _tally(sum(answer == side for answer, _ in ballots), len(ballots), done)
    return "", "The most similar requests were decided both ways, with no clear majority."


def _tally(count: int, among: int, done: str) -> str:
    if among == 1:
        return f"The only earlier request was {done}."
    closest = ", and they are the closest" if count > 1 else ", and it is the closest"
    words = f"{count} of the {among} most similar requests {'was' if count == 1 else 'were'} {done}"
    return f"{words}{closest if 2 * count <= among else ''}."
