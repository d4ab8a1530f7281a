"""Template tags and filters for the inbox, including the counts that every page shows."""

from datetime import datetime
from typing import Any

from django import template
from django.db.models import Count
from django.utils import timezone

from rules_app.models.approvals import Submission
from rules_app.oversight.inbox.queue import for_person, referrals_for
from rules_app.oversight.inbox.staff_requests import agents_taking_requests

register = template.Library()


@register.simple_tag(takes_context=True)
def inbox_counts(context: template.Context) -> dict[str, Any]:
    """How many requests wait for this user: in total, on this page's agent, and by agent.

    The result is cached on the HTTP request, so a page counts once.
    """
    request = context["request"]
    if not hasattr(request, "inbox_counts"):
        user, here = request.user, getattr(request, "agent", None)
        mine = for_person(referrals_for(user), user).values_list("agent__slug", "agent__name")
        agents = list(mine.annotate(Count("pk")).order_by("agent__name"))
        request.inbox_counts = {
            "approves": user.is_superuser or bool(user.agents_with("agent.approve")),
            "agents": agents,
            "total": sum(count for *_, count in agents),
            "here": sum(count for slug, _, count in agents if here and slug == here.slug),
        }
    return dict(request.inbox_counts)


@register.filter
def makes_requests(user: Any) -> bool:
    """Whether the user can send requests by form, or has done so."""
    return agents_taking_requests(user).exists() or Submission.objects.filter(user=user).exists()


@register.filter
def span(moment: datetime) -> str:
    """How far a time is from now, rounded to minutes, hours or days."""
    minutes = round(abs((timezone.now() - moment).total_seconds()) / 60)
    if minutes < 90:
        return f"{minutes} min" if minutes else "a moment"
    return f"{round(minutes / 60)} h" if minutes < 48 * 60 else f"{round(minutes / 1440)} days"
