"""The steps of review: submit, approve, send back and comment. Each commits together with its log entry."""

from typing import Any

from django.db import transaction

from audit_app.recording.events import Change
from audit_app.recording.masks import without_personal_values
from rules_app.authoring.versions.drafts import approvals_lacking, lock_as_seen, refuse_if_behind
from rules_app.errors import Refused
from rules_app.models import Approval, Comment, Entry, Version
from rules_app.store.versions import analysis_of, record_on, refuse_if_blocked

Status = Version.Status


def submit(*, version: Version, user: Any, note: str) -> None:
    revision = str(version.revision)
    refuse_if_blocked(analysis_of(version))
    with transaction.atomic():
        lock_as_seen(version, revision, (Status.DRAFT,))
        refuse_if_behind(version)
        version.comments.filter(outstanding=True).update(outstanding=False)
        version.note = without_personal_values(note)
        changes = [Change("note", None, note)] if note else []
        _move(version, user, Status.IN_REVIEW, f"Asked for a review of {version}", *changes)


@transaction.atomic
def approve(*, version: Version, user: Any, revision: str) -> None:
    """Approve a version. `revision` is the revision that the reviewer read."""
    lock_as_seen(version, revision, (Status.IN_REVIEW, Status.APPROVED))
    if version.editors.filter(pk=user.pk).exists():
        raise Refused("You edited this version, so you cannot approve it. Someone else must.")
    refuse_if_behind(version)
    if not Approval.objects.get_or_create(version=version, user=user)[1]:
        raise Refused("You have already approved this version.")
    status = Status.APPROVED if not approvals_lacking(version) else Status.IN_REVIEW
    _move(version, user, status, f"Approved {version}")


@transaction.atomic
def send_back(*, version: Version, user: Any, reason: str) -> None:
    lock_as_seen(version, None, (Status.IN_REVIEW, Status.APPROVED))
    if not reason:
        raise Refused("Say what should change, so that its author can act on it.")
    version.approvals.all().delete()
    text = without_personal_values(Comment.SENT_BACK + reason)
    Comment.objects.create(version=version, author=user.username, text=text, outstanding=True)
    _move(version, user, Status.DRAFT, f"Sent {version} back", Change("reason", None, reason))


@transaction.atomic
def comment(*, version: Version, user: Any, rule: str, text: str) -> None:
    if rule:
        rules = Entry.objects.filter(version__in=[version.pk, version.base_id], section="rules")
        spellings = rules.filter(name__iexact=rule).values_list("name", flat=True)
        if not (names := sorted(spellings, key=lambda name: name != rule)):
            raise Refused(f"This version has no rule {rule}. Your comment is still in its box below.")
        rule = names[0]
    text = without_personal_values(text)
    Comment.objects.create(version=version, rule=rule, author=user.username, text=text)
    summary = f"Commented on {f'rule {rule} of ' * bool(rule)}{version}"
    record_on(version, user.username, summary, [Change("comment", None, text)])


def _move(version: Version, user: Any, status: str, summary: str, *changes: Change) -> None:
    moved = [Change("status", version.status, status)] * (status != version.status)
    version.status = status
    version.save(update_fields=["status", "note"])
    record_on(version, user.username, summary, [*moved, *changes])
