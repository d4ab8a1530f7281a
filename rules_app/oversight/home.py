"""The home page: what waits for this person, then each agent's week. It makes no query for each agent."""

from collections import Counter
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from audit_app.search.choices import VERDICTS
from audit_app.search.dashboard import ByFacet, Period, by_agent
from audit_app.search.filters import query_for
from audit_app.search.indexer import catch_up
from rules_app.authoring.agents.first_steps import first_steps, with_progress
from rules_app.examples import DEMO_DESK, SLUGS
from rules_app.models import Version
from rules_app.store.access import PageRequest, agents_for, paginate

from .inbox.contents import Contents

PAGE_SIZE = 50
MAX_DRAFTS = 10

# The ways in which a request is stopped for good. A facet of the tallies is also a filter of the trail.
_STOPS = (
    ("reason", "refused", "refused by a rule"),
    ("reason", "no_match", "matched no rule"),
    ("reason", "precheck_failed", "failed a precheck"),
    ("reason", "state_unavailable", "lacked data"),
    ("reason", "step_limit", "passed a step limit"),
    ("reason", "paused", "met a pause"),
    ("flag", "paused_hold", "met a pause while held"),
    ("status", "rejected", "rejected by staff"),
    ("status", "stale", "stopped when checked again"),
)
_IF_ENFORCED = {verdict: words.lower() for verdict, (words, _) in VERDICTS.items() if verdict != "allowed"}
_IF_ENFORCED["uncovered"] = "ran with no rule"


def home(request: PageRequest) -> HttpResponse:
    user, week = request.user, Period.ending(timezone.now(), "7d")
    visible = agents_for(user, "agent.view")
    agents = with_progress(visible).select_related("live", "canary__version", "shadow__version")
    page = paginate(request, agents.prefetch_related("pauses").order_by("name", "pk"), PAGE_SIZE)
    slugs = [agent.slug for agent in page]
    is_behind = not catch_up(slugs)
    counts = by_agent(slugs, week)
    rows = [_row(agent, user, week, counts[agent.slug]) for agent in page]
    own = [row for row in rows if row["agent"].slug not in (*SLUGS, DEMO_DESK.slug)]
    is_new_here = not page.has_other_pages() and all(row["steps"] for row in own)
    drafts = Version.objects.filter(status__in=Version.OPEN, editors=user, agent__in=visible)
    contents = Contents.of(request)
    context = {
        "sections": contents.sections(),
        "has_roles": bool(contents.kinds),
        "all_of_kind": reverse("inbox"),
        "page": page,
        "rows": rows,
        "shared_names": [name for name, count in Counter(one.name for one in page).items() if count > 1],
        "is_behind": is_behind,
        "starting": max(own, key=lambda row: row["agent"].pk, default=None) if is_new_here else None,
        "has_only_examples": is_new_here and not own,
        "drafts": drafts.select_related("agent__canary").order_by("-pk")[:MAX_DRAFTS],
        "may_create": user.has_perm("site.create_agent"),
    }
    return render(request, "oversight/home/page.html", context)


def _row(agent: Any, user: Any, week: Period, counts: ByFacet) -> dict[str, Any]:
    def link(**filters: Any) -> str:
        return f"{reverse('audit')}?{query_for({'agent': agent.slug, 'since': week.since} | filters)}"

    def enforced(facet: str, value: str) -> str:
        flags = ["real", "enforced"]
        return link(flag=[*flags, value]) if facet == "flag" else link(flag=flags, **{facet: value})

    stopped = [
        (counts[facet][value], words, enforced(facet, value))
        for facet, value, words in _STOPS
        if counts[facet][value]
    ]
    stopped += [
        (counts["observed"][verdict], words, link(flag="real", observed=verdict))
        for verdict, words in _IF_ENFORCED.items()
        if counts["observed"][verdict]
    ]
    steps = first_steps(agent, user)
    return {
        "agent": agent,
        "requests": counts["outcome"].total() + counts["observed"].total(),
        "href": link(flag="real"),
        "stopped": stopped,
        "steps": steps,
        "next": next((step for step in steps if not step.done), None),
    }
