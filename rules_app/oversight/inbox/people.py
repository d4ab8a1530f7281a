"""Who may decide a request."""

from typing import Any

from django.contrib.auth import get_backends
from django.contrib.auth.backends import ModelBackend

from rules_app.gate.referrals import name_keys
from rules_app.models.approvals import Referral, Verdict


def keys_of(user: Any) -> list[str]:
    return name_keys([user.username, user.email])


def is_requester(user: Any, referral: Referral) -> bool:
    return any(key in referral.requesters for key in keys_of(user))


def approvers_of(referral: Referral) -> list[Any]:
    """Everyone who could approve it."""
    roles = next(backend for backend in get_backends() if isinstance(backend, ModelBackend))
    allowed = roles.with_perm("agent.approve", obj=referral.agent)
    return [user for user in allowed if not is_requester(user, referral)]


def standing_approvals(referral: Referral) -> list[Verdict]:
    """An approval stops counting if its giver loses the role before the request is decided."""
    given = referral.verdicts.filter(answer=Verdict.Answer.APPROVE).select_related("user")
    return [verdict for verdict in given if verdict.user.has_perm("agent.approve", referral.agent)]
