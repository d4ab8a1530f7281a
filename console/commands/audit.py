"""`interlock audit`: sealing the record, verifying it, and exporting proof of it."""

import argparse
import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import UUID

from audit_app.display.plurals import counted

from . import CommandFailed, Subparsers, agent_named, console_database

if TYPE_CHECKING:
    from audit_app.sealing.bundles import Bundle
    from audit_app.sealing.files import Checkpoint
    from audit_app.sealing.findings import Finding
    from audit_app.sealing.statements import Keys


def add_parser(commands: Subparsers) -> None:
    audit = commands.add_parser("audit")
    actions = audit.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def action(name: str, run: Callable[[argparse.Namespace], int], text: str) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=text, description=text)
        parser.set_defaults(run=run)
        return parser

    action("seal", seal, "seal all unsealed events")
    parser = action("verify", verify, "report events that were edited, removed or inserted")
    parser.add_argument("--checkpoint", type=Path, metavar="FILE", help="also detect a truncated record")
    parser.add_argument("--bundle", type=Path, metavar="FILE", help="verify a bundle; needs no database")
    parser.add_argument("--public-key", type=Path, metavar="FILE", help="the key to trust for a bundle")
    action("rebuild", rebuild, "rebuild the search index and the dashboard's counts from the record")
    action("checkpoint", checkpoint, "seal, and print a checkpoint to keep elsewhere")
    action("public-key", public_key, "print the key that verifies bundles")
    parser = action("export", export, "seal, and print a bundle of the whole record or a part of it")
    parser.add_argument("--agent", action="append", metavar="SLUG", help="may be repeated")
    parser.add_argument("--request", action="append", type=UUID, metavar="ID", help="may be repeated")
    parser.add_argument("--since", type=_time, metavar="TIME", help="from this ISO 8601 time; UTC by default")
    parser.add_argument("--until", type=_time, metavar="TIME", help="up to but not including this time")


def seal(options: argparse.Namespace) -> int:
    with console_database():
        from audit_app.sealing.batches import seal_events

        sealed = seal_events()
    print(f"Sealed {counted(sealed.events, 'event')} in {counted(sealed.batches, 'batch', 'es')}.")
    for refusal in sealed.refusals:
        _show(refusal)
    if sealed.refusals:
        raise CommandFailed("events that are not genuine were left unsealed; run `interlock audit verify`")
    return 0


def verify(options: argparse.Namespace) -> int:
    if bool(options.bundle) != bool(options.public_key):
        raise CommandFailed("--bundle and --public-key must be used together", 2)
    if options.bundle:
        return _verify_bundle(options)
    with console_database() as actor:
        from audit_app.sealing.index_rows import IndexFinding
        from audit_app.sealing.keys import public_keys
        from audit_app.sealing.verification import verify_record

        given, kinds = _checkpoint(options.checkpoint, public_keys()), set()

        def report(finding: "Finding") -> None:
            kinds.add(type(finding))
            _show(finding)

        result = verify_record(actor=actor, checkpoint=given, report=report)
    if IndexFinding in kinds:
        print("To fix the search index and the dashboard's counts, run `interlock audit rebuild`.")
    if result.problems:
        print(f"The record is NOT intact: {counted(result.problems, 'problem')}.")
        return 1
    sealed = f"{counted(result.events, 'event')} in {counted(result.batches, 'batch', 'es')}"
    print(f"The record is intact: {sealed}, and {result.waiting:,} waiting to be sealed.")
    print(_checkpoint_note(given))
    return 0


def rebuild(options: argparse.Namespace) -> int:
    with console_database() as actor:
        from audit_app.sealing.whole_index import rebuild_index

        print(f"{rebuild_index(actor=actor)}. Run `interlock audit verify` to check the result.")
    return 0


def checkpoint(options: argparse.Namespace) -> int:
    with console_database():
        from audit_app.sealing.batches import make_checkpoint

        print(make_checkpoint().text, end="")
    return 0


