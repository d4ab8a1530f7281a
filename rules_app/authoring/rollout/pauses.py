"""Pausing and resuming all of an agent's effects, or one action. A pause applies in every process."""

from django.db import transaction
from django.utils import timezone

from audit_app.recording.events import Change, record_change
from audit_app.recording.masks import without_personal_values
from rules_app import engine
from rules_app.errors import Refused
from rules_app.gate.controls import lock_pauses
from rules_app.models import Agent, Pause
from rules_app.store.versions import rulebook_of


def pausable(agent: Agent) -> dict[str, engine.Action]:
    """The actions of the live version and the canary, apart from the built-in ones."""
    versions = filter(None, (agent.canary.version if agent.canary else None, agent.live))
    return {
        name: action
        for version in versions
        for name, action in rulebook_of(version).catalog.actions.items()
        if not action.built_in
    }


@transaction.atomic
def pause(*, agent: Agent, actor: str, action: str = "", reason: str = "") -> None:
    actions = pausable(agent)
    if action and action not in actions:
        raise Refused(f"Nothing was paused: {engine.unknown('action', action, actions)}")
    lock_pauses(agent, to_add=True)
    formerly = actions[action].spec.formerly if action else []
    new = {"formerly": formerly, "paused_by": actor, "paused_at": timezone.now()}
    new["action_label"] = actions[action].spec.name if action else ""
    new["reason"] = without_personal_values(reason)
    paused, created = Pause.objects.get_or_create(agent=agent, action=action, defaults=new)
    if not created:
        raise Refused(f"{paused.paused_by} has already paused {paused}.")
    changes = [Change("reason", None, reason)] if reason else []
    record_change(actor=actor, agent=agent.slug, summary=f"Paused {paused}", changes=changes)


@transaction.atomic
def resume(*, agent: Agent, actor: str, pause_id: int) -> None:
    paused = agent.pauses.select_for_update().filter(pk=pause_id).first()
    if paused is None:
        raise Refused("Someone has already lifted that pause.")
    paused.delete()
    record_change(actor=actor, agent=agent.slug, summary=f"Resumed {paused}")
