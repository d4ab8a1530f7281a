"""The writer: what a process's threads have to insert at the same time is committed as one batch.

A thread that finds no commit under way writes at once. Those that arrive meanwhile wait, and the first of
them then writes for them all, on its own connection. Each returns only after its rows are committed.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from pydantic_core import to_json

from .statements import Condition, Database, holds, run

MOST_IN_A_BATCH = 32
# How long a batch waits for a lock on PostgreSQL, before its members go on alone so that only those who need
# that lock wait for it. It is well under the second after which PostgreSQL ends one side of a deadlock.
_PATIENCE = "200ms"


@dataclass(frozen=True, eq=False)
class Insert:
    """A kind of insert. If it has a `key`, a row with the same one gets `setting` set and `adding` added.

    Those three are places in `columns`.
    """

    table: str
    columns: tuple[str, ...]
    key: int | None = None
    setting: tuple[int, ...] = ()
    adding: tuple[int, ...] = ()

    @property
    def names(self) -> str:
        return ", ".join(f'"{column}"' for column in self.columns)

    def taking(self, source: str) -> str:
        """The statement that inserts the rows of `source`."""
        statement = f"INSERT INTO {self.table} ({self.names}) {source}"
        if self.key is None:
            return statement
        to_set, to_add = ([self.columns[at] for at in places] for places in (self.setting, self.adding))
        changes = [f'"{column}" = excluded."{column}"' for column in to_set]
        changes += [f'"{column}" = {self.table}."{column}" + excluded."{column}"' for column in to_add]
        action = f"UPDATE SET {', '.join(changes)}" if changes else "NOTHING"
        return f'{statement} ON CONFLICT ("{self.columns[self.key]}") DO {action}'

    def merged(self, rows: list[list[Any]]) -> list[list[Any]]:
        """One row for each key, since a statement cannot change a row twice. The order prevents deadlocks."""
        if self.key is None or len(rows) == 1:
            return rows
        by_key: dict[Any, list[Any]] = {}
        for row in rows:
            if (first := by_key.get(row[self.key])) is None:
                by_key[row[self.key]] = list(row)
                continue
            for at in self.setting:
                first[at] = row[at]
            for at in self.adding:
                first[at] += row[at]
        return [by_key[key] for key in sorted(by_key)]


Rows = list[tuple[Insert, list[Any]]]


@dataclass(eq=False)
class _Member:
    """One thread's part in a batch. `outcome` is whether it was written, or the failure of the database."""

    rows: Rows
    unless: Condition
    outcome: bool | Exception | None = None
    asleep: threading.Lock = field(default_factory=threading.Lock)


# The members that are being written, followed by those that wait. SQLite has one queue. PostgreSQL has one
# for each condition, and so for each agent, since a condition takes that agent's lock.
_queues: dict[Condition | None, list[_Member]] = {}
_lock = threading.Lock()


def write_in_a_batch(rows: Rows, unless: Condition, db: Database) -> bool:
    """Commit the rows with those of other threads. Call it outside any transaction.

    False means that none was written: the condition held, or the batch failed, perhaps by another's fault.
    """
    member, name = _Member(rows, unless), unless if db.vendor == "postgresql" else None
    member.asleep.acquire()
    with _lock:
        queue = _queues.setdefault(name, [])
        queue.append(member)
        is_first = len(queue) == 1
    if not is_first:
        member.asleep.acquire()
    if member.outcome is None:
        batch = _next_batch(queue)
        try:
            _commit(batch, db)
        finally:
            with _lock:
                queue[:] = [waiting for waiting in queue if waiting not in batch]
                to_wake = [*queue[:1], *batch[1:]]
                if not queue:
                    del _queues[name]
            for other in to_wake:
                other.asleep.release()
    if isinstance(member.outcome, Exception):
        raise OperationalError(*member.outcome.args) from member.outcome
    return bool(member.outcome)


