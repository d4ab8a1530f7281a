"""`interlock connection add`."""

import argparse
import os

from . import CommandFailed, Subparsers, console_database


def add_parser(commands: Subparsers) -> None:
    actions = commands.add_parser("connection", help="set up a connection").add_subparsers(required=True)
    parser = actions.add_parser("add", help="add a connection, or give an existing one a new address")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("url", metavar="URL")
    parser.add_argument(
        "--credential-from", metavar="VARIABLE", help="the environment variable that holds its credential"
    )
    parser.add_argument("--header", help="the header that carries the credential (default: Authorization)")
    parser.add_argument(
        "--html-404",
        action=argparse.BooleanOptionalAction,
        help='treat a 404 with an HTML or text body as the system\'s own answer of "not found"',
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    credential = os.environ.get(options.credential_from) if options.credential_from else None
    if options.credential_from and not credential:
        raise CommandFailed(f"the environment variable {options.credential_from} is not set", 2)
    with console_database() as actor:
        from rules_app.integrations.connections.services import point_connection

        connection = point_connection(
            actor=actor,
            name=options.name,
            base_url=options.url,
            header=options.header,
            credential=credential,
            html_404=options.html_404,
        )
    print(f"The connection {connection.name} goes to {connection.base_url}.")
    return 0
