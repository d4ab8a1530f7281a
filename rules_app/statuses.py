"""The statuses of a request. They are outside `models` so that the gate can plan with no database."""

from django.db.models import TextChoices


class Status(TextChoices):
    REPLIED = "replied"
    ASKED = "asked"
    DRY_RUN = "dry_run"
    AWAITING_CONFIRMATION = "awaiting_confirmation"
    AWAITING_APPROVAL = "awaiting_approval"
    READY = "ready"
    CHECKING = "checking"
    GRANTED = "granted"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNKNOWN = "unknown"
    DECLINED = "declined"
    REJECTED = "rejected"
    EXPIRED = "expired"
    STALE = "stale"