def public_key(options: argparse.Namespace) -> int:
    with console_database():
        from audit_app.sealing.files import write_keys
        from audit_app.sealing.keys import public_keys

        print(write_keys(public_keys()), end="")
    return 0


def export(options: argparse.Namespace) -> int:
    if options.since and options.until and options.since >= options.until:
        raise CommandFailed("--since must be before --until", 2)
    with console_database():
        from audit_app.models import RequestSummary
        from audit_app.sealing.export import export_bundle
        from audit_app.sealing.walk import EventFilter

        for slug in options.agent or ():
            agent_named(slug)
        for request_id in options.request or ():
            if not RequestSummary.objects.filter(pk=request_id).exists():
                raise CommandFailed(f"there is no request {request_id}")
        agents = options.agent and tuple(dict.fromkeys(options.agent))
        requests = options.request and tuple(dict.fromkeys(options.request))
        scope = EventFilter(agents, requests, options.since, options.until)
        sys.stdout.buffer.writelines(export_bundle(scope))
    return 0


def _verify_bundle(options: argparse.Namespace) -> int:
    from audit_app.sealing.bundles import Bundle
    from audit_app.sealing.files import MAX_BYTES, read_keys

    with _reading(options.public_key) as file:
        keys = read_keys(file.read(MAX_BYTES))
    given, problems = _checkpoint(options.checkpoint, keys), 0
    with _reading(options.bundle) as file:
        bundle = Bundle(file, keys, given)
        for finding in bundle.findings():
            _show(finding)
            problems += 1
    if problems:
        print(f"The bundle is NOT intact: {counted(problems, 'problem')}.")
        return 1
    print(*_what_it_proves(bundle, given), sep="\n")
    return 0


def _what_it_proves(bundle: "Bundle", given: "Checkpoint | None") -> Iterable[str]:
    yield f"The bundle is intact: {counted(bundle.events, 'event')}, exported at {bundle.header.at}."
    if bundle.erased:
        yield f"The content of {bundle.erased:,} was erased, by erasures that the export found on record."
    if selection := bundle.header.selection:
        for name, limit in selection.model_dump(exclude_none=True).items():
            yield f"{name.capitalize()}: {limit if isinstance(limit, str) else ', '.join(limit)}"
        yield "It is a selection. It proves that these events are genuine, not that there were no others."
    else:
        last = bundle.seal.number if bundle.seal else 0
        yield f"It is complete: it holds every event sealed up to batch {last}."
        yield _checkpoint_note(given)


def _checkpoint_note(given: "Checkpoint | None") -> str:
    if given:
        return f"Nothing that was sealed by the checkpoint of {given.at} has been cut off."
    return "Only a checkpoint kept elsewhere (--checkpoint) shows that the newest batches were not cut off."


def _checkpoint(path: Path | None, keys: "Keys") -> "Checkpoint | None":
    from audit_app.sealing.files import MAX_BYTES, read_checkpoint

    if path is None:
        return None
    with _reading(path) as file:
        return read_checkpoint(file.read(MAX_BYTES), keys)


@contextmanager
def _reading(path: Path) -> Iterator[io.TextIOWrapper]:
    from audit_app.sealing.files import Unreadable

    try:
        with path.open("rb") as file:
            yield io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "replace")
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandFailed(f"cannot read {path}: {error.strerror}", 2) from None
    except Unreadable as error:
        raise CommandFailed(f"{path}: {_printable(str(error))}", 2) from None


def _show(finding: "Finding") -> None:
    print(_printable(finding.text))


def _printable(text: str) -> str:
    """Replace all but printable ASCII, so that a forged file cannot draw a false verdict on the terminal."""
    return "".join(c if " " <= c <= "~" else "?" for c in text)


def _time(text: str) -> datetime:
    try:
        at = datetime.fromisoformat(text)
        return at.replace(tzinfo=at.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(f"expected a time like 2026-03-31T09:00Z, not {text!r}") from None