def _next_batch(queue: list[_Member]) -> list[_Member]:
    """The head of the queue, without any member that changes a row in another way than an earlier one."""
    batch, ways = list[_Member](), dict[tuple[str, Any], Insert]()
    for member in queue[:MOST_IN_A_BATCH]:
        keyed = [((kind.table, row[kind.key]), kind) for kind, row in member.rows if kind.key is not None]
        if not batch or all(ways.get(place, kind) is kind for place, kind in keyed):
            batch.append(member)
            ways.update(keyed)
    return batch


def _commit(batch: list[_Member], db: Database) -> None:
    """Give each member its outcome."""
    held, failure = set[Condition](), None
    try:
        if db.vendor == "postgresql":
            rows, unless = [row for member in batch for row in member.rows], batch[0].unless
            held = set() if _write_as_one(rows, unless, db, impatient=True) else {unless}
        else:
            with transaction.atomic():
                held = {unless for unless in {member.unless for member in batch} if holds(unless, db)}
                _write_by_kind([row for one in batch if one.unless not in held for row in one.rows], db)
    except Exception as error:
        held = {member.unless for member in batch}
        failure = error if _is_the_databases_fault(error, db) else None
    except BaseException:
        failure = OperationalError("the batch was interrupted")
        raise
    finally:
        for member in batch:
            member.outcome = failure or member.unless not in held


def _is_the_databases_fault(error: Exception, db: Database) -> bool:
    """If so, nobody may try again alone: the batch may have been committed before the connection was lost."""
    return isinstance(error, OperationalError | InterfaceError) and (
        db.vendor != "postgresql" or not db.is_usable()
    )


def write(rows: Rows, unless: Condition, db: Database) -> bool:
    """Write the rows in this thread's transaction, unless the condition holds. Returns whether it did."""
    if db.vendor == "postgresql":
        return _write_as_one(rows, unless, db, impatient=False)
    if holds(unless, db):
        return False
    _write_by_kind(rows, db)
    return True


def _by_kind(rows: Rows) -> dict[Insert, list[list[Any]]]:
    kinds: dict[Insert, list[list[Any]]] = {}
    for kind, row in rows:
        kinds.setdefault(kind, []).append(row)
    return {kind: kind.merged(kinds[kind]) for kind in sorted(kinds, key=lambda one: (one.table, id(one)))}


def _write_by_kind(rows: Rows, db: Database) -> None:
    for kind, some in _by_kind(rows).items():
        run(inserting(kind, len(some)), [value for row in some for value in row], db)


@cache
def inserting(kind: Insert, count: int) -> str:
    marks = f"({', '.join(['%s'] * len(kind.columns))})"
    return kind.taking(f"VALUES {', '.join([marks] * count)}")


def _write_as_one(rows: Rows, unless: Condition, db: Database, *, impatient: bool) -> bool:
    """PostgreSQL gets one statement. Each table's rows are one JSON text, so any number share its plan."""
    kinds = _by_kind(rows)
    texts = [
        to_json([dict(zip(kind.columns, row, strict=True)) for row in some], inf_nan_mode="strings").decode()
        for kind, some in kinds.items()
    ]
    return bool(run(_as_one(unless.sql, impatient, tuple(kinds)), [*unless.values, *texts], db))


@cache
def _as_one(unless: str, impatient: bool, kinds: Sequence[Insert]) -> str:
    setting = f"set_config('lock_timeout', '{_PATIENCE}', TRUE)" if impatient else ""
    parts = [
        f"began AS MATERIALIZED (SELECT {setting})",
        f"allowed AS MATERIALIZED (SELECT FROM began WHERE NOT {unless})",
    ]
    for number, kind in enumerate(kinds):
        source = f"SELECT {kind.names} FROM allowed, json_populate_recordset(NULL::{kind.table}, %s::json)"
        parts.append(f"w{number} AS ({kind.taking(source)})")
    return f"WITH {', '.join(parts)} SELECT 1 FROM allowed"
