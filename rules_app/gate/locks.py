"""`exclusive`: one action at a time on each value, for an agent and for each system that the action reaches.

A lock is named `KEY:FIELD`. The key stands for the value alone, since another agent or version may call it
something else. Whether two requests mean one thing by it is worked out only when both want it.
"""

from decimal import Decimal
from itertools import product
from typing import Any

from django.db import connection

from audit_app import sql
from audit_app.recording.masks import keyed_hash
from rules_app import engine
from rules_app.integrations.connections.built_in import BROWSER
from rules_app.models import Agent, Connection, Conversation, Lock
from rules_app.store.versions import rulebook_of

from .case import Case
from .states import LockedRequest

_TAKING = 0x10C4


def subject_key(agent: Agent, value: Any) -> str:
    """One customer, as their id is spelt. The field may be renamed, so its name plays no part."""
    if isinstance(value, Decimal):
        value = int(value) if value == int(value) else Decimal(format(value, "f").rstrip("0"))
    return "" if value is None else _key(agent.pk, "", value)


def history_key(agent: Agent, value: Any) -> str:
    """One customer, however their id is spelt."""
    return subject_key(agent, engine.folded(value))


def locks_for(conversation: Conversation, agent: Agent, evaluation: engine.Evaluation) -> dict[str, bool]:
    """The locks that an action must hold, and whether each stays closed after an unknown outcome."""
    action, catalog, values = evaluation.action, evaluation.facts.catalog, evaluation.facts.values
    if action is None:
        return {}
    locks: dict[str, bool] = {}
    for field in action.spec.exclusive:
        value = engine.folded(values.get(field))
        for one in value if isinstance(value, list) else [value]:
            # A null names nothing that another agent could mean.
            locks[f"{_key(agent.pk, None) if one is None else _key(one)}:{field}"] = True
    if action.effect and catalog.reads_history:
        locks[f"{history_key(agent, values.get(catalog.subject or '')) or conversation.key}:"] = False
    return locks


def keys_of(case: Case) -> set[str]:
    return {name.partition(":")[0] for name in case.locks}


def acquire(locked: LockedRequest) -> bool:
    """Take all of a request's locks or none. A sequence has them already, after its first step."""
    request, wanted = locked.request, dict[str, list[Lock]]()
    taken = set(request.locks.values_list("key", flat=True)) if locked.case.done else set()
    for name, outlasts in locked.case.locks.items():
        key, _, field = name.partition(":")
        if key not in taken:
            lock = Lock(key=key, field=field, request=request, outlasts_unknown=outlasts)
            wanted.setdefault(key, []).append(lock)
    if wanted and connection.vendor == "postgresql":
        # Whoever may want the same keys waits here. Going in order rules out a deadlock.
        groups = sorted({int(key[:2], 16) for key in wanted})
        sql.run(f"SELECT pg_advisory_xact_lock({_TAKING}, n) FROM unnest(%s::integer[]) n", [groups])
    holders = Lock.objects.filter(key__in=wanted)
    if any(_on_one_thing(ours, theirs) for theirs in holders for ours in wanted[theirs.key]):
        return False
    Lock.objects.bulk_create(lock for locks in wanted.values() for lock in locks)
    return True


def _on_one_thing(ours: Lock, theirs: Lock) -> bool:
    if _told_apart(ours, theirs):
        return False
    if ours.request.agent_id == theirs.request.agent_id:
        return True
    pairs = product(_systems(ours), _systems(theirs))
    return any(one.startswith(other) or other.startswith(one) for one, other in pairs)


def _told_apart(*locks: Lock) -> bool:
    """Order 7 is not ticket 7, where both rulebooks lock orders and tickets under those two names."""
    fields = {lock.field for lock in locks}
    catalogs = (rulebook_of(lock.request.version).catalog for lock in locks)
    return len(fields) > 1 and all(
        fields <= {name for action in catalog.actions.values() for name in action.spec.exclusive}
        for catalog in catalogs
    )


def _systems(lock: Lock) -> set[str]:
    """Where its action acts. Each ends in `/`, and takes in any other that starts with it.

    What only a caller can run is taken to act on the systems in which the field is looked up.
    """
    catalog, field = rulebook_of(lock.request.version).catalog, lock.field
    action = catalog.actions[Case.of(lock.request).decision["action"]]
    runs = [part.spec.run for part in action.steps or [action]]
    connections = {run.connection for run in runs if run}
    if not all(runs):
        connections |= {
            lookup.spec.connection
            for name, lookup in catalog.lookups.items()
            if field in catalog.closure([name]) or name in catalog.closure([field])
        }
    addresses = Connection.objects.filter(name__in=connections).values_list("base_url", flat=True)
    return {
        *(f"handler {run.python}/" for run in runs if run and run.python),
        *(f"connection {name}/" for name in connections - {"", BROWSER}),
        *(f"{address}/" for address in addresses),
    }


def _key(*parts: Any) -> str:
    return keyed_hash(engine.dump_json(list(parts), sort_keys=True))
