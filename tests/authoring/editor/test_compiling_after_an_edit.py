import pytest

from rules_app import engine
from rules_app.authoring.editor.edits import InvalidEdit, editing
from rules_app.authoring.editor.entries import save_entry
from rules_app.authoring.editor.rules import delete_rule, set_cell
from rules_app.authoring.editor.stored_rows import editing_rows
from rules_app.authoring.imports.pushes import is_known, push_rulebook
from rules_app.authoring.versions.downloads import remember
from rules_app.authoring.versions.drafts import copy_version
from rules_app.integrations.keys.services import create_key
from rules_app.store.versions import assemble, excerpt, rulebook_of
from tests.agents import document_of, person, publish

BOOK = {
    "lookups": {"order": {"tool": "look", "arguments": {"id": "{order_id}"}}},
    "fields": {
        "order_id": {"type": "string", "from": "user"},
        "tier": {"type": "enum", "values": ["basic", "gold"], "from": "context"},
        "total": {"type": "number", "from": "context"},
    },
    "tables": {"limit": {"type": "number", "rows": [{"id": "V1", "value": 50}]}},
    "levels": {"read": {"effect": False}, "write": {"effect": True, "requires": ["confirmation"]}},
    "actions": {"ACT_READ": {"level": "read"}, "ACT_LOCK": {"level": "write", "tool": "lock"}},
    "rules": [
        {"id": "R1", "when": {"intent": "look", "tier": "gold", "limit": {"gt": 9}}, "action": "ACT_READ"},
        {"id": "R2", "when": {"intent": "look", "total": 5}, "action": "ACT_LOCK"},
        {"id": "R3", "action": "ACT_REFUSE", "params": {"content": "Not for {total:money(USD)}."}},
    ],
}


@pytest.fixture
def shop(db):
    return publish(BOOK, "shop")


@pytest.fixture
def author(shop):
    return person("cara", shop, "author")


@pytest.fixture
def draft(shop, author):
    return copy_version(source=shop.live, user=author)


def change(draft, author, section, name, **changes):
    entry = draft.entries.get(section=section, name=name)
    given = {"section": section, "name": name, "data": entry.data | changes, "entry_id": entry.pk}
    save_entry(version=draft, user=author, **given)
    draft.refresh_from_db()


@pytest.mark.parametrize(
    ("section", "name", "changes"),
    [
        ("fields", "total", {"type": "integer"}),
        ("fields", "order_id", {"label": "Order"}),
        ("actions", "ACT_LOCK", {"params": ["order_id"]}),
        ("levels", "write", {"requires": ["approval"]}),
        ("tables", "limit", {"optional": True}),
    ],
)
def test_rules_follow_an_edit_and_keep_their_cells_on_other_fields(draft, author, section, name, changes):
    def substance(rulebook):
        return rulebook.document, [(one.cells, one.reads, one.instruction.requires) for one in rulebook.rules]

    before = rulebook_of(draft)
    change(draft, author, section, name, **changes)
    after = rulebook_of(draft)
    assert substance(after) == substance(engine.build(assemble(draft.entries.all())))
    assert after.rules[1].instruction.action is after.catalog.actions["ACT_LOCK"]
    assert after.rules[0].cells["tier"] is before.rules[0].cells["tier"]


@pytest.mark.parametrize(
    ("section", "name", "changes", "rule"),
    [
        ("fields", "tier", {"values": ["basic"]}, "R1"),
        ("fields", "total", {"type": "date"}, "R2"),
        ("fields", "total", {"sensitive": True}, "R3"),
        ("tables", "limit", {"combine": "list"}, "R1"),
    ],
)
def test_an_edit_that_spoils_a_compiled_rule_is_refused(draft, author, section, name, changes, rule):
    before = rulebook_of(draft).document
    with pytest.raises(InvalidEdit) as refusal:
        change(draft, author, section, name, **changes)
    assert refusal.value.problems[0].place[:2] == ("rules", rule)
    assert document_of(draft) == before


def test_an_edit_that_only_reorders_an_actions_changes_is_kept(draft, author):
    for targets in (["order.locked", "order.open"], ["order.open", "order.locked"]):
        change(draft, author, "actions", "ACT_LOCK", changes=dict.fromkeys(targets, "true"))
        assert list(draft.entries.get(name="ACT_LOCK").data["changes"]) == targets


def test_saving_an_action_after_the_actions_were_reordered_does_not_give_it_anothers_settings(draft, author):
    before = rulebook_of(draft).document["actions"]
    with editing(draft, author) as editor:
        editor.move(draft.entries.get(name="ACT_LOCK"), 0)
    change(draft, author, "actions", "ACT_LOCK")
    assert list(document_of(draft)["actions"].items()) == list(before.items())[::-1]


def test_whether_a_lookup_has_an_effect_is_judged_on_all_the_rules(draft, author):
    reading, locking = draft.entries.filter(name__in=["R1", "R2"])
    assert [rule.id for rule in excerpt(draft, [locking]).rules] == ["R2"]
    who = {"version": draft, "user": author}
    set_cell(**who, entry_id=locking.pk, token=locking.token, column="when:total", text="6")
    with pytest.raises(InvalidEdit) as refusal:
        delete_rule(**who, entry_id=reading.pk, token=reading.token)
    assert refusal.value.problems[0].place == ("lookups", "order", "tool")


def test_a_push_finds_its_draft_without_compiling_the_others(draft, author, monkeypatch):
    agent = draft.agent
    change(draft, author, "fields", "total", label="Total")
    pushed = engine.build(document_of(draft))
    remember(draft, author)
    other = copy_version(source=draft, user=author)
    other.entries.filter(section="settings").update(body='{"format": 1, "name": "Another"}')
    create_key(actor="cara", agent=agent, name="pushes", scope="draft")
    monkeypatch.setattr(engine, "build", lambda *_: pytest.fail("compiled a rulebook"))
    assert is_known(agent, pushed.digest)
    assert (
        push_rulebook(key=agent.keys.get(), rulebook=pushed, mark=None, origin="", force=True).version
        == draft
    )


def test_rules_added_in_one_edit_get_ids_above_any_that_the_edit_has_used(draft, author):
    with editing_rows(draft, author, "rules") as rows:
        added = [rows.insert({"action": "ACT_REFUSE"}, name=name).name for name in ("", "R20", "", "X", "")]
    assert added == ["R4", "R20", "R21", "X", "R22"]
