"""The gate's working state. Unlike the record, it changes, and it keeps sensitive values (encrypted)."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from rules_app.statuses import Status as RequestStatus

from .agents import Agent, Version


class Conversation(models.Model):
    """One conversation. `key` is a keyed hash of the caller's id for it, and `encrypted` its memory.

    `customer` is the encrypted id of the customer whom one of its actions identified, if any did.
    """

    key = models.CharField(max_length=64, primary_key=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    turns = models.PositiveIntegerField(default=0)
    last_intent = models.TextField(blank=True)
    stage = models.TextField(blank=True)
    encrypted = models.TextField(db_column="sealed")
    customer = models.TextField(blank=True, default="")
    handed_off_at = models.DateTimeField(null=True)
    handed_off_by = models.UUIDField(null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["agent", "handed_off_at"],
                condition=models.Q(handed_off_at__isnull=False),
                name="handed_off",
            )
        ]


class Transcript(models.Model):
    """The messages of a conversation whose caller may send only the new ones. `at` is when it last did."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, primary_key=True, related_name="+")
    at = models.DateTimeField(default=timezone.now, db_index=True)
    encrypted = models.TextField()

    def __str__(self) -> str:
        return f"transcript {self.pk}"


class Ticket(models.Model):
    """A turn's place in its conversation's queue. It expires unless its process keeps renewing it."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="tickets")
    expires_at = models.DateTimeField()


class Request(models.Model):
    """One decision and what came of it. `gate.states` declares how its status may change.

    `subject` is a keyed hash of the customer's id as the caller spelt it. `history_key` is the same for all
    spellings of that id. An `observed` request was let through whatever the table decided, and only such a
    call, or one that a pause stopped instead, can lack a `version`.

    `action` lets `history` pass over a request without decrypting it. It is null where that is not safe: for
    a sequence, a call of an unknown tool, and a request that an older release stored.
    """

    Status = RequestStatus
    # An observed call holds no lock, so nobody needs to settle it.
    TO_SETTLE = models.Q(status=RequestStatus.UNKNOWN, observed=False)

    id = models.UUIDField(primary_key=True, default=uuid4)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    version = models.ForeignKey(Version, models.PROTECT, null=True, related_name="+", db_index=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="requests", db_index=False)
    run = models.ForeignKey("Run", models.SET_NULL, null=True, related_name="requests", db_index=False)
    status = models.CharField(max_length=30, choices=Status)
    subject = models.CharField(max_length=64, blank=True)
    history_key = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    granted_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    observed = models.BooleanField(default=False)
    action = models.TextField(null=True)  # noqa: DJ001
    encrypted = models.TextField(db_column="sealed")

    class Meta:
        indexes = [
            models.Index(fields=["conversation", "created_at"], name="requests_of_conversation"),
            models.Index(
                fields=["agent", "created_at"], condition=models.Q(status="unknown"), name="unknown_outcomes"
            ),
            models.Index(
                fields=["agent", "history_key", "granted_at"],
                condition=models.Q(granted_at__isnull=False),
                name="history_of_subject",
            ),
            models.Index(
                fields=["expires_at"], condition=models.Q(expires_at__isnull=False), name="due_requests"
            ),
            models.Index(fields=["run"], condition=models.Q(run__isnull=False), name="requests_of_run"),
        ]

    @property
    def version_number(self) -> int:
        """The version's number in the record, which has 0 for no version."""
        return self.version.number if self.version else 0


class Original(models.Model):
    """The masked inputs of a decision, in full and encrypted, so that for a while a replay is exact."""

    request = models.OneToOneField(Request, models.CASCADE, primary_key=True, related_name="+")
    at = models.DateTimeField(default=timezone.now, db_index=True)
    encrypted = models.TextField(db_column="sealed")


class Lock(models.Model):
    """Stops other requests from acting on one value, such as an order id. `key` is the value's keyed hash.

    `field` is the holder's name for the value. `gate.locks` decides when two different things merely have the
    same value.
    """

    key = models.CharField(max_length=64, db_index=True)
    field = models.CharField(max_length=100, blank=True)
    request = models.ForeignKey(Request, models.CASCADE, related_name="locks")
    outlasts_unknown = models.BooleanField()


class StoredReply(models.Model):
    """The answer given under an `Idempotency-Key`. `encrypted` is empty until the answer is ready."""

    key = models.CharField(max_length=64, primary_key=True)
    fingerprint = models.CharField(max_length=64)
    request_id = models.UUIDField(default=uuid4)
    lease_ends = models.DateTimeField(db_index=True)
    encrypted = models.TextField(blank=True, db_column="sealed")

    class Meta:
        indexes = [models.Index(fields=["request_id"], name="replies_by_request")]
