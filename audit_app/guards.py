"""Database triggers that refuse a forbidden change. Migrations install them.

SQLite drops a table's triggers when a migration rebuilds the table, so such a migration must remove its
guards first and install them again afterwards.
"""

from dataclasses import dataclass
from functools import partial

from django.db import connection
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations import RunPython


@dataclass(frozen=True)
class Guard:
    """A trigger that refuses `operation` on `table` when the SQL `condition` on OLD and NEW is true."""

    table: str
    operation: str
    message: str
    condition: str = "TRUE"

    @property
    def name(self) -> str:
        return f"{self.table}_guard_{self.operation.lower()}"

    def install(self, editor: BaseDatabaseSchemaEditor) -> None:
        head = f"CREATE TRIGGER {self.name} BEFORE {self.operation} ON {self.table}"
        if editor.connection.vendor == "postgresql":
            editor.execute(
                f"CREATE FUNCTION {self.name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
                f"IF {self.condition} THEN "
                f"RAISE integrity_constraint_violation USING MESSAGE = '{self.message}'; "
                f"END IF; RETURN {'OLD' if self.operation == 'DELETE' else 'NEW'}; END $$",
                None,
            )
            scope = "STATEMENT" if self.operation == "TRUNCATE" else "ROW"
            editor.execute(f"{head} FOR EACH {scope} EXECUTE FUNCTION {self.name}()")
        elif self.operation != "TRUNCATE":
            editor.execute(
                f"{head} WHEN {self.condition} BEGIN SELECT RAISE(ABORT, '{self.message}'); END", None
            )

    def remove(self, editor: BaseDatabaseSchemaEditor) -> None:
        _drop(self.name, editor)


@dataclass(frozen=True)
class ReplaceGuard(Guard):
    """Refuses SQLite's REPLACE, which deletes a row without firing a delete trigger. PostgreSQL has none."""

    @classmethod
    def on(cls, table: str, key: str, message: str) -> "ReplaceGuard":
        # In a BEFORE trigger, a key that SQLite has not assigned yet reads as -1.
        taken = f"NEW.{key} <> -1 AND EXISTS (SELECT 1 FROM {table} t WHERE t.{key} = NEW.{key})"
        return cls(table, "INSERT", message, taken)

    def install(self, editor: BaseDatabaseSchemaEditor) -> None:
        if editor.connection.vendor == "sqlite":
            super().install(editor)

    def remove(self, editor: BaseDatabaseSchemaEditor) -> None:
        if editor.connection.vendor == "sqlite":
            super().remove(editor)


@dataclass(frozen=True)
class AfterInsert:
    """A trigger that runs the SQL `statement`, which may use NEW, for each row added to `table`."""

    name: str
    table: str
    statement: str

    def install(self, editor: BaseDatabaseSchemaEditor) -> None:
        head = f"CREATE TRIGGER {self.name} AFTER INSERT ON {self.table} FOR EACH ROW"
        if editor.connection.vendor == "postgresql":
            body = f"BEGIN {self.statement}; RETURN NULL; END"
            editor.execute(f"CREATE FUNCTION {self.name}() RETURNS trigger LANGUAGE plpgsql AS $$ {body} $$")
            editor.execute(f"{head} EXECUTE FUNCTION {self.name}()")
        else:
            editor.execute(f"{head} BEGIN {self.statement}; END")

    def remove(self, editor: BaseDatabaseSchemaEditor) -> None:
        _drop(self.name, editor)


def install_guards(*guards: Guard | AfterInsert) -> RunPython:
    def install(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
        for guard in guards:
            guard.install(editor)

    def remove(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
        for guard in guards:
            guard.remove(editor)

    return RunPython(install, remove)


def replace_guard(old: Guard, new: Guard) -> RunPython:
    def swap(removed: Guard, installed: Guard, apps: object, editor: BaseDatabaseSchemaEditor) -> None:
        removed.remove(editor)
        installed.install(editor)

    return RunPython(partial(swap, old, new), partial(swap, new, old))


def lifting_and_restoring(prefix: str = "") -> tuple[list[str], list[str]]:
    """Return the SQL that disables the triggers of tables named `prefix…`, and the SQL that restores them."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT DISTINCT tgrelid::regclass::text FROM pg_trigger WHERE NOT tgisinternal")
            tables = [table for (table,) in cursor.fetchall() if table.startswith(prefix)]
            off, on = (
                [f"ALTER TABLE {t} {way} TRIGGER USER" for t in tables] for way in ("DISABLE", "ENABLE")
            )
            return off, on
        cursor.execute("SELECT name, sql, tbl_name FROM sqlite_master WHERE type = 'trigger'")
        triggers = [(name, sql) for name, sql, table in cursor.fetchall() if table.startswith(prefix)]
    return [f"DROP TRIGGER {name}" for name, _ in triggers], [sql for _, sql in triggers]


def _drop(trigger: str, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute(f"DROP FUNCTION {trigger} CASCADE")
    else:
        editor.execute(f"DROP TRIGGER IF EXISTS {trigger}")
