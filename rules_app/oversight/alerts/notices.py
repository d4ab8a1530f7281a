"""Telling webhooks and people of an alert. A notice has counts and a link, and nothing about a customer."""

import logging
from datetime import timedelta

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.template.loader import render_to_string
from django.utils import timezone

from rules_app.integrations.mail_server import one_line, retry_after, send_mail, why_unsent
from rules_app.integrations.webhooks.notices import notify
from rules_app.models import Alert
from rules_app.store.jobs.queue import enqueue

WORTH_SENDING = timedelta(days=1)

logger = logging.getLogger(__name__)


def announce(alert: Alert, requests: int) -> None:
    """Call it in the transaction that raises the alert. Each email has its own job, and is retried alone."""
    assert alert.watch
    about = {"alert_id": alert.pk, "selection_id": alert.selection_id, "kind": alert.watch.kind}
    notify(
        alert.agent,
        "alert.raised",
        about | {"alert": alert.title, "detail": alert.detail, "requests": requests},
    )
    for user in alert.watch.emailed.all() if settings.EMAIL_HOST else ():
        enqueue("email-alert", f"{alert.pk} {user.pk}")


def email_alert(subject: str) -> float | None:
    """The job that sends one email, if the person still has a role on the agent."""
    alert_id, user_id = subject.split()
    alert = Alert.objects.filter(pk=alert_id, raised_at__gt=timezone.now() - WORTH_SENDING).first()
    user = get_user_model().objects.filter(pk=user_id).first()
    if not (settings.EMAIL_HOST and alert and user and user.has_perm("agent.view", alert.agent)):
        return None
    agent = one_line(alert.agent.name)
    context = {
        "alert": alert,
        "agent": agent,
        "detail": one_line(alert.detail, 400),
        "site": settings.INTERLOCK_URL,
    }
    body = render_to_string("oversight/alerts/email.txt", context)
    try:
        send_mail(to=user.email, subject=f"Alert: {alert.title} ({agent})", body=body)
    except (OSError, ValueError, ValidationError) as error:
        logger.warning(
            "The email to %s about alert %s was not sent: %s", user.username, alert_id, why_unsent(error)
        )
        return retry_after(error)
    return None
