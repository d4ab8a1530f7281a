"""Keeping a person's verdict as an example, and telling what kind of correction it was."""

import logging
from typing import Any

from django.db import transaction
from django.utils import timezone

from rules_app import engine
from rules_app.models import Request
from rules_app.models.adviser import Advice, Adviser, Answer, Example
from rules_app.models.approvals import Referral
from rules_app.store.jobs.queue import enqueue

from .jobs import soon
from .lessons import scope_of
from .masked_requests import MaskedRequest, masked_words

# Verdicts come in runs, and one search for rules serves a whole run.
SETTLE_SECONDS = 2

Path = Example.Path

logger = logging.getLogger(__name__)


def learn_from(
    *, request: Request, person: Any, answer: str, explanation: str, saw_advice: bool = True
) -> Example | None:
    """Call it in the transaction of a request's final verdict, which no failure in here can undo.

    `person` is a user or a user's name, and `answer` is "approve" or "reject".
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
    matter = MaskedRequest.of(request)
    advice = Advice.objects.filter(pk=request.pk).exclude(answer="").first()
    path = _path(request, advice, answer, explanation, saw_advice)
    # A vote's tally is no reason, and would read as one in a later precedent.
    is_tally = advice and not advice.model and saw_advice and path == Path.ACCEPTED
    referral, now = Referral.objects.filter(pk=request.pk).first(), timezone.now()
    example = Example.objects.create(
        agent_id=request.agent_id,
        request_id=request.pk,
        subject=request.subject,
        rule=matter.rule,
        action=matter.action,
        text=matter.text,
        facts=engine.dump_json(matter.facts),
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
        soon("embed", example.agent_id)
    soon("propose", example.agent_id, delay=SETTLE_SECONDS)
    return example


def _path(request: Request, advice: Advice | None, answer: str, explanation: str, seen: bool) -> str:
    """Only advice that was seen can have been corrected."""
    if advice is None:
        return Path.UNADVISED
    if answer != advice.answer:
        return Path.OVERRULED if seen else Path.UNADVISED
    unchanged = explanation.split() in ([], masked_words(request, advice.explanation).split())
    return Path.ACCEPTED if unchanged or not seen else Path.REWORDED
