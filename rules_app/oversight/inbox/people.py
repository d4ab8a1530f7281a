"""Who may decide a request."""

from typing import Any

from django.contrib.auth import get_backends
from django.contrib.auth.backends import ModelBackend

from rules_app.gate.referrals import name_keys
from rules_app.models.approvals import Referral, Verdict


def requester_keys(user: Any) -> list[str]:
    """The keys under which `Referral.requesters` would list this user."""
    return name_keys([user.username, user.email])


def is_requester(user: Any, referral: Referral) -> bool:
    return any(key in referral.requesters for key in requester_keys(user))


def approvers_of(referral: Referral) -> list[Any]:
    """Everyone who could approve the request: those with the role, apart from its requester."""
    roles = next(backend for backend in get_backends() if isinstance(backend, ModelBackend))
    allowed = roles.with_perm("agent.approve", obj=referral.agent)
    return [user for user in allowed if not is_requester(user, referral)]


def valid_approvals(referral: Referral) -> list[Verdict]:
    """The approvals that still count. One stops counting if its approver loses the role."""
    given = referral.verdicts.filter(answer=Verdict.Answer.APPROVE).select_related("user")
    return [verdict for verdict in given if verdict.user.has_perm("agent.approve", referral.agent)]
