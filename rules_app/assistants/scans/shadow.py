"""Scores a scan's items under the shadow version too. This sends nothing, and cannot make the scan fail."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from django.utils import timezone

from rules_app import engine
from rules_app.gate.versions.bridge import bridge
from rules_app.gate.versions.shadow import is_outdated
from rules_app.models import Comparison, Scan, Trial
from rules_app.store.versions import rulebook_of

from .items import Item
from .selection import VERDICTS, Candidate, choose, score_item

logger = logging.getLogger(__name__)


def compare_with_shadow(
    scan: Scan, items: Sequence[Item], candidates: Sequence[Candidate], verdicts: Sequence[str]
) -> list[Comparison]:
    """An unsaved comparison for each item, or none if there is no shadow or it was edited."""
    trial = scan.agent.shadow
    if trial is None or scan.version_id != scan.agent.live_id or is_outdated(trial):
        return []
    try:
        rescored = _score(scan, trial, items, candidates)
        shadow_verdicts = choose(rulebook_of(trial.version), rescored, scan.now)
        contrasts = list(map(_contrast, candidates, verdicts, rescored, shadow_verdicts))
    except engine.InvalidInput as error:
        contrasts = [("unknown", f"It does not accept the items' {error.field}.")] * len(items)
    except Exception:
        logger.exception("The shadow of %s failed", scan.agent.slug)
        contrasts = [("unknown", "It failed; the server's log has the cause.")] * len(items)
    return [
        Comparison(trial=trial, request_id=scan.pk, day=timezone.localdate(), result=result, change=change)
        for result, change in contrasts
    ]


def _score(
    scan: Scan, trial: Trial, items: Sequence[Item], candidates: Sequence[Candidate]
) -> list[Candidate]:
    rulebook = rulebook_of(trial.version)
    across = bridge(rulebook_of(scan.version), rulebook)
    return [
        score_item(rulebook, live.number, replace(item, context=across.of_fields(item.context)), scan.now)
        for item, live in zip(items, candidates, strict=True)
    ]


def _contrast(live: Candidate, before: str, shadow: Candidate, after: str) -> tuple[str, str]:
    """The result for one item, and a description that names scoring rows but nothing from the item."""
    if before == after == "selected" and len(live.item.messages) != len(shadow.item.messages):
        amount = "more" if len(shadow.item.messages) > len(live.item.messages) else "fewer"
        return "different", f"An item: selected → selected, with {amount} of its messages"
    if (before == "selected") == (after == "selected"):
        return "same", ""
    live_rows = {(row.id, row.spec.points) for row in live.score.matched}
    shadow_rows = {(row.id, row.spec.points) for row in shadow.score.matched}
    rows = ", ".join(sorted({name for name, _ in live_rows ^ shadow_rows}))
    return "different", f"An item: {VERDICTS[before]} → {VERDICTS[after]}" + f", by {rows}" * bool(rows)
