from decimal import Decimal

import pytest

from rules_app import engine
from rules_app.authoring.editor.entries import delete_entry, rename_enum_value, save_entry
from rules_app.authoring.editor.stored_rows import rows_in
from rules_app.authoring.versions.drafts import copy_version
from rules_app.errors import Refused
from rules_app.store.versions import assemble, rulebook_of
from tests.agents import document_of, last_change, person, publish, signed_in, words

BAGS = {
    "fields": {
        "tier": {"type": "enum", "values": ["regular", "gold"], "from": "context", "label": "Membership"},
        "cabin": {"type": "enum", "values": ["economy", "business"], "from": "user"},
    },
    "tables": {
        "bag_fee": {"type": "number", "value": 50},
        "free_bags": {
            "type": "integer",
            "rows": [
                {"when": {"tier": "gold", "cabin": "business"}, "value": 4},
                {"when": {"tier": "gold"}, "value": 3},
                {"value": 1},
            ],
        },
    },
    "rules": [
        {
            "id": "R1",
            "when": {"free_bags": {"gt": 2}},
            "action": "ACT_SEND_MESSAGE",
            "params": {"content": "Free."},
        },
        {"id": "R2", "action": "ACT_SEND_MESSAGE", "params": {"content": "It costs {bag_fee}."}},
    ],
}


class Values:
    """The page of values, as it was when it was last opened."""

    def __init__(self, version, user):
        self.version, self.client = version, signed_in(user)
        self.open()

    def open(self):
        tables = self.version.entries.filter(section="tables")
        self.rows = {f"{table.name} {row.name}": row for table in tables for row in rows_in(table)}
        return self

    def post(self, **fields):
        return self.client.post(self.version.url("edit-values"), fields).json()

    def do(self, operation, row=None, **more):
        row = row and self.rows[row if " " in row else f"free_bags {row}"]
        return self.post(
            operation=operation, **({"entry": row.pk, "token": row.token} if row else {}), **more
        )

    def set(self, row, column, text, **more):
        return self.do("set", row, column=column, text=text, **more)

    def paste(self, block, ids, columns, **choices):
        rows = "\n".join(f"{row.pk} {row.token}" for row in (self.rows[f"free_bags {name}"] for name in ids))
        return self.post(
            block=block, rows=rows, columns="\n".join(columns), group="free_bags", extend=True, **choices
        )

    def stored(self, table="free_bags"):
        return [(row["id"], row.get("when", {}), row["value"]) for row in self.table(table)["rows"]]

    def table(self, name):
        return document_of(self.version)["tables"][name]


@pytest.fixture
def desk(db):
    return publish(BAGS, "bags")


@pytest.fixture
def page(draft, author):
    return Values(draft, author)


@pytest.fixture
def bob(desk, draft):
    return Values(draft, person("bob", desk, "author"))


def test_the_page_has_the_constants_together_and_each_table_with_its_own_columns(page, draft):
    groups = page.client.get(draft.url("values")).context["grid"].groups
    assert [(group.title, [column.title for column in group.columns]) for group in groups] == [
        ("Constants", ["Name", "Value"]),
        ("Free bags", ["Row", "Name", "Membership", "Cabin", "Value", "Note"]),
    ]
    assert [column.field_name for column in groups[1].unused] == ["intent", "bag_fee"]
    (found,) = page.client.get(draft.url("values"), {"q": "GOLD bags"}).context["grid"].groups
    assert [row.rule.id for row in found.rows] == ["V1", "V2"]


def test_a_constant_is_changed_exactly_and_recorded(page):
    assert "62.10" in page.set("bag_fee V1", "value", "62.10")["row"]
    assert page.stored("bag_fee") == [("V1", {}, Decimal("62.10"))]
    assert last_change()["summary"] == "Changed value in “Bag fee”"
    assert last_change()["changes"][0]["before"]["rows"] == {"V1": {"value": 50}}


def test_a_rows_note_is_written_and_cleared_in_the_grid(page):
    assert "Agreed in May" in page.set("V2", "description", "Agreed in May")["row"]
    assert page.table("free_bags")["rows"][1]["description"] == "Agreed in May"
    page.open().set("V2", "description", "")
    assert not page.table("free_bags")["rows"][1].get("description")


