"""Starting, confirming and cancelling a scan, and marking its findings."""

from collections.abc import Sequence
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit_app.display.plurals import counted
from audit_app.recording.events import Change
from rules_app import engine
from rules_app.errors import Refused
from rules_app.gate import holds
from rules_app.gate.controls import version_for
from rules_app.integrations.providers.services import endpoints
from rules_app.models import Agent, Request, Scan, ScanFinding, ScanItem
from rules_app.models.encryption import encrypt
from rules_app.store.jobs.queue import enqueue, hurry
from rules_app.store.versions import record_on, rulebook_of

from .items import Batch, Item, prepare_items
from .selection import as_declared


def conversation_id(scan_id: UUID) -> str:
    return f"scan-{scan_id}"


def timezone_of(agent: Agent) -> str:
    """Returns the zone of times that have no offset. Raises `Refused` if the agent cannot scan."""
    if agent.live is None or not rulebook_of(agent.live).scoring.rows:
        raise Refused("The live version has no scoring table. Add one to a draft, and publish it.")
    return rulebook_of(agent.live).catalog.settings.timezone


def start_scan(
    *,
    agent: Agent,
    actor: str,
    batch: Batch,
    provider: str = "",
    scan_id: UUID | None = None,
    on_page: bool = False,
) -> Scan:
    """Stores a scan and queues its job. With no `provider`, the first one is used.

    Raises `engine.InvalidValue` for items that cannot be scored.
    """
    scan_id, names = scan_id or uuid4(), [endpoint.name for endpoint in endpoints()]
    if provider and provider not in names:
        raise engine.InvalidValue(engine.unknown("provider", provider, names))
    version = version_for(agent, conversation_id(scan_id))
    rulebooks = [rulebook_of(one) for one in (version, agent.shadow and agent.shadow.version) if one]
    items = prepare_items(batch.items, batch.me, batch.not_written_yet)
    for item in items:
        _check(item, rulebooks[0])
    kept = max(rulebook.catalog.settings.workflow.last_messages for rulebook in rulebooks)
    scan = Scan(id=scan_id, agent=agent, version=version, started_by=actor, total=len(items))
    scan.now, scan.provider = batch.now or timezone.now(), provider or next(iter(names), "")
    notes = [*batch.notes, *_unread_context(batch.items, rulebooks[0])]
    if not any(message.mine for item in items for message in item.messages):
        notes.append("No message is under your name, so all were read as other people's.")
    scan.encrypted = encrypt({"notes": notes, "on_page": on_page})
    rows = []
    for number, item in enumerate(items, 1):
        encrypted = encrypt({"item": item.last(kept).to_data()})
        rows.append(ScanItem(scan=scan, number=number, labelled=item.labels is not None, encrypted=encrypted))
    with transaction.atomic():
        scan.save(force_insert=True)
        ScanItem.objects.bulk_create(rows, batch_size=200)
        enqueue("scan", scan.pk)
        record_on(scan.version, actor, f"Started {scan}, of {counted(len(items), 'item')}")
    return scan


@transaction.atomic
def cancel_scan(*, scan: Scan, actor: str) -> None:
    """Cancels a scan. Text that was already sent cannot be recalled, but the answer is dropped."""
    if not scan.cancel(actor):
        raise Refused("This scan has already ended.")
    record_on(scan.version, actor, f"Cancelled {scan}")
    hurry("scan", scan.pk)


def confirm_scan(*, scan: Scan, actor: str) -> None:
    """Confirms a model call that the decision table holds for confirmation."""
    held = Request.objects.filter(pk=scan.pk, status=Request.Status.AWAITING_CONFIRMATION)
    if not (scan.is_open and held.exists()):
        raise Refused("This scan is not waiting for confirmation.")
    holds.confirm(request_id=scan.pk, caller=actor, reply=holds.Reply("yes"))
    hurry("scan", scan.pk)


@transaction.atomic
def mark_finding(*, scan: Scan, actor: str, finding_id: int, right: bool | None) -> None:
    finding = scan.findings.select_for_update().filter(pk=finding_id).first()
    if finding is None:
        raise Refused("This scan has no such finding.")
    if finding.right != right:
        words = {True: "right", False: "wrong", None: None}
        change = Change(str(finding), words[finding.right], words[right])
        scan.findings.filter(pk=finding_id).update(right=right, marked_by=actor * (right is not None))
        which = f"{finding} of {scan}"
        summary = f"Marked {which} {words[right]}" if words[right] else f"Unmarked {which}"
        record_on(scan.version, actor, summary, [change])


def forget_items(items: QuerySet[ScanItem]) -> None:
    """Deletes items with their findings, and the findings that name no item, which may quote them."""
    ScanFinding.objects.filter(scan__in=items.values("scan"), item=None).delete()
    items.delete()


def _check(item: Item, rulebook: engine.Rulebook) -> None:
    try:
        rulebook.facts(engine.Situation(context=as_declared(item.context, rulebook.catalog)))
        for label in item.labels or ():
            if label.kind not in (kinds := rulebook.scoring.kinds):
                raise engine.InvalidValue(engine.unknown("kind of finding", label.kind, kinds))
    except engine.InvalidValue as error:
        raise engine.InvalidValue(f"item {engine.quote(item.id)}: {error}") from None


def _unread_context(items: Sequence[Item], rulebook: engine.Rulebook) -> list[str]:
    fields = rulebook.catalog.context_fields
    known = {"group", *fields, *(former for spec in fields.values() for former in spec.formerly)}
    unknown = sorted({name for item in items for name in item.context} - known)
    return [f"Some context was not read: {engine.unknown('field', name, fields)}" for name in unknown[:10]]
