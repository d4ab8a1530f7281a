"""Taking locks, so that one action at a time runs on each value, within an agent or a shared system.

`keys.locks_for` names a lock by its value alone. Whether two requests mean the same thing by that value
is worked out here, and only when both want it.
"""

from itertools import product

from django.db import connection

from audit_app import sql
from rules_app.integrations.connections.built_in import BROWSER
from rules_app.models import Connection, Lock
from rules_app.store.versions import rulebook_of

from .case import Case
from .states import LockedRequest

_TAKING = 0x10C4


def keys_of(case: Case) -> set[str]:
    return {name.partition(":")[0] for name in case.instruction.locks}


def acquire(locked: LockedRequest) -> bool:
    """Take all of a request's locks or none. A sequence has them already, after its first step."""
    request, wanted = locked.request, dict[str, list[Lock]]()
    taken = set(request.locks.values_list("key", flat=True)) if locked.case.progress.done else set()
    for name, outlasts in locked.case.instruction.locks.items():
        key, _, field = name.partition(":")
        if key not in taken:
            lock = Lock(key=key, field=field, request=request, outlasts_unknown=outlasts)
            wanted.setdefault(key, []).append(lock)
    if wanted and connection.vendor == "postgresql":
        # Any request that may want the same keys waits here. Locking in order prevents a deadlock.
        groups = sorted({int(key[:2], 16) for key in wanted})
        sql.run(f"SELECT pg_advisory_xact_lock({_TAKING}, n) FROM unnest(%s::integer[]) n", [groups])
    holders = Lock.objects.filter(key__in=wanted)
    if any(
        _conflict(wanted_lock, held_lock) for held_lock in holders for wanted_lock in wanted[held_lock.key]
    ):
        return False
    Lock.objects.bulk_create(lock for locks in wanted.values() for lock in locks)
    return True


def _conflict(wanted_lock: Lock, held_lock: Lock) -> bool:
    if _are_different_fields(wanted_lock, held_lock):
        return False
    if wanted_lock.request.agent_id == held_lock.request.agent_id:
        return True
    pairs = product(_systems(wanted_lock), _systems(held_lock))
    return any(first.startswith(second) or second.startswith(first) for first, second in pairs)


def _are_different_fields(*locks: Lock) -> bool:
    """Whether both rulebooks lock both fields, in which case order 7, say, is not ticket 7."""
    fields = {lock.field for lock in locks}
    catalogs = (rulebook_of(lock.request.version).catalog for lock in locks)
    return len(fields) > 1 and all(
        fields <= {name for action in catalog.actions.values() for name in action.spec.exclusive}
        for catalog in catalogs
    )


def _systems(lock: Lock) -> set[str]:
    """The systems that a lock's action acts on. Each name ends in `/`, and covers any that starts with it.

    An action that only a caller can run is assumed to act on the systems where the field is looked up.
    """
    catalog, field = rulebook_of(lock.request.version).catalog, lock.field
    action = catalog.actions[Case.of(lock.request).decision["action"]]
    runs = [part.spec.run for part in action.steps or [action]]
    connections = {run.connection for run in runs if run}
    lookups = [
        lookup.spec
        for name, lookup in catalog.lookups.items()
        if not all(runs) and (field in catalog.closure([name]) or name in catalog.closure([field]))
    ]
    connections |= {lookup.connection for lookup in lookups}
    addresses = Connection.objects.filter(name__in=connections).values_list("base_url", flat=True)
    return {
        *(f"handler {run.python}/" for run in runs if run and run.python),
        *(f"connection {name}/" for name in connections - {"", BROWSER}),
        *(f"tool {lookup.tool}/" for lookup in lookups if lookup.tool),
        *(f"{address}/" for address in addresses),
    }
