import pytest

from console.models import Membership
from rules_app.authoring.review.publication import publish_version
from rules_app.authoring.versions.drafts import copy_version
from rules_app.errors import Refused
from rules_app.models import Agent, Version
from tests.agents import at_once, last_change, person, publish, refund_desk, signed_in, words
from tests.authoring.versions.steps import change, status, step


def test_a_version_goes_from_draft_through_review_to_live(gate, draft, author, reviewer):
    change(draft, author, "R4", "when:total", "> 10")
    assert "needs 1 more approval" in step("publish", draft, author)
    assert "cannot be done" in step("approve", draft, reviewer)
    step("submit", draft, author, text="Tighter")
    assert "Waiting for your review 1 Version 2, from ada Tighter Refund desk" in words(
        signed_in(reviewer).get("/")
    )
    step("approve", draft, reviewer)
    assert (status(draft), gate.refund()["decision"]["rule"]) == ("approved", "R5")
    assert "Waiting for your review" not in words(signed_in(reviewer).get("/"))
    step("publish", draft, author)
    assert last_change()["summary"] == "Published version 2, approved by rex"
    assert gate.refund()["decision"]["rule"] == "R4"


def test_nobody_approves_what_they_edited_even_by_way_of_a_copy(desk, draft, author):
    root = person("root", is_superuser=True)
    change(draft, root, "R4", "name", "Mine")
    for version in (draft, copy_version(source=draft, user=author)):
        step("submit", version, author)
        assert "You edited this version" in step("approve", version, root)
        assert status(version) == "in_review"
    assert "Waiting for your review" not in words(signed_in(root).get("/"))


def test_an_edit_revokes_approvals(draft, author, reviewer):
    step("submit", draft, author)
    step("approve", draft, reviewer)
    change(draft, author, "R4", "when:total", "> 400")
    assert {"place": "approvals", "before": ["rex"], "after": []} in last_change()["changes"]
    assert "needs 1 more approval" in step("publish", draft, author)


def test_an_approval_is_for_the_revision_that_was_read(draft, author, reviewer):
    step("submit", draft, author)
    seen = draft.revision
    change(draft, author, "R4", "when:total", "> 400")
    assert "Read it again" in step("approve", draft, reviewer, revision=seen)


def test_two_approvals_take_two_people_who_may_still_review(desk, draft, author, reviewer):
    Agent.objects.update(approvals_needed=2)
    step("submit", draft, author)
    step("approve", draft, reviewer)
    assert "already approved" in step("approve", draft, reviewer)
    step("approve", draft, person("ria", desk, "reviewer"))
    assert status(draft) == "approved"
    Membership.objects.filter(user=reviewer).delete()
    assert "needs 1 more approval" in step("publish", draft, author)


def test_sending_back_needs_a_reason_and_clears_approvals(draft, author, reviewer):
    step("submit", draft, author)
    step("approve", draft, reviewer)
    assert "Say what should change" in step("send-back", draft, reviewer)
    assert "Sent back: Too loose" in step("send-back", draft, reviewer, text="Too loose")
    assert (status(draft), draft.approvals.count()) == ("draft", 0)


def test_comments_form_threads_on_rules(draft, author, reviewer):
    step("comment", draft, reviewer, rule="R4", text="Why <b>500</b>?")
    step("comment", draft, reviewer, text="Otherwise fine")
    page = step("comment", draft, author, rule="R4", text="Finance said so")
    assert page.index("On rule R4") < page.index("Why <b>500</b>?") < page.index("Finance said so")
    refused = step("comment", draft, author, rule="R44", text="Kept words")
    assert ("no rule R44" in refused, "Comment Kept words" in refused) == (True, True)
    change(draft, author, "R4", "id", "R40")
    assert step("comment", draft, author, rule="r40", text="Renamed").count("On rule R40") == 1
    assert set(draft.comments.values_list("rule", flat=True)) == {"R40", ""}


def test_only_an_install_with_one_user_does_without_review(db):
    agent, root = publish(refund_desk()), person("root", is_superuser=True)
    settings = {"name": "Desk", "confirmation_minutes": 1, "approval_minutes": 1, "grant_minutes": 1}
    settings["shadow_days"] = 0
    client = signed_in(root)
    client.post("/agents/desk/settings/", settings | {"approvals_needed": 0})
    assert "to publish without review" in last_change()["summary"]
    step("publish", copy_version(source=agent.live, user=root), root)
    assert last_change()["summary"] == "Published version 2, without review"

    person("second")
    agent.refresh_from_db()
    assert "needs 1 more approval" in step("publish", copy_version(source=agent.live, user=root), root)
    client.post("/agents/desk/settings/", settings | {"approvals_needed": 1})
    assert "only while there is one user" in words(
        client.post("/agents/desk/settings/", settings | {"approvals_needed": 0})
    )


@pytest.mark.parametrize(
    ("rule", "column", "text", "cause"),
    [
        ("R4", "when:total", "> 800", "Large refunds need staff"),
        ("R5", "when:status", "", "A parcel on its way is not refunded"),
        ("R4", "when:total", "", "R5"),
    ],
    ids=["invariant", "scenario", "dead rule"],
)
def test_a_failed_check_blocks_every_route_to_live(draft, author, rule, column, text, cause):
    change(draft, author, rule, column, text)
    assert "cannot be published until" in step("submit", draft, author)
    with pytest.raises(Refused) as refusal:
        publish_version(version=draft, actor="operator", revision=str(draft.revision), past_review=True)
    assert cause in " ".join(refusal.value.details)
    assert status(draft) == "draft"


@pytest.mark.parametrize("page", ["review", "findings"])
def test_only_an_open_version_speaks_of_publishing(draft, reviewer, page):
    client = signed_in(reviewer)
    assert "Nothing blocks publishing" in words(client.get(draft.url(page)))
    assert "No problems" in words(client.get(draft.base.url(page)))


def test_the_review_page_has_both_diffs_the_checks_and_the_unreached_rules(draft, author, reviewer):
    change(draft, author, "R4", "when:total", "> 800")
    change(draft, author, "R5", "name", "Usual refund")
    page = words(signed_in(reviewer).get(draft.url("review")))
    for text in (
        "Loosens",
        "“Refund an order” no longer needs approval",
        "> 500 > 800",
        "Ordinary refund Usual refund",
        "1 problem blocks",
        "No scenario reaches R1",
    ):
        assert text in page


@pytest.mark.django_db(transaction=True)
def test_of_two_drafts_published_at_once_only_one_goes_live(desk, author):
    drafts = [copy_version(source=desk.live, user=author).pk for _ in range(2)]

    def attempt(number):
        version = Version.objects.get(pk=drafts[number])
        try:
            return publish_version(
                version=version, actor="ada", revision=str(version.revision), past_review=True
            )
        except Refused as refusal:
            return "up to date" in str(refusal)

    assert set(at_once(2, attempt)) == {None, True}
