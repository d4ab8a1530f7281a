"""The tabs of an agent's pages."""

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from rules_app.models import Agent, Entry

register = template.Library()

# The pages under the one tab Settings, by route.
SETTINGS = {
    "agent-settings": "General",
    "keys": "API keys",
    "browser": "Browser",
    "people": "People",
    "privacy": "Privacy",
}


@register.simple_tag(takes_context=True)
def tab(context: template.Context, route: str, label: str, is_current: bool = False) -> SafeString:
    href = _href(context, route)
    path = context["request"].path
    if is_current or path == href or (route != "agent" and path.startswith(href)):
        return format_html('<a href="{}" aria-current="page">{}</a>', href, label)
    return format_html('<a href="{}">{}</a>', href, label)


@register.simple_tag(takes_context=True)
def settings_tabs(context: template.Context) -> dict[str, str]:
    """Empty unless this page is one of them."""
    return (
        SETTINGS if any(context["request"].path.startswith(_href(context, one)) for one in SETTINGS) else {}
    )


@register.filter
def has_scans(agent: Agent) -> bool:
    return Entry.objects.filter(version=agent.live_id, section="scoring").exists() or agent.scans.exists()


def _href(context: template.Context, route: str) -> str:
    return reverse(route, args=[context["request"].agent.slug])
