"""The steps from a new agent to its first gated call, worked out from what is stored."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.lookups import IsNull
from django.urls import reverse

from audit_app.models import RequestSummary
from rules_app.models import Agent, ApiKey, Entry, Scan, Version


@dataclass(frozen=True)
class Step:
    """`href` is empty if the person may not take the step. `role` says who may."""

    title: str
    about: str
    done: bool
    href: str
    role: str


def with_progress(agents: QuerySet[Agent]) -> QuerySet[Any]:
    """Add what `first_steps` reads, so that it needs no query for each agent."""
    agent = OuterRef("pk")
    drafts = Version.objects.filter(agent=agent, status__in=Version.OPEN)
    rules = Entry.objects.filter(version__agent=agent, version__status__in=Version.OPEN, section="rules")
    calls = RequestSummary.objects.filter(agent=OuterRef("slug")).exclude(status="dry_run")
    # Only an index by agent has this order. For a plain EXISTS, PostgreSQL may read all the requests of a
    # busy agent, once for each agent that has none.
    first_call = calls.order_by("version", "-at").values("at")[:1]
    return agents.annotate(
        newest_draft=Subquery(drafts.order_by("-number").values("number")[:1]),
        has_rules=Exists(rules),
        has_key=Exists(ApiKey.objects.filter(agent=agent, scope=ApiKey.Scope.GATE, revoked_at=None)),
        in_use=IsNull(Subquery(first_call), False) | Exists(Scan.objects.filter(agent=agent)),
    )


def first_steps(agent: Any, user: Any) -> list[Step]:
    """The steps for an agent from `with_progress`. There are none once it has been used for real."""
    if agent.in_use:
        return []

    def step(title: str, about: str, done: bool, permission: str, route: str, *more: int) -> Step:
        href = reverse(route, args=[agent.slug, *more]) if user.has_perm(permission, agent) else ""
        return Step(
            title, about, done, href, "administrator" if permission == "agent.administer" else "author"
        )

    def in_draft(route: str) -> tuple[Any, ...]:
        return (route, agent.newest_draft) if agent.newest_draft else ("agent",)

    is_live = agent.live_id is not None
    connecting = [
        step(
            "Create an API key",
            "Your agent sends it with every call.",
            agent.has_key,
            "agent.administer",
            "keys",
        ),
        step(
            "Send a first call",
            "The keys page has a dry run to try, and the lines to add to a Python agent or an MCP client.",
            False,
            "agent.administer",
            "keys",
        ),
    ]
    if agent.observing:
        return connecting
    return [
        step(
            "Write the rules",
            "Add them in the grid, upload a rulebook, or import your agent's tools.",
            is_live or agent.has_rules,
            "agent.edit",
            *in_draft("rules"),
        ),
        step(
            "Publish them",
            "Unless you are the only user, a reviewer who did not edit them must approve them first.",
            is_live,
            "agent.publish",
            *in_draft("review"),
        ),
        *connecting,
    ]
