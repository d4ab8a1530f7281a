"""The Observed page, which shows what enforcing would have stopped."""

from datetime import datetime

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils import timezone

from audit_app.display.plurals import counted
from audit_app.search.dashboard import DEFAULT_PERIOD, PERIODS, Period
from audit_app.search.time_limit import TooSlow, time_limit
from rules_app.errors import Refused
from rules_app.models import Agent
from rules_app.store.access import PageRequest, agent_page, button
from rules_app.store.labels import labels_of
from rules_app.store.versions import rulebook_of

from .seen_tools import draft_seen_tools, new_tools
from .traffic import Traffic

MAX_NOTES = 10


@agent_page()
def observed(request: PageRequest, agent: Agent) -> HttpResponse:
    chosen, since = _period(request.GET)
    # What earlier versions would have stopped says little of what starting to enforce would do now.
    only = agent.live if request.GET.get("versions") != "all" else None
    judge = agent.live or (agent.shadow.version if agent.shadow else None)
    context = {
        "catalog": rulebook_of(judge).catalog,
        "labels": labels_of(agent, judge),
        "only": only,
        "periods": PERIODS,
        "chosen": chosen,
        "since": since,
        "no_such_period": (request.GET.get("period") or chosen) != chosen,
    }
    try:
        with time_limit():
            traffic = Traffic(agent, since, only.number if only else None)
            context |= {"traffic": traffic, "new_tools": new_tools(agent, since)}
    except TooSlow:
        context |= {"too_slow": True, "is_shortest": chosen == next(iter(PERIODS))}
    return render(request, "authoring/observed/page.html", context)


@button("agent.edit", back="observed")
def draft(request: PageRequest, agent: Agent) -> HttpResponse:
    names, (_, since) = request.POST.getlist("tool"), _period(request.POST)
    reads = request.POST.getlist("reads")
    drafted = draft_seen_tools(agent=agent, user=request.user, names=names, since=since, reads=reads)
    if drafted.version is None or not drafted.added:
        raise Refused("No draft was made.", tuple(drafted.notes))
    made = "This new draft has" if drafted.created else "This draft already has"
    messages.success(
        request,
        f"{made} {counted(len(drafted.added), 'observed tool')}, with the arguments that were seen. "
        "Any that has an effect needs the customer's confirmation. Change that under Definitions › Actions.",
    )
    if drafted.notes:
        more = [f"And {len(drafted.notes) - MAX_NOTES} more."] * (len(drafted.notes) > MAX_NOTES)
        messages.info(request, "\n".join(drafted.notes[:MAX_NOTES] + more))
    return redirect(drafted.version)


def _period(given: QueryDict) -> tuple[str, datetime]:
    chosen = asked if (asked := given.get("period", "")) in PERIODS else DEFAULT_PERIOD
    return chosen, Period.ending(timezone.now(), chosen).since
