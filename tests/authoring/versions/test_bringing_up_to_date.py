import pytest

from rules_app.authoring.editor.entries import delete_entry
from rules_app.authoring.editor.rules import add_rule, move_rule
from rules_app.authoring.editor.undo import undo
from rules_app.authoring.versions.drafts import copy_version
from rules_app.models import Version
from tests.agents import document_of, person, publish, refund_desk, rule_in, signed_in, words
from tests.authoring.versions.edits import clashes, edit, rename_status, rules_of, tick
from tests.authoring.versions.steps import change, release, step

TOTAL = "Rule R4 (Large refund): total"


@pytest.fixture
def other(desk, author):
    return copy_version(source=desk.live, user=author)


def page_of(draft, user):
    return signed_in(user).get(draft.url("update"))


def update(draft, author, choices=None):
    """`choices` go by the clashes' headings."""
    names = clashes(page_of(draft, author))
    return step("update", draft, author, live=3, **{names[k]: side for k, side in (choices or {}).items()})


def test_a_draft_that_is_behind_shows_what_it_lacks_and_cannot_be_published(draft, other, author, reviewer):
    step("submit", draft, author)
    step("approve", draft, reviewer)
    change(other, author, "R4", "when:total", "> 300")
    release(other, author, reviewer)
    assert "Bring it up to date first" in step("publish", draft, author)
    assert f"This draft Version 3 (live) {TOTAL} > 500 > 300" in words(page_of(draft, reviewer))
    update(draft, author)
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
    assert not clashes(page_of(draft, author))
    update(draft, author)
    merged = document_of(draft)
    assert [rule["id"] for rule in merged["rules"]] == ["R2", "R1", "R6", "R3", "R7", "R4", "R5"]
    assert (merged["rules"][-1]["name"], "scenarios" in merged) == ("Mine", False)


def test_a_rule_that_got_a_new_id_keeps_the_drafts_edit_and_its_comments(draft, other, author, reviewer):
    change(draft, author, "R5", "name", "Mine")
    step("comment", draft, reviewer, rule="R5", text="Why?")
    change(other, author, "R5", "id", "R50")
    release(other, author, reviewer)
    update(draft, author)
    assert [(rule["id"], rule["name"]) for rule in document_of(draft)["rules"][3:]] == [
        ("R4", "Large refund"),
        ("R50", "Mine"),
    ]
    assert draft.comments.get().rule == "R50"


def test_only_the_cell_that_both_changed_must_be_settled_by_a_person(draft, other, author, reviewer):
    change(draft, author, "R4", "when:total", "> 100")
    change(draft, author, "R4", "confirm", "yes")
    change(other, author, "R4", "when:total", "> 300")
    change(other, author, "R4", "when:status", "paid, delivered, shipped")
    change(other, author, "R4", "when:own_order", "true")
    release(other, author, reviewer)
    page = page_of(draft, author)
    assert list(clashes(page)) == [TOTAL]
    assert "This draft > 100 Version 3 (live) > 300 Before either change: > 500" in words(page)
    assert "Choose which to keep for: rule R4" in update(draft, author)
    update(draft, author, {TOTAL: "mine"})
    rule = rule_in(draft, "R4").data
    assert (rule["when"]["total"], rule["confirm"], rule["when"]["own_order"]) == ({"gt": 100}, True, True)
    assert not Version.objects.get(pk=draft.pk).is_behind


def test_a_change_of_the_live_version_can_be_left_out(draft, other, author, reviewer):
    change(other, author, "R4", "when:total", "> 300")
    change(other, author, "R4", "name", "Big")
    release(other, author, reviewer)
    step("update", draft, author, live=3, **tick(page_of(draft, author), "rule R4 (Big): total"))
    rule = rule_in(draft, "R4").data
    assert (rule["name"], rule["when"]["total"]) == ("Big", {"gt": 500})


