"""What shadows and canaries share: an agent has at most one of each, and their ends are recorded."""

from typing import Any

from django.utils import timezone

from audit_app.recording import Change
from rules_app.changes import record_on
from rules_app.checks import behaviour_of
from rules_app.errors import Refused
from rules_app.models import Agent, Comparison, ReviewedDay, Trial, Version

from .agents import lock_agent


def begin_trial(
    agent: Agent, version: Version, kind: str, actor: str, summary: str, **settings: Any
) -> Trial:
    """`agent` is locked."""
    if agent.live is None:
        raise Refused(f"A {kind} runs beside the live version, and there is none yet. Publish this one.")
    if running := getattr(agent, kind):
        raise Refused(f"{str(running).capitalize()} is running. End that first.")
    trial = Trial.objects.create(
        agent=agent,
        kind=kind,
        version=version,
        against=agent.live,
        behaviour=behaviour_of(version),
        started_by=actor,
        started_at=timezone.now(),
        **settings,
    )
    _point(agent, kind, trial)
    record_trial(trial, actor, summary, None, _facts(trial) | settings)
    return trial


def end_trial(agent: Agent, trial: Trial, actor: str, ending: str, *, promoted: bool = False) -> None:
    """`agent` is locked."""
    Trial.objects.filter(pk=trial.pk).update(ended_at=timezone.now(), ending=ending, promoted=promoted)
    _point(agent, trial.kind, None)
    record_trial(trial, actor, f"Ended {trial}: {ending}", _facts(trial), None)


def lock_running(trial: Trial) -> Agent:
    agent = lock_agent(trial.agent_id)
    trial.refresh_from_db()
    if trial.ended_at:
        raise Refused(f"{str(trial).capitalize()} has already ended: {trial.ending}.")
    return agent


def record_trial(trial: Trial, actor: str, summary: str, before: Any, after: Any) -> None:
    record_on(trial.version, actor, summary, [Change(trial.kind, before, after)])


def shadows_of(version: Version) -> list[Trial]:
    """Those in which it did just what it does now."""
    return list(version.trials.filter(kind=Trial.Kind.SHADOW, behaviour=behaviour_of(version)))


def shadow_standing(version: Version) -> dict[str, int]:
    shadows = shadows_of(version)
    days = ReviewedDay.objects.filter(trial__in=shadows).values("day").distinct().count()
    needed = version.agent.shadow_days if version.agent.live_id else 0
    wrong = Comparison.objects.filter(trial__in=shadows, result="different", right=False).count()
    return {"days": days, "needed": needed, "lacking": max(0, needed - days), "wrong": wrong}


def _point(agent: Agent, kind: str, trial: Trial | None) -> None:
    setattr(agent, kind, trial)
    agent.save(update_fields=[kind])


def _facts(trial: Trial) -> dict[str, Any]:
    return {"number": trial.version.number, "digest": trial.version.digest or trial.behaviour}
