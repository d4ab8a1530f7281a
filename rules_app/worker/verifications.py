"""The job and the webhook of a verification, which `audit_app` cannot reach by itself."""

from audit_app.models.seals import Verification
from rules_app.integrations.webhooks.notices import notify
from rules_app.store.jobs.queue import enqueue


def start_job(verification_id: int) -> None:
    enqueue("verify-as-asked", verification_id)


def start_rebuild(verification_id: int) -> None:
    enqueue("rebuild-index", verification_id)


def send_notice(verification: Verification) -> None:
    """One agent's webhook hears of it too, so it leaves out the findings, which name others' requests."""
    notify(None, "audit.verification_failed", {"problems": verification.problems})
