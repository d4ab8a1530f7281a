"""Template tags and filters for the pages of a version."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django import template
from django.utils.html import format_html

from rules_app import engine, formats
from rules_app.authoring.editor.scenario_words import scenario_parts
from rules_app.authoring.review.summary import Summary, summarize
from rules_app.authoring.rollout.views import CanaryForm
from rules_app.authoring.versions.drafts import approvers
from rules_app.labels import labelled
from rules_app.models import Version
from rules_app.store.agents import approvals_needed, has_one_user
from rules_app.store.versions import rulebook_of

register = template.Library()
register.filter(labelled)
register.filter(scenario_parts)


@register.simple_tag(takes_context=True)
def version_url(context: template.Context, name: str, *arguments: object) -> str:
    return str(context["request"].version.url(name, *arguments))


@register.simple_tag(takes_context=True)
def scenario_url(context: template.Context, analysis: engine.Analysis, finding: engine.Finding) -> str:
    """The simulator's URL for the failing scenario that a finding is about."""
    failing = (
        n
        for n, result in enumerate(analysis.scenarios, 1)
        if result.failures and result.scenario.label == finding.subject
    )
    return f"{version_url(context, 'simulator')}?scenario={next(failing, '')}"


@register.simple_tag(takes_context=True)
def rule_link(context: template.Context, rule_id: str) -> str:
    """A link to a rule in the grid, by its id and name. A rule that is not in this version is only named."""
    version = getattr(context.get("request"), "version", None)
    rule = version and rulebook_of(version).rules_by_id.get(rule_id)
    if not (version and rule):
        return rule_id
    href = f"{version.url('rules')}?{urlencode({'rule': rule_id})}"
    return format_html('<a href="{}">{}</a>', href, f"{rule_id} {rule.spec.name}".strip())


@register.simple_tag
def file_formats() -> object:
    return formats.FORMATS


@register.simple_tag
def canary_form() -> CanaryForm:
    return CanaryForm()


@register.simple_tag
def failing(results: Iterable[engine.ScenarioResult]) -> int:
    return sum(not result.passed for result in results)


@register.simple_tag
def diff_summary(diff: engine.Diff) -> Summary:
    return summarize(diff)


@register.simple_tag
def example_url(version: Version, example: dict[str, Any]) -> str:
    return f"{version.url('simulator')}?{urlencode({'facts': engine.dump_json(example)})}"


@register.simple_tag
def standing(version: Version) -> dict[str, Any]:
    """How many approvals the version needs, who has given them, and how many are missing."""
    needed, names = approvals_needed(version.agent), approvers(version)
    return {
        "needed": needed,
        "approvers": names,
        "lacking": max(0, needed - len(names)),
        "alone": has_one_user,
    }


@register.filter
def of_severity(findings: Iterable[engine.Finding], severity: str) -> list[engine.Finding]:
    return [finding for finding in findings if finding.severity == severity]


@register.filter
def with_dead_rules_grouped(findings: Iterable[engine.Finding]) -> list[engine.Finding]:
    """Replace the dead-rule findings below a rule with no conditions by one finding about that rule."""
    kept: list[engine.Finding] = []
    covered: dict[str, list[engine.Finding]] = defaultdict(list)
    for finding in findings:
        (covered[finding.catch_all] if finding.catch_all else kept).append(finding)
    for rule, dead in covered.items():
        below = f"The {len(dead)} rules below {rule}" if len(dead) > 1 else f"The rule below {rule}"
        message = f"{below} can never fire, because {rule} has no conditions and so matches every request."
        kept.insert(0, replace(dead[0], message=message, rules=[rule, *(each.rules[0] for each in dead)]))
    return kept


@register.filter
def as_json(value: object) -> str:
    return engine.dump_json(value)


@register.filter
def is_level(value: object) -> bool:
    return isinstance(value, engine.Level)
