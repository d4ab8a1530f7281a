from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from console.models import Membership, User
from rules_app.errors import Refused
from rules_app.models import Pause, Request
from rules_app.models.adviser import Advice, Example
from tests.agents import (
    at_once,
    database_dump,
    events,
    person,
    publish,
    refund_desk,
    run_jobs,
    run_out_of_time,
    signed_in,
    words,
)
from tests.oversight.inbox.steps import (
    approvals_on_record,
    approve,
    desk_with_two_approvers,
    large_refund,
    post,
    reject,
)


def test_approval_runs_the_stored_instruction_once(gate, shop, ann):
    held = large_refund(gate, execute=True)
    assert shop.effects == []
    assert approve(held, ann, "A loyal customer.") == "succeeded"
    run_jobs()
    assert [effect.params for effect in shop.effects] == [{"order_id": "A1002", "total": 800}]
    kinds = [event.kind for event in events(held["request_id"])]
    assert kinds == ["decision", "confirmation", "approval", "release", "attempt", "execution"]
    (verdict,) = gate.get(held)["verdicts"]
    assert (verdict["approver"], verdict["explanation"]) == ("ann", "A loyal customer.")
    assert tuple(approvals_on_record(held)[0][key] for key in ("verdict", "needed")) == ("approved", 1)
    assert held["request_id"] in signed_in(ann).get("/audit/?approver=ann").content.decode()


def test_a_caller_claims_what_was_approved_and_has_days_to_do_so(gate, shop, ann):
    held = large_refund(gate)
    assert gate.claim(held)["status"] == "awaiting_approval"
    approve(held, ann)
    ready = gate.get(held)
    assert ready["status"] == "ready"
    assert datetime.fromisoformat(ready["expires_at"]) > timezone.now() + timedelta(days=2)
    assert [gate.claim(held)["status"] for _ in range(2)] == ["granted", "running"]
    assert shop.effects == []


def test_a_rejected_request_never_runs_and_the_customer_is_not_given_the_reason(gate, shop, ann, bob):
    held = large_refund(gate, execute=True)
    with pytest.raises(Refused, match="Say why"):
        reject(held, ann, "  ")
    reject(held, ann, "I suspect fraud.")
    with pytest.raises(Refused, match="ann has already rejected"):
        approve(held, bob)
    run_jobs()
    assert (gate.claim(held)["status"], gate.confirm(held)["status"]) == ("rejected", "rejected")
    assert "fraud" not in gate.get(held)["reply"]
    assert shop.effects == []


def test_nothing_is_approved_before_the_customers_yes_or_after_their_no(gate, ann):
    held = gate.refund("A1002")
    with pytest.raises(Refused, match="not waiting"):
        approve(held, ann)
    gate.confirm(held)
    gate.confirm(held, "no")
    with pytest.raises(Refused, match="called this request off"):
        approve(held, ann)


@pytest.mark.parametrize("approved_first", [False, True])
def test_an_expired_request_never_runs(gate, ann, approved_first):
    held = large_refund(gate)
    if approved_first:
        approve(held, ann)
    run_out_of_time(held["request_id"])
    if not approved_first:
        with pytest.raises(Refused, match="expired"):
            approve(held, ann)
        assert Request.objects.get().status == "expired"
    assert gate.claim(held)["status"] == "expired"


def test_what_the_approver_saw_is_what_runs_or_nothing_does(gate, shop, ann):
    held = large_refund(gate, execute=True)
    shop.data["orders"]["A1002"]["total"] = 900
    assert "so it did not run" in words(post(held, ann, "approve", total="50"))
    assert (gate.get(held)["status"], shop.effects) == ("stale", [])


def test_an_approval_belongs_to_its_own_request(gate, ann):
    approve(large_refund(gate), ann)
    assert gate.claim(large_refund(gate))["status"] == "awaiting_approval"


@pytest.mark.parametrize(
    ("change", "objection"),
    [({"approvers": 2}, "more approvers"), ({"action": "ACT_HANDOFF"}, "decides otherwise")],
)
def test_a_request_is_decided_again_by_the_rules_of_the_day(gate, shop, ann, change, objection):
    held, document = large_refund(gate, execute=True), refund_desk()
    document["rules"][3] |= change
    publish(document)
    assert approve(held, ann) == "stale"
    assert objection in events(held["request_id"])[-1].data["objection"]
    assert shop.effects == []


def test_a_paused_action_cannot_be_approved_and_keeps_waiting(desk, gate, ann):
    held = large_refund(gate, execute=True)
    pause = Pause.objects.create(agent=desk, action="ACT_REFUND")
    with pytest.raises(Refused, match="paused"):
        approve(held, ann)
    assert (gate.get(held)["status"], approvals_on_record(held)) == ("awaiting_approval", [])
    pause.delete()
    assert approve(held, ann) == "succeeded"


