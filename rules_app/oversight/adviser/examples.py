"""Storing a final verdict as an example, with how it differed from the advice."""

import logging
from typing import Any

from django.db import transaction
from django.utils import timezone

from rules_app import engine
from rules_app.models import Request
from rules_app.models.adviser import Advice, Adviser, Answer, Example
from rules_app.models.approvals import Referral
from rules_app.store.jobs.queue import enqueue

from .jobs import enqueue_once
from .lessons import scope_of
from .masked_requests import MaskedRequest, masked_words

# Verdicts come in bursts. Waiting this long lets one search for rules cover a whole burst.
SETTLE_SECONDS = 2

Path = Example.Path

logger = logging.getLogger(__name__)


def learn_from(
    *, request: Request, person: Any, answer: str, explanation: str, saw_advice: bool = True
) -> Example | None:
    """Store a request's final verdict as an example. Call it in the verdict's transaction.

    A failure here is logged, and never undoes the verdict. `person` is a user or a username, and `answer` is
    "approve" or "reject".
    """
    try:
        with transaction.atomic():
            name = getattr(person, "username", person)
            return _learn(request, name, Answer(answer), masked_words(request, explanation), saw_advice)
    except Exception:
        logger.exception("The adviser could not learn from the verdict on %s", request.pk)
        return None


def _learn(request: Request, person: str, answer: str, explanation: str, saw_advice: bool) -> Example:
    if known := Example.objects.filter(request_id=request.pk).first():
        return known
    masked = MaskedRequest.of(request)
    advice = Advice.objects.filter(pk=request.pk).exclude(answer="").first()
    path = _path(request, advice, answer, explanation, saw_advice)
    # A vote's tally is not a reason, but a model would take it for one when this example is a precedent.
    is_tally = advice and not advice.model and saw_advice and path == Path.ACCEPTED
    referral, now = Referral.objects.filter(pk=request.pk).first(), timezone.now()
    example = Example.objects.create(
        agent_id=request.agent_id,
        request_id=request.pk,
        subject=request.subject,
        rule=masked.rule,
        action=masked.action,
        text=masked.text,
        facts=engine.dump_json(masked.facts),
        answer=answer,
        explanation="" if is_tally else explanation,
        decided_by=person,
        decided_at=now,
        waited_seconds=(now - (referral.since if referral else request.created_at)).total_seconds(),
        advised=advice.answer if advice else "",
        saw_advice=bool(advice) and saw_advice,
        path=path,
    )
    if scope_of(example):
        enqueue("reflect", example.pk)
    if Adviser.objects.filter(pk=example.agent_id).exclude(embedding_model="").exists():
        enqueue_once("embed", example.agent_id)
    enqueue_once("propose", example.agent_id, delay=SETTLE_SECONDS)
    return example


def _path(request: Request, advice: Advice | None, answer: str, explanation: str, seen: bool) -> str:
    """How the verdict relates to the advice. Only advice that the approver saw counts as corrected."""
    if advice is None:
        return Path.UNADVISED
    if answer != advice.answer:
        return Path.OVERRULED if seen else Path.UNADVISED
    unchanged = explanation.split() in ([], masked_words(request, advice.explanation).split())
    return Path.ACCEPTED if unchanged or not seen else Path.REWORDED
