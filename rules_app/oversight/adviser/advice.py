"""Advising on one held request: find precedents, ask a model for a report, then ask for a recommendation.

With no model, or if it fails, the precedents vote instead. Advice that is out of date is worked out again
when an approver opens the request, so a backlog costs nothing until someone looks at it.
"""

import logging
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Max, Sum

from audit_app.recording.masks import keyed_hash
from rules_app.language.text import clip
from rules_app.models import Request
from rules_app.models.adviser import Advice, Adviser, Answer, Example, Lesson, Precedent
from rules_app.store.jobs.queue import enqueue

from . import steps
from .embeddings import embed_request
from .jobs import throttled
from .lessons import lock_if_unchanged, within_budget
from .masked_requests import MaskedRequest
from .model import Asker, Unanswered

if TYPE_CHECKING:
    from .index import Match

PRECEDENTS = 10
PRECEDENT_LENGTH = 600

Found = list[tuple[Example, "Match"]]

logger = logging.getLogger(__name__)

# The share of the precedents' total weight that an answer needs to win a vote.
_MAJORITY = 0.52
_OTHER_ACTIONS = "The most similar requests were all for other actions, so their verdicts are no guide."


@throttled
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
        problem = f"The adviser failed with {type(error).__name__}. The server's log has the details."
        knew = _knowledge(Adviser.of(request.agent_id))
        pending.update(state=Advice.State.FAILED, problem=problem, answer="", knew=knew)
        return None


def refresh_advice(request: Request) -> None:
    """Advise on a waiting request again if the adviser has learnt anything, or been changed, since."""
    given = Advice.objects.filter(pk=request.pk, request__status=Request.Status.AWAITING_APPROVAL)
    known_now = _knowledge(Adviser.of(request.agent_id))
    outdated = given.exclude(state=Advice.State.PENDING).exclude(knew=known_now)
    if outdated.exists():
        with transaction.atomic():
            if outdated.update(state=Advice.State.PENDING):
                enqueue("advise", request.pk)


def _knowledge(adviser: Adviser) -> str:
    in_use = (model.objects.filter(agent_id=adviser.pk, retired_by="") for model in (Example, Lesson))
    learnt = [rows.aggregate(Count("pk"), Sum("pk"), Max("edited_at")) for rows in in_use]
    return keyed_hash(repr([learnt, _method(adviser)]))


def _method(adviser: Adviser) -> list[Any]:
    return [getattr(adviser, name) for name in Adviser.SETTINGS]


def _advise(request: Request, advice: Advice) -> bool:
    """Work out and store the advice. Returns False if it must start again."""
    adviser, masked = Adviser.of(request.agent_id), MaskedRequest.of(request)
    earlier, advice = advice, Advice(request=request, knew=_knowledge(adviser), tokens=advice.tokens)
    found, usable, lessons = _precedents(adviser, masked, advice), within_budget(adviser), []
    context = _context(adviser, masked, found, usable)
    sources = [(example.pk, example.edited_at) for example, _ in found]
    sources += [(lesson.pk, lesson.edited_at) for lesson in usable]
    advice.basis = keyed_hash(repr([sources, _method(adviser)]))
    if earlier.model and not earlier.problem and earlier.basis == advice.basis:
        # The model would be asked the same question again.
        pending = Advice.objects.filter(pk=advice.pk, state=Advice.State.PENDING)
        pending.update(state=Advice.State.READY, knew=advice.knew)
        return True
    advice.answer, advice.explanation = _vote_on(masked.action, found)
    try:
        ask = Asker.of(adviser)
        advice.report = steps.reason(context, ask)
        lessons = usable if ask or advice.report else []
        if ask:
            advice.answer, advice.explanation = steps.recommend(context, advice.report, ask)
            advice.model, advice.tokens = ask.model, advice.tokens + ask.tokens
    except Unanswered as error:
        advice.problem = f"{advice.problem} The adviser fell back to the precedents' vote ({error}).".strip()
    return _store(advice, found, lessons)


def _precedents(adviser: Adviser, masked: MaskedRequest, advice: Advice) -> Found:
    from .index import nearest

    space, vector = "", b""
    try:
        if adviser.embedding_model:
            space, vector = embed_request(adviser, masked)
            advice.embedding_model = adviser.embedding_model
    except Unanswered as error:
        advice.problem = f"Precedents were found without the embedding model ({error})."
    matches = nearest(adviser, masked, PRECEDENTS, space, vector)
    examples = Example.objects.filter(agent_id=adviser.pk).in_bulk([match.example_id for match in matches])
    return [(examples[match.example_id], match) for match in matches if match.example_id in examples]


def _context(adviser: Adviser, masked: MaskedRequest, found: Found, lessons: list[Lesson]) -> dict[str, Any]:
    precedents = [
        MaskedRequest.of_example(example).to_data(PRECEDENT_LENGTH)
        | {"answer": example.answer, "explanation": clip(example.explanation, PRECEDENT_LENGTH)}
        for example, _ in found
    ]
    return {
        "criteria": steps.criteria_of(adviser),
        "lessons": list(dict.fromkeys(lesson.text for lesson in lessons)),
        "precedents": precedents,
        "request": masked.to_data(),
    }


@transaction.atomic
def _store(advice: Advice, found: Found, lessons: list[Lesson]) -> bool:
    """Store the advice. Returns False if an example or lesson that it used was edited or erased meanwhile."""
    if not Advice.objects.filter(pk=advice.pk, state=Advice.State.PENDING).select_for_update():
        return True
    examples = [example for example, _ in found]
    examples_unchanged = lock_if_unchanged(Example.objects.all(), examples)
    if not (examples_unchanged and lock_if_unchanged(Lesson.objects.all(), lessons)):
        return False
    advice.state = Advice.State.READY
    advice.save()
    advice.lessons.set(lessons)
    advice.precedents.all().delete()
    Precedent.objects.bulk_create(
        Precedent(advice=advice, example=example, answer=example.answer, similarity=match.similarity)
        for example, match in found
    )
    return True


def _vote_on(action: str, found: Found) -> tuple[str, str]:
    """The vote of those precedents that were for the same action."""
    ballots = [(example.answer, match.distance) for example, match in found if example.action == action]
    if len(ballots) == len(found):
        return vote(ballots)
    if not ballots:
        return "", _OTHER_ACTIONS
    answer, explanation = vote(ballots)
    return answer, f"Only requests for this action count. {explanation}"


def vote(ballots: Sequence[tuple[str, float]]) -> tuple[str, str]:
    """Return an answer and explanation from precedents' answers and distances. Nearer ones count more."""
    if not ballots:
        return "", "Nobody has decided a request of this agent yet, so there is no precedent to go by."
    least = min(distance for _, distance in ballots)
    weights = [(answer, math.exp(least - distance)) for answer, distance in ballots]
    total = sum(weight for _, weight in weights)
    for side, done in ((Answer.APPROVE, "approved"), (Answer.REJECT, "rejected")):
        if sum(weight for answer, weight in weights if answer == side) / total >= _MAJORITY:
            return side.value, _tally(sum(answer == side for answer, _ in ballots), len(ballots), done)
    return "", "The most similar requests were decided both ways, with no clear majority."


def _tally(count: int, total: int, done: str) -> str:
    if total == 1:
        return f"The only earlier request was {done}."
    closest = ", and they are the closest" if count > 1 else ", and it is the closest"
    words = f"{count} of the {total} most similar requests {'was' if count == 1 else 'were'} {done}"
    return f"{words}{closest if 2 * count <= total else ''}."
