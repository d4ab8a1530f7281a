"""Adding, changing and removing an agent's watches."""

from collections.abc import Collection
from decimal import Decimal
from typing import Any

from django.db import transaction

from audit_app.display.filters import amount as formatted
from audit_app.recording.events import Change, record_change
from rules_app.errors import Refused
from rules_app.models import Agent, Watch
from rules_app.store.agents import lock_agent

from .sums import subject_of, summable


def describe(watch: Watch) -> str:
    if watch.kind != Watch.Kind.SUM:
        return watch.get_kind_display()
    return f"{subject_of(watch) or watch.amount} passing {formatted(watch.limit)} in a day"


@transaction.atomic
def set_watch(
    *,
    agent: Agent,
    actor: str,
    kind: str,
    emailed: Collection[Any],
    summed: tuple[str, str] | None = None,
    limit: Decimal | None = None,
) -> None:
    """Start a watch. If the agent has that very watch, only who is emailed changes."""
    lock_agent(agent.pk)
    if kind != Watch.Kind.SUM:
        summed, limit = ("", ""), None
    elif summed is None or summed not in summable(agent) or limit is None:
        raise Refused("To watch a sum, choose the amount and give its limit.")
    watch, is_new = agent.watches.get_or_create(kind=kind, action=summed[0], amount=summed[1], limit=limit)
    before, after = (sorted(user.username for user in users) for users in (watch.emailed.all(), emailed))
    watch.emailed.set(emailed)
    if is_new or before != after:
        summary = f"{'Started' if is_new else 'Changed'} a watch: {describe(watch)}"
        changes = [Change("emailed", before or None, after or None)] if before != after else []
        record_change(actor=actor, agent=agent.slug, summary=summary, changes=changes)


@transaction.atomic
def stop_watch(*, agent: Agent, actor: str, watch_id: int) -> None:
    if (watch := agent.watches.select_for_update().filter(pk=watch_id).first()) is None:
        raise Refused("Someone has already stopped that watch.")
    record_change(actor=actor, agent=agent.slug, summary=f"Stopped a watch: {describe(watch)}")
    watch.delete()
