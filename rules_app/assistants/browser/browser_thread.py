"""The thread that keeps one run's browser open, and takes its commands from the database.

Playwright runs in a second thread, because Django forbids database calls beside its event loop.
"""

import json
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from typing import TypeVar
from uuid import UUID, uuid4

from django.conf import settings
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from rules_app.models import Browser, BrowserCommand, Request, Run
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.jobs.leases import lease_end, renewing

from .command_runner import Command, Response, run_command
from .services import allowlist_of
from .session import Memory, Session

T = TypeVar("T")

START_SECONDS = 60
# How long a command may overrun. This is less than a grant's grace period, so its outcome is recorded.
GRACE_SECONDS = 3
THREAD = "browser-commands"

logger = logging.getLogger(__name__)


def open_here(run: Run) -> bool:
    """Opens the run's browser in this process, unless another just has. Returns False if no slot is free."""
    now, lease = timezone.now(), uuid4()
    Browser.objects.filter(lease_ends__lt=now).update(slot=None, lease=None, lease_ends=None)
    BrowserCommand.objects.filter(expires_at__lt=now - timedelta(minutes=5)).delete()
    taken = set(Browser.objects.exclude(slot=None).exclude(pk=run.pk).values_list("slot", flat=True))
    closed = Browser.objects.filter(pk=run.pk, lease=None)
    for slot in (slot for slot in range(settings.INTERLOCK_BROWSERS) if slot not in taken):
        with suppress(IntegrityError):
            with transaction.atomic():
                won = closed.update(slot=slot, lease=lease, lease_ends=lease_end())
            if won:
                threading.Thread(target=_BrowserThread(run, lease).run, name=THREAD, daemon=True).start()
            return True
    return False


class _BrowserThread:
    def __init__(self, run: Run, lease: UUID) -> None:
        self._run, self._lease = run, lease
        self._leased = Browser.objects.filter(pk=run.pk, lease=lease)
        self._still_needed = self._leased.filter(run__ended_at=None)
        self._playwright = ThreadPoolExecutor(1, "browser")

    def run(self) -> None:
        try:
            with renewing(lambda: self._leased.update(lease_ends=lease_end())):
                self._keep_open()
        except Exception as error:
            # The exception's message could quote the page, so only its type is logged.
            logger.warning("The browser of run %s was lost: %s", self._run.pk, type(error).__name__)
        finally:
            self._playwright.shutdown(wait=False)
            self._leased.update(slot=None, lease=None, lease_ends=None)
            connection.close()

    def _keep_open(self) -> None:
        encrypted = self._leased.get().encrypted
        # Cookies hold floats, and Playwright would reject them as decimals.
        memory = Memory(**json.loads(decrypt(encrypted))) if encrypted else Memory()
        self._session = Session(allowlist_of(self._run.agent_id), memory)
        try:
            if self._start():
                self._take_commands()
        finally:
            self._call(self._session.close, START_SECONDS)

    def _start(self) -> bool:
        session = self._session
        try:
            self._call(session.start, START_SECONDS)
        except Exception:
            logger.exception("Chromium could not be started")
            if row := self._next():
                why = "Chromium could not be started. The server's log has the cause."
                self._answer(row, Response.problem("unavailable", why))
            return False
        if url := session.memory.url:
            # Saved without its address, so that a page that hangs this browser is not loaded by the next.
            session.memory.url = ""
            self._save()
            session.memory.url, session.deadline = url, time.monotonic() + START_SECONDS / 3
            self._call(session.restore, START_SECONDS / 2)
        return True

    def _take_commands(self) -> None:
        used = allowlist_read = time.monotonic()
        while self._still_needed.exists():
            if (idle := time.monotonic() - used) >= settings.INTERLOCK_BROWSER_IDLE_SECONDS:
                if not self._is_worth_keeping():
                    return
                used = time.monotonic()
            row = self._next()
            if row or time.monotonic() > allowlist_read + 2:
                self._session.allowlist, allowlist_read = allowlist_of(self._run.agent_id), time.monotonic()
            if row:
                self._answer(row, self._do(row))
                used = time.monotonic()
            else:
                self._call(self._session.idle, START_SECONDS)
                time.sleep(0.05 if idle < 2 else 0.25)

    def _is_worth_keeping(self) -> bool:
        """Whether to keep an idle browser open for a hold, which would go stale if its form were emptied."""
        holds = (Request.Status.AWAITING_CONFIRMATION, Request.Status.AWAITING_APPROVAL)
        has_room = Browser.objects.filter(lease_ends__gt=timezone.now()).count() < settings.INTERLOCK_BROWSERS
        return has_room and self._run.requests.filter(status__in=holds).exists()

    def _next(self) -> BrowserCommand | None:
        waiting = BrowserCommand.objects.filter(
            browser=self._run.pk, taken_by=None, expires_at__gt=timezone.now()
        )
        row = waiting.order_by("pk").first()
        return row if row and waiting.filter(pk=row.pk).update(taken_by=self._lease) else None

    def _do(self, row: BrowserCommand) -> Response:
        command, session = Command(**decrypt(row.encrypted)), self._session
        if command.effect:
            if command.key in session.memory.begun:
                return Response.problem("failed", "The browser never attempts an effect twice.")
            session.memory.begun.append(command.key)
            session.memory.judged = None
            if not self._save():
                return Response.problem("failed", "Its run has ended, or its browser has been replaced.")
        seconds = (row.expires_at - timezone.now()).total_seconds()
        response = self._call(lambda: run_command(session, command, seconds), seconds + GRACE_SECONDS)
        self._save()
        return response

    def _save(self) -> bool:
        return bool(self._still_needed.update(encrypted=encrypt(json.dumps(asdict(self._session.memory)))))

    def _answer(self, row: BrowserCommand, response: Response) -> None:
        BrowserCommand.objects.filter(pk=row.pk).update(answer=encrypt(asdict(response)))

    def _call(self, work: Callable[[], T], seconds: float) -> T:
        future = self._playwright.submit(work)
        if not wait([future], seconds).done:
            self._session.kill()
            raise TimeoutError
        return future.result()
