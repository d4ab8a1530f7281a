"""The figures of one round, measured alike for the scan and the agent, and their averages."""

from collections.abc import Sequence
from statistics import mean

from rules_app.assistants.runs.journal import Data, Task, actions_in, steps_of
from rules_app.assistants.scans.grades import grade
from rules_app.assistants.scans.items import Item
from rules_app.assistants.scans.quotes import Finding
from rules_app.models import Run, Scan
from rules_app.models.encryption import decrypt
from rules_app.store.versions import rulebook_of

from .agent import findings_of, read_by

WAYS = ("workflow", "agent")
MEASURES = {
    "found": "Labelled findings found",
    "missed": "Labelled findings missed",
    "verified": "Findings verified",
    "doubted": "Findings to be checked",
    "read": "Items read",
    "requests": "Model requests",
    "tool_calls": "Tool calls",
    "input_tokens": "Input tokens",
    "output_tokens": "Output tokens",
    "reasoning_tokens": "Reasoning tokens",
    "waits": "Rate-limit waits",
    "seconds_waited": "Seconds in those waits",
}
_TOKENS = ("input_tokens", "output_tokens", "reasoning_tokens")


def items_of(scan: Scan) -> list[Item]:
    return [Item.of(decrypt(row.encrypted)["item"]) for row in scan.items.all()]


def of_scan(scan: Scan) -> Data:
    items, usage, waits = items_of(scan), scan.usage, scan.usage.get("waits", [])
    verdicts = scan.items.values_list("verdict", flat=True)
    read = [item for item, verdict in zip(items, verdicts, strict=True) if verdict == "selected"]
    findings = [Finding(**decrypt(row.encrypted)) for row in scan.findings.all()]
    counts = {"requests": usage.get("requests", 0), "tool_calls": 0, "read": len(read)}
    spent = {"waits": len(waits), "seconds_waited": sum(waits)} | {key: usage.get(key, 0) for key in _TOKENS}
    return _graded(items, findings) | counts | spent | {"ending": scan.note or "It finished."}


def of_run(run: Run, scan: Scan) -> Data:
    items, task = items_of(scan), Task.of(run)
    findings = findings_of(task, rulebook_of(scan.version), items)
    read = read_by(actions_in(steps_of(run)), items)
    counts = {"requests": run.model_requests, "tool_calls": run.tool_calls, "read": len(read)}
    spent = {"waits": run.rate_limit_waits, "seconds_waited": run.seconds_rate_limited}
    spent |= {key: getattr(run, key) for key in _TOKENS}
    return _graded(items, findings) | counts | spent | {"ending": run.get_ending_display()}


def summary(rounds: Sequence[Data]) -> list[tuple[str, list[str]]]:
    """For each measure, the scan's mean and the agent's, each with its range if the rounds differ."""
    finished = [round_ for round_ in rounds if "figures" in round_]
    ended = [[round_["figures"] for round_ in finished if round_["way"] == way] for way in WAYS]
    return [
        (label, [_spread([figures[key] for figures in side if key in figures]) for side in ended])
        for key, label in MEASURES.items()
        if any(key in figures for side in ended for figures in side)
    ]


def _graded(items: Sequence[Item], findings: Sequence[Finding]) -> Data:
    """Counts findings. A label counts as missed whether the model overlooked it or never saw it."""
    verified, graded = sum(finding.verified for finding in findings), grade(items, items, findings)
    labelled = {"found": len(graded.found), "missed": graded.labels - len(graded.found)}
    return (labelled if graded.labels else {}) | {"verified": verified, "doubted": len(findings) - verified}


def _spread(values: Sequence[float]) -> str:
    if not values:
        return "—"
    middle, least, most = (
        f"{value:,.1f}".removesuffix(".0") for value in (mean(values), min(values), max(values))
    )
    return middle if least == most else f"{middle} ({least}–{most})"
