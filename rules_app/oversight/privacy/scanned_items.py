"""Erasing a customer from scanned chats. Their own chat is deleted; other chats keep what others wrote."""

from collections.abc import Collection
from dataclasses import replace

from rules_app.assistants.scans.items import Item
from rules_app.assistants.scans.prompt import block_for
from rules_app.assistants.scans.services import forget_items
from rules_app.models import Scan, ScanFinding, ScanItem
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.versions import rulebook_of

from .plans import Work
from .stores import Rows
from .traces import ERASED, Traces


def being_scanned(items: Collection[int]) -> set[int]:
    """Those of the items whose scan is running, and so is about to store results from them."""
    busy = ScanItem.objects.filter(scan__status=Scan.Status.RUNNING)
    return set(busy.filter(pk__in=items).values_list("pk", flat=True))


def erase_from_items(work: Work, rows: Rows) -> None:
    traces = work.plan.traces
    for row in rows.select_for_update():
        kept = decrypt(row.encrypted)
        item = Item.of(kept["item"])
        authors = {
            message.author for message in item.messages if traces.found_in({"customer": message.author})
        }
        if _is_their_chat(item, authors, traces):
            forget_items(rows.filter(pk=row.pk))
            continue
        for finding in ScanFinding.objects.filter(item=row):
            place = decrypt(finding.encrypted)["message"]
            if authors and (place is None or item.messages[place].author in authors):
                finding.delete()
        kept = traces.blank(kept | {"item": _without_words_of(authors, item).to_data()})
        if kept.get("block"):
            kept["block"] = block_for(row.number, Item.of(kept["item"]), rulebook_of(row.scan.version))
        rows.filter(pk=row.pk).update(encrypted=encrypt(kept))


def _is_their_chat(item: Item, authors: set[str], traces: Traces) -> bool:
    if traces.owns(item.context) or ERASED in traces.blank({"customer": [item.id, item.title]})["customer"]:
        return True
    return bool(authors) and all(message.mine or message.author in authors for message in item.messages)


def _without_words_of(authors: set[str], item: Item) -> Item:
    written = [one.text for one in item.messages if one.author in authors]
    messages = (
        replace(one, author=ERASED, text=ERASED) if one.author in authors else one for one in item.messages
    )
    return replace(
        item,
        messages=tuple(
            replace(one, quoted=ERASED) if _is_from(one.quoted, written) else one for one in messages
        ),
        labels=item.labels and tuple(one for one in item.labels if not _is_from(one.quote, written)),
    )


def _is_from(quote: str, texts: Collection[str]) -> bool:
    return bool(quote) and any(quote in text for text in texts)
