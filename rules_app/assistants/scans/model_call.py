"""A scan's one model call, made once the gate grants it. The attempt is recorded before text is sent."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from hashlib import sha256

from audit_app.models import Event
from audit_app.recording.masks import EventParts
from rules_app import language
from rules_app.gate.controls import is_paused
from rules_app.gate.reports import conclude
from rules_app.gate.states import LockedRequest, Status, holding
from rules_app.integrations.providers.services import endpoints
from rules_app.models import Pause, Scan, ScanFinding
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.versions import rulebook_of

from .extraction import Result, extract
from .items import Item

_MAY_BE_CUT = (
    "The provider did not say how many tokens it read, so it may have cut this long prompt. "
    "An item with no finding may not have been read."
)


@dataclass(frozen=True)
class _Payload:
    endpoint: language.Endpoint
    blocks: list[str]
    read: dict[int, Item]


def digest_of(instructions: str, blocks: Iterable[str]) -> str:
    return sha256("\n\n".join([instructions, "".join(blocks)]).encode()).hexdigest()


def send(scan: Scan) -> None:
    with holding(scan.pk) as locked:
        payload = _begin(scan, locked) if locked.status == Status.GRANTED else None
    if payload is None:
        scan.end(Scan.Status.FAILED, "Its permission to send expired, so nothing was sent.")
        return
    # There is no failover to another provider, because the table allowed this one.
    model = language.Model([payload.endpoint], language.JOB_SECONDS)
    result = extract(rulebook_of(scan.version), scan.instructions, payload.blocks, payload.read, model)
    with holding(scan.pk) as locked:
        _record(locked, result)
        _save_findings(scan, payload, result)


def _begin(scan: Scan, locked: LockedRequest) -> _Payload | None:
    """Records the attempt and returns what to send, or ends the scan and returns None."""
    if locked.case.progress.attempts:
        why = "It was interrupted, and the text may have been sent. Nothing is sent twice."
        _give_up(scan, locked, Status.UNKNOWN, why)
        return None
    endpoint = next((one for one in endpoints() if one.name == scan.provider), None)
    kept = {row.number: decrypt(row.encrypted) for row in scan.items.filter(verdict="selected")}
    waiting = Scan.objects.select_for_update().filter(pk=scan.pk, status=Scan.Status.WAITING)
    all_paused = Pause.objects.filter(agent=scan.agent, action="")
    obstacles = {
        "The scan was cancelled": not waiting,
        "The agent is paused": is_paused(scan.agent, locked.action) or all_paused.exists(),
        f"The provider {scan.provider} is no longer in use": endpoint is None,
        "Its selected items were erased": not kept,
    }
    if (why := next((why for why, is_so in obstacles.items() if is_so), "")) or endpoint is None:
        _give_up(scan, locked, Status.FAILED, f"{why}, so nothing was sent.")
        return None
    blocks = [one["block"] for one in kept.values()]
    digest = digest_of(scan.instructions, blocks)
    scan.advance(status=Scan.Status.RUNNING, model=endpoint.model, digest=digest)
    locked.case.progress.attempts = 1
    locked.save()
    sent = {"provider": endpoint.name, "model": endpoint.model, "items": list(kept), "sha256": digest}
    attempt = {"attempt": 1, "call": f"{endpoint.model} at {endpoint.name}", "params": sent}
    locked.log(Event.Kind.ATTEMPT, EventParts(attempt))
    return _Payload(endpoint, blocks, {number: Item.of(one["item"]) for number, one in kept.items()})


def _give_up(scan: Scan, locked: LockedRequest, status: str, why: str) -> None:
    conclude(locked, status, None)
    locked.log(Event.Kind.EXECUTION, EventParts({"reported": status, "scan_note": why}))
    scan.end(Scan.Status.FAILED, why)


def _record(locked: LockedRequest, result: Result) -> None:
    """Records how the call went. The model's answer quotes the items, so only its figures are recorded."""
    status = Status.FAILED if result.failure else Status.SUCCEEDED
    verified = sum(finding.verified for finding in result.findings)
    counts = {"findings": len(result.findings), "verified": verified}
    if locked.status in (Status.GRANTED, Status.UNKNOWN):
        conclude(locked, status, counts)
    figures, words = language.for_the_record([call | {"raw": ""} for call in result.calls])
    milliseconds = sum(call["milliseconds"] for call in result.calls)
    outcome = {"reported": status, "attempt": 1, "milliseconds": milliseconds}
    said = {"response": result.failure or "The model answered", "result": counts}
    locked.log(Event.Kind.EXECUTION, EventParts(outcome | said | figures | words))


def _save_findings(scan: Scan, payload: _Payload, result: Result) -> None:
    usage = {"requests": result.requests, "waits": result.waits}
    usage |= {f"{kind}_tokens": count for kind, count in result.tokens.items()}
    Scan.objects.filter(pk=scan.pk).update(usage=usage)
    if result.failure:
        answered = any(result.tokens.values())
        lead = "The items have not been checked" if answered else "The model gave no findings"
        scan.end(Scan.Status.FAILED, f"{lead}: {result.failure}.")
    elif scan.end(Scan.Status.DONE, _MAY_BE_CUT if result.is_unsure else ""):
        left = dict(scan.items.filter(verdict="selected").select_for_update().values_list("number", "pk"))
        rows: dict[str | None, int | None] = {payload.read[number].id: pk for number, pk in left.items()}
        # If an item was erased during the call, drop its findings and those that name no item.
        rows |= {None: None} if len(left) == len(payload.read) else {}
        ScanFinding.objects.bulk_create(
            ScanFinding(
                scan=scan,
                item_id=rows[finding.item],
                verified=finding.verified,
                encrypted=encrypt(asdict(finding)),
            )
            for finding in result.findings
            if finding.item in rows
        )
