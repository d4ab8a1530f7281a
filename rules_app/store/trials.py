"""Starting and ending trials, which are shadows and canaries. An agent has at most one of each."""

from typing import Any

from django.utils import timezone

from audit_app.recording.events import Change
from rules_app.errors import Refused
from rules_app.models import Agent, Trial, Version
from rules_app.store.agents import lock_agent
from rules_app.store.versions import behaviour_of, record_on


def begin_trial(
    agent: Agent, version: Version, kind: str, actor: str, summary: str, **settings: Any
) -> Trial:
    """Start a trial beside the live version, and log it. The caller must have locked `agent`."""
    if agent.live is None and not (agent.observing and kind == Trial.Kind.SHADOW):
        raise Refused(
            f"A {kind} runs beside the live version, and there is none yet. Publish a version first."
        )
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
    _set_current(agent, kind, trial)
    record_trial(trial, actor, summary, None, _facts(trial) | settings)
    return trial


def end_trial(agent: Agent, trial: Trial, actor: str, ending: str, *, promoted: bool = False) -> None:
    """End a trial, and log `ending` as the reason. The caller must have locked `agent`."""
    Trial.objects.filter(pk=trial.pk).update(ended_at=timezone.now(), ending=ending, promoted=promoted)
    _set_current(agent, trial.kind, None)
    record_trial(trial, actor, f"Ended {trial}: {ending}", _facts(trial), None)


def lock_running(trial: Trial) -> Agent:
    """Lock and return the trial's agent. Raises `Refused` if the trial has ended."""
    agent = lock_agent(trial.agent_id)
    trial.refresh_from_db()
    if trial.ended_at:
        raise Refused(f"{str(trial).capitalize()} has already ended: {trial.ending}.")
    return agent


def record_trial(trial: Trial, actor: str, summary: str, before: Any, after: Any) -> None:
    record_on(trial.version, actor, summary, [Change(trial.kind, before, after)])


def end_its_shadow(agent: Agent, version: Version, actor: str) -> None:
    """End the shadow of a version that is about to decide real requests. The caller has locked `agent`."""
    if agent.shadow and agent.shadow.version_id == version.pk:
        end_trial(agent, agent.shadow, actor, "it was promoted", promoted=True)


def _set_current(agent: Agent, kind: str, trial: Trial | None) -> None:
    setattr(agent, kind, trial)
    agent.save(update_fields=[kind])


def _facts(trial: Trial) -> dict[str, Any]:
    return {"number": trial.version.number, "digest": trial.version.digest or trial.behaviour}
