"""Each step that gives a version real requests needs its reviewed days, and no decision marked wrong."""

import pytest

from rules_app.authoring.versions.drafts import copy_version
from rules_app.errors import Refused
from rules_app.models import Agent, Trial, Version
from rules_app.store.versions import behaviour_of
from tests.agents import document_of, person, publish, signed_in, words
from tests.authoring.rollout.test_canaries import LIMITS, steer
from tests.authoring.rollout.test_shadows import days_ago, post, seen, trial  # noqa: F401
from tests.authoring.versions.steps import change, status, step
from tests.oversight.privacy.traces import erase


def approve(version, author, reviewer):
    step("submit", version, author), step("approve", version, reviewer)


def mend(version, author):
    """A refund of 500 needs no staff again, and the version still differs from the live one."""
    change(version, author, "R4", "when:total", "> 500")
    change(version, author, "R4", "name", "Refund above 500")
    assert behaviour_of(Version.objects.get(pk=version.pk)) != behaviour_of(version.agent.live)


@pytest.fixture
def canary(draft, author, reviewer):
    """It was started before the agent asked for a day in shadow."""
    change(draft, author, "R4", "when:total", "> 100")
    approve(draft, author, reviewer)
    step("start-canary", draft, author, **LIMITS)
    Agent.objects.update(shadow_days=1)
    return draft


def test_a_rolled_back_canary_is_tried_again_only_after_its_days_in_shadow(canary, gate, author, reviewer):
    steer(author, "roll back")
    assert "needs 1 more reviewed day" in step("start-canary", canary, author, **LIMITS)
    page = words(signed_in(author).get(canary.url("review")))
    assert Agent.objects.get().canary is None and "Run it in shadow" in page and "Try it again" not in page
    assert "Version 2 in shadow" in step("start-shadow", canary, author)
    post(reviewer, Trial.objects.latest("pk"), "review", day=days_ago(1, gate.refund()))
    assert "now decides 50%" in step("start-canary", canary, author, **LIMITS)
    assert "Version 2 is live" in steer(author, "promote") and Agent.objects.get().shadow is None
    assert "cannot change" in step("start-shadow", canary, author)


def test_a_running_canary_without_its_days_can_shrink_but_not_grow_or_be_promoted(canary, author):
    assert "needs 1 more reviewed day" in steer(author, "promote")
    assert "needs 1 more reviewed day" in steer(author, "adjust", share=100)
    assert "Saved" in steer(author, "adjust", share=5)
    assert (Agent.objects.get().live.number, Agent.objects.get().canary.share) == (1, 5)


def test_trying_again_needs_the_approvals_that_the_agent_asks_for_now(canary, author):
    steer(author, "roll back")
    Agent.objects.update(shadow_days=0, approvals_needed=2)
    assert "needs 1 more approval" in step("start-canary", canary, author, **LIMITS)


@pytest.fixture
def wrong(gate, trial, draft, author, reviewer):  # noqa: F811
    one = seen(gate.refund("A1006"))
    post(reviewer, trial, "mark", comparison_id=one.pk, right="no")
    approve(draft, author, reviewer)
    return one


@pytest.mark.parametrize("way", ["publish", "start-canary"])
def test_a_decision_marked_wrong_blocks_until_a_reviewer_corrects_it(wrong, draft, author, reviewer, way):
    post(author, wrong.trial, "stop")
    assert "marked 1 decision of these rules wrong" in step(way, draft, author, **LIMITS)
    assert status(draft) == "approved"
    post(person("rita", draft.agent, "reviewer"), wrong.trial, "mark", comparison_id=wrong.pk, right="yes")
    step(way, draft, author, **LIMITS)
    assert status(draft) == "published"


def test_neither_a_copy_nor_a_file_sheds_the_mark_but_mending_the_rule_does(wrong, draft, author, reviewer):
    approve(copy := copy_version(source=draft, user=author), author, reviewer)
    assert "of these rules wrong" in step("publish", copy, author)
    with pytest.raises(Refused, match="of these rules wrong"):
        publish(document_of(draft))
    assert Version.objects.count() == 3
    mend(copy, author)
    approve(copy, author, reviewer)
    step("publish", copy, author)
    assert status(copy) == "published"


def test_a_mark_of_wrong_stops_the_promotion_of_a_canary(gate, trial, draft, author, reviewer):  # noqa: F811
    one = seen(gate.refund("A1006"))
    approve(draft, author, reviewer)
    step("start-canary", draft, author, **LIMITS)
    post(reviewer, trial, "mark", comparison_id=one.pk, right="no")
    assert "of these rules wrong" in steer(author, "promote")


@pytest.mark.parametrize("also", ["viewer", "reviewer", "administrator"])
def test_the_author_cannot_overwrite_or_take_over_a_reviewers_mark(wrong, gate, author, also):
    author.memberships.create(agent=wrong.trial.agent, role=also)
    for right in ("no", "yes"):
        assert "rex has marked that disagreement" in post(
            author, wrong.trial, "mark", comparison_id=wrong.pk, right=right
        )
    own = seen(gate.refund("A1006"))
    post(author, wrong.trial, "mark", comparison_id=wrong.pk, alike_up_to=own.pk, right="no")
    post(author, wrong.trial, "mark", comparison_id=own.pk, right="yes")
    marks = wrong.trial.comparisons.order_by("pk").values_list("right", "marked_by")
    assert list(marks) == [(False, "rex"), (True, "ada")]
    page = signed_in(author).get(f"/agents/desk/rollout/shadow/{wrong.trial_id}/")
    assert "cannot be published while" in words(page) and page.text.count('name="comparison_id"') == 1


@pytest.mark.parametrize("copied", [False, True])
def test_an_edit_that_leaves_the_wrong_decision_does_not_shed_its_mark(
    wrong, draft, author, reviewer, copied
):
    edited = copy_version(source=draft, user=author) if copied else draft
    change(edited, author, "R4", "when:total", "> 101")
    approve(edited, author, reviewer)
    assert "marked 1 decision of these rules wrong" in step("publish", edited, author)
    assert status(edited) == "approved"


def test_a_mark_that_cannot_be_replayed_holds_until_the_edited_draft_has_a_reviewed_day(
    wrong, gate, draft, author, reviewer
):
    erase(draft.agent, "c1")
    mend(draft, author)
    approve(draft, author, reviewer)
    assert "1 more reviewed day in shadow first. The record cannot tell" in step("publish", draft, author)
    step("start-shadow", draft, author)
    post(reviewer, Trial.objects.latest("pk"), "review", day=days_ago(1, gate.refund()))
    step("publish", draft, author)
    assert status(draft) == "published"
