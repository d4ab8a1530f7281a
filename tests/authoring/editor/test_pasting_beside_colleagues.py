import re

import pytest

from tests.agents import document_of, person, rule_in, signed_in
from tests.authoring.editor.test_editing_rules import Grid


class Sheet:
    """The rules page as it was when it was opened, and pasting into it."""

    def __init__(self, version, user):
        self.version, self.client = version, signed_in(user)
        groups = self.client.get(version.url("rules"), {"all_columns": "on"}).context["grid"].groups
        self.columns, self.rows = groups[0].columns, [row for group in groups for row in group.rows]

    def paste(self, block, rule=None, column="id", **choices):
        keys, ids = [one.key for one in self.columns], [row.rule.id for row in self.rows]
        rows, top = (
            [f"{row.entry_id} {row.token}" for row in self.rows],
            ids.index(rule) if rule else len(ids),
        )
        data = {
            "block": block,
            "columns": "\n".join(keys[keys.index(column) :] if rule else []),
            "rows": "\n".join(rows[top:]),
            "above": "\n".join(rows[:top]),
            "extend": True,
        }
        return self.client.post(self.version.url("edit-rules"), data | choices).json()


@pytest.fixture
def bob(desk, draft):
    return Grid(draft, person("bob", desk, "author"))


def choosing(answer, side):
    return dict.fromkeys(re.findall(r'type="radio"\s+name="(.*?)"', answer["clashes"]), side)


def as_block(draft, name, /, **changes):
    rule = rule_in(draft, name).data
    cells = {
        "id": name,
        "name": rule["name"],
        "intent": "refund",
        "status": "paid, delivered",
        "total": "> 500",
    }
    cells |= {
        key: str(rule[key]) for key in ("action", "approval", "confirm", "fallback") if key in rule
    } | changes
    return "\t".join(cells) + "\n" + "\t".join(cells.values())


def test_cells_land_beside_a_colleagues_change_to_the_same_rule(draft, author, bob):
    page = Sheet(draft, author)
    bob.set("R4", "when:total", "> 600")
    assert (
        "keeping someone else's change to total in rule R4"
        in page.paste("paid\t> 500", "R4", "when:status")["message"]
    )
    assert rule_in(draft, "R4").data["when"] == {"intent": "refund", "status": "paid", "total": {"gt": 600}}


@pytest.mark.parametrize(("side", "limit"), [("mine", 700), ("theirs", 600)])
def test_a_cell_that_both_changed_is_shown_and_chosen(draft, author, bob, side, limit):
    page = Sheet(draft, author)
    bob.set("R4", "when:total", "> 600")
    before, answer = document_of(draft), page.paste("paid\t> 700", "R4", "when:status")
    assert "&gt; 600" in answer["clashes"] and "&gt; 700" in answer["clashes"]
    assert document_of(draft) == before
    page.paste("paid\t> 700", "R4", "when:status", **choosing(answer, side))
    assert rule_in(draft, "R4").data["when"] == {"intent": "refund", "status": "paid", "total": {"gt": limit}}


@pytest.mark.parametrize("is_on_the_page", [True, False])
def test_a_whole_rule_keeps_what_a_colleague_changed_meanwhile(draft, author, bob, is_on_the_page):
    page, block = Sheet(draft, author), as_block(draft, "R4", name="Pasted")
    bob.set("R4", "when:total", "> 600")
    page.paste(block, **({} if is_on_the_page else {"above": ""}))
    rule = rule_in(draft, "R4").data
    assert (rule["name"], rule["when"]["total"]) == ("Pasted", {"gt": 600})


def test_an_old_sheet_puts_back_a_colleagues_change_only_when_asked_to(draft, author, bob):
    block = as_block(draft, "R4")
    bob.set("R4", "when:total", "> 600")
    page = Sheet(draft, author)
    answer = page.paste(block)
    assert rule_in(draft, "R4").data["when"]["total"] == {"gt": 600}
    page.paste(block, **choosing(answer, "mine"))
    assert rule_in(draft, "R4").data["when"]["total"] == {"gt": 500}


def test_ones_own_earlier_edit_is_simply_replaced(draft, author):
    block = as_block(draft, "R4")
    Grid(draft, author).set("R4", "when:total", "> 600")
    Sheet(draft, author).paste(block)
    assert rule_in(draft, "R4").data["when"]["total"] == {"gt": 500}
