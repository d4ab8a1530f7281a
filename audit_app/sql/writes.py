"""Writing whole rows of a model."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

from django.db import models

from .statements import Database, database, run
from .together import Insert, gathering

Names = tuple[str, ...]

# Both drivers take the values of these fields as they are.
_AS_THEY_ARE = (models.CharField, models.TextField, models.IntegerField, models.BooleanField)


def insert(row: models.Model) -> None:
    _write(row, None, ())


def upsert(row: models.Model, *, setting: Names = (), adding: Names = ()) -> bool:
    """Insert a row. If its primary key exists, only set the fields in `setting` and add those in `adding`.

    Returns False if nothing was written, or if the write is still to be made by `together`.
    """
    return _write(row, setting, adding)


def update(row: models.Model, *names: str, **still: str) -> None:
    """Save the named fields, provided that the stored row still has the values in `still`."""
    db = database()
    sql, values_of = _update(type(row), names, tuple(still))
    run(sql, [*values_of(row, db), *still.values()], db)


def _write(row: models.Model, setting: Names | None, adding: Names) -> bool:
    db, generated, written = database(), row.pk is None, []
    statement, values_of = _insert(type(row), generated, setting, adding)
    if (gathered := gathering.get()) is not None:
        gathered.append((statement, values_of(row, db)))
    else:
        returning = f' RETURNING "{row._meta.pk.column}"' if generated or setting is not None else ""
        written = run(statement.alone + returning, values_of(row, db), db)
        if generated:
            row.pk = written[0][0]
    row._state.adding, row._state.db = False, db.alias
    return bool(written)


@cache
def _insert(
    model: Any, generated: bool, setting: Names | None, adding: Names
) -> tuple[Insert, Callable[[Any, Database], list[Any]]]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if not (generated and field.primary_key)]
    columns, marks = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    head = f"INSERT INTO {meta.db_table} ({columns}) SELECT {marks}"
    to_set, to_add = ([meta.get_field(name).column for name in names] for names in (setting or (), adding))
    changes = [f'"{column}" = excluded."{column}"' for column in to_set]
    changes += [f'"{column}" = {meta.db_table}."{column}" + excluded."{column}"' for column in to_add]
    action = f"UPDATE SET {', '.join(changes)}" if changes else "NOTHING"
    on_conflict = "" if setting is None else f'ON CONFLICT ("{meta.pk.column}") DO {action}'
    return Insert(head, on_conflict), _reader(fields)


@cache
def _update(model: Any, names: Names, still: Names) -> tuple[str, Callable[[Any, Database], list[Any]]]:
    meta = model._meta
    fields = [meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    columns = [meta.pk.column, *(meta.get_field(name).column for name in still)]
    where = " AND ".join(f'"{column}" = %s' for column in columns)
    return f"UPDATE {meta.db_table} SET {changes} WHERE {where}", _reader([*fields, meta.pk])


def _reader(fields: list[Any]) -> Callable[[Any, Database], list[Any]]:
    read = attrgetter(*(field.attname for field in fields))
    stored = [getattr(field, "target_field", field) for field in fields]
    special = [(at, field) for at, field in enumerate(stored) if not isinstance(field, _AS_THEY_ARE)]

    def values_of(row: Any, db: Database) -> list[Any]:
        values = list(read(row))
        for at, field in special:
            if values[at] is not None:
                values[at] = field.get_db_prep_value(values[at], db)
        return values

    return values_of
