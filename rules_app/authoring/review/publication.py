"""Publishing a version, and restoring an earlier one. Every version goes live through `make_live`."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils import timezone

from audit_app.display.plurals import counted
from audit_app.recording.events import Change
from rules_app import engine
from rules_app.authoring.versions.drafts import (
    approvals_lacking,
    approvers,
    lock_as_seen,
    refuse_if_behind,
    store_draft,
)
from rules_app.errors import Refused
from rules_app.integrations.connections.services import posts_refused
from rules_app.integrations.webhooks.notices import notify
from rules_app.models import Agent, Version
from rules_app.store.agents import create_agent, lock_agent
from rules_app.store.trials import end_its_shadow, end_trial
from rules_app.store.versions import analysis_of, record_on, refuse_if_blocked, rulebook_of

from .readiness import refuse_if_not_ready


def publish_version(*, version: Version, actor: str, revision: str, past_review: bool = False) -> None:
    """Publish a version and make it live.

    `revision` is the revision that the publisher saw. `past_review` lets the operator skip review, which is
    logged.
    """
    with publishing(version, actor, revision, past_review=past_review) as (agent, how):
        make_live(agent, version, actor, f"Published {version}, {how}")


@contextmanager
def publishing(
    version: Version, actor: str, revision: str, *, past_review: bool = False
) -> Iterator[tuple[Agent, str]]:
    """Check that a version may decide real requests, and freeze it as published, in one transaction.

    Yields the locked agent, and a phrase for the change log that says who approved.
    """
    # The checks may be slow, so they run before locking. Comparing revisions catches a concurrent edit.
    checked = str(version.revision)
    refuse_if_blocked(analysis_of(version))
    digest = rulebook_of(version).digest
    with transaction.atomic():
        agent = lock_agent(version.agent_id)
        lock_as_seen(version, revision if revision == checked else "")
        refuse_if_behind(version)
        if not past_review:
            refuse_if_unreviewed(version)
        refuse_if_not_ready(version)
        _refuse_new_posts(agent, version)
        approved_by = approvers(version)
        version.edits.all().delete()
        version.status, version.digest = Version.Status.PUBLISHED, digest
        version.published_by, version.published_at = actor, timezone.now()
        version.save()
        end_its_shadow(agent, version, actor)
        how = f"approved by {', '.join(approved_by)}" if approved_by else "without review"
        yield agent, "past review, as the operator" if past_review else how


def _refuse_new_posts(agent: Agent, version: Version) -> None:
    """Refuse lookups that could only fail. Those that are live already must not hold up another change."""
    if refused := posts_refused(agent, rulebook_of(version).catalog):
        known = posts_refused(agent, rulebook_of(agent.live).catalog) if agent.live else []
        if new := tuple(line for line in refused if line not in known):
            raise Refused("It cannot be published until a site administrator changes a connection:", new)


def refuse_if_unreviewed(version: Version) -> None:
    if lacking := approvals_lacking(version):
        raise Refused(f"This version needs {counted(lacking, 'more approval')} before it can be published.")


@transaction.atomic
def restore_version(*, version: Version, actor: str, replacing: str) -> None:
    """Make an earlier version live again. `replacing` is the number of the live version that the user saw."""
    agent = lock_agent(version.agent_id)
    if not version.was_live:
        raise Refused("Only a version that was live before can be made live again.")
    if agent.live is None or str(agent.live.number) != replacing or agent.live == version:
        raise Refused(f"The live version has changed since you opened the page: it is now {agent.live}.")
    announce_rollback(agent, agent.live, version, f"{actor} made {version} live again")
    make_live(agent, version, actor, f"Made {version} live again")


def announce_rollback(agent: Agent, leaving: Version, back_to: Version, why: str) -> None:
    notice = {"from_version": leaving.number, "to_version": back_to.number, "reason": why}
    notify(agent, "release.rolled_back", notice)


def load_rulebook(*, slug: str, rulebook: engine.Rulebook, actor: str, origin: str, publish: bool) -> Version:
    """Store a rulebook as a new version, creating its agent if necessary.

    With `publish`, a rulebook that could not be published is not stored either.
    """
    if analysis := engine.analyze(rulebook) if publish else None:
        refuse_if_blocked(analysis)
    with transaction.atomic():
        agent = Agent.objects.filter(slug=slug).first()
        agent = agent or create_agent(actor=actor, slug=slug, name=rulebook.catalog.settings.name or slug)
        if publish and agent.live_id and agent.shadow_days:
            raise Refused(
                "This agent publishes only what has been reviewed in shadow. Load it without --publish, "
                "or set the days in shadow to 0 in the agent's settings."
            )
        version = store_draft(agent=agent, rulebook=rulebook, actor=actor, origin=origin)
        if publish:
            refuse_if_not_ready(version)
            _refuse_new_posts(agent, version)
    if analysis:
        analysis_of.keep(version, analysis)
        publish_version(version=version, actor=actor, revision=str(version.revision), past_review=True)
    return version


def make_live(agent: Agent, version: Version, actor: str, summary: str) -> None:
    """Make a published version live, and end any canary. The caller must have locked `agent`."""

    def facts(live: Version | None) -> dict[str, object] | None:
        return {"number": live.number, "digest": live.digest} if live else None

    if canary := agent.canary:
        promoted = canary.version_id == version.pk
        why = "it was promoted" if promoted else f"{version} went live"
        end_trial(agent, canary, actor, why, promoted=promoted)
    change = Change("live version", facts(agent.live), facts(version))
    Agent.objects.filter(pk=agent.pk).update(live=version)
    version.agent.live = version
    record_on(version, actor, summary, [change])
