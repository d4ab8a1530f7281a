"""Template tags for the written policy."""

from typing import Any

from django import template

from rules_app import engine
from rules_app.authoring.policy.display import PolicyPages, ShownCiter

register = template.Library()


@register.inclusion_tag("authoring/policy/to_review.html", takes_context=True)
def clauses_to_review(context: template.Context) -> dict[str, Any]:
    """A line on each page of a draft. The review page has the details, and the policy's pages their own."""
    request = context["request"]
    version, is_review = request.version, request.resolver_match.url_name == "review"
    is_wanted = is_review or (version.is_open and not request.path.startswith(version.url("policy")))
    return {"request": request, "clauses": is_wanted and PolicyPages(version).to_review, "in_full": is_review}


@register.filter
def shown_in(citer: engine.Citer, pages: PolicyPages) -> ShownCiter:
    return ShownCiter(pages, citer)
