"""Getting a request before staff, and deciding it as they would."""

from uuid import UUID

from rules_app.oversight.inbox.verdicts import give_verdict
from tests.agents import events, refund_desk, signed_in


def large_refund(gate, **more):
    held = gate.confirm(gate.refund("A1002", **more))
    assert held["status"] == "awaiting_approval"
    return held


def desk_with_two_approvers():
    document = refund_desk()
    document["rules"][3]["approvers"] = 2
    return document


def approve(held, user, explanation="", **more):
    request_id = UUID(held["request_id"])
    return give_verdict(request_id=request_id, user=user, answer="approve", explanation=explanation, **more)


def reject(held, user, explanation="It is too much.", **more):
    request_id = UUID(held["request_id"])
    return give_verdict(request_id=request_id, user=user, answer="reject", explanation=explanation, **more)


def page_of(held, slug="desk"):
    return f"/agents/{slug}/inbox/{held['request_id']}/"


def post(held, user, answer, slug="desk", **data):
    return signed_in(user).post(page_of(held, slug), {"answer": answer, **data}, follow=True)


def approvals_on_record(held):
    return [event.data for event in events(held["request_id"]) if event.kind == "approval"]
