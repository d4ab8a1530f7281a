"""A configured model's veto over a yes that code has accepted."""

from uuid import UUID

from audit_app.models import Event
from audit_app.recording.masks import EventParts, keyed_hash
from rules_app import language
from rules_app.gate.case import Case
from rules_app.gate.states import Status, holding
from rules_app.integrations.providers.services import configured_model
from rules_app.language.consent import yes_or_no
from rules_app.language.consent.agreement import DOUBTS
from rules_app.language.consent.second_opinion import NO_OBJECTION, second_opinion
from rules_app.models import Request
from rules_app.store.versions import rulebook_of

UNCHECKED = "it says more than yes, and the model that checks such answers is unavailable"
VETOED_BEFORE = "a model has objected to these words"


def veto(request_id: UUID, message: str, asked: str = "") -> str:
    """Why a yes must not confirm a waiting request, or "". The model's opinion is recorded.

    A bare yes needs no opinion. If the model gives none, a yes stands where code accounted for every word.
    A veto is remembered, so that repeating the call does not get the model's opinion afresh.
    """
    if not (model := configured_model()):
        return ""
    request = Request.objects.get(pk=request_id)
    case, fingerprint = Case.of(request), keyed_hash(message)
    if request.status != Status.AWAITING_CONFIRMATION:
        return ""
    if case.consent.vetoed == fingerprint:
        return VETOED_BEFORE
    catalog = rulebook_of(request.version).catalog
    label = catalog.actions[case.decision["action"]].label
    reading = yes_or_no.read(message, label, phrases=yes_or_no.Phrases.of(catalog))
    if reading.is_bare:
        return ""
    opinion = second_opinion(model, asked or case.progress.reply, message)
    why = DOUBTS.get(opinion, "") if opinion else UNCHECKED * reading.has_free_text
    with holding(request_id) as locked:
        if opinion not in (None, NO_OBJECTION):
            locked.case.consent.vetoed = fingerprint
            locked.save()
        judged = {"answer": "second_opinion", "judged_by": "model", "opinion": opinion, "why": why}
        locked.log(
            Event.Kind.CONFIRMATION, EventParts(judged) | EventParts(*language.for_the_record(model.attempts))
        )
    return why
