"""`interlock backup` and `interlock restore`."""

import argparse
import os
from pathlib import Path

from . import CommandFailed, Subparsers, console_database


def add_parser(commands: Subparsers) -> None:
    backup = commands.add_parser("backup")
    backup.add_argument("file", type=Path)
    backup.set_defaults(run=run_backup)
    restore = commands.add_parser("restore")
    restore.add_argument("file", type=Path)
    restore.set_defaults(run=run_restore)


def run_backup(options: argparse.Namespace) -> int:
    if options.file.exists():
        raise CommandFailed(f"{options.file} exists. Name a new file.")
    with console_database():
        from django.db import connection

        from console.operations.backups import is_in_use, write_backup

        database = f"the {connection.display_name} database {connection.settings_dict['NAME']}"
        if not is_in_use():
            raise CommandFailed(f"{database} is empty. Check DATABASE_URL and INTERLOCK_HOME.")
        try:
            manifest = write_backup(options.file)
        except OSError as error:
            raise CommandFailed(f"cannot write {options.file}: {error.strerror}") from None
    rows = sum(table["rows"] for table in manifest.tables.values())
    print(f"Wrote {rows:,} rows of {database} to {options.file}.")
    print("The file contains the secret keys. Protect it as carefully as the keys themselves.")
    return 0


def run_restore(options: argparse.Namespace) -> int:
    from console.operations.archive import Unreadable, opened
    from console.startup.secret_keys import VARIABLE

    try:
        with opened(options.file) as archive:
            keys, given = archive.manifest.secret_keys, os.environ.get(VARIABLE, "").split()
            if given and given[-len(keys) :] != keys:
                raise CommandFailed(
                    f"{VARIABLE} does not end with the backup's keys. Unset it, and restore again."
                )
            # Otherwise start-up would generate a new key.
            os.environ[VARIABLE] = " ".join(given or keys)
            with console_database(migrated=False) as actor:
                from console.operations import backups
                from console.startup.database import migrate, one_at_a_time

                with one_at_a_time():
                    if backups.is_in_use():
                        raise CommandFailed(
                            "This database is in use. Restore into an empty one, with a new INTERLOCK_HOME."
                        )
                    if not given:
                        _keep_keys(keys)
                    backups.load_tables(archive)
                    migrate()
                    paused = backups.take_into_use(actor=actor, made_at=archive.manifest.made_at)
    except Unreadable as error:
        raise CommandFailed(f"cannot restore {options.file}: {error}") from None
    print(f"Restored the backup of {archive.manifest.made_at}. Check it with: interlock audit verify")
    if paused:
        print("Every agent is paused, because requests that were waiting in the backup may have run since.")
        print("Check them, and then resume each agent under Rollout.")
    return 0


def _keep_keys(keys: list[str]) -> None:
    from django.conf import settings

    from console.startup.secret_keys import write_keys

    file = settings.INTERLOCK_KEY_FILE
    if not file.exists():
        write_keys(file, keys, replace=False)
    elif file.read_text().split()[-len(keys) :] != keys:
        raise CommandFailed(f"{file} holds another key. Restore with a new INTERLOCK_HOME.")
