import json

import pytest

from rules_app.authoring.rollout import canaries
from rules_app.authoring.versions.drafts import copy_version
from rules_app.errors import Refused
from rules_app.gate.controls import version_for
from rules_app.integrations.webhooks.services import save_webhook
from rules_app.models import Agent, Trial
from rules_app.models.webhooks import Delivery, Webhook
from rules_app.worker.chores import start_chores
from tests.agents import at_once, events, last_change, publish, refund_desk, run_jobs, signed_in, words
from tests.authoring.replay.cases import draft_of, with_limit
from tests.authoring.versions.steps import change, status, step
from tests.processes import free_port

LIMITS = {"share": 50, "most_failures": 25, "most_fallbacks": 50, "least_requests": 4}
CHATS = [f"chat-{number}" for number in range(2000)]


def inside():
    agent = Agent.objects.get()
    return {chat for chat in CHATS if version_for(agent, chat) != agent.live}


def steer(user, how, **fields):
    page = f"/agents/desk/rollout/canary/{Trial.objects.latest('pk').pk}/"
    return words(signed_in(user).post(page, LIMITS | fields | {"step": how}, follow=True))


def needs_staff(gate, chat):
    return "approval" in gate.refund("A1006", conversation=chat)["decision"]["requires"]


def survives():
    canaries.watch_canaries("")
    return Agent.objects.get().canary is not None


@pytest.fixture
def approved(draft, author, reviewer):
    """It wants staff to approve a refund above 100."""
    change(draft, author, "R4", "when:total", "> 100")
    step("submit", draft, author), step("approve", draft, reviewer)
    return draft


@pytest.fixture
def chats(approved, author):
    """A conversation in a running canary, and one outside it."""
    assert "now decides 50% of conversations" in step("start-canary", approved, author, **LIMITS)
    return min(inside()), min(set(CHATS) - inside())


def test_a_canary_needs_all_that_publishing_does(draft, author, reviewer):
    assert "needs 1 more approval" in step("start-canary", draft, author, **LIMITS)
    step("submit", draft, author), step("approve", draft, reviewer)
    assert "Someone edited this version" in step("start-canary", draft, author, **LIMITS, revision="old")
    for share in (0, 101, "", "half"):
        assert "Share of conversations, %:" in step(
            "start-canary", draft, author, **LIMITS | {"share": share}
        )
    assert (status(draft), Trial.objects.count()) == ("approved", 0)


def test_it_takes_its_share_and_keeps_its_conversations_as_the_share_grows(chats, author):
    before = set()
    for share in (1, 10, 50, 100):
        steer(author, "adjust", share=share)
        now = inside()
        assert before < now and abs(len(now) - 20 * share) < 130
        before = now
    assert before == set(CHATS) and last_change()["summary"].endswith("now on 100% of conversations")


def test_each_version_decides_its_own_conversations_and_their_figures_stand_side_by_side(gate, chats, author):
    assert [needs_staff(gate, chat) for chat in chats] == [True, False]
    assert events(gate.say("I want a refund", conversation=chats[0])["request_id"])[0].version == 2
    gate.refund("A1003", conversation=chats[1]), gate.refund(conversation=chats[1], dry_run=True)
    gate.report(gate.confirm(gate.refund(conversation=chats[0])), "failed")
    page = words(signed_in(author).get(f"/agents/desk/rollout/canary/{Trial.objects.get().pk}/figures/"))
    assert (
        "Requests 2 3" in page and "Failures 0% (0) 33% (1)" in page and "understood 50% (1) 0% (0)" in page
    )
    assert "Rule R4 “Large refund” 0% (0) 33% (1)" in page


