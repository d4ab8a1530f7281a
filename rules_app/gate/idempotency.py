"""`Idempotency-Key`: a repeated call with the same key gets the stored answer, and is not run again."""

import time
from collections.abc import Callable
from itertools import count
from uuid import UUID, uuid4

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet, UUIDField
from django.utils import timezone

from audit_app import sql
from audit_app.models import Event
from audit_app.recording.masks import keyed_hash
from rules_app import engine, waits
from rules_app.models import Agent, Run, Scan, StoredReply
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.jobs.leases import LEASE_SECONDS, lease_end, renewing

from .answers import Answer
from .states import Conflict
from .tool_lookups import NEEDS_LOOKUPS

_POLL_SECONDS = 0.05
# A request is looked for among the events, because they remain even after it is erased.
_IN_USE = " UNION ALL ".join(
    f"SELECT 1 FROM {model._meta.db_table} WHERE {column} = %s"
    for model, column in ((Event, "request_id"), (Run, "id"), (Scan, "id"))
)


class KeyReused(Conflict):
    """The key came with a different call. `request_id` is what its first call created or referred to."""

    def __init__(self, request_id: UUID) -> None:
        super().__init__("key_reused", "This Idempotency-Key was used for a different call. Use a new one.")
        self.request_id = request_id


def once(
    agent: Agent,
    key: str | None,
    call: object,
    work: Callable[[UUID], Answer],
    *,
    about: UUID | None = None,
    again: Callable[[UUID], Answer] | None = None,
) -> tuple[Answer, bool]:
    """Do `work` once for each key. Returns the answer, and whether it is a stored one.

    `work` gets the id for any request that it makes, or that of the request which the call is `about`.
    The id is the same on every attempt under one key, so an attempt that crashed after its commit cannot
    lead to a second request. After a crash, `again` is called instead of `work`.
    """
    if key is None:
        return work(about or uuid4()), False
    fingerprint = keyed_hash(engine.dump_json(call, sort_keys=True))
    request_id = about or id_for(agent.slug, key, fingerprint)
    stored, is_new = _claim(keyed_hash(f"{agent.pk}:{key}"), fingerprint, request_id)
    if stored.encrypted:
        return decrypt(stored.encrypted), True

    def claimed() -> QuerySet[StoredReply]:
        return StoredReply.objects.filter(pk=stored.pk, encrypted="", fingerprint=fingerprint)

    try:
        with renewing(lambda: claimed().update(lease_ends=lease_end())):
            answer = (work if is_new else again or work)(stored.request_id)
    except (Conflict, engine.InvalidInput):
        claimed().delete()
        raise
    except Exception:
        claimed().update(lease_ends=timezone.now())
        raise
    if answer.get("status") == NEEDS_LOOKUPS and (about or not answer["request_id"]):
        claimed().delete()  # The call is to be made again with their results, and may keep its key.
        return answer, False
    stored.request_id = answer.get("request_id") or answer.get("run_id") or stored.request_id
    stored.encrypted = encrypt(answer)
    sql.update(stored, "request_id", "encrypted", encrypted="", fingerprint=fingerprint)
    return answer, False


def id_for(*call: str) -> UUID:
    """The id for a new request, run or scan. It is derived from the call, so it survives a restore.

    A shop identifies an action by its request's id, so it recognises a retry even if our database has lost
    the request. If the id is in use, as when an expired key is used again, the next in the series is taken.
    """
    ids = (UUID(keyed_hash(engine.dump_json(["id", *call, use]))[:32], version=4) for use in count())
    stored_as = UUIDField().get_db_prep_value
    return next(new for new in ids if not sql.run(_IN_USE, [stored_as(new, connection)] * 3))


def _claim(key: str, fingerprint: str, request_id: UUID) -> tuple[StoredReply, bool]:
    """The key's stored reply, or an empty one for this process to fill; and whether the key is new."""
    give_up = time.monotonic() + settings.INTERLOCK_TURN_SECONDS + LEASE_SECONDS
    while time.monotonic() < give_up:
        new = sql.new(
            StoredReply, key=key, fingerprint=fingerprint, request_id=request_id, lease_ends=lease_end()
        )
        if sql.upsert(new):
            return new, True
        if (stored := StoredReply.objects.filter(pk=key).first()) is None:
            continue
        if not stored.fingerprint:
            raise Conflict(
                "erased",
                "This call was answered before, and its record has been erased. Do not send it again.",
            )
        if stored.fingerprint != fingerprint:
            raise KeyReused(stored.request_id)
        if stored.encrypted:
            return stored, False
        abandoned = StoredReply.objects.filter(pk=key, encrypted="", lease_ends__lte=timezone.now())
        if stored.lease_ends <= timezone.now() and abandoned.update(lease_ends=lease_end()):
            return stored, False
        waits.sleep(_POLL_SECONDS)
    raise Conflict(
        "in_progress", "A call with this Idempotency-Key is still being answered. Send it again later."
    )
