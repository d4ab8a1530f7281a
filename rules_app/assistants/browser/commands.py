"""Asking something of a run's browser from any thread or process, and opening it if nobody has it open."""

from dataclasses import asdict
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from rules_app import waits
from rules_app.models import Browser, BrowserCommand, Run
from rules_app.models.encryption import decrypt, encrypt

from .chromium import what_is_missing
from .command_runner import Ask, Told
from .keeper import GRACE_SECONDS, open_here

POLL_SECONDS = 0.05
LOST = "The browser was lost, or did not answer in time."


def send_command(run_id: UUID | None, ask: Ask, seconds: float) -> Told:
    """Besides an action's statuses it gives `busy` and `unavailable`, with which nothing was done either."""
    run = Run.objects.filter(pk=run_id, ended_at=None).first() if run_id else None
    if run is None:
        return Told.problem("unavailable", "Only a run that is under way has a browser.")
    if not run.agent.origins.exists():
        why = "No origin is allowed for this agent's browser. A site administrator can add one in Settings."
        return Told.problem("unavailable", why)
    Browser.objects.bulk_create([Browser(run=run)], ignore_conflicts=True)
    expires_at = timezone.now() + timedelta(seconds=seconds)
    command = BrowserCommand.objects.create(
        browser_id=run.pk, expires_at=expires_at, encrypted=encrypt(asdict(ask))
    )
    rows = BrowserCommand.objects.filter(pk=command.pk)
    try:
        told = _wait(run, command)
        if told.status == "unknown" and rows.filter(taken_by=None).update(taken_by=UUID(int=0)):
            told.status = "failed"  # It was never begun, and now cannot be.
        return told
    finally:
        rows.delete()


def _wait(run: Run, command: BrowserCommand) -> Told:
    columns = ("answer", "taken_by", "browser__lease", "browser__lease_ends")
    rows, opened = BrowserCommand.objects.filter(pk=command.pk).values_list(*columns), False
    while row := rows.first():
        answer, taken_by, lease, lease_ends = row
        if answer:
            return Told(**decrypt(answer))
        is_open = lease_ends is not None and lease_ends > timezone.now()
        is_late = timezone.now() > command.expires_at + timedelta(seconds=GRACE_SECONDS if taken_by else 0)
        if is_late or (taken_by and (taken_by != lease or not is_open)):
            break
        if not is_open:
            if opened:
                break
            if missing := what_is_missing():
                return Told.problem("unavailable", missing)
            if not (opened := open_here(run)):
                return Told.problem("busy", "Every browser is in use.")
        waits.sleep(POLL_SECONDS)
    return Told.problem("unknown", LOST)
