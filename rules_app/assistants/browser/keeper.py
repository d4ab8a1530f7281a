"""The thread that keeps one run's browser open, and takes its commands from the database.

Playwright has a second thread to itself, as its event loop rules out using the database beside it.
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

from .command_runner import Ask, Told, serve
from .services import fence_of
from .session import Memory, Session

T = TypeVar("T")

START_SECONDS = 60
# How long a command may overrun. It is less than a grant's own grace, so the outcome is recorded in time.
GRACE_SECONDS = 3
THREAD = "browser-keeper"

logger = logging.getLogger(__name__)


def open_here(run: Run) -> bool:
    """Keep the run's browser in this process, unless another has just begun to. False if no slot is free."""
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
                threading.Thread(target=_Keeper(run, lease).keep, name=THREAD, daemon=True).start()
            return True
    return False


class _Keeper:
    def __init__(self, run: Run, lease: UUID) -> None:
        self._run, self._lease = run, lease
        self._mine = Browser.objects.filter(pk=run.pk, lease=lease)
        self._wanted = self._mine.filter(run__ended_at=None)
        self._thread = ThreadPoolExecutor(1, "browser")

    def keep(self) -> None:
        try:
            with renewing(lambda: self._mine.update(lease_ends=lease_end())):
                self._keep_open()
        except Exception as error:
            # Its message could quote the page.
            logger.warning("The browser of run %s was lost: %s", self._run.pk, type(error).__name__)
        finally:
            self._thread.shutdown(wait=False)
            self._mine.update(slot=None, lease=None, lease_ends=None)
            connection.close()

    def _keep_open(self) -> None:
        encrypted = self._mine.get().encrypted
        # Cookies hold floats, which Playwright needs back as such.
        memory = Memory(**json.loads(decrypt(encrypted))) if encrypted else Memory()
        self._session = Session(fence_of(self._run.agent_id), memory)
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
            if command := self._next():
                why = "Chromium could not be started. The server's log has the cause."
                self._answer(command, Told.problem("unavailable", why))
            return False
        if url := session.memory.url:
            # If this page is what hung the last browser, the next one will not load it.
            session.memory.url = ""
            self._save()
            session.memory.url, session.deadline = url, time.monotonic() + START_SECONDS / 3
            self._call(session.restore, START_SECONDS / 2)
        return True

    def _take_commands(self) -> None:
        used = fenced = time.monotonic()
        while self._wanted.exists():
            if (idle := time.monotonic() - used) >= settings.INTERLOCK_BROWSER_IDLE_SECONDS:
                if not self._is_worth_keeping():
                    return
                used = time.monotonic()
            command = self._next()
            if command or time.monotonic() > fenced + 2:
                self._session.fence, fenced = fence_of(self._run.agent_id), time.monotonic()
            if command:
                self._answer(command, self._do(command))
                used = time.monotonic()
            else:
                self._call(self._session.idle, START_SECONDS)
                time.sleep(0.05 if idle < 2 else 0.25)

    def _is_worth_keeping(self) -> bool:
        """Closing it would empty the form that a person is deciding on, and make the hold stale."""
        holds = (Request.Status.AWAITING_CONFIRMATION, Request.Status.AWAITING_APPROVAL)
        has_room = Browser.objects.filter(lease_ends__gt=timezone.now()).count() < settings.INTERLOCK_BROWSERS
        return has_room and self._run.requests.filter(status__in=holds).exists()

    def _next(self) -> BrowserCommand | None:
        waiting = BrowserCommand.objects.filter(
            browser=self._run.pk, taken_by=None, expires_at__gt=timezone.now()
        )
        command = waiting.order_by("pk").first()
        return command if command and waiting.filter(pk=command.pk).update(taken_by=self._lease) else None

    def _do(self, command: BrowserCommand) -> Told:
        ask, session = Ask(**decrypt(command.encrypted)), self._session
        if ask.effect:
            if ask.key in session.memory.begun:
                return Told.problem("failed", "The browser never attempts an effect twice.")
            session.memory.begun.append(ask.key)
            session.memory.judged = None
            if not self._save():
                return Told.problem("failed", "Its run has ended, or its browser has been replaced.")
        seconds = (command.expires_at - timezone.now()).total_seconds()
        told = self._call(lambda: serve(session, ask, seconds), seconds + GRACE_SECONDS)
        self._save()
        return told

    def _save(self) -> bool:
        return bool(self._wanted.update(encrypted=encrypt(json.dumps(asdict(self._session.memory)))))

    def _answer(self, command: BrowserCommand, told: Told) -> None:
        BrowserCommand.objects.filter(pk=command.pk).update(answer=encrypt(asdict(told)))

    def _call(self, work: Callable[[], T], seconds: float) -> T:
        future = self._thread.submit(work)
        if not wait([future], seconds).done:
            self._session.kill()
            raise TimeoutError
        return future.result()
