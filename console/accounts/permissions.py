"""What each role may do. Check it with `user.has_perm(permission, agent)`, passing the agent or its slug."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.db.models import Q, QuerySet

from console.models import Membership, User

Role = Membership.Role

ROLES_WITH = {
    "agent.view": set(Role),
    "agent.read_live_state": {Role.AUTHOR, Role.REVIEWER, Role.ADMINISTRATOR},
    "agent.edit": {Role.AUTHOR, Role.ADMINISTRATOR},
    "agent.comment": {Role.AUTHOR, Role.REVIEWER, Role.ADMINISTRATOR},
    "agent.review": {Role.REVIEWER, Role.ADMINISTRATOR},
    "agent.publish": {Role.AUTHOR, Role.REVIEWER, Role.ADMINISTRATOR},
    "agent.restore": {Role.REVIEWER, Role.ADMINISTRATOR},
    "agent.approve": {Role.APPROVER, Role.ADMINISTRATOR},
    "agent.confirm": set(Role) - {Role.VIEWER},
    "agent.investigate": set(Role) - {Role.VIEWER},
    "agent.pause": set(Role) - {Role.VIEWER},
    "agent.run": {Role.ADMINISTRATOR},
    "agent.administer": {Role.ADMINISTRATOR},
}
DESCRIPTIONS = {
    Role.VIEWER: "Reads the rules and the audit trail, simulates and replays. All others can also pause.",
    Role.AUTHOR: "Edits drafts, tries them on real traffic, and publishes them once they are approved.",
    Role.REVIEWER: "Approves and publishes others' drafts, reviews shadows, rolls back, and lifts pauses.",
    Role.APPROVER: "Decides held requests, settles unknown outcomes, and returns handed-off conversations.",
    Role.ADMINISTRATOR: "Does all of these, and manages this agent's people, keys and settings.",
}


class RoleBackend(ModelBackend):
    def has_perm(self, user_obj: Any, perm: str, obj: Any = None) -> bool:
        if not user_obj.is_active:
            return False
        if obj is None:
            return perm == "site.create_agent" and bool(user_obj.creates_agents)
        roles = user_obj.roles_by_agent.get(getattr(obj, "slug", obj), set())
        return bool(roles & ROLES_WITH.get(perm, set()))

    def with_perm(
        self, perm: Any, is_active: bool = True, include_superusers: bool = True, obj: Any = None
    ) -> QuerySet[User]:
        """Return everyone who has the permission on the agent `obj`, in one query."""
        allowed = Q(memberships__agent=obj, memberships__role__in=ROLES_WITH.get(perm, ()))
        allowed |= Q(is_superuser=True) if include_superusers else Q()
        return User.objects.filter(allowed, is_active=is_active).distinct().order_by("username")
