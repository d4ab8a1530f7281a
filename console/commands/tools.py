"""`interlock tools`: import tool definitions, into a draft on a running console or into a file."""

import argparse
from pathlib import Path

from audit_app.display.plurals import counted
from rules_app import engine

from . import CommandFailed, Subparsers, ending_for, read_file, tell, write_file
from .remote import add_json_option, console_drafts, report


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser("tools")
    parser.add_argument(
        "definitions", type=Path, metavar="DEFINITIONS", help="OpenAI, Anthropic, MCP, OpenAPI or Swagger"
    )
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--agent", metavar="SLUG", help="make a draft on the console at INTERLOCK_URL")
    target.add_argument("--to", type=Path, metavar="RULEBOOK", help="write a file, with no console")
    parser.add_argument(
        "--base", type=Path, metavar="RULEBOOK", help="with --to, the rulebook to add them to"
    )
    parser.add_argument(
        "--only", action="append", default=[], metavar="TOOL", help="take only this tool; may be repeated"
    )
    add_json_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from rules_app.formats import tools

    if options.agent and options.base:
        raise CommandFailed("--base goes with --to; with --agent, tools are added to the live version", 2)
    if options.to and options.json:
        raise CommandFailed("--json goes with --agent", 2)
    try:
        with options.definitions.open("rb") as file:
            content = file.read(tools.MAX_BYTES + 1)
        toolset = tools.read_tools(content)
        offered = toolset.named(options.only)
        if all(tool.fault for tool in offered):
            raise engine.InvalidValue("; ".join(f"{tool.name}: {tool.fault}" for tool in offered[:20]))
        if options.agent:
            with console_drafts(options.agent) as drafts:
                text, source = engine.decode_text(content), engine.scrub(options.definitions.name)[:200]
                report(drafts.add_tools(text, source=source, only=options.only), as_json=options.json)
            return 0
        _check_target(options.to, options.base)
        base = read_file(options.base) if options.base else None
        merged = tools.add_missing(
            base.rulebook if base else engine.build({"fields": {}, "rules": []}), offered
        )
    except OSError as error:
        raise CommandFailed(f"cannot read {options.definitions}: {error.strerror}", 2) from None
    except engine.InvalidValue as error:
        raise CommandFailed(f"nothing was imported from {options.definitions}: {error}", 2) from None
    except engine.InvalidRulebook as error:
        listed = "".join(f"\n  {problem}" for problem in error.problems)
        raise CommandFailed(f"these tools do not fit the rulebook:{listed}", 2) from None
    tell([*toolset.notes, *merged.notes])
    if merged.added or not options.to.exists():
        write_file(options.to, merged.rulebook.document, base.mark if base else None)
    print(f"Added {counted(len(merged.added), 'tool')} to {options.to}.")
    return 0


def _check_target(target: Path, base: Path | None) -> None:
    ending_for(target)
    if target.exists() and not (base and base.exists() and target.samefile(base)):
        raise CommandFailed(f"{target} exists. To add to it, name it with --base too.", 2)
