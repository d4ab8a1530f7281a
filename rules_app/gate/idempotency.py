"""`Idempotency-Key`: a repeated call with the same key gets the stored answer, and is not run again."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import count
from uuid import UUID, uuid4

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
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
_KEY_IN_USE = f'EXISTS (SELECT 1 FROM {StoredReply._meta.db_table} WHERE "key" = %s)'
# A request is looked for among the events, because they remain even after it is erased.
_ID_IN_USE = " OR ".join(
    f"EXISTS (SELECT 1 FROM {model._meta.db_table} WHERE {column} = %s)"
    for model, column in ((Event, "request_id"), (Run, "id"), (Scan, "id"))
)


class KeyReused(Conflict):
    """The key came with a different call. `request_id` is what its first call created or referred to."""

    def __init__(self, request_id: UUID) -> None:
        super().__init__("key_reused", "This Idempotency-Key was used for a different call. Use a new one.")
        self.request_id = request_id


@dataclass
class Claim:
    """One call's right to answer under a key. Of the calls that try to take a key, only one succeeds."""

    key: str
    fingerprint: str
    request_id: UUID
    is_taken: bool = False
    answer: Answer | None = None

    @property
    def in_use(self) -> sql.Condition:
        """The condition that an earlier call has this key, or the id that is meant for a new request."""
        return sql.Condition(f"({_KEY_IN_USE} OR {_ID_IN_USE})", (self.key, *[self.request_id.hex] * 3))

    def take(self) -> None:
        if not (self.is_taken or self.try_to_take()):
            raise sql.Prevented

    def try_to_take(self) -> bool:
        self.is_taken, self.answer = sql.upsert(self._row(None)), None
        return self.is_taken

    def insert(self, answer: Answer | None) -> None:
        """Take the key inside `sql.together`, which then fails if another call has it."""
        self.answer = answer
        sql.insert(self._row(answer))

    def store(self, answer: Answer) -> None:
        self.take()
        if self.answer is None:
            sql.update(
                self._row(answer), "request_id", "encrypted", encrypted="", fingerprint=self.fingerprint
            )

    def keep_until(self, when: datetime) -> None:
        if self.is_taken:
            self._unanswered().update(lease_ends=when)

    def give_up(self) -> None:
        if self.is_taken:
            self._unanswered().delete()

    def _unanswered(self) -> QuerySet[StoredReply]:
        return StoredReply.objects.filter(pk=self.key, encrypted="", fingerprint=self.fingerprint)

    def _row(self, answer: Answer | None) -> StoredReply:
        about = answer and (answer.get("request_id") or answer.get("run_id"))
        return sql.new(
            StoredReply,
            key=self.key,
            fingerprint=self.fingerprint,
            request_id=about or self.request_id,
            lease_ends=lease_end(),
            encrypted="" if answer is None else encrypt(answer),
        )


def once(
    agent: Agent,
    key: str | None,
    call: object,
    work: Callable[[UUID], Answer],
    *,
    about: UUID | None = None,
    again: Callable[[UUID], Answer] | None = None,
    claiming: Callable[[Claim], Answer] | None = None,
) -> tuple[Answer, bool]:
    """Do `work` once for each key. Returns the answer, and whether it is a stored one.

    `work` gets the id for any request that it makes, or that of the request which the call is `about`.
    The id is the same on every attempt under one key, so an attempt that crashed after its commit cannot
    lead to a second request. After a crash, `again` is called instead of `work`.

    `claiming` does the same work, but takes the key itself, no later than in its first transaction. That
    saves a commit or two. It is tried first, and raises `sql.Prevented` if it finds the key in use.
    """
    if key is None:
        return work(about or uuid4()), False
    fingerprint = keyed_hash(engine.dump_json(call, sort_keys=True))
    name, series = keyed_hash(f"{agent.pk}:{key}"), (agent.slug, key, fingerprint)
    if claiming:
        claim = Claim(name, fingerprint, about or next(_ids(*series)))
        try:
            return _answer(claim, partial(claiming, claim), about), False
        except (sql.Prevented, IntegrityError):
            if claim.is_taken:
                raise
    claim = Claim(name, fingerprint, about or id_for(*series))
    stored = _take_or_wait(claim)
    if stored and stored.encrypted:
        return decrypt(stored.encrypted), True
    return _answer(claim, partial(again if stored and again else work, claim.request_id), about), False


def in_one_transaction(work: Callable[[UUID], Answer], claim: Claim) -> Answer:
    """A `claiming` for work that only changes the database. What it records before a `Conflict` is kept."""
    in_use = sql.Condition(_KEY_IN_USE, (claim.key,))
    if sql.holds(in_use):
        raise sql.Prevented
    with transaction.atomic():
        try:
            answer = work(claim.request_id)
        except Conflict as conflict:
            if sql.holds(in_use):
                raise sql.Prevented from None
            refusal = conflict
        else:
            claim.insert(answer)
    if claim.answer is None:
        raise refusal
    claim.is_taken = True
    return claim.answer


def _answer(claim: Claim, work: Callable[[], Answer], about: UUID | None) -> Answer:
    try:
        with renewing(lambda: claim.keep_until(lease_end())):
            answer = work()
    except (Conflict, engine.InvalidInput):
        claim.give_up()
        raise
    except Exception:
        claim.keep_until(timezone.now())
        raise
    if answer.get("status") == NEEDS_LOOKUPS and (about or not answer["request_id"]):
        claim.give_up()  # The call is to be made again with their results, and may keep its key.
    else:
        claim.store(answer)
    return answer


def id_for(*call: str) -> UUID:
    """The id for a new request, run or scan. It is derived from the call, so it survives a restore.

    A shop identifies an action by its request's id, so it recognises a retry even if our database has lost
    the request. If the id is in use, as when an expired key is used again, the next in the series is taken.
    """
    return next(new for new in _ids(*call) if not sql.holds(sql.Condition(_ID_IN_USE, (new.hex,) * 3)))


def _ids(*call: str) -> Iterator[UUID]:
    return (UUID(keyed_hash(engine.dump_json(["id", *call, use]))[:32], version=4) for use in count())


def _take_or_wait(claim: Claim) -> StoredReply | None:
    """Take the key, or wait for its answer. Returns an earlier call's row: answered, or else taken over."""
    deadline = time.monotonic() + settings.INTERLOCK_TURN_SECONDS + LEASE_SECONDS
    while time.monotonic() < deadline:
        if claim.try_to_take():
            return None
        if (stored := StoredReply.objects.filter(pk=claim.key).first()) is None:
            continue
        if not stored.fingerprint:
            raise Conflict(
                "erased",
                "This call was answered before, and its record has been erased. Do not send it again.",
            )
        if stored.fingerprint != claim.fingerprint:
            raise KeyReused(stored.request_id)
        if stored.encrypted:
            return stored
        abandoned = StoredReply.objects.filter(pk=claim.key, encrypted="", lease_ends__lte=timezone.now())
        if stored.lease_ends <= timezone.now() and abandoned.update(lease_ends=lease_end()):
            claim.request_id, claim.is_taken = stored.request_id, True
            return stored
        waits.sleep(_POLL_SECONDS)
    raise Conflict(
        "in_progress", "A call with this Idempotency-Key is still being answered. Send it again later."
    )
