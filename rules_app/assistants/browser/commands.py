"""Sending a command to a run's browser through the database, from any thread or process."""

from dataclasses import asdict
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from rules_app import waits
from rules_app.models import Browser, BrowserCommand, Run
from rules_app.models.encryption import decrypt, encrypt

from .browser_thread import GRACE_SECONDS, open_here
from .chromium import what_is_missing
from .command_runner import Command, Response

POLL_SECONDS = 0.05
LOST = "The browser was lost, or did not answer in time."


def send_command(run_id: UUID | None, command: Command, seconds: float) -> Response:
    """Sends a command and waits for the response. If no process has the browser open, this one opens it.

    The status is that of an action, or else `busy` or `unavailable`, both of which mean that nothing was
    done.
    """
    run = Run.objects.filter(pk=run_id, ended_at=None).first() if run_id else None
    if run is None:
        return Response.problem("unavailable", "Only a run that is in progress has a browser.")
    if not run.agent.origins.exists():
        why = "No origin is allowed for this agent's browser. A site administrator can add one in Settings."
        return Response.problem("unavailable", why)
    Browser.objects.bulk_create([Browser(run=run)], ignore_conflicts=True)
    expires_at = timezone.now() + timedelta(seconds=seconds)
    row = BrowserCommand.objects.create(
        browser_id=run.pk, expires_at=expires_at, encrypted=encrypt(asdict(command))
    )
    rows = BrowserCommand.objects.filter(pk=row.pk)
    try:
        response = _wait(run, row)
        if response.status == "unknown" and rows.filter(taken_by=None).update(taken_by=UUID(int=0)):
            response.status = "failed"  # No browser took the command, and now none can.
        return response
    finally:
        rows.delete()


def _wait(run: Run, row: BrowserCommand) -> Response:
    columns = ("answer", "taken_by", "browser__lease", "browser__lease_ends")
    rows, opened = BrowserCommand.objects.filter(pk=row.pk).values_list(*columns), False
    while latest := rows.first():
        answer, taken_by, lease, lease_ends = latest
        if answer:
            return Response(**decrypt(answer))
        is_open = lease_ends is not None and lease_ends > timezone.now()
        is_late = timezone.now() > row.expires_at + timedelta(seconds=GRACE_SECONDS if taken_by else 0)
        if is_late or (taken_by and (taken_by != lease or not is_open)):
            break
        if not is_open:
            if opened:
                break
            if missing := what_is_missing():
                return Response.problem("unavailable", missing)
            if not (opened := open_here(run)):
                return Response.problem("busy", "Every browser is in use.")
        waits.sleep(POLL_SECONDS)
    return Response.problem("unknown", LOST)
