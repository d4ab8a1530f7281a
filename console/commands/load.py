"""`interlock load`: store a rulebook as an agent's new version."""

import argparse
from pathlib import Path

from rules_app import engine

from . import Subparsers, console_database, read_rulebook, tell

MAX_UNDONE_TOLD = 20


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
    findings = engine.analyze(rulebook, budget=0).findings
    tell(f"{one.message} {one.advice}" for one in findings if one.kind.startswith("mistyped"))
    with console_database() as actor:
        from rules_app.releases.proposals import undone_by
        from rules_app.releases.publishing import load_rulebook

        version = load_rulebook(
            slug=options.agent,
            rulebook=rulebook,
            actor=actor,
            origin=options.rulebook.name,
            publish=options.publish,
        )
        undone = undone_by(rulebook.document, version.base, but_for=version) if version.base else []
        if undone:
            places = "".join(f"\n  {one.label}" for one in undone[:MAX_UNDONE_TOLD])
            more = f"\n  and {len(undone) - MAX_UNDONE_TOLD:,} more" * (len(undone) > MAX_UNDONE_TOLD)
            tell([f"It replaces {version.base} whole, and undoes or overwrites changes to:{places}{more}"])
    print(f"Version {version.number} of {options.agent} is {'live' if options.publish else 'a draft'}.")
    return 0
