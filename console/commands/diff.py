"""`interlock diff`: what will happen differently under a new rulebook."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from audit_app.display.plurals import counted
from rules_app import engine

from . import Subparsers, read_rulebook
from .analyze import add_shared_options, example_line, id_list, item, write


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser("diff")
    parser.add_argument("old", type=Path, metavar="OLD")
    parser.add_argument("new", type=Path, metavar="NEW")
    add_shared_options(parser)
    parser.add_argument(
        "--fail-on",
        choices=("change", "loosening"),
        help="exit 1 on any change, or only on one that loosens; a weakened check or `undecided` fails both",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    diff = engine.diff(read_rulebook(options.old), read_rulebook(options.new), options.budget)
    write([engine.dump_json(diff.to_data())] if options.json else _report(diff))
    loosened = diff.loosens or diff.undecided or bool(diff.weakened)
    return int({"change": loosened or not diff.equivalent, "loosening": loosened}.get(options.fail_on, False))


def _report(diff: engine.Diff) -> Iterator[str]:
    loosening = [change for change in diff.changes if change.loosens]
    others = [change for change in diff.changes if not change.loosens]
    sections = {
        "Loosens": [line for change in loosening for line in _lines(change, "!")],
        "Weakened checks": [item(weakening.message, "!") for weakening in diff.weakened],
        "Other changes" if loosening else "Changes": [
            line for change in others for line in _lines(change, "·")
        ],
    }
    for heading, lines in sections.items():
        if lines:
            yield from (heading, *lines, "")
    if diff.equivalent:
        yield "Equivalent: the same happens on every complete input."
    elif diff.changes:
        more = " There are more than can be listed." if diff.truncated else ""
        yield f"{counted(len(diff.changes), 'change')}, {len(loosening):,} loosening.{more}"
    if diff.undecided:
        yield "Undecided: the budget ran out or a column changed its type, so some inputs were not compared."


def _lines(change: engine.Change, mark: str) -> Iterator[str]:
    yield item(change.message, mark)
    if change.subject and change.subject != "rulebook":
        yield item(f"Entry: {change.subject}")
    if change.rules:
        yield item(f"Rules: {id_list(change.rules)}")
    if change.example is not None:
        yield example_line(change.example)
        if change.example_before and not change.example_before.keys() <= change.example.keys():
            yield example_line(change.example_before, "In the old names")
