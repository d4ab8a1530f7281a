"""`interlock key create`."""

import argparse
from typing import Any

from rules_app import engine

from . import CommandFailed, Subparsers, agent_named, console_database


def add_parser(commands: Subparsers) -> None:
    actions = commands.add_parser("key").add_subparsers(required=True)
    parser = actions.add_parser("create", help="print a new key for one agent")
    parser.add_argument("--agent", required=True, metavar="SLUG")
    parser.add_argument("--name", default="command line", help="which program will use it")
    parser.add_argument(
        "--scope",
        choices=["gate", "read", "draft"],
        default="gate",
        help="gate: call the gate; read: read versions and the audit trail; draft: push and pull",
    )
    parser.add_argument(
        "--author",
        action="append",
        default=[],
        metavar="USERNAME",
        help="someone who will push with a draft key, and so cannot approve its drafts; may be repeated",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    with console_database() as actor:
        from rules_app.integrations.keys.services import create_key

        agent, name = agent_named(options.agent), engine.scrub(options.name)[:100]
        print(create_key(actor=actor, agent=agent, name=name, scope=options.scope, authors=_authors(options)))
    return 0


def _authors(options: argparse.Namespace) -> list[Any]:
    from console.models import User

    if options.scope != "draft":
        if options.author:
            raise CommandFailed("--author goes with --scope draft", 2)
        return []
    users = {user.username: user for user in User.objects.filter(is_active=True)}
    if not options.author and len(users) > 1:
        raise CommandFailed("say who will push with --author USERNAME; they cannot approve its drafts", 2)
    for name in options.author:
        if name not in users:
            raise CommandFailed(engine.unknown("user", name, users), 2)
    return [users[name] for name in options.author or users]
