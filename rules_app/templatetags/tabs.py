"""Navigation: the site's bar, and the tabs of an agent and of a version."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django import template
from django.urls import reverse

from rules_app.authoring.observed.traffic import observed_calls
from rules_app.models import Agent, Entry
from rules_app.oversight.inbox.contents import Contents
from rules_app.oversight.inbox.items import HAND_OFFS, UNKNOWN

from .inbox import makes_requests

register = template.Library()


@dataclass
class Tab:
    """A navigation link. It is current for pages under `href`, under `also`, or under one of its `parts`.

    `counter` is the HTML id of the `count` badge, for pages that update it. `starts_end` marks the first tab
    of the group at the far end of the bar.
    """

    label: str
    href: str
    parts: Sequence["Tab"] = ()
    also: Sequence[str] = ()
    count: int = 0
    counter: str = ""
    starts_end: bool = False
    is_current: bool = False

    def match_length(self, path: str) -> int:
        """The length of this tab's longest URL that is a prefix of `path`, or 0."""
        own = (len(start) for start in (self.href, *self.also) if path.startswith(start))
        return max((*own, *(part.match_length(path) for part in self.parts)), default=0)


def _group(label: str, parts: Sequence[Tab], **more: Any) -> Tab:
    return Tab(label, parts[0].href, parts, **more)


def _mark_current(tabs: Sequence[Tab], path: str) -> Tab | None:
    """Mark the tab that best matches `path` as current, and likewise among its parts. Returns that tab."""
    nearest = max(tabs, key=lambda tab: tab.match_length(path), default=None)
    if nearest is None or not nearest.match_length(path):
        return None
    nearest.is_current = True
    _mark_current(nearest.parts, path)
    return nearest


@register.inclusion_tag("tabs/links.html", takes_context=True)
def site_tabs(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    tabs, waiting = [Tab("Home", reverse("home"))], Contents.of(request)
    if waiting.kinds:
        tabs.append(Tab("Inbox", reverse("inbox"), count=waiting.count(), counter="inbox-total"))
    if makes_requests(request.user):
        tabs.append(Tab("My requests", reverse("my-requests")))
    tabs.append(Tab("Audit trail", reverse("audit")))
    if request.user.is_superuser:
        tabs.append(Tab("Connections", reverse("connections"), starts_end=True))
        others = {"Models": "providers", "Webhooks": "webhooks", "Users": "users", "Status": "status"}
        tabs += [Tab(label, reverse(route)) for label, route in others.items()]
    route = request.resolver_match and request.resolver_match.url_name
    # These two pages have URLs under an agent, but belong to another tab.
    belongs_to = {"inbox-request": "inbox", "replay": "audit"}
    if route not in (None, "password"):
        _mark_current(tabs, reverse(belongs_to[route]) if route in belongs_to else request.path)
    return {"tabs": tabs}


@register.simple_tag(takes_context=True)
def agent_tabs(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    agent, may, waiting = request.agent, request.may, Contents.of(request)

    def tabs(**routes: str) -> list[Tab]:
        return [
            Tab(label, reverse(name.replace("_", "-"), args=[agent.slug])) for name, label in routes.items()
        ]

    row = [Tab("Live rules", agent.live.url("version"))] if agent.live else []
    row += tabs(agent="Versions", rollout="Rollout", dashboard="Dashboard", alerts="Alerts")
    row += tabs(observed="Observed") if _has_observed(agent, request.path) else []
    queues = tabs(agent_inbox="Everything", unknown_outcomes="Unknown outcomes", handed_off="Handed off")
    inbox = _group("Inbox", queues, count=waiting.count(agent), counter="inbox-here")
    advice = tabs(adviser="Overview", lessons="Lessons", examples="Examples")
    advice += tabs(adviser_settings="Criteria and model") if may["administer"] else []
    row += [inbox if may["approve"] else queues[1], _group("Adviser", advice), *tabs(runs="Runs")]
    row += tabs(scans="Scans") if _has_scans(agent) else []
    row.append(Tab("Requests", f"{reverse('audit')}?agent={agent.slug}", starts_end=True))
    row.append(Tab("Changes", f"{reverse('changes')}?agent={agent.slug}"))
    if may["administer"]:
        parts = tabs(
            agent_settings="General", keys="API keys", browser="Browser", people="People", privacy="Privacy"
        )
        row.append(_group("Settings", parts))
    current = _mark_current(row, request.path)
    if current is inbox:
        queues[1].count, queues[2].count = (waiting.count(agent, kind) for kind in (UNKNOWN, HAND_OFFS))
    return {"row": row, "current": current}


@register.simple_tag(takes_context=True)
def version_tabs(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    url = request.version.url

    def sections(*names: str) -> list[Tab]:
        return [Tab(name.capitalize(), url("entries", name)) for name in names]

    scoring = Tab("Scoring", url("scoring"), also=[url("entries", "finding_kinds")])
    definitions = [*sections("fields", "lookups", "actions", "intents", "levels"), scoring]
    trying = [Tab("One request", url("simulator")), Tab("Matrix", url("matrix")), Tab("Chat", url("chat"))]
    trying.append(Tab("Transcripts", url("transcripts")))
    trying += [Tab("Run", url("simulate-run"))] if request.may["read_live_state"] else []
    row = [
        Tab("Rules", url("rules")),
        Tab("Values", url("values")),
        Tab("Read as text", url("as-text")),
        Tab("Policy", url("policy")),
        _group("Definitions", [*definitions, *sections("settings")]),
        _group("Simulator", trying),
        _group("Tests", [*sections("scenarios", "invariants"), Tab("Evaluations", url("evaluations"))]),
        Tab("Review", url("review"), also=[url("backtest"), url("update")]),
    ]
    return {"row": row, "current": _mark_current(row, request.path)}


def _has_observed(agent: Agent, path: str) -> bool:
    return agent.observing or path == reverse("observed", args=[agent.slug]) or observed_calls(agent).exists()


def _has_scans(agent: Agent) -> bool:
    return Entry.objects.filter(version=agent.live_id, section="scoring").exists() or agent.scans.exists()
