"""`interlock load`: store a rulebook as an agent's new version."""

import argparse
from pathlib import Path

from rules_app import engine

from . import Subparsers, console_database, read_file, tell

MAX_CHANGES_LISTED = 20


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser("load")
    parser.add_argument("rulebook", type=Path, metavar="RULEBOOK")
    parser.add_argument("--agent", required=True, metavar="SLUG", help="created if it does not exist")
    parser.add_argument(
        "--publish", action="store_true", help="make it live without review; the checks must still pass"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    loaded = read_file(options.rulebook)
    rulebook = loaded.rulebook
    findings = engine.analyze(rulebook, budget=0).findings
    tell(f"{finding.message} {finding.advice}" for finding in findings if finding.kind.startswith("mistyped"))
    with console_database() as actor:
        from rules_app.authoring.imports.previews import undone_by, with_later_edits
        from rules_app.authoring.review.publication import load_rulebook

        if (merge := with_later_edits(options.agent, loaded)) and merge.rulebook:
            rulebook = merge.rulebook
            _list("It is merged with later versions, and keeps their changes to", merge.their_changes)
        version = load_rulebook(
            slug=options.agent,
            rulebook=rulebook,
            actor=actor,
            origin=options.rulebook.name,
            publish=options.publish,
        )
        if version.base and not merge:
            undone = undone_by(rulebook.document, version.base, but_for=version)
            _list(f"It replaces {version.base} whole, and undoes or overwrites changes to", undone)
    print(f"Version {version.number} of {options.agent} is {'live' if options.publish else 'a draft'}.")
    return 0


def _list(heading: str, changes: list[engine.Difference]) -> None:
    places = "".join(f"\n  {change.label}" for change in changes[:MAX_CHANGES_LISTED])
    more = f"\n  and {len(changes) - MAX_CHANGES_LISTED:,} more" * (len(changes) > MAX_CHANGES_LISTED)
    if changes:
        tell([f"{heading}:{places}{more}"])
