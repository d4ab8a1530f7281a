"""Emailing approvers. A message has labels from the rulebook and a link, and none of a customer's data."""

import logging
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db import transaction
from django.template.loader import render_to_string

from audit_app.recording.events import record_change
from rules_app.integrations.mail_server import one_line, retry_after, send_mail, why_unsent
from rules_app.models.approvals import Referral, Unsubscribed
from rules_app.store.jobs.queue import enqueue
from rules_app.store.versions import rulebook_of

from .people import approvers_of
from .queue import waiting

logger = logging.getLogger(__name__)


def tell_approvers(request_id: str) -> None:
    """Queue one job for each approver, so that retrying one email does not send the others twice."""
    if settings.EMAIL_HOST and (referral := _waiting_referral(request_id)):
        with transaction.atomic():
            for user in filter(wants_mail, approvers_of(referral)):
                enqueue("email-approver", f"{request_id} {user.pk}")


def email_approver(subject: str) -> float | None:
    """The job that sends one email. It retries while the request waits, unless the failure is permanent."""
    request_id, user_id = subject.split()
    referral, user = _waiting_referral(request_id), get_user_model().objects.filter(pk=user_id).first()
    if not (settings.EMAIL_HOST and referral and user and user.has_perm("agent.approve", referral.agent)):
        return None
    try:
        if wants_mail(user):
            _send(referral, user)
    except (OSError, ValueError, ValidationError) as error:
        cause = why_unsent(error)
        logger.warning("The email to %s about request %s was not sent: %s", user.username, request_id, cause)
        return retry_after(error)
    return None


def wants_mail(user: Any) -> bool:
    return bool(user.email) and not Unsubscribed.objects.filter(user=user).exists()


@transaction.atomic
def set_mail(*, user: Any, wanted: bool) -> None:
    if wanted:
        changed = bool(Unsubscribed.objects.filter(user=user).delete()[0])
    else:
        changed = Unsubscribed.objects.get_or_create(user=user)[1]
    if changed:
        summary = f"Turned {'on' if wanted else 'off'} their email about requests that wait for approval"
        record_change(actor=user.username, summary=summary)


def _waiting_referral(request_id: str) -> Referral | None:
    referrals = Referral.objects.select_related("agent", "request__version")
    return waiting(referrals.filter(pk=UUID(request_id))).first()


def _send(referral: Referral, user: Any) -> None:
    action = rulebook_of(referral.request.version).catalog.actions[referral.action]
    agent, label = one_line(referral.agent.name), one_line(action.label)
    context = {"referral": referral, "agent": agent, "label": label, "site": settings.INTERLOCK_URL}
    body = render_to_string("oversight/inbox/email.txt", context)
    send_mail(to=user.email, subject=f"Approval needed: {label} ({agent})", body=body)
