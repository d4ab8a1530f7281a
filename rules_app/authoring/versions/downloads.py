"""Downloading a version, and recognising the file when it is uploaded again.

Each download carries a mark: a UUID that identifies the agent and the rulebook's content. The mark leads back
to the document that the uploaded file's edits are merged against.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any
from uuid import NAMESPACE_OID, UUID, uuid5

from django.utils import timezone

from rules_app import engine, formats
from rules_app.formats.exchange import order_of_fields
from rules_app.models import Agent, Download, Version
from rules_app.store.versions import Data, rulebook_of

KEPT_FOR = timedelta(days=365)


@dataclass(frozen=True)
class Origin:
    """The version that a file was downloaded from, with the `document` and `base` that it had then."""

    version: Version
    base: Version | None
    document: Data

    @cached_property
    def rulebook(self) -> engine.Rulebook:
        return engine.build(self.document)


def export_version(version: Version, ending: str, user: Any) -> formats.Exported:
    """Write the version as a file. Raises `engine.InvalidRulebook` if the format cannot express it."""
    mark, document = remember(version, user)
    return formats.write(document, ending, mark)


def remember(version: Version, user: Any) -> tuple[UUID, Data]:
    """Return the version's mark and document. A draft can change, so a copy of its document is stored."""
    rulebook, is_published = rulebook_of(version), version.status == Version.Status.PUBLISHED
    content = _marker(version.agent)(version.digest if is_published else rulebook.digest)
    mark = UUID(bytes=content + order_of_fields(rulebook))
    if is_published:
        Download.objects.filter(mark=mark, user=user).delete()
    else:
        document = engine.dump_json(rulebook.document)
        copy = {"version": version, "base_id": version.base_id, "document": document}
        Download.objects.update_or_create(mark=mark, user=user, defaults=copy)
    return mark, rulebook.document


def find_origin(agent: Agent, user: Any, mark: UUID) -> Origin | None:
    """Find the version that a mark came from. Returns None for a file of another agent or installation.

    Versions with the same content have the same mark. Among those, a draft that this user downloaded comes
    first.
    """
    copies = Download.objects.filter(mark=mark, version__agent=agent).order_by("-at")
    kept = copies.filter(user=user).first()
    if kept is None:
        mark_of, published = _marker(agent), agent.versions.filter(status=Version.Status.PUBLISHED)
        alike = [one for one in published.order_by("-number") if mark.bytes.startswith(mark_of(one.digest))]
        for version in sorted(alike, key=lambda candidate: not candidate.was_live):
            if mark.bytes.endswith(order_of_fields(rulebook := rulebook_of(version))):
                return Origin(version, version.base, rulebook.document)
        kept = copies.first()
    return Origin(kept.version, kept.base, kept.data) if kept else None


def _marker(agent: Agent) -> Callable[[str], bytes]:
    """Return the function that turns a rulebook's digest into the first 12 bytes of its mark.

    The creation time of the first version distinguishes this agent from others with the same slug.
    """
    started = agent.versions.order_by("number").values_list("created_at", flat=True).first()
    identity = f"{agent.slug} {started and started.timestamp()}"
    return lambda digest: uuid5(NAMESPACE_OID, f"{identity} {digest}").bytes[:12]


def clear_downloads() -> None:
    Download.objects.filter(at__lt=timezone.now() - KEPT_FOR).delete()
