"""`interlock key create`."""

import argparse

from rules_app import engine

from . import Subparsers, agent_named, console_database


def add_parser(commands: Subparsers) -> None:
    actions = commands.add_parser("key", help="create an API key").add_subparsers(required=True)
    parser = actions.add_parser("create", help="print a new key for one agent")
    parser.add_argument("--agent", required=True, metavar="SLUG")
    parser.add_argument("--name", default="command line", help="which program will use it")
    parser.add_argument(
        "--scope",
        choices=["gate", "read"],
        default="gate",
        help="gate: call the gate; read: read versions and the audit trail",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    with console_database() as actor:
        from rules_app.integrations.keys.services import create_key

        agent, name = agent_named(options.agent), engine.scrub(options.name)[:100]
        print(create_key(actor=actor, agent=agent, name=name, scope=options.scope))
    return 0
