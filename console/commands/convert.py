"""`interlock convert`: a rulebook from one format to another."""

import argparse
from pathlib import Path

from rules_app import formats

from . import Subparsers, ending_for, read_file, read_rulebook, write_file

_ANSWERS = ("encoding", "comma", "dates", "sheet", "decision")


def add_parser(commands: Subparsers) -> None:
    endings = ", ".join(formats.FORMATS)
    parser = commands.add_parser("convert", description=f"The formats are {endings}.")
    parser.add_argument("source", type=Path, metavar="IN")
    parser.add_argument("target", type=Path, metavar="OUT")
    parser.add_argument("--base", type=Path, metavar="RULEBOOK", help="supplies what a sheet of rules lacks")
    unclear = parser.add_argument_group("answers, for a file that can be read in more ways than one")
    unclear.add_argument("--encoding", metavar="NAME", help="of a text file, such as gbk or cp1252")
    unclear.add_argument("--comma", choices=("decimal", "thousands", "list"), help="the comma in 1,500")
    unclear.add_argument("--dates", choices=("day-first", "month-first"), help="the order in 03/04/2026")
    unclear.add_argument("--sheet", metavar="NAME", help="the sheet that holds the rules")
    unclear.add_argument(
        "--output",
        action="append",
        default=[],
        metavar="COLUMN",
        help="an output column of a plain table, which has no `id` or `action`; may be repeated",
    )
    unclear.add_argument(
        "--column",
        action="append",
        default=[],
        type=_mapping,
        metavar="HEADER=COLUMN",
        help="the field or column that a header means, or `ignore`; may be repeated",
    )
    unclear.add_argument(
        "--cell",
        action="append",
        default=[],
        type=_cell_answer,
        metavar="TEXT=ANSWER",
        help="read a cell that was asked about `as-meant` or `as-written`; may be repeated",
    )
    unclear.add_argument("--decision", metavar="NAME", help="the table to take from a DMN or JDM model")
    parser.set_defaults(run=run)


def _mapping(text: str) -> tuple[str, str]:
    header, _, column = text.rpartition("=")
    if not header.strip() or not column.strip():
        raise argparse.ArgumentTypeError("write it like 'Order state=status'")
    return f"column:{header.strip()}", column.strip()


def _cell_answer(text: str) -> tuple[str, str]:
    cell, _, answer = text.rpartition("=")
    if answer not in ("as-meant", "as-written"):
        raise argparse.ArgumentTypeError("write it like 'not known=as-written'")
    return f"cell:{cell}", answer


def run(options: argparse.Namespace) -> int:
    ending_for(options.target)
    answers = {flag: answer for flag in _ANSWERS if (answer := getattr(options, flag))}
    answers |= dict([*options.column, *options.cell])
    answers |= {f"column:{header.strip()}": "output" for header in options.output}
    loaded = read_file(options.source, read_rulebook(options.base) if options.base else None, answers)
    write_file(options.target, loaded.document, name=str(options.source))
    return 0
