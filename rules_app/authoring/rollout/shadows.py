"""Starting and stopping a shadow, marking its disagreements with the live version, and reviewing its days."""

from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from audit_app.recording.events import Change
from rules_app.authoring.editor.edits import lock_open
from rules_app.authoring.review.readiness import may_go_live
from rules_app.errors import Refused
from rules_app.gate.versions.shadow import is_outdated
from rules_app.models import Agent, Comparison, Trial, Version
from rules_app.store.agents import approvals_needed, lock_agent
from rules_app.store.trials import begin_trial, end_trial, lock_running
from rules_app.store.versions import record_on

# Disagreements are of one kind if they agree in these columns.
ALIKE = ("change", "live_rule", "shadow_rule")


@transaction.atomic
def start_shadow(*, version: Version, actor: str) -> Trial:
    """Start a version in shadow, replacing its earlier shadow if an edit has outdated that.

    A published canary can run in shadow too, because it may still need reviewed days.
    """
    agent = lock_agent(version.agent_id)
    version.agent.refresh_from_db()
    if version.is_open or not may_go_live(version):
        lock_open(version)
    if agent.shadow and agent.shadow.version_id == version.pk and is_outdated(agent.shadow):
        end_trial(agent, agent.shadow, actor, "its draft was edited")
    return begin_trial(agent, version, Trial.Kind.SHADOW, actor, f"Started {version} in shadow")


@transaction.atomic
def stop_shadow(*, trial: Trial, actor: str) -> None:
    end_trial(lock_running(trial), trial, actor, "it was stopped")


def days_of(trial: Trial) -> QuerySet[Comparison, Any]:
    differs = Q(result="different")
    return (
        trial.comparisons.values("day")
        .annotate(
            requests=Count("pk"),
            unknown=Count("pk", filter=Q(result="unknown")),
            different=Count("pk", filter=differs),
            unmarked=Count("pk", filter=differs & Q(right=None)),
            wrong=Count("pk", filter=differs & Q(right=False)),
        )
        .order_by("-day")
    )


def may_overrule(agent: Agent, trial: Trial, user: Any) -> bool:
    """Whether the user may change other people's marks, and review days."""
    edited = approvals_needed(agent) and trial.version.editors.filter(pk=user.pk).exists()
    return bool(user.has_perm("agent.review", agent)) and not edited


@transaction.atomic
def mark(*, trial: Trial, user: Any, comparison_id: int, right: bool, alike_up_to: int | None = None) -> int:
    """Mark the shadow's decision right or wrong. Returns how many disagreements were marked.

    With `alike_up_to`, mark all of that day's unmarked disagreements of the same kind, up to that id.
    """
    agent, actor = lock_agent(trial.agent_id), user.username
    comparison = trial.comparisons.filter(pk=comparison_id, result="different").first()
    if comparison is None:
        raise Refused("This shadow has no such disagreement.")
    if trial.reviewed_days.filter(day=comparison.day).exists():
        raise Refused("That day has been reviewed, so its marks can no longer be changed.")
    chosen = trial.comparisons.filter(pk=comparison.pk)
    is_anothers = comparison.right is not None and comparison.marked_by != actor
    if alike_up_to:
        alike = {name: getattr(comparison, name) for name in ("day", "result", *ALIKE)}
        chosen = trial.comparisons.filter(**alike, right=None, pk__lte=alike_up_to)
    elif is_anothers and not may_overrule(agent, trial, user):
        raise Refused(
            f"{comparison.marked_by} has marked that disagreement. "
            "Only a reviewer who did not edit this version can change it."
        )
    if count := chosen.update(right=right, marked_by=actor):
        word = "right" if right else "wrong"
        which = f"request {comparison.request_id}"
        if alike_up_to:
            which = f"{count} disagreements of {comparison.day}"
        change = Change(comparison.change, None, word)
        record_on(trial.version, actor, f"Marked {trial} {word} on {which}", [change])
    return count


@transaction.atomic
def review_day(*, trial: Trial, user: Any, day: date) -> None:
    agent, counts = lock_agent(trial.agent_id), days_of(trial).filter(day=day).first()
    if day >= timezone.localdate():
        raise Refused("That day is not over yet.")
    if counts is None or counts["requests"] == counts["unknown"]:
        raise Refused("The shadow decided no real request on that day.")
    if counts["unmarked"]:
        raise Refused("First mark each of that day's disagreements right or wrong.")
    if not may_overrule(agent, trial, user):
        raise Refused("You edited this version, so someone else must review its days.")
    _, is_new = trial.reviewed_days.get_or_create(day=day, defaults={"reviewed_by": user.username})
    if not is_new:
        raise Refused("That day has already been reviewed.")
    figures = {key: counts[key] for key in ("requests", "different", "wrong", "unknown")}
    record_on(trial.version, user.username, f"Reviewed {day} of {trial}", [Change("the day", None, figures)])
