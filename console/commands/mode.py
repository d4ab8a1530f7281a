"""`interlock mode`: have an agent observe its calls, or enforce its rules."""

import argparse

from . import Subparsers, console_database


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser("mode")
    parser.add_argument("--agent", required=True, metavar="SLUG", help="created if it does not exist")
    parser.add_argument(
        "mode",
        choices=["observe", "enforce"],
        help="observe: let every call through, and record what the rules would have done",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    with console_database() as actor:
        from rules_app.authoring.rollout.modes import set_mode, what_follows
        from rules_app.models import Agent
        from rules_app.store.agents import create_agent, fewest_approvals

        agent = Agent.objects.filter(slug=options.agent).first()
        if agent is None:
            approvals = fewest_approvals()
            agent = create_agent(actor=actor, slug=options.agent, name=options.agent, approvals=approvals)
            print(f"Created the agent {agent.slug}.")
        set_mode(agent=agent, actor=actor, observing=options.mode == "observe")
        print(what_follows(agent))
    return 0
