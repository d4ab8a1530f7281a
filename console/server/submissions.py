"""Middleware that handles a form only once when a double click or a reload sends it twice.

Django masks the CSRF token differently on every page that it renders. So the same token with the same values
is a repeat, while the same values from a reloaded page are a new submission.

When two people save one shared form, the saves run in turn, so that the second is merged with the first.
"""

import json
import os
import time
from base64 import b64decode, b64encode
from dataclasses import asdict, dataclass
from datetime import timedelta
from hashlib import sha256, sha512
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.contrib import messages
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.http import HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import render
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from console.models import Submission
from rules_app import waits
from rules_app.shared_forms import SEEN
from rules_app.store.access import ShownOnce

# A browser shows only the response to the second click, so within this time a repeat shows the secret too.
DOUBLE_CLICK = timedelta(seconds=10)
# Longer than any session. Signing in again invalidates the tokens of earlier pages.
KEPT = timedelta(days=1)
TURN = timedelta(seconds=30)
WAIT_SECONDS = 60
_NONCE_BYTES = 12


@dataclass(frozen=True)
class Answer:
    """The stored response to a form.

    `page` is the HTML of a page that shows a secret. `ended_session` is the sender's old session key, if the
    form replaced it.
    """

    user: int
    ended_session: str | None
    location: str
    notices: list[tuple[int, str]]
    page: str


class SentForm:
    """One submitted form. Its content is not stored, but gives its fingerprint and its encryption key."""

    def __init__(self, request: Any) -> None:
        files = [(name, _digest_of(file)) for name, several in request.FILES.lists() for file in several]
        sent = json.dumps([request.get_full_path(), sorted(request.POST.lists()), files])
        digest = sha512(sent.encode()).digest()
        self._cipher, self._fingerprint = AESGCM(digest[:32]), digest[32:].hex()
        self.row = Submission.objects.filter(pk=self._fingerprint)
        self.user, self.earlier_notices = request.user.pk, len(_notices(request))
        self._turns = [sha256(request.path.encode()).hexdigest()] if SEEN in request.POST else []
        self._claimed_at = timezone.now()

    def claim(self) -> bool:
        """Claim the right to handle this form.

        A shared form also needs its URL's lock, which expires after `TURN` in case its holder has died.
        """
        now = self._claimed_at = timezone.now()
        try:
            with transaction.atomic():
                expired = Q(at__lt=now - KEPT) | Q(pk__in=self._turns, at__lt=now - TURN)
                Submission.objects.filter(expired).delete()
                for name in (self._fingerprint, *self._turns):
                    Submission.objects.create(pk=name, at=now)
        except IntegrityError:
            return False
        return True

    def end_turn(self) -> None:
        if self._turns:
            Submission.objects.filter(pk__in=self._turns, at=self._claimed_at).delete()

    def keep(self, answer: Answer) -> None:
        nonce = os.urandom(_NONCE_BYTES)
        encrypted = nonce + self._cipher.encrypt(nonce, json.dumps(asdict(answer)).encode(), None)
        self.row.update(answer=b64encode(encrypted).decode(), at=timezone.now())

    def answer_in(self, submission: Submission) -> Answer:
        stored = b64decode(submission.answer)
        return Answer(**json.loads(self._cipher.decrypt(stored[:_NONCE_BYTES], stored[_NONCE_BYTES:], None)))


class OncePerForm(MiddlewareMixin):
    """A repeat waits for the first submission and gets its response. A refused form may be sent again."""

    def process_view(self, request: Any, *view: Any) -> HttpResponse | None:
        is_from_a_page = len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH
        if not is_from_a_page or request.htmx:
            return None
        form, arrived, deadline = SentForm(request), timezone.now(), time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            first = form.row.first()
            if first and first.answer:
                return _repeat(request, form.answer_in(first), at_once=arrived - first.at < DOUBLE_CLICK)
            if not first and not request.user.is_authenticated:
                return None
            if not first and form.claim():
                request.sent_form = form
                return None
            waits.sleep(0.05)
        message = (
            "This form was sent twice, and the first is still being handled. Reload to wait for it, "
            "or check whether it was done before you fill it in again."
        )
        return render(request, "console/error.html", {"status": 409, "message": message}, status=409)

    def process_response(self, request: Any, response: Any) -> Any:
        if form := getattr(request, "sent_form", None):
            form.end_turn()
            notices, is_secret = _notices(request)[form.earlier_notices :], isinstance(response, ShownOnce)
            is_refused = any(level == messages.ERROR for level, _ in notices)
            if is_secret or (isinstance(response, HttpResponseRedirect) and not is_refused):
                session = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
                ended = session if session != request.session.session_key else None
                form.keep(Answer(form.user, ended, response.url, notices, response.text if is_secret else ""))
            else:
                form.row.delete()
        return response


def _repeat(request: Any, answer: Answer, *, at_once: bool) -> HttpResponse | None:
    """Return the response to a repeat.

    The old session is accepted for a double click, because resetting one's own password ends that session.
    """
    sessions = [answer.ended_session] if at_once and answer.ended_session else []
    if request.user.pk != answer.user and request.COOKIES.get(settings.SESSION_COOKIE_NAME) not in sessions:
        return HttpResponseRedirect(answer.location)
    if answer.page and at_once:
        shown = HttpResponse(answer.page)
        add_never_cache_headers(shown)
        return shown
    notice = "That form was sent twice, and acted on once."
    notice += " Its secret is not shown again." if answer.page else ""
    pending = _notices(request)
    for level, text in [*answer.notices, (messages.INFO, notice)]:
        if (level, text) not in pending:
            messages.add_message(request, level, text)
    return HttpResponseRedirect(answer.location)


def _notices(request: Any) -> list[tuple[int, str]]:
    """Return the pending messages, without marking them as shown."""
    storage: Any = messages.get_messages(request)
    used, notices = storage.used, [(notice.level, str(notice)) for notice in storage]
    storage.used = used
    return notices


def _digest_of(file: Any) -> str:
    digest = sha256(file.name.encode(errors="replace"))
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()
