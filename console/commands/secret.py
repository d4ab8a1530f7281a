"""`interlock secret`: changing the secret key."""

import argparse
import os

from . import CommandFailed, Subparsers, console_database


def add_parser(commands: Subparsers) -> None:
    actions = commands.add_parser("secret").add_subparsers(required=True)
    actions.add_parser("rotate", help="add a new key; stop every process first").set_defaults(run=rotate)
    actions.add_parser("reencrypt", help="rewrite stored data under the newest key").set_defaults(run=rewrite)


def rotate(options: argparse.Namespace) -> int:
    with console_database() as actor:
        from django.conf import settings

        from audit_app.recording.events import record_change
        from console.startup.known_keys import check_nothing_runs
        from console.startup.secret_keys import VARIABLE, new_key, read_keys, write_keys

        if os.environ.get(VARIABLE):
            raise CommandFailed(
                f"The keys come from {VARIABLE}. Add a new key and a space at the start of that variable."
            )
        check_nothing_runs()
        file = settings.INTERLOCK_KEY_FILE
        write_keys(file, [new_key(), *read_keys(file)], replace=True)
        record_change(actor=actor, summary="Added a new secret key")
    print(f"Added a key to {file}. Start Interlock again, and then run: interlock secret reencrypt")
    return 0


def rewrite(options: argparse.Namespace) -> int:
    with console_database() as actor:
        from console.operations.rotation import reencrypt

        print(f"Rewrote {reencrypt(actor=actor):,} values.")
    return 0
