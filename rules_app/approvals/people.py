"""Who may decide a request."""

from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Q

from rules_app.models.approvals import Referral, Verdict
from rules_app.runtime.referrals import name_keys


def keys_of(user: Any) -> list[str]:
    return name_keys([user.username, user.email])


def is_requester(user: Any, referral: Referral) -> bool:
    return any(key in referral.requesters for key in keys_of(user))


def approvers_of(referral: Referral) -> list[Any]:
    """Everyone who could approve it."""
    agent = referral.agent
    known = get_user_model().objects.filter(Q(is_superuser=True) | Q(memberships__agent=agent)).distinct()
    return [
        user
        for user in known.order_by("username")
        if user.has_perm("agent.approve", agent) and not is_requester(user, referral)
    ]


def standing_approvals(referral: Referral) -> list[Verdict]:
    """An approval stops counting if its giver loses the role before the request is decided."""
    given = referral.verdicts.filter(answer=Verdict.Answer.APPROVE).select_related("user")
    return [verdict for verdict in given if verdict.user.has_perm("agent.approve", referral.agent)]
