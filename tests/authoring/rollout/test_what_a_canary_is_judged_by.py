"""Faults that the rates of all its requests would not show."""

from rules_app.models import Trial
from tests.agents import refund_desk, signed_in, words
from tests.authoring.replay.cases import draft_of
from tests.authoring.rollout.test_canaries import LIMITS, survives
from tests.authoring.versions.steps import step


def start(document, author, reviewer):
    draft = draft_of(document | {"scenarios": []})
    step("submit", draft, author), step("approve", draft, reviewer)
    assert "now decides 100%" in step("start-canary", draft, author, **LIMITS | {"share": 100})


def test_an_action_that_few_requests_reach_rolls_it_back_by_failing(gate, author, reviewer):
    start(refund_desk(), author, reviewer)
    for _ in range(13):
        gate.refund()
    for _ in range(4):
        assert survives()
        gate.report(gate.confirm(gate.refund()), "failed")
    assert not survives() and "4 of 4 runs of ACT_REFUND failed" in Trial.objects.get().ending


def test_calls_that_only_it_refuses_as_invalid_roll_it_back(gate, author, reviewer):
    def call(customer):
        body = {"conversation_id": "chat", "intent": "refund", "context": {"customer_id": customer}}
        return gate.send("decisions", body).status_code

    document = refund_desk()
    document["fields"]["customer_id"]["type"] = "integer"
    start(document, author, reviewer)
    assert {call(["no version takes a list"]) for _ in range(4)} == {400} and survives()
    assert {call("c1") for _ in range(4)} == {400}
    page = signed_in(author).get(f"/agents/desk/rollout/canary/{Trial.objects.get().pk}/figures/")
    assert "only the canary refuses as invalid 4" in words(page)
    assert not survives() and "4 of 4 calls were refused as invalid" in Trial.objects.get().ending
    assert call("c1") == 200
