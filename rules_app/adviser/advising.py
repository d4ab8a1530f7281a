"""The job that advises on one held request."""

import logging

from django.db import transaction

from rules_app.models import Request
from rules_app.models.adviser import Advice, Adviser, Example, Precedent

from .matter import Matter
from .voting import vote

PRECEDENTS = 10

logger = logging.getLogger(__name__)


def advise(request_id: str) -> None:
    waiting = Request.objects.filter(pk=request_id, status=Request.Status.AWAITING_APPROVAL)
    request = waiting.select_related("version").first()
    pending = Advice.objects.filter(pk=request_id, state=Advice.State.PENDING)
    if request is None:
        pending.delete()
        return
    advice = Advice.objects.get_or_create(request=request)[0]
    if advice.state != Advice.State.PENDING:
        return
    try:
        _advise(request, advice)
    except Exception as error:
        logger.exception("The adviser failed on %s", request_id)
        problem = f"It met an error ({type(error).__name__}), which is in the server's log."
        pending.update(state=Advice.State.FAILED, problem=problem)


def _advise(request: Request, advice: Advice) -> None:
    from .index import nearest

    matches = nearest(Adviser.of(request.agent_id), Matter.of(request), PRECEDENTS)
    examples = Example.objects.in_bulk([match.example_id for match in matches])
    advice.answer, advice.explanation = vote([(examples[m.example_id].answer, m.distance) for m in matches])
    advice.state = Advice.State.READY
    with transaction.atomic():
        advice.save()
        Precedent.objects.bulk_create(
            Precedent(
                advice=advice,
                example_id=m.example_id,
                answer=examples[m.example_id].answer,
                similarity=m.similarity,
            )
            for m in matches
        )
