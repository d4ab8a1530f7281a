"""What keeps a fixed workflow from ever finding anything."""

from collections.abc import Iterator

from ..evaluate.scores import SCAN_INTENT
from ..rulebook import Rulebook
from .findings import Finding


def scoring_findings(rulebook: Rulebook) -> Iterator[Finding]:
    scoring, threshold = rulebook.scoring, rulebook.catalog.settings.workflow.threshold
    if not scoring.rows:
        return
    if (most := sum(max(0, row.spec.points) for row in scoring.enabled)) < threshold:
        message = f"No item can reach the threshold of {threshold}: the scoring rows give at most {most}."
        yield Finding("idle_workflow", "warning", message, "Lower the threshold, or give more points.")
    if not scoring.kinds:
        message = "The workflow has no kind of finding, so a scan asks the model nothing."
        yield Finding("idle_workflow", "warning", message, "Add a kind of finding.")
    if not may_send(rulebook):
        message = (
            f"No rule runs an action for the intent {SCAN_INTENT}, so a scan sends nothing to the model."
        )
        advice = (
            f"Add the intent {SCAN_INTENT}, an action that stands for sending, and a rule that joins them."
        )
        yield Finding("idle_workflow", "warning", message, advice)


def may_send(rulebook: Rulebook) -> bool:
    return SCAN_INTENT in (rulebook.catalog.intents or [SCAN_INTENT]) and any(
        rule.applies_to(SCAN_INTENT)
        for rule in rulebook.enabled_rules
        if not rule.instruction.action.built_in
    )