def test_it_rolls_back_by_itself_only_with_enough_requests_and_sends_a_webhook(gate, chats):
    url = f"http://127.0.0.1:{free_port()}/"
    save_webhook(actor="root", webhook=Webhook(), name="Pager", url=url, events=["release.rolled_back"])
    for _ in range(3):
        gate.refund("A1003", conversation=chats[0]), gate.refund("A1003", conversation=chats[1])
    assert survives()
    gate.refund(conversation=chats[0])
    start_chores()
    run_jobs()
    why = "it was rolled back, as 3 of 4 requests got the fallback, and the limit is 50%"
    assert (last_change()["actor"], Trial.objects.get().ending) == ("Interlock", why)
    notice = json.loads(Delivery.objects.get().body)["data"]
    assert (notice["from_version"], notice["to_version"], notice["reason"]) == (2, 1, why)
    assert not needs_staff(gate, chats[0])


@pytest.mark.parametrize("outcome", ["failed", "unknown"])
def test_a_failure_rate_at_the_limit_stands_and_one_above_it_does_not(gate, chats, outcome):
    for reported in ("succeeded", "succeeded", "succeeded", "failed"):
        gate.report(gate.decide("track", {"order_id": "A1001"}, conversation=chats[0]), reported)
    assert survives()
    gate.report(gate.confirm(gate.refund(conversation=chats[0])), outcome)
    assert not survives()


def test_a_late_fault_is_not_drowned_by_the_good_requests_before_it(gate, chats, monkeypatch):
    monkeypatch.setattr(canaries, "WINDOW", 4)
    for order in ["A1001"] * 4 + ["A1003"] * 3:
        gate.refund(order, conversation=chats[0])
    assert not survives()


def test_promoting_gives_it_every_conversation_and_decides_waiting_holds_again(gate, chats, author):
    looser, same = (gate.refund(order, conversation=chats[1]) for order in ("A1006", "A1001"))
    assert "Version 2 is live." in steer(author, "promote")
    assert needs_staff(gate, chats[1]) and inside() == set()
    assert [gate.confirm(held)["status"] for held in (looser, same)] == ["stale", "granted"]
    assert "has already ended: it was promoted" in steer(author, "roll back")


def test_a_hold_that_only_the_canary_allowed_does_not_outlive_it(gate, author, reviewer):
    draft = draft_of(with_limit(5000))
    step("submit", draft, author), step("approve", draft, reviewer)
    step("start-canary", draft, author, **LIMITS | {"share": 100})
    kept, lost = gate.refund("A1002"), gate.refund("A1002")
    assert gate.report(gate.confirm(kept), "failed")["status"] == "failed"
    assert "Version 1 decides every conversation again." in steer(author, "roll back")
    assert gate.confirm(lost)["status"] == "stale"


def test_one_that_was_rolled_back_can_be_tried_again_but_not_made_live(
    gate, chats, approved, author, reviewer
):
    for _ in range(4):
        gate.refund("A1003", conversation=chats[0])
    assert not survives()
    assert "was live before" in step("restore", approved, reviewer, live=1)
    assert copy_version(source=approved, user=reviewer).base.number == 1
    assert "now decides 50%" in step("start-canary", approved, author, **LIMITS) and survives()
    publish(refund_desk())
    assert Trial.objects.latest("pk").ending == "version 4 went live"
    assert "cannot be a canary" in step("start-canary", approved, author, **LIMITS)


def test_a_second_canary_is_refused_and_stays_a_draft(chats, author, reviewer):
    other = draft_of(with_limit(5))
    step("submit", other, author), step("approve", other, reviewer)
    assert "The canary of version 2 is running" in step("start-canary", other, author, **LIMITS)
    assert status(other) == "approved"


@pytest.mark.django_db(transaction=True)
def test_of_a_promotion_and_a_rollback_at_once_one_wins(chats):
    def end(number):
        try:
            (canaries.roll_back_canary, canaries.promote_canary)[number % 2](
                trial=Trial.objects.get(), actor="a"
            )
        except Refused:
            return None
        return 1 + number % 2

    assert list(filter(None, at_once(4, end))) == [Agent.objects.get().live.number]
