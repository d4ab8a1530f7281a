"""What shadows and canaries share: an agent has at most one of each, and their ends are recorded."""

from typing import Any, TypedDict

from django.utils import timezone

from audit_app.english import counted
from audit_app.recording.events import Change
from rules_app.authoring.agents.services import lock_agent
from rules_app.errors import Refused
from rules_app.models import Agent, ReviewedDay, Trial, Version
from rules_app.store.change_log import record_on
from rules_app.store.checks import behaviour_of

from .wrong_marks import marks_against


class Standing(TypedDict):
    """A version's reviewed days in shadow, its marks of wrong, and the newest shadow that has one.

    `in_doubt` are marks from before an edit, whose requests cannot be replayed to see if they are mended.
    """

    days: int
    needed: int
    lacking: int
    wrong: int
    in_doubt: int
    wrong_in: int | None
    possible: bool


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


def may_go_live(version: Version) -> bool:
    """It is a draft, or a canary of the live version that is running or was rolled back."""
    was_canary = version.status == Version.Status.PUBLISHED and not version.was_live
    return version.is_open or (was_canary and version.base_id == version.agent.live_id)


def shadow_standing(version: Version) -> Standing:
    """A mark of wrong holds for every version that decides that request in the same way."""
    agent = version.agent
    days = ReviewedDay.objects.filter(trial__in=shadows_of(version)).values("day").distinct().count()
    needed = agent.shadow_days if agent.live_id else 0
    wrong, in_doubt = marks_against(version)
    needed = max(needed, 1) if in_doubt else needed
    return {
        "days": days,
        "needed": needed,
        "lacking": max(0, needed - days),
        "wrong": len(wrong),
        "in_doubt": len(in_doubt),
        "wrong_in": max((mark.trial_id for mark in wrong), default=None),
        "possible": bool(agent.live_id) and may_go_live(version),
    }


def refuse_if_unproven(version: Version) -> None:
    """Every step that gives a version more real requests asks this, with its agent locked."""
    version.agent.refresh_from_db()
    standing = shadow_standing(version)
    if wrong := standing["wrong"]:
        raise Refused(
            f"In shadow, people marked {counted(wrong, 'decision')} of these rules wrong. "
            "Mend the rules, or have a reviewer correct the marks."
        )
    if lacking := standing["lacking"]:
        why = " The record cannot tell whether its edits mend what was marked wrong." * bool(
            standing["in_doubt"]
        )
        raise Refused(f"This version needs {counted(lacking, 'more reviewed day')} in shadow first.{why}")


def end_its_shadow(agent: Agent, version: Version, actor: str) -> None:
    """The version is about to decide real requests. `agent` is locked."""
    if agent.shadow and agent.shadow.version_id == version.pk:
        end_trial(agent, agent.shadow, actor, "it was promoted", promoted=True)


def _point(agent: Agent, kind: str, trial: Trial | None) -> None:
    setattr(agent, kind, trial)
    agent.save(update_fields=[kind])


def _facts(trial: Trial) -> dict[str, Any]:
    return {"number": trial.version.number, "digest": trial.version.digest or trial.behaviour}
