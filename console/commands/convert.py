"""`interlock convert`: a rulebook from one format to another."""

import argparse
from pathlib import Path

from rules_app import engine, formats

from . import CommandFailed, Subparsers, read_file, read_rulebook, tell


def add_parser(commands: Subparsers) -> None:
    endings = ", ".join(formats.FORMATS)
    parser = commands.add_parser("convert", help=f"convert a rulebook, by file ending: {endings}")
    parser.add_argument("source", type=Path, metavar="IN")
    parser.add_argument("target", type=Path, metavar="OUT")
    parser.add_argument("--base", type=Path, metavar="RULEBOOK", help="supplies what a sheet of rules lacks")
    parser.add_argument("--decision", default="", metavar="NAME", help="the table to take from a DMN model")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    ending = formats.ending_of(options.target.name)
    if ending not in formats.FORMATS:
        raise CommandFailed(f"{options.target}: {engine.unknown('ending', ending, formats.FORMATS)}", 2)
    answers = {"decision": options.decision}
    loaded = read_file(options.source, read_rulebook(options.base) if options.base else None, answers)
    try:
        exported = formats.write(loaded.document, ending)
    except engine.InvalidRulebook as error:
        listed = "".join(f"\n  {problem}" for problem in error.problems)
        raise CommandFailed(f"{options.source} cannot be written as {ending}:{listed}", 2) from None
    _save(options.target, exported.content)
    tell(exported.notes)
    return 0


def _save(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise CommandFailed(f"cannot write {path}: {error.strerror}", 2) from None
