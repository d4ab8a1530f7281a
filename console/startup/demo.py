"""The demo's history, made by running two weeks of real conversations with the clock set back.

Partway through, a reviewed version raises the amount above which a refund needs approval.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any
from unittest.mock import patch
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from audit_app.models import RequestSummary
from console.models import Membership, User
from rules_app import engine, language
from rules_app.assistants.conversations.turns import take_turn
from rules_app.authoring.editor.rules import set_cell
from rules_app.authoring.review.publication import load_rulebook, publish_version
from rules_app.authoring.review.services import approve, submit
from rules_app.authoring.versions.drafts import copy_version
from rules_app.examples import DEMO_DESK, SLUGS, traffic
from rules_app.gate.decisions import Call
from rules_app.gate.states import Status, expire
from rules_app.models import Agent, Connection, Request
from rules_app.oversight.inbox.verdicts import give_verdict
from rules_app.store.agents import SETTINGS, configure_agent, create_agent, has_one_user

LENGTH = timedelta(days=14)
CHATS_BEFORE_THE_CHANGE = 85
# A large order that was refunded without approval.
ORDER = "A2126"
# Staff's verdicts on large refunds from before the change. The other holds expire.
VERDICTS = {
    "chat-18": ("approve", "The goods have come back."),
    "chat-27": ("reject", "Nothing was sent back."),
    "chat-36": ("approve", "It arrived broken, and there is a photo."),
    "chat-45": ("approve", "The goods have come back."),
    "chat-63": ("reject", "The customer signed for it, and has kept it."),
    "chat-72": ("approve", "We sent the wrong model."),
    "chat-81": ("reject", "Nothing was sent back."),
}


class _Clock:
    """Replaces `datetime` in `django.utils.timezone`. It runs normally, but `behind` the real time."""

    behind = LENGTH

    def now(self, tz: Any) -> datetime:
        return datetime.now(tz) - self.behind


def in_real_use() -> bool:
    """Whether the database has real requests, agents or connections.

    The record can never be emptied, so the demo must not be added to it then.
    """
    own_agents = Agent.objects.exclude(slug__in=SLUGS)
    own_shop = Connection.objects.filter(name=DEMO_DESK.connection, demo=False)
    return own_agents.exists() or own_shop.exists() or RequestSummary.objects.exists()


def make_history(actor: str) -> None:
    """Create the history in one transaction, so it is whole and no other process expires its old holds."""
    rulebook, clock = _rulebook(), _Clock()
    language.understand(rulebook, "hello", language.Dialogue(), None)  # Trains the classifier.
    with transaction.atomic(), patch.object(timezone, "datetime", clock):
        agent = create_agent(actor=actor, slug=DEMO_DESK.slug, name=rulebook.catalog.settings.name)
        load_rulebook(slug=agent.slug, rulebook=rulebook, actor=actor, origin="the examples", publish=True)
        agent.refresh_from_db()
        with _staff(agent) as staff:
            for number, chat in enumerate(traffic.chats()):
                if number == CHATS_BEFORE_THE_CHANGE:
                    _loosen(agent, staff)
                clock.behind -= LENGTH / (traffic.ORDERS + 1)
                _talk(agent, chat, clock)
                _judge(agent, chat, staff["approver"])
        if has_one_user():
            settings = {name: getattr(agent, name) for name in SETTINGS} | {"approvals_needed": 0}
            configure_agent(actor=actor, agent=agent, settings=settings)
    print(f"The demo holds an incident. To find it, search the audit trail for {ORDER}.", flush=True)


def _rulebook() -> engine.Rulebook:
    """The refund desk without the invariant that would have blocked the change."""
    document = engine.parse_json(engine.dump_json(engine.load(DEMO_DESK.rulebook).document))
    for spec in (document["lookups"]["order"], *(action["run"] for action in document["actions"].values())):
        spec["connection"] = DEMO_DESK.connection
    invariants = [invariant for invariant in document["invariants"] if "total" not in invariant["when"]]
    return engine.build(document | {"name": "Demo: two weeks of refunds", "invariants": invariants})


@contextmanager
def _staff(agent: Agent) -> Iterator[dict[str, User]]:
    """Create the demo's staff, who have no password and are deactivated afterwards."""
    staff = {}
    for role in (Membership.Role.AUTHOR, Membership.Role.REVIEWER, Membership.Role.APPROVER):
        name = f"demo-{role}"
        taken = User.objects.filter(username=name).exists()
        staff[role.value] = User.objects.create_user(f"{name}-{uuid4().hex[:6]}" if taken else name)
        Membership.objects.create(user=staff[role], agent=agent, role=role)
    yield staff
    User.objects.filter(pk__in=[user.pk for user in staff.values()]).update(is_active=False)


def _talk(agent: Agent, chat: traffic.Chat, clock: _Clock) -> None:
    expire(Request.objects.filter(agent=agent))
    for message in chat.messages:
        call = Call(agent, "demo", uuid4(), chat.id, {"customer_id": chat.customer}, runner="either")
        take_turn(call, message)
        clock.behind -= timedelta(seconds=9)


def _judge(agent: Agent, chat: traffic.Chat, approver: User) -> None:
    if chat.id in VERDICTS:
        answer, explanation = VERDICTS[chat.id]
        held = Request.objects.filter(agent=agent, status=Status.AWAITING_APPROVAL).latest("expires_at")
        give_verdict(request_id=held.pk, user=approver, answer=answer, explanation=explanation)


def _loosen(agent: Agent, staff: dict[str, User]) -> None:
    assert agent.live
    author, draft = staff["author"], copy_version(source=agent.live, user=staff["author"])
    rule = draft.entries.get(section="rules", name="R4")
    set_cell(
        version=draft, user=author, entry_id=rule.pk, token=rule.token, column="when:total", text="> 5000"
    )
    submit(version=draft, user=author, note="Fewer refunds should wait for staff.")
    approve(version=draft, user=staff["reviewer"], revision=str(draft.revision))
    publish_version(version=draft, actor=author.username, revision=str(draft.revision))
    agent.refresh_from_db()
