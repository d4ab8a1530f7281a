"""What a scan found and why, as plain data for its page and for the API."""

from collections.abc import Iterable, Mapping
from typing import Any

from rules_app import engine
from rules_app.models import Scan, ScanFinding, ScanItem
from rules_app.models.encryption import decrypt
from rules_app.store.versions import rulebook_of

from .grades import Labelled, grade
from .items import Item
from .model_call import digest_of
from .quotes import Finding

Data = dict[str, Any]

_WHY = {
    "": "It has not been scored.",
    "selected": "It reaches {threshold}, and fits.",
    "below_threshold": "It needs {threshold}.",
    "in_doubt": "Whether it reaches the threshold of {threshold} depends on a signal that has no value.",
    "over_count": "It reaches the threshold, but {max_items} others came first.",
    "over_budget": "It reaches the threshold, but does not fit in what is left of {token_budget:,} tokens.",
}


def summary_of(scan: Scan) -> Data:
    return {
        "scan_id": str(scan.pk),
        "status": scan.stage,
        "note": scan.note,
        "version": scan.version.number,
        "now": scan.now.isoformat(),
        "total": scan.total,
        "scored": scan.done,
        "warnings": decrypt(scan.encrypted)["notes"],
    }


def item_reports(scan: Scan, rows: Iterable[ScanItem]) -> list[Data]:
    limits = rulebook_of(scan.version).catalog.settings.workflow.model_dump()
    return [
        {
            "number": row.number,
            "id": kept["item"]["id"],
            "title": kept["item"]["title"],
            "points": row.points,
            "rows": kept.get("rows", []),
            "in_doubt": kept.get("in_doubt", []),
            "tokens": row.tokens,
            "verdict": row.verdict or None,
            "why": _WHY[row.verdict].format(**limits),
        }
        for row in rows
        for kept in [decrypt(row.encrypted)]
    ]


def finding_reports(scan: Scan) -> list[Data]:
    kinds = rulebook_of(scan.version).scoring.kinds
    return [_finding(row, kinds) for row in scan.findings.select_related("item")]


def _kind_name(kind: str, kinds: Mapping[str, engine.FindingKindSpec]) -> str:
    return (kinds[kind].name if kind in kinds else "") or kind.replace("_", " ")


def _finding(row: ScanFinding, kinds: Mapping[str, engine.FindingKindSpec]) -> Data:
    found, item = Finding(**decrypt(row.encrypted)), row.item and Item.of(decrypt(row.item.encrypted)["item"])
    message = item.messages[found.message] if item and found.message is not None else None
    return {
        "id": row.pk,
        "item": found.item,
        "title": item.title if item else None,
        "kind": found.kind,
        "kind_name": _kind_name(found.kind, kinds),
        "quote": found.quote,
        "summary": found.summary,
        "verified": row.verified,
        "doubt": found.doubt,
        "message": message and {key: getattr(message, key) for key in ("author", "mine", "at", "text")},
        "right": row.right,
        "marked_by": row.marked_by,
    }


def text_to_send(scan: Scan) -> str:
    return f"{scan.instructions}\n\n{''.join(_blocks(scan))}" if scan.status == Scan.Status.WAITING else ""


def _blocks(scan: Scan) -> list[str]:
    return [decrypt(row.encrypted)["block"] for row in scan.items.filter(verdict="selected")]


def sent_report(scan: Scan) -> Data | None:
    """What was sent to the provider, if anything. `whole` is false once an item has been erased from it."""
    if not scan.digest:
        return None
    blocks = _blocks(scan)
    return {
        "provider": scan.provider,
        "model": scan.model,
        "instructions": scan.instructions,
        "text": "".join(blocks),
        "sha256": scan.digest,
        "whole": digest_of(scan.instructions, blocks) == scan.digest,
        **scan.usage,
    }


def label_report(scan: Scan) -> Data | None:
    """How the findings compare with the labels. Found and missed are None until a model has answered."""
    rows = list(scan.items.filter(labelled=True).exclude(verdict=""))
    if not rows:
        return None
    items = [Item.of(decrypt(row.encrypted)["item"]) for row in rows]
    read = [item for item, row in zip(items, rows, strict=True) if row.verdict == "selected"]
    graded = grade(items, read, [Finding(**decrypt(row.encrypted)) for row in scan.findings.all()])
    titles, kinds = {item.id: item.title for item in items}, rulebook_of(scan.version).scoring.kinds
    answered = scan.status == Scan.Status.DONE and scan.digest

    def listed(labels: list[Labelled]) -> list[Data]:
        return [
            {
                "item": name,
                "title": titles[name],
                "kind": label.kind,
                "kind_name": _kind_name(label.kind, kinds),
                "quote": label.quote,
            }
            for name, label in labels
        ]

    return {
        "total": graded.labels,
        "dropped": listed(graded.dropped),
        "found": listed(graded.found) if answered else None,
        "missed": listed(graded.missed) if answered else None,
        "extra": len(graded.extra) if answered else None,
    }
