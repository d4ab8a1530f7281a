"""`interlock analyze`: find a rulebook's problems, over all possible inputs."""

import argparse
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from more_itertools import flatten

from audit_app.display.plurals import counted
from rules_app import engine

from . import Subparsers, read_rulebook

_MAX_IDS = 20
_SHAPES = {"guard": "guards", "exception": "is an exception to"}
_OMITTED = {"overlap": "up to {} more overlaps", "gap": "at least {} more gaps"}


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser("analyze")
    parser.add_argument("rulebook", type=Path, metavar="RULEBOOK")
    add_shared_options(parser)
    parser.add_argument("--verbose", action="store_true", help="show every finding in full, with its example")
    parser.set_defaults(run=run)


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="write one JSON object instead of a report")
    parser.add_argument(
        "--budget",
        type=_steps,
        default=engine.DEFAULT_BUDGET,
        metavar="STEPS",
        help="the work allowed before an answer is `undecided` (default: %(default)s)",
    )


def run(options: argparse.Namespace) -> int:
    analysis = engine.analyze(read_rulebook(options.rulebook), options.budget)
    write([engine.dump_json(analysis.to_data())] if options.json else _report(analysis, options.verbose))
    return 1 if analysis.blocking else 0


def write(lines: Iterable[str]) -> None:
    """Print lines as UTF-8 whatever the locale, because rules may be in any language."""
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    sys.stdout.buffer.flush()


def item(text: str, mark: str = " ") -> str:
    width = min(max(shutil.get_terminal_size((100, 0)).columns, 40), 110)
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.fill(
        printable, width, initial_indent=f"  {mark} ", subsequent_indent="    ", break_on_hyphens=False
    )


def example_line(example: dict[str, object], label: str = "Example") -> str:
    """Format an example on one line, so that it can be pasted into `interlock decide`."""
    return f"    {label}: {engine.dump_json({'facts': example})}"


def id_list(ids: list[str]) -> str:
    rest = f" and {len(ids) - _MAX_IDS:,} more" if len(ids) > _MAX_IDS else ""
    return ", ".join(ids[:_MAX_IDS]) + rest


def _steps(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number of steps, not {engine.quote(text)}")
    return int(text)


def _report(analysis: engine.Analysis, verbose: bool) -> Iterator[str]:
    errors, warnings, notes = (
        [finding for finding in analysis.findings if finding.severity == severity]
        for severity in ("error", "warning", "note")
    )
    sections = {
        "Blocks publishing": list(_errors(errors, verbose)),
        "Warnings": _all_in_full(warnings, "!") if verbose else list(flatten(map(_in_brief, warnings))),
        "Notes": _all_in_full(notes, "·") if verbose else _grouped(notes),
        "Not listed": [
            item(_OMITTED.get(kind, f"{{}} more of the kind {kind}").format(f"{number:,}"), "·")
            for kind, number in analysis.omitted.items()
        ],
        "Proved for all inputs": [item(_proof(analysis, label), "✓") for label in analysis.proved],
        "Scenarios": _scenarios(analysis),
    }
    for heading, lines in sections.items():
        if lines:
            yield from (heading, *lines, "")
    verdict = (
        f"Cannot be published: {counted(len(errors), 'error')}" if errors else "Nothing blocks publishing"
    )
    yield f"{verdict}. {counted(len(warnings), 'warning')}, {counted(len(notes), 'note')}."


def _proof(analysis: engine.Analysis, label: str) -> str:
    names = list(analysis.rests_on.get(label, ()))
    return (
        f"{label} (rests on the expression{'s' * (len(names) > 1)} of {id_list(names)})" if names else label
    )


def _errors(errors: list[engine.Finding], verbose: bool) -> Iterator[str]:
    """Format the errors. All the rules hidden by one rule with no conditions are reported together."""
    hidden = [finding for finding in errors if finding.catch_all and not verbose]
    for finding in errors:
        if verbose or not finding.catch_all or finding is hidden[0]:
            yield from _in_full(finding, "✗")
        if hidden[1:2] and finding is hidden[0]:
            others = id_list([other.rules[0] for other in hidden[1:]])
            yield item(f"For the same reason these never fire: {others}.")


def _message(finding: engine.Finding, mark: str) -> list[str]:
    """The message. It speaks in labels, so the name to look for in the file is added."""
    headline, *details = finding.message.split("\n")
    name = f" [{finding.subject}]" if finding.subject and finding.subject not in finding.message else ""
    return [item(headline + name, mark), *map(item, details)]


def _in_full(finding: engine.Finding, mark: str) -> Iterator[str]:
    yield from _message(finding, mark)
    yield item(finding.advice)
    if finding.stamp and finding.intended is None and finding.severity != "note":
        earlier, later = finding.rules
        mark = f'{{rule: {later}, reason: ..., stamp: "{finding.stamp}"}}'
        yield f"    To mark it, add to {earlier}: overrides: [{mark}]"
    if finding.example is not None:
        yield example_line(finding.example)


def _all_in_full(findings: list[engine.Finding], mark: str) -> list[str]:
    return [line for finding in findings for line in _in_full(finding, mark)]


def _in_brief(finding: engine.Finding) -> Iterator[str]:
    yield from _message(finding, "!")
    if finding.kind not in ("gap", "unhandled_intent") and not finding.kind.startswith("unused_"):
        yield item(finding.advice)


def _grouped(notes: list[engine.Finding]) -> list[str]:
    """Format the notes, with one line per earlier rule for ordinary overlaps."""
    later: dict[str, dict[str, list[str]]] = {}
    lines, wordings = [], 0
    for note in notes:
        if note.shape == "wording" and note.intended is None:
            wordings += 1
        elif note.kind == "overlap":
            verb = "is meant to override" if note.intended is not None else _SHAPES[note.shape or ""]
            later.setdefault(note.rules[0], {}).setdefault(verb, []).append(note.rules[1])
        else:
            lines += _message(note, "·")
    if wordings:
        lines.append(item(f"In {counted(wordings, 'overlap')}, only the words of the reply differ.", "·"))
    return [
        item(f"{rule} " + "; ".join(f"{verb} {id_list(ids)}" for verb, ids in verbs.items()) + ".", "·")
        for rule, verbs in later.items()
    ] + lines


def _scenarios(analysis: engine.Analysis) -> list[str]:
    if not analysis.scenarios:
        return []
    passed, total = sum(result.passed for result in analysis.scenarios), len(analysis.scenarios)
    lines = [item(f"{passed:,} of {total:,} passed.", "✓" if passed == total else "✗")]
    if unreached := analysis.unreached:
        lines.append(item(f"No scenario reaches {id_list(unreached)}.", "·"))
    return lines
