"""`interlock user password`: reset a lost password."""

import argparse

from . import CommandFailed, Subparsers, console_database


def add_parser(commands: Subparsers) -> None:
    actions = commands.add_parser("user").add_subparsers(required=True)
    parser = actions.add_parser("password", help="print a new password for a user")
    parser.add_argument("username", metavar="USERNAME")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    with console_database() as actor:
        from console.accounts.services import set_password
        from console.models import User

        user = User.objects.filter(username=options.username).first()
        if user is None:
            raise CommandFailed(f"there is no user named {options.username}")
        print(set_password(actor=actor, user=user))
    return 0
