"""`interlock erase`: erase one customer's data."""

import argparse
import sys
from typing import Any

from . import CommandFailed, Subparsers, agent_named, console_database


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser("erase")
    parser.add_argument("customer", help="the customer's id, or - to read it from standard input")
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--agent", metavar="SLUG")
    where.add_argument("--all-agents", action="store_true")
    parser.add_argument(
        "--also", action="append", default=[], metavar="VALUE", help="another value to erase, such as a name"
    )
    parser.add_argument(
        "--yes", action="store_true", help="erase; without this, only show what would be erased"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    customer = sys.stdin.readline() if options.customer == "-" else options.customer
    with console_database() as actor:
        from rules_app.models import Agent, Erasure
        from rules_app.oversight.privacy import erasures
        from rules_app.oversight.privacy.removal import empty_the_log

        agents = list(Agent.objects.all()) if options.all_agents else [agent_named(options.agent)]
        group = erasures.look_for(actor=actor, agents=agents, customer=customer, named=options.also)
        parts = Erasure.objects.filter(group=group).order_by("agent__slug")
        try:
            lines, found = _work_through(parts)
            if options.yes and found:
                while not erasures.confirm(actor=actor, erasures=parts):
                    _work_through(parts)
                lines, _ = _work_through(parts)
        finally:
            erasures.cancel(parts)
        for line in lines:
            print(line)
        if not found:
            raise CommandFailed("nothing was found for this customer; the id must match exactly")
        if not options.yes:
            print("Nothing was erased. Add --yes to erase this for good.")
        elif parts.filter(status=Erasure.Status.WAITING).exists():
            raise CommandFailed("the erasure is not finished; a running server or worker will finish it", 3)
        elif empty_the_log():
            print("The database's write-ahead log is in use. A running server or worker will empty it.")
    return 0


def _work_through(parts: Any) -> tuple[list[str], bool]:
    """Run the erasures' current step. Returns the report's lines, and whether there is anything to erase."""
    from rules_app.oversight.privacy.erasures import work_on
    from rules_app.oversight.privacy.report import cautions_of, counts_of

    lines, found = [], False
    for erasure in parts.all():
        while work_on(str(erasure.pk)) == 0:
            pass
        erasure.refresh_from_db()
        details = [f"{name}: {count}" for name, count in counts_of(erasure)]
        found |= bool(details)
        details += cautions_of(erasure)
        details += [f"Still open: {wait}" for wait in erasure.report.get("waits", ())]
        if details:
            lines.append(f"{erasure.agent.slug}: {erasure}, {erasure.stage}")
            lines += [f"  {line}" for line in details]
    return lines, found