def test_rows_are_added_set_copied_moved_disabled_and_deleted_and_all_of_it_undone(page, draft):
    before = document_of(draft)
    page.do("add", group="free_bags")
    page.open().set("V4", "when:cabin", "business")
    page.open().do("copy", "V1")
    page.do("move", "V4")
    page.set("V3", "disabled", "yes")
    page.open().do("delete", "V5")
    page.do("add", "V3")
    assert page.stored() == [
        ("V1", {"tier": "gold", "cabin": "business"}, 4),
        ("V4", {"cabin": "business"}, 0),
        ("V2", {"tier": "gold"}, 3),
        ("V3", {}, 1),
        ("V6", {}, 0),
    ]
    assert ["error" in page.do("undo") for _ in range(8)] == [False] * 7 + [True]
    assert document_of(draft) == before


@pytest.mark.parametrize(
    ("column", "text", "why"),
    [
        ("value", "1.5", "whole number"),
        ("value", "> 3", "is a condition"),
        ("value", "1, 2", "is a condition"),
        ("value", "", "needs a value"),
        ("when:tier", "glod", "did you mean `gold`"),
        ("when:free_bags", "1", "free_bags"),
        ("id", "V9", "keeps its id"),
        ("action", "ACT_REFUSE", "no column"),
    ],
)
def test_a_bad_cell_says_why_and_changes_nothing(page, column, text, why):
    before = page.stored()
    assert why in page.set("V2", column, text)["error"]
    assert page.stored() == before


def test_two_people_edit_one_table_and_each_undoes_only_their_own(page, bob):
    page.set("V2", "value", "5")
    bob.do("move", "V2")
    assert "error" not in bob.set("V2", "when:cabin", "economy", was="")
    assert "Someone changed" in bob.set("V2", "value", "6", was="3")["error"]
    page.do("undo")
    assert page.stored()[0] == ("V2", {"tier": "gold", "cabin": "economy"}, 3)


def test_a_paste_fills_cells_adds_rows_asks_about_a_clash_and_is_one_edit(page, bob):
    bob.set("V3", "value", "2")
    before, paste = page.stored(), ("economy\t0\nbusiness\t7\n\t1", ["V2", "V3"], ["when:cabin", "value"])
    asked = page.paste(*paste)
    assert "row V3 of “Free bags”" in asked["clashes"]
    choice = asked["clashes"].split('type="radio"')[1].split('name="')[1].split('"')[0]
    assert "1 new row" in page.paste(*paste, **{choice: "mine"})["message"]
    assert page.stored()[1:] == [
        ("V2", {"tier": "gold", "cabin": "economy"}, 0),
        ("V3", {"cabin": "business"}, 7),
        ("V4", {}, 1),
    ]
    page.do("undo")
    assert page.stored() == before


def test_many_pasted_rows_keep_their_order_get_new_ids_and_are_stored_once(page, draft):
    page.paste("\n".join(f"regular\t{number}" for number in range(20)), [], ["when:tier", "value"])
    assert page.stored()[2:-1] == [(f"V{4 + number}", {"tier": "regular"}, number) for number in range(20)]
    assert len(draft.edits.get().steps) == 1


def test_a_pasted_header_names_the_columns(page):
    assert "did you mean `membership`" in page.paste("Membershp\tValue\ngold\t1", [], [])["error"]
    page.paste("Value\tMembership\n2\tregular", [], [])
    assert page.stored()[2] == ("V4", {"tier": "regular"}, 2)


def test_the_form_makes_a_constant_or_a_table_and_removes_a_column(page, draft, author):
    new = draft.url("new-entry", "tables")
    assert "Give its value" in words(page.client.post(new, {"label": "Window", "type": "integer"}))
    page.client.post(new, {"label": "24 h window", "type": "integer", "value": "24"})
    assert page.stored("value_24_h_window") == [("V1", {}, 24)]
    made = page.client.post(new, {"label": "Seats", "type": "integer", "columns": ["cabin"]}, follow=True)
    assert [column.key for column in made.context["grid"].groups[0].columns][2:-1] == ["when:cabin", "value"]
    table = draft.entries.get(name="free_bags")
    settings = {"key": "free_bags", "type": "string", "columns": ["tier"], "token": table.token}
    delete_entry(version=draft, user=author, section="rules", entry_id=draft.entries.get(name="R1").pk)
    page.client.post(draft.url("entry", "tables", table.pk), settings)
    assert page.stored()[0] == ("V1", {"tier": "gold"}, "4")


