import pytest

from rules_app.authoring.entries import delete_entry
from rules_app.authoring.rules import add_rule, move_rule
from rules_app.models import Version
from rules_app.releases.drafts import copy_version
from rules_app.releases.updating import would_undo
from tests.agents import document_of, publish, refund_desk, rule_in, signed_in, words
from tests.releases.steps import change, release, step


@pytest.fixture
def other(desk, author):
    return copy_version(source=desk.live, user=author)


def undone(draft):
    return {one.place: one for one in would_undo(Version.objects.get(pk=draft.pk))}


def update(draft, author, live, **keep):
    choices = {one.id: keep.get(place.split()[-1], "live") for place, one in undone(draft).items()}
    return step("update", draft, author, live=live, **choices)


def test_a_draft_that_is_behind_shows_what_it_would_undo_and_cannot_be_published(
    draft, other, author, reviewer
):
    step("submit", draft, author)
    step("approve", draft, reviewer)
    change(other, author, "R4", "when:total", "> 300")
    release(other, author, reviewer)
    assert "Bring it up to date first" in step("publish", draft, author)
    assert "Rule R4 Live This draft when.total > 300 > 500" in words(
        signed_in(reviewer).get(draft.url("update"))
    )
    update(draft, author, 3)
    assert "needs 1 more approval" in step("publish", draft, author)


def test_both_sides_edits_survive_with_new_rules_beside_their_neighbours(draft, other, author, reviewer):
    change(draft, author, "R5", "name", "Mine")
    add_rule(version=draft, user=author, after=rule_in(draft, "R1").pk, when={"intent": "chitchat"})
    add_rule(version=other, user=author, after=rule_in(other, "R3").pk, when={"status": "cancelled"})
    move_rule(version=other, user=author, entry_id=rule_in(other, "R2").pk, beside=None, down=False)
    delete_entry(
        version=other, user=author, section="scenarios", entry_id=other.entries.get(section="scenarios").pk
    )
    release(other, author, reviewer)
    assert not any(one.conflict for one in undone(draft).values())
    update(draft, author, 3)
    merged = document_of(draft)
    assert [rule["id"] for rule in merged["rules"]] == ["R2", "R1", "R6", "R3", "R7", "R4", "R5"]
    assert (merged["rules"][-1]["name"], "scenarios" in merged) == ("Mine", False)


def test_a_rule_that_got_a_new_id_keeps_the_drafts_edit(draft, other, author, reviewer):
    change(draft, author, "R5", "name", "Mine")
    change(other, author, "R5", "id", "R50")
    release(other, author, reviewer)
    update(draft, author, 3)
    assert [(rule["id"], rule["name"]) for rule in document_of(draft)["rules"][3:]] == [
        ("R4", "Large refund"),
        ("R50", "Mine"),
    ]


def test_a_conflict_must_be_settled_by_a_person(draft, other, author, reviewer):
    change(draft, author, "R4", "when:total", "> 100")
    change(other, author, "R4", "when:total", "> 300")
    release(other, author, reviewer)
    assert undone(draft)["rule R4"].conflict
    assert "Choose which to keep for: rule R4" in step("update", draft, author, live=3)
    update(draft, author, 3, R4="draft")
    assert rule_in(draft, "R4").data["when"]["total"] == {"gt": 100}
    assert not Version.objects.get(pk=draft.pk).is_behind


def test_a_merge_that_would_be_invalid_is_refused_and_says_why(draft, author):
    change(draft, author, "R3", "when:note", "urgent")
    document = refund_desk()
    del document["fields"]["note"]
    document["actions"]["ACT_REFUND"]["params"].remove("note")
    publish(document)
    assert "rule R3: unknown field `note`" in update(draft, author, 3)
    assert "note" in document_of(draft)["fields"]
