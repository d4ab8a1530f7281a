"""Testing the mail server, and saying why it took no message."""

import smtplib

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage, get_connection
from django.core.validators import validate_email

from audit_app.display.hidden_characters import revealed
from audit_app.recording.events import record_change
from rules_app.outbound import why_unreachable

from .checks import Check

RETRY_SECONDS = 300
_TEST = "This is a test. If you can read it, Interlock can email approvers about requests that wait for them."


def describe_server() -> str:
    """The server and how it is used, or nothing if there is none."""
    security = "TLS" if settings.EMAIL_USE_SSL else "STARTTLS" if settings.EMAIL_USE_TLS else "no encryption"
    login = "a login" if settings.EMAIL_HOST_USER and settings.EMAIL_HOST_PASSWORD else "no login"
    return settings.EMAIL_HOST and f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT}, with {security} and {login}"


def send_mail(*, to: str, subject: str, body: str) -> None:
    """Raises `OSError`, `ValueError` or `ValidationError`, which `why_unsent` explains."""
    validate_email(to)
    with get_connection() as server:
        headers = {"Auto-Submitted": "auto-generated"}
        EmailMessage(subject, body, to=[to], headers=headers, connection=server).send()


def one_line(text: str, most: int = 100) -> str:
    """People's words, fit for a subject or a line of a message."""
    return revealed(" ".join(text.split())[:most])


def retry_after(error: Exception) -> float | None:
    """The seconds until a message that was not sent is worth another try, or None if it never is."""
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return RETRY_SECONDS if all(code < 500 for code, _ in error.recipients.values()) else None
    return RETRY_SECONDS if isinstance(error, OSError) else None


def check_mail(*, actor: str, to: str) -> Check:
    if not (server := describe_server()):
        return Check(False, "No mail server is set. Set EMAIL_HOST and DEFAULT_FROM_EMAIL, and restart.")
    try:
        send_mail(to=to, subject="A test from Interlock", body=_TEST)
    except (OSError, ValueError, ValidationError) as error:
        return Check(False, f"No email was sent: {why_unsent(error)}.")
    record_change(actor=actor, summary="Sent a test email")
    return Check(True, f"Email works. The message to {to} was accepted by {server}. Check that it arrives.")


def why_unsent(error: Exception) -> str:
    """The server's own words are left out, since they may repeat an address or the login."""
    match error:
        case ValidationError():
            return "the recipient is not an email address"
        case smtplib.SMTPAuthenticationError(smtp_code=code):
            return f"the server refused the login ({code}). Check EMAIL_HOST_USER and EMAIL_HOST_PASSWORD"
        case smtplib.SMTPNotSupportedError() if "STARTTLS" in str(error):
            return "the server does not offer STARTTLS. Check EMAIL_PORT and EMAIL_USE_TLS"
        case smtplib.SMTPNotSupportedError() if "AUTH" in str(error):
            return "the server offers no login. Most offer one only with EMAIL_USE_TLS or EMAIL_USE_SSL"
        case smtplib.SMTPResponseException(smtp_code=-1):
            return "what answered is not a mail server. Check EMAIL_HOST and EMAIL_PORT"
        case smtplib.SMTPResponseException(smtp_code=530):
            return "the server wants TLS or a login first (530). Check EMAIL_USE_TLS and EMAIL_HOST_USER"
        case smtplib.SMTPSenderRefused(smtp_code=code):
            return f"the server refused the sender ({code}). Check DEFAULT_FROM_EMAIL"
        case smtplib.SMTPRecipientsRefused(recipients=refused):
            code = max(code for code, _ in refused.values())
            return f"the server refused the recipient ({code}). It may want a login, or not know the address"
        case smtplib.SMTPResponseException(smtp_code=code):
            return f"the server refused the message ({code})"
        case smtplib.SMTPServerDisconnected():
            return "the server hung up or said nothing. If its port has TLS from the start, set EMAIL_USE_SSL"
        case smtplib.SMTPException():
            return "the server offers no way to log in or send that Interlock knows"
        case OSError():
            return f"the server could not be reached, because {why_unreachable(error)}"
    return "an address, the user or the password has a character that cannot be sent"