def test_a_merge_that_would_be_invalid_is_refused_and_says_why(draft, author):
    change(draft, author, "R3", "when:note", "urgent")
    document = refund_desk()
    del document["fields"]["note"]
    document["actions"]["ACT_REFUND"]["params"].remove("note")
    publish(document)
    assert "rule R3: unknown field `note`" in update(draft, author, {"Field note": "theirs"})
    assert "is up to date" in update(draft, author, {"Field note": "mine"})
    merged = document_of(draft)
    assert ("note" in merged["fields"], "note" in merged["actions"]["ACT_REFUND"]["params"]) == (True, False)


def test_a_co_authors_links_and_undo_steps_outlast_it(desk, draft, other, author, reviewer):
    bea = person("bea", desk, "author")
    change(draft, bea, "R5", "name", "Hers")
    links = [draft.url("entry", entry.section, entry.pk) for entry in draft.entries.all()]
    edit(other, author, "fields", "total", called="amount")
    change(other, author, "R1", "id", "R10")
    release(other, author, reviewer)
    update(draft, author)
    client = signed_in(bea)
    assert {client.get(link).status_code for link in links} == {200}
    undo(version=draft, user=bea)
    assert document_of(draft) == document_of(other)


def test_a_value_that_nothing_used_is_followed_to_its_new_name(draft, other, author, reviewer):
    rename_status(other, author, "cancelled", "void")
    change(draft, author, "R3", "when:status", "not(cancelled)")
    release(other, author, reviewer)
    assert "is up to date" in update(draft, author)
    assert rule_in(draft, "R3").data["when"]["status"] == {"not": ["void"]}


@pytest.mark.parametrize("renamed_in", ["draft", "live"])
def test_an_edit_follows_what_the_other_side_renamed(draft, other, author, reviewer, renamed_in):
    renaming, editing = (draft, other) if renamed_in == "draft" else (other, draft)
    edit(renaming, author, "fields", "total", called="amount")
    edit(renaming, author, "actions", "ACT_TRACK", called="ACT_FIND")
    edit(renaming, author, "intents", "track", called="locate")
    edit(renaming, author, "lookups", "order", called="purchase")
    edit(renaming, author, "levels", "none", called="harmless")
    rename_status(renaming, author, "paid", "settled")
    change(editing, author, "R4", "when:total", "> 300")
    change(editing, author, "R3", "when:status", "paid, shipped")
    edit(editing, author, "fields", "total", description="With tax")
    edit(editing, author, "intents", "track", aliases=["find"])
    edit(editing, author, "lookups", "order", description="The order")
    edit(editing, author, "actions", "ACT_TRACK", prechecks=[{"expr": "!order.secret && total > 0"}])
    rule = add_rule(version=editing, user=author, when={"intent": "track"})
    change(editing, author, rule.name, "action", "ACT_TRACK")
    release(other, author, reviewer)
    assert "is up to date" in update(draft, author)
    merged = document_of(draft)
    rules = rules_of(merged)
    assert rules["R4"]["when"] == {
        "intent": "refund",
        "status": ["settled", "delivered"],
        "amount": {"gt": 300},
    }
    assert rules["R3"]["when"] == {"intent": "locate", "own_order": True, "status": ["settled", "shipped"]}
    assert rules["R6"] == {"id": "R6", "when": {"intent": "locate"}, "action": "ACT_FIND"}
    assert merged["actions"]["ACT_FIND"]["prechecks"] == [{"expr": "!purchase.secret && amount > 0"}]
    assert merged["actions"]["ACT_FIND"]["level"] == "harmless"
    assert merged["fields"]["amount"]["description"] == "With tax"
    assert merged["intents"]["locate"]["aliases"] == ["find"]
    assert merged["lookups"]["purchase"]["description"] == "The order"


def test_rules_that_swapped_ids_keep_their_rows_and_comments(draft, other, author, reviewer):
    step("comment", draft, reviewer, rule="R4", text="About large refunds")
    large = rule_in(draft, "R4")
    for old, new in (("R4", "X"), ("R5", "R4"), ("X", "R5")):
        change(other, author, old, "id", new)
    release(other, author, reviewer)
    update(draft, author)
    assert (rule_in(draft, "R5").pk, draft.comments.get().rule) == (large.pk, "R5")
    assert document_of(draft) == document_of(other)
