"""`interlock pull`: write a version of a running console to a file."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from rules_app import engine, formats
from rules_app.formats.exchange import order_of_fields, read_mark, write_mark

from . import CommandFailed, Subparsers, ending_for, save, write_file
from .remote import console_drafts


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser("pull")
    parser.add_argument(
        "rulebook", type=Path, nargs="?", metavar="RULEBOOK", help="the file to write (default: print YAML)"
    )
    parser.add_argument("--agent", required=True, metavar="SLUG")
    parser.add_argument("--version", type=int, metavar="N", help="default: the live version")
    parser.add_argument("--force", action="store_true", help="overwrite changes that were never pushed")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    path: Path | None = options.rulebook
    ending = ending_for(path) if path else "yaml"
    with console_drafts(options.agent) as drafts:
        pulled = drafts.pull(options.version)
        document = pulled["rulebook"]
        mark = read_mark(document.pop(engine.MARK_KEY))
        if path is None:
            sys.stdout.buffer.write(formats.write(document, ending, mark).content)
            return 0
        rulebook, content = engine.build(document), _content(path)
        local = _read(path, content, rulebook)
        is_same = local is not None and local.rulebook.digest == rulebook.digest
        is_safe = options.force or is_same or not content.strip()
        if not is_safe and not (local and drafts.has(local.rulebook.digest, options.version)):
            raise CommandFailed(
                f"{path} has changes that the console does not. Push them, pull into another file, "
                "or overwrite them with --force."
            )
    # The order of the fields says which is asked for first, though the digest ignores it.
    moved = local and engine.moved(list(local.rulebook.document["fields"]), list(rulebook.document["fields"]))
    if local and moved and not options.force and not _has_the_pulled_order(local):
        raise CommandFailed(
            f"{path} has its fields in another order than version {pulled['version']}. Push that order and "
            "pull the version that it makes, or overwrite it with --force."
        )
    if local and is_same and not moved and mark and (remarked := _remarked(path, content, local, mark)):
        save(path, remarked)
    else:
        write_file(path, document, mark)
    print(f"{path} has version {pulled['version']} of {options.agent}.")
    return 0


def _has_the_pulled_order(local: formats.Loaded) -> bool:
    return local.mark is not None and local.mark.bytes.endswith(order_of_fields(local.rulebook))


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise CommandFailed(f"cannot read {path}: {error.strerror}", 2) from None


def _read(path: Path, content: bytes, base: engine.Rulebook) -> formats.Loaded | None:
    with suppress(engine.InvalidRulebook):
        return formats.read(formats.Source(path.name, content, base))
    return None


def _remarked(path: Path, content: bytes, local: formats.Loaded, mark: UUID) -> bytes | None:
    """The file with only its mark changed, so that its comments and layout stay. None if that fails."""
    if local.mark:
        content = content.replace(write_mark(local.mark).encode(), write_mark(mark).encode())
    else:
        end = b"\r\n" if b"\r\n" in content else b"\n"
        content = content.removesuffix(end) + end + f"{engine.MARK_KEY}: {write_mark(mark)}".encode() + end
    again = _read(path, content, local.rulebook)
    return content if again and (again.mark, again.rulebook.digest) == (mark, local.rulebook.digest) else None
