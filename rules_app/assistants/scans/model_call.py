"""The one model call of a scan that the gate has granted. What will leave is on record before it does."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from hashlib import sha256

from audit_app.models import Event
from rules_app import language
from rules_app.gate.pauses import is_paused
from rules_app.gate.reports import conclude
from rules_app.gate.states import LockedRequest, Status, holding
from rules_app.integrations.providers.services import endpoints
from rules_app.models import Pause, Scan, ScanFinding
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.versions import rulebook_of

from .extraction import Result, extract
from .items import Item
from .services import end

_UNSURE = (
    "The provider did not say how many tokens it read, so it may have cut this long prompt. "
    "An item with no finding may not have been read."
)


@dataclass(frozen=True)
class _Parcel:
    endpoint: language.Endpoint
    blocks: list[str]
    read: dict[int, Item]


def digest_of(instructions: str, blocks: Iterable[str]) -> str:
    return sha256("\n\n".join([instructions, "".join(blocks)]).encode()).hexdigest()


def send(scan: Scan) -> None:
    with holding(scan.pk) as locked:
        parcel = _begin(scan, locked) if locked.status == Status.GRANTED else None
    if parcel is None:
        end(scan, Scan.Status.STOPPED, "Its grant ran out, so nothing was sent.")
        return
    # One provider and no other in its place, since that is the one that the table was told of.
    model = language.Model([parcel.endpoint], language.JOB_SECONDS)
    result = extract(rulebook_of(scan.version), scan.instructions, parcel.blocks, parcel.read, model)
    with holding(scan.pk) as locked:
        _record(locked, result)
        _keep(scan, parcel, result)


def _begin(scan: Scan, locked: LockedRequest) -> _Parcel | None:
    if locked.case.attempts:
        _give_up(
            scan,
            locked,
            Status.UNKNOWN,
            "It was interrupted, and the text may have left. Nothing is sent twice.",
        )
        return None
    endpoint = next((one for one in endpoints() if one.name == scan.provider), None)
    kept = {row.number: decrypt(row.encrypted) for row in scan.items.filter(verdict="selected")}
    obstacles = {
        "The scan was cancelled": not Scan.objects.select_for_update().filter(
            pk=scan.pk, status=Scan.Status.WAITING
        ),
        "The agent is paused": is_paused(scan.agent, locked.action)
        or Pause.objects.filter(agent=scan.agent, action="").exists(),
        f"The provider {scan.provider} is no longer in use": endpoint is None,
        "Its selected items were erased": not kept,
    }
    if (why := next((why for why, is_so in obstacles.items() if is_so), "")) or endpoint is None:
        _give_up(scan, locked, Status.FAILED, f"{why}, so nothing was sent.")
        return None
    blocks = [one["block"] for one in kept.values()]
    digest = digest_of(scan.instructions, blocks)
    Scan.objects.filter(pk=scan.pk).update(status=Scan.Status.EXTRACTING, model=endpoint.model, digest=digest)
    locked.case.attempts = 1
    locked.save()
    sent = {"provider": endpoint.name, "model": endpoint.model, "items": list(kept), "sha256": digest}
    locked.log(
        Event.Kind.ATTEMPT, {"attempt": 1, "call": f"{endpoint.model} at {endpoint.name}", "params": sent}
    )
    return _Parcel(endpoint, blocks, {number: Item.of(one["item"]) for number, one in kept.items()})


def _give_up(scan: Scan, locked: LockedRequest, status: str, why: str) -> None:
    conclude(locked, status, None)
    locked.log(Event.Kind.EXECUTION, {"reported": status, "scan_note": why})
    end(scan, Scan.Status.STOPPED, why)


def _record(locked: LockedRequest, result: Result) -> None:
    """The model's words quote the items, so the record has only its figures."""
    status = Status.FAILED if result.failure else Status.SUCCEEDED
    counts = {"findings": len(result.findings), "verified": sum(one.verified for one in result.findings)}
    if locked.status in (Status.GRANTED, Status.UNKNOWN):
        conclude(locked, status, counts)
    figures, words = language.for_the_record([call | {"raw": ""} for call in result.calls])
    ours = {
        "reported": status,
        "attempt": 1,
        "milliseconds": sum(call["milliseconds"] for call in result.calls),
    }
    said = {"response": result.failure or "The model answered", "result": counts}
    locked.log(Event.Kind.EXECUTION, ours | said | figures | words)


def _keep(scan: Scan, parcel: _Parcel, result: Result) -> None:
    usage = {"requests": result.requests, "waits": result.waits}
    usage |= {f"{kind}_tokens": count for kind, count in result.tokens.items()}
    Scan.objects.filter(pk=scan.pk).update(usage=usage)
    if result.failure:
        answered = any(result.tokens.values())
        lead = "The items have not been checked" if answered else "The model gave no findings"
        end(scan, Scan.Status.STOPPED, f"{lead}: {result.failure}.")
    elif end(scan, Scan.Status.DONE, _UNSURE if result.is_unsure else ""):
        left = dict(scan.items.filter(verdict="selected").select_for_update().values_list("number", "pk"))
        rows: dict[str | None, int | None] = {parcel.read[number].id: pk for number, pk in left.items()}
        # If an item was erased meanwhile, so are its findings, and those that name no item.
        rows |= {None: None} if len(left) == len(parcel.read) else {}
        ScanFinding.objects.bulk_create(
            ScanFinding(
                scan=scan, item_id=rows[one.item], verified=one.verified, encrypted=encrypt(asdict(one))
            )
            for one in result.findings
            if one.item in rows
        )
