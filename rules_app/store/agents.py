"""Creating and locking an agent, and changing its settings."""

from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from audit_app.recording.events import Change, record_change
from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Agent

SETTINGS = (
    "name",
    "approvals_needed",
    "shadow_days",
    "confirmation_minutes",
    "approval_minutes",
    "grant_minutes",
    "takes_requests",
)


def has_one_user() -> bool:
    return get_user_model().objects.filter(is_active=True).count() <= 1


def fewest_approvals() -> int:
    """A sole user has nobody to review their work."""
    return 0 if has_one_user() else 1


def lock_agent(agent_id: int) -> Agent:
    """Lock the agent's row. Lock it before any of its versions, so that transactions cannot deadlock."""
    return Agent.objects.select_for_update(no_key=True).get(pk=agent_id)


def approvals_needed(agent: Agent) -> int:
    """How many approvals a version needs. A setting of 0 counts as 1 once there is a second user."""
    return agent.approvals_needed or fewest_approvals()


@transaction.atomic
def create_agent(*, actor: str, slug: str, name: str, approvals: int = 1, takes_requests: str = "") -> Agent:
    agent = Agent(slug=slug, name=name[:100], approvals_needed=approvals, takes_requests=takes_requests)
    try:
        agent.clean_fields(exclude=["live", "canary", "shadow"])
    except ValidationError:
        raise Refused(
            f"{engine.quote(slug)} cannot be an agent's slug; use up to 50 letters, digits, - and _."
        ) from None
    _check_review(approvals)
    try:
        agent.save()
    except IntegrityError:
        raise Refused(f"There is already an agent with the slug {slug}.") from None
    summary = f"Created the agent {agent.name}" + ", to publish without review" * (not approvals)
    record_change(actor=actor, agent=slug, summary=summary, changes=[Change("agent", None, _settings(agent))])
    return agent


def give_to_creator(*, agent: Agent, user: Any) -> None:
    """Make whoever has just created an agent its administrator. A site administrator needs no role."""
    if not user.is_superuser:
        agent.memberships.create(user=user, role="administrator")
        summary, change = f"Changed the roles of {user.username}", Change("roles", [], ["administrator"])
        record_change(actor=user.username, agent=agent.slug, summary=summary, changes=[change])


@transaction.atomic
def configure_agent(*, actor: str, agent: Agent, settings: dict[str, Any]) -> None:
    before = _settings(lock_agent(agent.pk))
    waived = settings["approvals_needed"] == 0 and before["approvals_needed"] != 0
    if waived:
        _check_review(0)
    if before != settings:
        Agent.objects.filter(pk=agent.pk).update(**settings)
        summary = "Changed the agent's settings" + ", to publish without review" * waived
        change = Change("agent", before, settings)
        record_change(actor=actor, agent=agent.slug, summary=summary, changes=[change])


def _check_review(approvals: int) -> None:
    if approvals == 0 and not has_one_user():
        raise Refused("Review can be skipped only while there is one user. Require at least one approval.")


def _settings(agent: Agent) -> dict[str, Any]:
    return {name: getattr(agent, name) for name in SETTINGS}
