"""The notice on every page of an agent that only observes."""

from typing import Any

from django import template
from django.core.validators import slug_re

from rules_app.models import Agent

register = template.Library()


@register.inclusion_tag("authoring/observed/notice.html", takes_context=True)
def observing_notice(context: template.Context) -> dict[str, Any]:
    """The trail's pages know their agent only by its slug: that of their request, incident or filter."""
    request = context["request"]
    agent = getattr(request, "agent", None)
    if agent is None:
        slug = getattr(context.get("summary") or context.get("incident"), "agent", request.GET.get("agent"))
        if slug and slug_re.match(slug) and request.user.has_perm("agent.view", slug):
            agent = Agent.objects.filter(slug=slug).first()
    return {"agent": agent}
