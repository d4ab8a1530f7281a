"""Everything that can wait for a person. The inbox, the home page and the tabs all read `KINDS`.

To add a kind, write a function that selects its rows and one that words a row, and list them in `KINDS`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.urls import reverse
from django.utils.text import capfirst

from audit_app.models import RequestSummary
from audit_app.recording.masks import MASKED
from rules_app.authoring.rollout.canaries import ROLLED_BACK
from rules_app.models import Alert, Comment, Conversation, Pause, Request, Trial, Version
from rules_app.models.approvals import Referral
from rules_app.oversight.alerts.watching import open_alerts

from .display import RequestDisplay
from .queue import Now, for_person

Rows = QuerySet[Any]


@dataclass(frozen=True)
class Item:
    """One thing that waits. `values` are pairs of a label and a text, and none of them is sensitive."""

    title: str
    href: str
    since: datetime | None
    detail: str = ""
    values: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Kind:
    """One kind of item.

    permission   What a person needs on an agent to be shown its items.
    rows         The rows that wait for this person, on any agent, the most pressing first. It must not read
                 the clock or the database, because its SQL is kept.
    item         Words one row.
    agent        The lookup from a row to its agent.
    dismissible  Nothing else would ever clear it. Its model has `dismissed_by`, a set of users.
    """

    key: str
    title: str
    permission: str
    rows: Callable[[Any, Now], Rows]
    item: Callable[[Any], Item]
    tone: str = "hold"
    agent: str = "agent"
    dismissible: bool = False


def _pauses(user: Any, now: Now) -> Rows:
    return Pause.objects.order_by("paused_at")


def _pause(pause: Pause) -> Item:
    detail = f"{pause.paused_by}: {pause.reason}" if pause.reason else f"By {pause.paused_by}."
    return Item(
        f"Paused: {pause.label}", reverse("rollout", args=[pause.agent.slug]), pause.paused_at, detail
    )


def _hand_offs(user: Any, now: Now) -> Rows:
    customer = RequestSummary.objects.filter(pk=OuterRef("handed_off_by")).values("customer")
    waiting = Conversation.objects.filter(handed_off_at__isnull=False).order_by("handed_off_at")
    return waiting.annotate(on_record=Subquery(customer))


def _hand_off(conversation: Any) -> Item:
    """Its messages may hold sensitive values, so only the page of hand-offs shows them."""
    href = reverse("handed-off", args=[conversation.agent.slug], query={"only": conversation.pk})
    name = conversation.on_record
    who = f"Customer {name}" if name and not MASKED.search(name) else "A customer"
    return Item(f"{who} is waiting for a person", href, conversation.handed_off_at)


def _held_runs(user: Any, now: Now) -> Rows:
    held = Request.objects.filter(status=Request.Status.AWAITING_CONFIRMATION, expires_at__gt=now)
    mine = held.filter(run__in_console=True, run__started_by=user.username, run__ended_at=None)
    return mine.select_related("version").order_by("created_at")


def _held_run(request: Request) -> Item:
    href = reverse("run", args=[request.agent.slug, request.run_id])
    return _about(request, href, request.created_at)


def _approvals(user: Any, now: Now) -> Rows:
    return for_person(Referral.objects.select_related("request__version"), user, now).order_by("since")


def _approval(referral: Referral) -> Item:
    return _about(referral.request, f"{referral.get_absolute_url()}?all=1", referral.since)


def _unknown_outcomes(user: Any, now: Now) -> Rows:
    return Request.objects.filter(Request.TO_SETTLE).select_related("version").order_by("created_at")


def _unknown_outcome(request: Request) -> Item:
    href = reverse("unknown-outcomes", args=[request.agent.slug], query={"only": request.pk})
    return _about(request, href, request.granted_at)


def _about(request: Request, href: str, since: datetime | None) -> Item:
    shown = RequestDisplay(request)
    return Item(shown.title, href, since, values=shown.summary)


def _rollbacks(user: Any, now: Now) -> Rows:
    """A rollback stops mattering once another version goes live, or another canary starts."""
    ended = Trial.objects.filter(kind=Trial.Kind.CANARY, ending__startswith=ROLLED_BACK)
    later = Trial.objects.filter(agent=OuterRef("agent"), kind=Trial.Kind.CANARY, pk__gt=OuterRef("pk"))
    return ended.filter(~Exists(later), against=F("agent__live")).select_related("version").order_by("pk")


def _rollback(trial: Trial) -> Item:
    href = reverse("rollout", args=[trial.agent.slug])
    return Item(capfirst(str(trial)), href, trial.ended_at, f"{capfirst(trial.ending)}.")


def _alerts(user: Any, now: Now) -> Rows:
    return open_alerts(now)


def _alert(alert: Alert) -> Item:
    return Item(alert.title, alert.get_absolute_url(), alert.raised_at, alert.detail)


def _reviews(user: Any, now: Now) -> Rows:
    in_review = Version.objects.filter(status=Version.Status.IN_REVIEW)
    return in_review.exclude(editors=user).exclude(approvals__user=user).order_by("pk")


def _approved(user: Any, now: Now) -> Rows:
    return Version.objects.filter(status=Version.Status.APPROVED, editors=user).order_by("pk")


def _version(version: Version) -> Item:
    title = f"Version {version.number}, from {version.created_by}"
    behind = "Another version has gone live, so it must be brought up to date first."
    return Item(title, version.url("review"), None, behind if version.is_behind else version.note)


def _sent_back(user: Any, now: Now) -> Rows:
    reasons = Comment.objects.filter(outstanding=True, version__status=Version.Status.DRAFT)
    return reasons.filter(version__editors=user).order_by("at")


def _reason(comment: Comment) -> Item:
    detail = f"{comment.author}: {comment.text.removeprefix(Comment.SENT_BACK)}"
    return Item(f"Version {comment.version.number}", comment.version.url("review"), comment.at, detail)


APPROVALS = Kind("approvals", "Approvals", "agent.approve", _approvals, _approval)
HAND_OFFS = Kind("hand-offs", "Handed off", "agent.approve", _hand_offs, _hand_off)
UNKNOWN = Kind("unknown", "Unknown outcomes", "agent.approve", _unknown_outcomes, _unknown_outcome, "unknown")
KINDS = (
    Kind("pauses", "Pauses", "agent.restore", _pauses, _pause, "refused"),
    Kind("alerts", "Alerts", "agent.investigate", _alerts, _alert, "refused", dismissible=True),
    HAND_OFFS,
    Kind("runs", "Runs waiting for your yes", "agent.run", _held_runs, _held_run),
    APPROVALS,
    UNKNOWN,
    Kind("rollbacks", "Rolled back", "agent.publish", _rollbacks, _rollback, "refused", dismissible=True),
    Kind("reviews", "Waiting for your review", "agent.review", _reviews, _version, "in_review"),
    Kind("sent-back", "Sent back to you", "agent.edit", _sent_back, _reason, agent="version__agent"),
    Kind("approved", "Ready to publish", "agent.publish", _approved, _version, "approved"),
)
