"""`interlock load`: store a rulebook as an agent's new version."""

import argparse
from pathlib import Path

from . import Subparsers, console_database, read_rulebook


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser("load", help="store a rulebook as a new version of an agent")
    parser.add_argument("rulebook", type=Path, metavar="RULEBOOK")
    parser.add_argument("--agent", required=True, metavar="SLUG", help="created if it does not exist")
    parser.add_argument(
        "--publish", action="store_true", help="make it live: past review, not past the checks"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    rulebook = read_rulebook(options.rulebook)
    with console_database() as actor:
        from rules_app.releases.publishing import load_rulebook

        version = load_rulebook(
            slug=options.agent,
            rulebook=rulebook,
            actor=actor,
            origin=options.rulebook.name,
            publish=options.publish,
        )
    print(f"Version {version.number} of {options.agent} is {'live' if options.publish else 'a draft'}.")
    return 0
