import pytest

from tests.agents import document_of, person, rule_in
from tests.authoring.editor.test_editing_rules import Grid
from tests.open_forms import OpenForm


@pytest.fixture
def ada(draft, author):
    return Grid(draft, author)


@pytest.fixture
def bob(draft, desk):
    return Grid(draft, person("bob", desk, "author"))


def test_undo_takes_back_ones_own_cells_and_leaves_a_colleagues(ada, bob, draft):
    before = rule_in(draft, "R4").data
    ada.set("R4", "name", "Big")
    ada.set("R4", "when:total", "> 600")
    bob.set("R4", "when:status", "paid")
    bob.set("R4", "id", "Large")
    assert [ada.do("undo").status_code for _ in range(3)] == [200, 200, 422]
    assert rule_in(draft, "Large").data == before | {
        "id": "Large",
        "when": before["when"] | {"status": "paid"},
    }


def test_an_edit_that_cannot_be_undone_does_not_block_earlier_ones_and_can_be_later(ada, bob, draft):
    before = document_of(draft)
    ada.set("R3", "name", "Where is it")
    ada.set("R4", "when:total", "> 600")
    bob.set("R4", "when:total", "> 700")
    assert "Undo again" in ada.do("undo").json()["error"]
    assert ada.do("undo").json()["message"] == "Undid: Changed name in rule R3."
    assert "someone has changed" in ada.do("undo").json()["error"]
    assert rule_in(draft, "R4").data["when"]["total"] == {"gt": 700}
    bob.do("undo"), ada.do("undo")
    assert document_of(draft) == before


def test_undoing_a_new_rule_does_not_delete_a_colleagues_work_on_it(ada, bob, draft):
    ada.do("add")
    bob.set("R6", "name", "Bob's")
    assert ada.do("undo").status_code == 422
    assert rule_in(draft, "R6").data["name"] == "Bob's"


def test_a_cell_is_saved_beside_a_colleagues_cell_but_not_over_it(ada, bob, draft):
    seen = rule_in(draft, "R4").token
    bob.set("R4", "when:total", "> 600")
    assert ada.set("R4", "when:status", "paid", token=seen, was="paid, delivered").status_code == 200
    assert ada.set("R4", "when:total", "> 700", token=seen, was="> 500").status_code == 409
    assert rule_in(draft, "R4").data["when"] == {"intent": "refund", "status": "paid", "total": {"gt": 600}}


def test_a_cell_typed_under_a_fields_old_name_lands_under_the_new_one(ada, bob, draft):
    seen, field = rule_in(draft, "R4").token, draft.entries.get(name="total")
    OpenForm(bob.client, draft.url("entry", "fields", field.pk), "token").fill(key="amount").send()
    ada.set("R4", "when:total", "> 700", token=seen, was="> 500")
    assert rule_in(draft, "R4").data["when"]["amount"] == {"gt": 700}
