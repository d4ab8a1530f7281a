"""A version as a file that remembers where it came from, and finding that again from the file's mark."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any
from uuid import NAMESPACE_OID, UUID, uuid5

from django.utils import timezone

from rules_app import engine, formats
from rules_app.models import Agent, Download, Version
from rules_app.store.versions import Data, rulebook_of

KEPT_FOR = timedelta(days=365)


@dataclass(frozen=True)
class Origin:
    """`document` and `base` are those that the version had when it was downloaded."""

    version: Version
    base: Version | None
    document: Data

    @cached_property
    def rulebook(self) -> engine.Rulebook:
        return engine.build(self.document)


def export_version(version: Version, ending: str, user: Any) -> formats.Exported:
    """Raises `engine.InvalidRulebook` if the format cannot hold it."""
    mark, document = remember(version, user)
    return formats.write(document, ending, mark)


def remember(version: Version, user: Any) -> tuple[UUID, Data]:
    """The mark and the document of the version as it is now. A draft will change, so a copy is kept."""
    rulebook, is_published = rulebook_of(version), version.status == Version.Status.PUBLISHED
    mark = _marker(version.agent)(version.digest if is_published else rulebook.digest)
    if is_published:
        Download.objects.filter(mark=mark, user=user).delete()
    else:
        copy = {
            "version": version,
            "base_id": version.base_id,
            "document": engine.dump_json(rulebook.document),
        }
        Download.objects.update_or_create(mark=mark, user=user, defaults=copy)
    return mark, rulebook.document


def find_origin(agent: Agent, user: Any, mark: UUID) -> Origin | None:
    """None for a file of another agent or installation.

    Versions that are alike have one mark. Of those, it is the draft that this person downloaded, if they did.
    """
    copies = Download.objects.filter(mark=mark, version__agent=agent).order_by("-at")
    kept = copies.filter(user=user).first()
    if kept is None:
        mark_of, published = _marker(agent), agent.versions.filter(status=Version.Status.PUBLISHED)
        alike = [version for version in published.order_by("-number") if mark_of(version.digest) == mark]
        if version := max(alike, key=lambda one: one.was_live, default=None):
            return Origin(version, version.base, rulebook_of(version).document)
        kept = copies.first()
    return Origin(kept.version, kept.base, kept.data) if kept else None


def _marker(agent: Agent) -> Callable[[str], UUID]:
    """From a digest to its mark. The moment of the first version tells this agent from any other."""
    started = agent.versions.order_by("number").values_list("created_at", flat=True).first()
    return lambda digest: uuid5(NAMESPACE_OID, f"{agent.slug} {started and started.timestamp()} {digest}")


def clear_downloads() -> None:
    Download.objects.filter(at__lt=timezone.now() - KEPT_FOR).delete()
