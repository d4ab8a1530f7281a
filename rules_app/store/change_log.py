"""Putting on record what was done to a version."""

from collections.abc import Sequence

from audit_app.recording.events import Change, record_change
from rules_app.models import Version


def record_on(version: Version, actor: str, summary: str, changes: Sequence[Change] = ()) -> None:
    record_change(
        actor=actor, agent=version.agent.slug, version=version.number, summary=summary, changes=changes
    )