@pytest.mark.parametrize(
    "named",
    [
        {"requested_by": " ANN "},
        {"requested_by": "Ann@Example.com"},
        {"context": {"customer_id": "c1", "requested_by": "ann"}},
        {"context": {"customer_id": "c1", "requester": "\uff41nn"}},
    ],
)
def test_whoever_the_call_names_as_requester_cannot_decide(gate, ann, bob, named):
    held = large_refund(gate, **named)
    for decide in (approve, reject):
        with pytest.raises(Refused, match="your own"):
            decide(held, ann)
    assert approve(held, bob) == "ready"


def test_nor_can_the_subject_even_as_a_site_administrator(gate):
    with pytest.raises(Refused, match="your own"):
        approve(large_refund(gate), person("c1", is_superuser=True))


def test_a_role_on_another_agent_decides_nothing(gate):
    with pytest.raises(Refused, match="roles"):
        approve(large_refund(gate), person("eve", publish(refund_desk(), "other"), "approver"))


def test_two_approvers_must_be_two_people(gate, shop, ann, bob):
    publish(desk_with_two_approvers())
    held = large_refund(gate, execute=True)
    assert (held["decision"]["requires"], held["decision"]["approvers"]) == (["confirmation", "approval"], 2)
    assert approve(held, ann) == "awaiting_approval"
    with pytest.raises(Refused, match="second person"):
        approve(held, ann)
    assert (shop.effects, Example.objects.count()) == ([], 0)
    assert approve(held, bob) == "succeeded"
    assert (len(shop.effects), Example.objects.get().decided_by) == (1, "bob")


@pytest.mark.parametrize("name", ["ann", "bob"])
def test_one_rejection_outweighs_a_first_approval(gate, ann, bob, name):
    publish(desk_with_two_approvers())
    held = large_refund(gate)
    approve(held, ann)
    assert reject(held, User.objects.get(username=name)) == "rejected"


def test_the_approval_of_someone_who_has_lost_the_role_does_not_count(desk, gate, ann, bob):
    publish(desk_with_two_approvers())
    held = large_refund(gate)
    approve(held, ann)
    Membership.objects.filter(user=ann).delete()
    assert approve(held, bob) == "awaiting_approval"
    assert approve(held, person("cy", desk, "approver")) == "ready"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("answers", [["approve"] * 4, ["approve", "reject"] * 2])
def test_of_people_who_act_at_once_one_wins_and_the_others_are_told_who(desk, gate, shop, answers):
    held = large_refund(gate, execute=True)
    people = [person(f"p{number}", desk, "approver") for number in range(4)]
    pages = at_once(4, lambda n: words(post(held, people[n], answers[n], explanation=f"Mine is {n}.")))
    (won,) = approvals_on_record(held)
    told = [page for page in pages if f"{won['approver']} has already {won['verdict']}" in page]
    assert len(told) == 3
    assert all("What you wrote was not recorded: Mine is" in page for page in told)
    assert len(shop.effects) == (won["verdict"] == "approved")


@pytest.mark.django_db(transaction=True)
def test_a_double_click_is_not_two_approvers(gate, ann):
    publish(desk_with_two_approvers())
    held = large_refund(gate)
    at_once(3, lambda _: post(held, ann, "approve"))
    assert (gate.get(held)["status"], len(approvals_on_record(held))) == ("awaiting_approval", 1)


def advised(held, answer="approve"):
    Advice.objects.create(
        request_id=held["request_id"], state="ready", answer=answer, explanation="As\nbefore."
    )
    return held


@pytest.mark.parametrize(
    ("decide", "explanation", "corrected", "path"),
    [
        (approve, "As\r\nbefore. ", "", "accepted"),
        (approve, "", "", "accepted"),
        (approve, "They are loyal.", "explanation", "reworded"),
        (reject, "They are new.", "answer", "overruled"),
    ],
)
def test_a_verdict_says_how_it_stood_to_the_advice(gate, ann, decide, explanation, corrected, path):
    held = advised(large_refund(gate))
    decide(held, ann, explanation, saw_advice=True)
    (step,) = approvals_on_record(held)
    assert (step["advised"], step["corrected"], Example.objects.get().path) == ("approve", corrected, path)


def test_advice_that_came_too_late_to_be_seen_is_not_corrected(gate, ann):
    held = advised(large_refund(gate))
    reject(held, ann)
    (step,) = approvals_on_record(held)
    assert (step["advised"], step["corrected"], Example.objects.get().path) == ("", "", "unadvised")


def test_the_advisers_reason_cannot_stand_for_the_opposite_answer(gate, ann):
    with pytest.raises(Refused, match="your own words"):
        reject(advised(large_refund(gate)), ann, "As before.", saw_advice=True)


def test_an_explanation_may_hold_anything_and_is_masked(gate, ann):
    held = gate.confirm(gate.decide("refund", {"order_id": "A1002", "note": "my hip operation"}))
    approve(held, ann, "For my hip operation \x00 \ud800 <b>")
    assert "hip operation" not in database_dump() + str(gate.get(held))
