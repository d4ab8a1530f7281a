"""Template tags and filters for the inbox, including the counts that every page shows."""

from datetime import datetime
from typing import Any

from django import template
from django.utils import timezone

from rules_app.models.approvals import Submission
from rules_app.oversight.inbox.contents import Contents
from rules_app.oversight.inbox.staff_requests import agents_taking_requests

register = template.Library()


@register.simple_tag(takes_context=True)
def inbox_total(context: template.Context) -> int:
    return Contents.of(context["request"]).count()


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
