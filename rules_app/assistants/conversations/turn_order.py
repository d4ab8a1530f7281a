"""The turns of one conversation run one at a time, in the order of their arrival, across processes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from rules_app import waits
from rules_app.gate.states import Conflict
from rules_app.models import Conversation, Ticket
from rules_app.store.jobs.leases import LEASE_SECONDS, lease_end, renewing

_POLL_SECONDS = 0.03


@contextmanager
def in_turn(conversation: Conversation) -> Iterator[None]:
    """Waits for the conversation's earlier turns, then reloads `conversation` as they left it."""
    with transaction.atomic():
        # Under the row's lock, tickets commit in the order of their ids.
        Conversation.objects.select_for_update(no_key=True).get(pk=conversation.pk)
        conversation.tickets.filter(expires_at__lte=timezone.now()).delete()
        ticket = Ticket.objects.create(conversation=conversation, expires_at=lease_end())
    mine = Ticket.objects.filter(pk=ticket.pk)
    try:
        with renewing(lambda: mine.update(expires_at=lease_end())):
            give_up = time.monotonic() + settings.INTERLOCK_TURN_SECONDS + LEASE_SECONDS
            while conversation.tickets.filter(pk__lt=ticket.pk, expires_at__gt=timezone.now()).exists():
                if time.monotonic() > give_up:
                    raise Conflict(
                        "busy", "Earlier turns of this conversation are still running. Send it again."
                    )
                waits.sleep(_POLL_SECONDS)
            conversation.refresh_from_db()
            yield
    finally:
        mine.delete()
