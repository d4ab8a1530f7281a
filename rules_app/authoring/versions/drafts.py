"""Starting, locking and discarding drafts, and counting their approvals."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Max

from audit_app.recording.events import Change
from rules_app import engine
from rules_app.authoring.editor.edits import lock_open
from rules_app.errors import Refused
from rules_app.models import Agent, Entry, Version
from rules_app.store.agents import approvals_needed, lock_agent
from rules_app.store.trials import end_trial
from rules_app.store.versions import record_on, take_apart


def blank_rulebook(name: str = "") -> engine.Rulebook:
    return engine.build({"name": name, "fields": {}, "rules": []})


@transaction.atomic
def store_draft(
    *,
    agent: Agent,
    rulebook: engine.Rulebook,
    actor: str,
    origin: str,
    user: Any = None,
    source: Version | None = None,
) -> Version:
    """Store a rulebook as a new draft. It is based on the live version, unless it was built on `source`."""
    agent = lock_agent(agent.pk)
    base_id, editors = _lineage(source) if source else (agent.live_id, [])
    editors += [user] if user else []
    version = _create(agent, base_id, take_apart(rulebook.document), actor, editors)
    _record(version, actor, f"Started {version} from {origin}", {"digest": rulebook.digest})
    return version


@transaction.atomic
def copy_version(*, source: Version, user: Any) -> Version:
    agent = lock_agent(source.agent_id)
    source.refresh_from_db(from_queryset=Version.objects.select_for_update(no_key=True))
    base_id, editors = _lineage(source)
    version = _create(agent, base_id, source.entries.all(), user.username, [*editors, user])
    _record(version, user.username, f"Started {version} from {source}", {"copy of": source.number})
    return version


@transaction.atomic
def discard_draft(*, version: Version, user: Any) -> None:
    """Discard a draft, and end its shadow. It can still be read and copied."""
    agent = lock_agent(version.agent_id)
    lock_open(version)
    if agent.shadow and agent.shadow.version_id == version.pk:
        end_trial(agent, agent.shadow, user.username, "its draft was discarded")
    change = Change("status", version.status, Version.Status.DISCARDED)
    Version.objects.filter(pk=version.pk).update(status=Version.Status.DISCARDED)
    version.edits.all().delete()
    record_on(version, user.username, f"Discarded {version}", [change])


def store_entries(version: Version, entries: Iterable[Entry]) -> None:
    copies = [
        Entry(version=version, section=e.section, name=e.name, position=e.position, body=e.body)
        for e in entries
    ]
    Entry.objects.bulk_create(copies, batch_size=1000)


def _lineage(source: Version) -> tuple[int | None, list[Any]]:
    """The base and the editors of a draft made from `source`.

    A copy of a version that was never live keeps its editors, so that nobody can approve their own work by
    copying it.
    """
    return (source.pk, []) if source.was_live else (source.base_id, list(source.editors.all()))


def _create(
    agent: Agent, base_id: int | None, entries: Iterable[Entry], actor: str, editors: list[Any]
) -> Version:
    number = (agent.versions.aggregate(last=Max("number"))["last"] or 0) + 1
    version = Version.objects.create(agent=agent, number=number, base_id=base_id, created_by=actor)
    store_entries(version, entries)
    version.editors.add(*editors)
    return version


def _record(version: Version, actor: str, summary: str, facts: dict[str, Any]) -> None:
    record_on(version, actor, summary, [Change(str(version), None, facts)])


def approvers(version: Version) -> list[str]:
    """The users whose approvals count. While the version is open, only those who may still review count."""
    users = [approval.user for approval in version.approvals.select_related("user").order_by("at")]
    return [
        user.username for user in users if not version.is_open or user.has_perm("agent.review", version.agent)
    ]


def approvals_lacking(version: Version) -> int:
    return max(0, approvals_needed(version.agent) - len(approvers(version)))


def lock_as_seen(version: Version, revision: str | None, statuses: tuple[str, ...] = Version.OPEN) -> None:
    """Lock an open version. Refuse if it was edited since `revision`, or its status is not in `statuses`."""
    lock_open(version)
    version.agent.refresh_from_db()
    if revision is not None and revision != str(version.revision):
        raise Refused("Someone edited this version after you opened the page. Read it again first.")
    if version.status not in statuses:
        raise Refused(f"That cannot be done while this version's status is “{version.get_status_display()}”.")


def refuse_if_behind(version: Version) -> None:
    if version.is_behind:
        raise Refused(
            f"This draft did not start from {version.agent.live}, which is live now. "
            "Bring it up to date first."
        )
