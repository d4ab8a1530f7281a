from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from rules_app.authoring.versions.drafts import copy_version
from tests.agents import document_of, last_change, person, publish, rule_in, signed_in, words


class Grid:
    def __init__(self, version, user):
        self.version, self.client = version, signed_in(user)

    def do(self, operation, rule=None, **more):
        entry = rule_in(self.version, rule) if rule else None
        fields = {"entry": entry.pk, "token": entry.token} if entry else {}
        return self.client.post(self.version.url("edit-rules"), {"operation": operation} | fields | more)

    def set(self, rule, column, text, **more):
        return self.do("set", rule, column=column, text=text, **more)

    def shown(self, **filters):
        rows = (row for group in self.groups(**filters) for row in group.rows)
        return [row.rule.id for row in sorted(rows, key=lambda row: row.number)]

    def groups(self, **filters):
        return self.client.get(self.version.url("rules"), filters).context["grid"].groups


@pytest.fixture
def grid(draft, author):
    return Grid(draft, author)


def test_a_cell_is_saved_exactly_and_recorded_with_before_and_after(grid, draft):
    assert grid.set("R4", "when:total", "(500.10..800]").status_code == 200
    assert rule_in(draft, "R4").data["when"]["total"] == {"gt": Decimal("500.10"), "lte": 800}
    recorded = last_change()
    assert (recorded["actor"], recorded["summary"]) == ("ada", "Changed total in rule R4")
    assert recorded["changes"][0]["before"]["when"]["total"] == {"gt": 500}


@pytest.mark.parametrize(
    ("column", "text", "cause"),
    [
        ("when:status", "payed", "did you mean `paid`"),
        ("when:total", "1,500", "ambiguous"),
        ("when:total", "null", "not optional"),
        ("when:gone", "1", "renamed or deleted"),
        ("action", "ACT_REFUNDD", "did you mean `ACT_REFUND`"),
        ("content", "Order {order}", "did you mean `order_id`"),
        ("id", "R5", "is taken"),
        ("id", " ", "cannot be a name"),
        ("name", "a\0b", "Null characters"),
    ],
)
def test_a_bad_cell_is_refused_with_its_cause_and_changes_nothing(grid, draft, column, text, cause):
    before = document_of(draft)
    assert cause in grid.set("R4", column, text).json()["error"]
    assert document_of(draft) == before


def test_a_stale_edit_is_refused_with_the_row_as_it_now_is(grid, draft, desk):
    seen = rule_in(draft, "R4").token
    Grid(draft, person("bob", desk, "author")).set("R4", "when:total", "> 600")
    response = grid.set("R4", "when:status", "paid", token=seen)
    assert (response.status_code, "&gt; 600" in response.json()["row"]) == (409, True)
    assert grid.do("delete", "R4", token=seen).status_code == 409
    assert rule_in(draft, "R4").data["when"]["status"] == ["paid", "delivered"]


def test_rows_are_added_copied_moved_disabled_and_deleted_and_all_of_it_undone(grid, draft):
    original = document_of(draft)
    grid.do("add", "R1")
    grid.do("copy", "R4")
    assert grid.shown() == ["R1", "R6", "R2", "R3", "R4", "R7", "R5"]
    grid.do("move", "R5", beside=rule_in(draft, "R1").pk)
    grid.do("move", "R1", beside=rule_in(draft, "R3").pk, down="true")
    grid.do("move", "R4")
    grid.set("R2", "disabled", "yes")
    grid.set("R3", "id", "Track")
    grid.do("delete", "R6")
    assert grid.shown() == ["R5", "R2", "Track", "R4", "R1", "R7"]
    assert rule_in(draft, "R2").data["disabled"] is True
    assert [grid.do("undo").status_code for _ in range(9)] == [200] * 8 + [422]
    assert document_of(draft) == original


def test_a_new_rule_in_mid_table_gives_one_finding_for_all_that_it_hides(grid, draft):
    grid.do("add", "R2")
    page = words(grid.client.get(draft.url("findings")))
    assert page.count("can never fire") == page.count("The 3 rules below R6 can never fire") == 1


def test_undo_never_takes_back_someone_elses_work(grid, draft, desk):
    bob = Grid(draft, person("bob", desk, "author"))
    grid.set("R4", "when:total", "> 600")
    bob.set("R4", "when:total", "> 700")
    assert "someone has changed" in grid.do("undo").json()["error"]
    assert rule_in(draft, "R4").data["when"]["total"] == {"gt": 700}


def test_an_edit_that_changes_nothing_is_not_an_edit(grid, draft):
    revision = draft.revision
    grid.set("R4", "when:total", ">500")
    draft.refresh_from_db()
    assert (draft.revision, draft.edits.count()) == (revision, 0)


def test_a_refusals_words_are_not_left_behind_to_be_sent_to_a_tool(grid, draft):
    grid.set("R2", "action", "refund an order")
    assert (rule_in(draft, "R2").data["action"], "params" in rule_in(draft, "R2").data) == (
        "ACT_REFUND",
        False,
    )


def test_a_published_version_cannot_be_edited(desk, author):
    assert "cannot change" in Grid(desk.live, author).set("R4", "name", "x").json()["error"]


def test_the_filter_takes_words_and_an_intent(grid):
    assert grid.shown(q="LARGE total") == ["R4"]
    assert grid.shown(q="act_track") == ["R3"]
    assert grid.shown(intent="track") == ["R1", "R2", "R3"]


def test_a_long_table_is_paged_and_costs_no_more_queries(db):
    def queries(size):
        rules = [{"id": f"R{n}", "when": {"n": n}, "action": "ACT_REFUSE"} for n in range(size)]
        agent = publish({"rules": rules}, f"size-{size}")
        user = person(f"user-{size}", agent, "author")
        grid = Grid(copy_version(source=agent.live, user=user), user)
        with CaptureQueriesContext(connection) as captured:
            assert f"R{size - 1}" in grid.shown(rule=f"R{size - 1}")
            assert grid.set("R3", "when:n", "> 5").status_code == 200
        assert len(grid.shown()) == min(size, 80)
        return len(captured)

    assert queries(10) == queries(500)
