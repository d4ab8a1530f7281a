"""`interlock push`: make a draft of a rulebook file, on a running console."""

import argparse
from pathlib import Path
from typing import Any

from rules_app import engine, formats

from . import Subparsers, read_file
from .remote import add_json_option, console_drafts, report


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser("push")
    parser.add_argument("rulebook", type=Path, metavar="RULEBOOK")
    parser.add_argument("--agent", required=True, metavar="SLUG")
    parser.add_argument("--source", help="what the change log calls it, such as a commit (default: its name)")
    parser.add_argument(
        "--force", action="store_true", help="take it as it is, though it undoes later changes"
    )
    add_json_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    with console_drafts(options.agent) as drafts:
        loaded = read_file(options.rulebook, live_rulebook(drafts))
        document = formats.with_mark(loaded.rulebook.document, loaded.mark)
        source = engine.scrub(options.source or options.rulebook.name)[:200]
        report(drafts.push(document, source=source, force=options.force), as_json=options.json)
    return 0


def live_rulebook(drafts: Any) -> engine.Rulebook | None:
    """The live version supplies what a file of nothing but rules lacks."""
    from console.client import ApiError

    try:
        return engine.build(drafts.pull()["rulebook"])
    except ApiError as error:
        if error.status != 404:
            raise
    return None
