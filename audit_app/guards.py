"""Triggers by which the database itself refuses a change. Migrations install them.

SQLite drops a table's triggers when a migration rebuilds it, so such a migration removes its guards
first and installs them again afterwards.
"""

from dataclasses import dataclass

from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations import RunPython


@dataclass(frozen=True)
class Guard:
    """Refuses `operation` on `table` where the SQL `condition`, over OLD and NEW, holds."""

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
        if editor.connection.vendor == "postgresql":
            editor.execute(f"DROP FUNCTION {self.name} CASCADE")
        else:
            editor.execute(f"DROP TRIGGER IF EXISTS {self.name}")


def install_guards(*guards: Guard) -> RunPython:
    def install(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
        for guard in guards:
            guard.install(editor)

    def remove(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
        for guard in guards:
            guard.remove(editor)

    return RunPython(install, remove)


def remove_guards(*guards: Guard) -> RunPython:
    installing = install_guards(*guards)
    assert installing.reverse_code
    return RunPython(installing.reverse_code, installing.code)