def test_renames_follow_into_and_out_of_tables_and_what_is_used_is_not_deleted(page, draft, author):
    who = {"version": draft, "user": author}
    tier, fee, bags = (draft.entries.get(name=name) for name in ("tier", "bag_fee", "free_bags"))
    for entry, user in ((tier, "table free_bags"), (fee, "rule R2"), (bags, "rule R1")):
        with pytest.raises(Refused) as refusal:
            delete_entry(**who, section=entry.section, entry_id=entry.pk)
        assert refusal.value.details == (user,)
    for entry, name in ((bags, "allowance"), (fee, "fee"), (tier, "level")):
        save_entry(**who, section=entry.section, name=name, data=entry.data, entry_id=entry.pk)
    rename_enum_value(**who, entry_id=tier.pk, old="gold", new="platinum")
    first, second = document_of(draft)["rules"]
    assert (list(first["when"]), second["params"]["content"]) == (["allowance"], "It costs {fee}.")
    assert page.stored("allowance")[1] == ("V2", {"level": "platinum"}, 3)
    assert page.table("allowance")["formerly"] == ["free_bags"]


def test_the_review_shows_only_the_changed_rows(page, draft):
    page.set("V2", "value", "4")
    page.set("bag_fee V1", "value", "60")
    review = page.client.get(draft.url("review")).context
    changed = [
        (table.title, row.rule.id, cell.was, cell.label)
        for table in review["grid"].tables
        for row in table.rows
        for cell in row.cells
        if cell.was
    ]
    assert changed == [("Bag fee (a constant)", "V1", "50", "60"), ("Free bags", "V2", "3", "4")]
    assert review["edits"] == []


def test_two_drafts_give_new_rows_different_ids(page, desk, author):
    other = Values(copy_version(source=desk.live, user=author), author)
    for each in (page, other):
        each.do("add", group="free_bags")
    assert (page.stored()[2][0], other.stored()[2][0]) == ("V4", "V5")


def test_a_gap_in_a_table_gets_a_row_and_a_row_that_is_never_reached_is_moved_or_deleted(page, draft):
    def mend(**fields):
        draft.refresh_from_db()
        sent = {"revision": draft.revision, "table": "free_bags"} | fields
        return words(page.client.post(draft.url("mend-unreached"), sent, follow=True))

    page.do("move", "V2")
    assert "has changed since" in mend(row="V1", revision="old")
    mend(row="V1", above="V2")
    mend(row="V3")
    page.client.post(draft.url("fill-gap"), {"table": "free_bags", "when": '{"tier": "regular"}'})
    assert [row[0] for row in page.stored()] == ["V1", "V2", "V4"]
    assert (page.stored()[2][1], len(document_of(draft)["rules"])) == ({"tier": "regular"}, 2)


def compiled(draft):
    draft.refresh_from_db()
    return rulebook_of(draft)


def test_a_changed_row_decides_at_once_and_no_rule_is_compiled_again(page, draft):
    facts = {"tier": "gold", "cabin": "economy"}
    before = compiled(draft)
    assert before.decide(facts).rule == "R1"
    page.set("V2", "value", "2")
    page.set("bag_fee V1", "value", "60")
    after = compiled(draft)
    assert after.rules[0] is before.rules[0]
    assert after.decide(facts).params == {"content": "It costs 60."}
    assert after.document == engine.build(assemble(draft.entries.all())).document


def test_a_row_that_tests_a_new_field_changes_what_a_sequence_needs(db):
    check = {"expr": "bag_fee < 100", "message": "Too dear."}
    actions = {
        "ACT_BOOK": {"level": "reversible"},
        "ACT_CHARGE": {"level": "reversible", "prechecks": [check]},
        "ACT_BOTH": {"level": "reversible", "steps": ["ACT_BOOK", "ACT_CHARGE"]},
    }
    desk = publish(BAGS | {"actions": actions, "rules": [{"id": "R1", "action": "ACT_BOTH"}]}, "trips")
    author = person("cara", desk, "author")
    draft = copy_version(source=desk.live, user=author)
    page = Values(draft, author)
    assert compiled(draft).rules[0].instruction.needs == ()
    page.set("bag_fee V1", "when:cabin", "economy")
    assert compiled(draft).rules[0].instruction.needs == ("cabin",)
