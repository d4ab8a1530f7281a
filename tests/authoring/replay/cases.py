"""Versions that differ from the refund desk in one way, and recorded requests to try them on."""

from uuid import UUID

from audit_app.recording.erasure import erase_events
from rules_app import engine
from rules_app.authoring.replay.recorded import decisions_of
from rules_app.authoring.replay.replayer import replay
from rules_app.authoring.versions.drafts import store_draft
from rules_app.models import Agent
from rules_app.store.versions import rulebook_of
from tests.agents import events, refund_desk

CONFIRMS = "Holds “Refund an order” for confirmation"
APPROVES = f"{CONFIRMS} and approval"


def with_limit(limit):
    """Staff approve a refund above `limit`, and no invariant says otherwise."""
    document = refund_desk()
    document["rules"][3]["when"]["total"] = {"gt": limit}
    return document | {"invariants": document["invariants"][1:]}


def with_a_new_lookup():
    document = refund_desk()
    document["lookups"]["other"] = {"connection": "shop", "get": "/orders/A1007"}
    document["fields"]["other_total"] = {"type": "number", "from": "state", "expr": "other.total"}
    return guarded(document, other_total={"gt": 10})


def guarded(document, **when):
    """With a rule that refuses some refunds of one's own orders."""
    rule = {"id": "G", "when": {"intent": "refund", **when}, "action": "ACT_REFUSE"}
    document["rules"].insert(3, rule | {"params": {"content": "No."}})
    return document | {"scenarios": []}


def draft_of(document):
    agent = Agent.objects.get(slug="desk")
    return store_draft(agent=agent, rulebook=engine.build(document), actor="operator", origin="a test")


def recorded(answer):
    (found,) = decisions_of(Agent.objects.get(slug="desk"), [UUID(answer["request_id"])])
    return found


def replayed(answer, document=None):
    one = recorded(answer)
    return replay(one, engine.build(document) if document else rulebook_of(one.version)).contrast


def erase(answer):
    ids = [event.pk for event in events(answer["request_id"])]
    erase_events(event_ids=ids, actor="operator", summary="Erased", agent="desk")


def address(answer, rest="replay/"):
    return f"/agents/desk/requests/{answer['request_id']}/{rest}"
